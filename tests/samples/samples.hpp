#pragma once
#include "conformance/cases.hpp"

namespace test {

inline std::filesystem::path samples_folder() { return folder_from("SLUICE_SAMPLES", "samples/files"); }

inline json expected_samples() { return json::parse(read_file(samples_folder() / "expected.json"))["files"]; }

/// Runs `check` on each file of this format.
inline void run_samples(std::string_view format, void (*check)(const std::filesystem::path&, const json&)) {
  const json files = expected_samples();
  int count = 0;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (files[i]["format"].text != format) continue;
    INFO(files.keys[i]);
    CHECK(std::filesystem::exists(samples_folder() / files.keys[i]));
    CHECK_NOTHROW(check(samples_folder() / files.keys[i], files[i]));
    std::cout << files.keys[i] << ": 1 case\n";
    ++count;
  }
  INFO("no sample is of the format " << format);
  CHECK((count > 0 || samples_folder() != SLUICE_TESTS "/samples/files"));  // Others may bring only some formats.
}

/// `{"descr", "shape", "values"}`.
inline sl::any_tensor array_from(const json& x) {
  const std::string& descr = x["descr"].text;
  const std::map<char, std::string> kinds{{'i', "int"}, {'u', "uint"}, {'f', "float"}};
  json name;
  name.text = descr[1] == 'b' ? "bool" : "string";
  if (kinds.contains(descr[1])) name.text = kinds.at(descr[1]) + std::to_string(8 * std::stoi(descr.substr(2)));
  return tensor_from({json::kind::object, {}, {name, x["shape"], x["values"]}, {"dtype", "shape", "data"}});
}

/// The options that `DataFrame.to_csv`'s arguments call for: only those that no file can show.
inline sl::csv_options csv_options_for(const json& to_csv) {
  sl::csv_options options{.keep_empty_rows = true};
  if (to_csv.has("na_rep") && !to_csv["na_rep"].text.empty()) options.missing = {to_csv["na_rep"].text};
  const std::string encoding = to_csv.has("encoding") ? to_csv["encoding"].text : "";
  if (encoding.starts_with("latin") || encoding == "cp1252") options.encoding = sl::text_encoding::windows_1252;
  if (to_csv.has("header") && to_csv["header"].text == "false") options.header = false;
  return options;
}

inline std::vector<sl::csv_field> csv_fields_for(const json& sample, const std::vector<sl::dtype>& types) {
  std::vector<sl::csv_field> fields;
  for (std::size_t i = 0; i < types.size(); ++i) {
    fields.push_back({.name = to_string(i),
                      .type = types[i],
                      .source = sample["columns"][i].text,
                      .present = "has " + to_string(i)});
    if (csv_options_for(sample["to_csv"]).header == false) fields.back().source = i;
  }
  return fields;
}

inline void check_csv_rows(const std::vector<sl::tensor_map>& found, const json& rows) {
  REQUIRE(found.size() == rows.size());
  for (std::size_t r = 0; r < rows.size(); ++r) {
    for (std::size_t c = 0; c < rows[r].size(); ++c) {
      INFO("row " << r << ", column " << c);
      const sl::any_tensor& value = found[r].at(to_string(c));
      const json& expected = rows[r][c];
      // A file cannot tell empty text from none.
      CHECK(sl::as<bool>(found[r].at("has " + to_string(c)))() == !(expected.is_null() || expected.text.empty()));
      sl::detail::visit_dtype(value.dtype(), [&]<class T>(std::type_identity<T>) {
        if (!expected.is_null()) CHECK_SHOWS(to_string(expected.as<T>()), value);
      });
    }
  }
}

}  // namespace test
