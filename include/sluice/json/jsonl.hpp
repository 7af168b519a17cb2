#pragma once
#include <sluice/core/usage.hpp>
#include <sluice/io/text/text_lines.hpp>
#include <sluice/json/array_rows.hpp>
#include <sluice/json/field.hpp>

// `jsonl_dataset`: a JSON value on each line.
namespace sluice::inline SLUICE_ABI {

struct jsonl_options {
  detail::integer max_record_bytes = index_t{256} << 20U;
  /// If given, bad lines are counted there instead of thrown.
  std::optional<skipped_records> skip_bad{};
  /// Such as `%d/%m/%Y`, for the order in `3/4/2024`. By default, what each field's first dates show.
  std::string date_format{};
};

namespace detail {

static_assert(record_input::slack >= simdjson::SIMDJSON_PADDING);

struct json_layout {
  bool is_one_array = false;
  std::vector<json_field_layout> fields{};
};

struct json_lines : line_format {
  static std::optional<framed_record> frame(record_input& in, const json_layout& layout) {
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

  /// Calls `visit(root, bytes)` for the first 200 rows, and takes none. A bad one is refused when its turn comes.
  static void sample_rows(record_input& in, bool is_one_array, const auto& visit) {
    std::string_view rest = in.peek(4U << 20U);
    if (is_one_array) rest.remove_prefix(std::min(rest.find('[') + 1, rest.size()));
    const auto byte_at = [&](std::size_t at) { return at < rest.size() ? std::optional(rest[at]) : std::nullopt; };
    simdjson::dom::parser large;
    for (int rows = 0; rows < 200 && !rest.empty();) {
      const std::string_view row = rest.substr(0, is_one_array ? end_of_row(byte_at) : rest.find_first_of("\r\n"));
      rest.remove_prefix(std::min(row.size() + 1, rest.size()));
      if (trimmed(row).empty()) continue;
      ++rows;
      try {
        visit(parse_line(row, in.place(), large), row.size());
      } catch (const data_loss&) {
        continue;
      }
    }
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
  jsonl_format(const std::string& date_format, const Columns&... columns)
      : fields(json_field<Columns>(columns)...),
        schema(describe_columns(std::tuple(columns...)) + date_format),
        stated_dates(date_order::of_format("jsonl_dataset", date_format)) {}

  /// A line may be an array itself, if the columns ask for its items.
  json_layout open(record_input& in) const {
    const bool has_keys = std::apply([](const auto&... each) { return (each.starts_with_key() && ...); }, fields);
    const bool is_one_array = has_keys && array_rows(in).begins();
    const auto each_line = [&](const auto& visit) { sample_rows(in, is_one_array, visit); };
    return std::apply(
        [&](const auto&... each) {
          return json_layout{is_one_array, {each.find_layout(in, stated_dates, each_line)...}};
        },
        fields);
  }

  [[nodiscard]] const std::string& describe() const { return schema; }
  [[nodiscard]] auto parse(std::string_view bytes, const json_layout& layout, const record_place& place,
                           storage&) const {
    simdjson::dom::parser large;
    const json_value root = parse_line(bytes, place, large);
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return record<typename json_field<Columns>::result...>{
          std::get<I>(fields).read({root, bytes.size(), place, layout.fields[I]})...};
    }(std::index_sequence_for<Columns...>{});
  }

  std::tuple<json_field<Columns>...> fields;
  std::string schema;
  date_order stated_dates;
};

}  // namespace detail

/// A record for each line that is not blank, or each item of a file that is one array. A column names a key, or with a
/// leading `/` a JSON pointer. `columns` reads an array as a tensor.
template <detail::any_column First, detail::any_column... Rest>
[[nodiscard]] auto jsonl_dataset(detail::file_list files, const jsonl_options& options, const First& first,
                                 const Rest&... rest) {
  return detail::text_dataset("jsonl_dataset", std::move(files),
                              {.max_record_bytes = options.max_record_bytes, .skip_bad = options.skip_bad},
                              detail::jsonl_format<First, Rest...>(options.date_format, first, rest...));
}
template <detail::any_column First, detail::any_column... Rest>
[[nodiscard]] auto jsonl_dataset(detail::file_list files, const First& first, const Rest&... rest) {
  return jsonl_dataset(std::move(files), {}, first, rest...);
}

SLUICE_USAGE(jsonl_dataset, "jsonl_dataset(files, {options},", "column<\"name\", T>(), ...)");
SLUICE_OPTIONS(jsonl_dataset, "max_record_bytes, skip_bad", "date_format");

}  // namespace sluice::inline SLUICE_ABI
