#include "samples/samples.hpp"

namespace {

using std::filesystem::path;
using test::json;

/// Each row of `indptr`, `indices` and `data` as its sorted entries.
std::vector<std::map<index_t, double>> rows_from(const json& csr) {
  std::vector<std::map<index_t, double>> rows(csr["indptr"].size() - 1);
  for (std::size_t r = 0; r < rows.size(); ++r) {
    for (auto e = csr["indptr"][r].as<std::size_t>(); e < csr["indptr"][r + 1].as<std::size_t>(); ++e) {
      rows[r][csr["indices"][e].integer()] += csr["data"][e].real();
    }
  }
  return rows;
}

std::map<index_t, double> entries_of(const auto& row) {
  std::map<index_t, double> entries;
  for (index_t e = 0; e < row.nnz(); ++e) entries[row.indices()(e, 0)] = static_cast<double>(row.values()(e));
  return entries;
}

template <class T>
void check_csr(const path& file, const json& sample) {
  const auto matrix = sl::read_sparse_npz<T>(file);
  CHECK_SHOWS(to_string(sample["shape"].flat()), matrix.dense_shape());
  std::vector<std::map<index_t, double>> found;
  for (const auto& row : sl::sparse_output_slices_dataset(matrix)) found.push_back(entries_of(row));
  CHECK(found == rows_from(sample));
}

std::string from_hex(const std::string& hex) {
  std::string bytes;
  for (std::size_t at = 0; at < hex.size(); at += 2)
    bytes += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
  return bytes;
}

template <class T>
void check_feature(const std::string& example, const std::string& key, const json& values) {
  std::vector<T> expected;
  for (const json& value : values) {
    if constexpr (std::same_as<T, std::string>) {
      expected.push_back(from_hex(value["hex"].text));
    } else {
      expected.push_back(value.as<T>());
    }
  }
  CHECK(test::in_full(sl::parse_example(sl::feature<"v", T, dyn>(key))(example)["v"_f]) ==
        test::in_full(sl::to_tensor(expected)));
}

void check_tfrecord(const path& file, const json& sample) {
  auto pass = sl::tfrecord_dataset(file).pass();
  for (const json& features : sample[sample.has("error") ? "records_before_error" : "records"]) {
    const std::string example = pass.next().value();
    for (std::size_t i = 0; i < features.size(); ++i) {
      const std::string& kind = features[i]["kind"].text;
      if (kind == "int64" || kind == "null")
        check_feature<std::int64_t>(example, features.keys[i], features[i]["values"]);
      if (kind == "float" || kind == "null") check_feature<float>(example, features.keys[i], features[i]["values"]);
      if (kind == "bytes" || kind == "null")
        check_feature<std::string>(example, features.keys[i], features[i]["values"]);
    }
  }
  if (sample.has("error")) {
    CHECK_FAILS("data_loss: *" + file.string() + ": record " + sample["bad_record"].text + ": *", pass.next());
  } else {
    CHECK(!pass.next());
  }
}

}  // namespace

TEST_CASE("every sample is of a format that is checked") {
  const std::set<std::string> known{"npy", "npz",        "scipy_csr",      "libsvm",  "tfrecord",
                                    "csv", "vocabulary", "dask_npy_stack", "dask_csv"};
  const json files = test::expected_samples();
  for (const json& sample : files) CHECK(known.contains(sample["format"].text));
  CHECK(files.size() > 0);
  std::cout << "expected.json: " << files.size() << " cases\n";
}

TEST_CASE("every file among the samples has an expected result") {
  const json files = test::expected_samples();
  for (const auto& entry : std::filesystem::recursive_directory_iterator(test::samples_folder())) {
    const path name = entry.path().lexically_relative(test::samples_folder());
    if (entry.is_directory() || !name.has_parent_path() || name.parent_path() == "__pycache__") continue;
    INFO(name);
    CHECK((files.has(name.string()) || files.has(name.parent_path().string())));
  }
}

TEST_CASE("npy samples") {
  test::run_samples("npy", [](const path& file, const json& sample) {
    if (sample.has("error")) {
      CHECK_FAILS("data_loss: read_npy: " + file.string() + ": *", sl::read_npy(file));
    } else {
      CHECK(test::in_full(sl::read_npy(file)) == test::in_full(test::array_from(sample)));
    }
  });
}

TEST_CASE("npz samples") {
  test::run_samples("npz", [](const path& file, const json& sample) {
    if (sample.has("error")) {
      CHECK_FAILS("data_loss: *", sl::read_npz(file));
      return;
    }
    const sl::tensor_map arrays = sl::read_npz(file);
    CHECK(sl::npz_file(file).names() == sample["arrays"].keys);
    for (const std::string& name : sample["arrays"].keys)
      CHECK(test::in_full(arrays.at(name)) == test::in_full(test::array_from(sample["arrays"][name])));
  });
}

TEST_CASE("SciPy samples") {
  test::run_samples("scipy_csr", [](const path& file, const json& sample) {
    switch (sl::npz_file(file).read("data").dtype()) {
      case sl::dtype::float32: return check_csr<float>(file, sample);
      case sl::dtype::int32: return check_csr<std::int32_t>(file, sample);
      case sl::dtype::int64: return check_csr<std::int64_t>(file, sample);
      default: return check_csr<double>(file, sample);
    }
  });
}

TEST_CASE("LIBSVM samples") {
  test::run_samples("libsvm", [](const path& file, const json& sample) {
    const auto base = sample["index_base"].flag() ? sl::index_base::one : sl::index_base::zero;
    std::vector<std::map<index_t, double>> found;
    for (const auto& [features, label, qid] : sl::libsvm_dataset<double>(file, sample["shape"][1].integer(), base)) {
      CHECK(label == sample["labels"][found.size()].real());
      CHECK(qid == (sample["qid"].is_null() ? std::nullopt : std::optional(sample["qid"][found.size()].integer())));
      found.push_back(entries_of(features));
    }
    CHECK(found == rows_from(sample));
  });
}

TEST_CASE("TFRecord samples") { test::run_samples("tfrecord", check_tfrecord); }

TEST_CASE("CSV samples") {
  test::run_samples("csv", [](const path& file, const json& sample) {
    std::vector<sl::dtype> types;
    for (std::string name : sample["types"].flat<std::string>()) {
      name[0] = sl::detail::to_lower(name[0]);  // pandas' nullable types have a capital.
      types.push_back(name.starts_with("bool") ? sl::dtype::boolean : sl::dtype::string);
      for (int code = 0; code < static_cast<int>(sl::dtype::string); ++code) {
        if (sl::name_of(static_cast<sl::dtype>(code)) == name) types.back() = static_cast<sl::dtype>(code);
      }
    }
    std::vector<sl::tensor_map> found;
    for (const auto& row :
         sl::csv_dataset(file, test::csv_fields_for(sample, types), test::csv_options_for(sample["to_csv"])))
      found.push_back(row);
    test::check_csv_rows(found, sample["rows"]);
  });
}
