#pragma once
#include <sluice/io/text/text_lines.hpp>
#include <sluice/json/array_rows.hpp>
#include <sluice/json/field.hpp>

// `jsonl_dataset`: a JSON value on each line.
namespace sluice::inline SLUICE_ABI {

struct jsonl_options {
  detail::integer max_record_bytes = index_t{256} << 20U;
  /// If given, bad lines are counted there instead of thrown.
  std::optional<skipped_records> skip_bad{};
};

namespace detail {

static_assert(record_input::slack >= simdjson::SIMDJSON_PADDING);

struct json_layout {
  bool is_one_array = false;
};

struct json_lines : line_format {
  static std::optional<framed_record> frame(record_input& in, json_layout layout) {
    if (layout.is_one_array) return array_rows(in).next();
    for (;;) {
      std::optional<framed_record> line = in.next_line();
      // Files that were joined with `cat` keep their byte-order marks.
      if (line && line->bytes.starts_with("\xEF\xBB\xBF")) line->bytes.remove_prefix(3);
      if (!line || !trimmed(line->bytes).empty()) return line;
    }
  }

  /// The value lasts until this thread parses another line, or `large` goes.
  static json_value parse_line(std::string_view line, const record_place& place, simdjson::dom::parser& large) {
    // A parser keeps its memory, which is many times a line's size.
    static thread_local simdjson::dom::parser usual;
    json_value root;
    simdjson::dom::parser& parser = line.size() < 1U << 20U ? usual : large;
    auto fault = parser.parse(line.data(), line.size(), false).get(root);
    if (fault != simdjson::SUCCESS) [[unlikely]] {
      const std::string wrapped = wrap_python_values(line);
      fault = parser.parse(wrapped.data(), wrapped.size()).get(root);
    }
    if (fault != simdjson::SUCCESS) refuse(line, place, fault);
    return root;
  }

private:
  [[noreturn]] SLUICE_COLD static void refuse(std::string_view line, const record_place& place,
                                              simdjson::error_code fault) {
    if (fault == simdjson::MEMALLOC) throw std::bad_alloc();
    if (fault == simdjson::DEPTH_ERROR)
      place.refuse({"it is nested more than ", simdjson::DEFAULT_MAX_DEPTH - 1, " levels deep"});
    const char* hint = "";
    if (is_one_of(trimmed(line), {"[", "{"}) || trimmed(line).ends_with(','))
      hint = " Each line must be one whole value.";
    place.refuse({excerpt(line), " is not JSON. ", simdjson::error_message(fault), hint});
  }
};

template <any_column... Columns>
struct jsonl_format : json_lines {
  explicit jsonl_format(const Columns&... columns)
      : fields(json_field<Columns>(columns)...), schema(describe_columns(std::tuple(columns...))) {}

  /// A line may be an array itself, if the columns ask for its items.
  json_layout open(record_input& in) const {
    const bool has_keys = std::apply([](const auto&... each) { return (each.starts_with_key() && ...); }, fields);
    return {has_keys && array_rows(in).begins()};
  }

  [[nodiscard]] const std::string& describe() const { return schema; }
  [[nodiscard]] auto parse(std::string_view bytes, json_layout, const record_place& place, storage&) const {
    simdjson::dom::parser large;
    const json_line line{parse_line(bytes, place, large), bytes.size(), place};
    return std::apply(
        [&](const auto&... each) { return record<typename json_field<Columns>::result...>{each.read(line)...}; },
        fields);
  }

  std::tuple<json_field<Columns>...> fields;
  std::string schema;
};

}  // namespace detail

/// A record for each line that is not blank, or each item of a file that is one array. A column names a key, or with a
/// leading `/` a JSON pointer. `columns` reads an array as a tensor.
template <detail::any_column First, detail::any_column... Rest>
[[nodiscard]] auto jsonl_dataset(detail::file_list files, const jsonl_options& options, const First& first,
                                 const Rest&... rest) {
  return detail::text_dataset("jsonl_dataset", std::move(files),
                              {.max_record_bytes = options.max_record_bytes, .skip_bad = options.skip_bad},
                              detail::jsonl_format<First, Rest...>(first, rest...));
}
template <detail::any_column First, detail::any_column... Rest>
[[nodiscard]] auto jsonl_dataset(detail::file_list files, const First& first, const Rest&... rest) {
  return jsonl_dataset(std::move(files), {}, first, rest...);
}

}  // namespace sluice::inline SLUICE_ABI
