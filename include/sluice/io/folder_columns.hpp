#pragma once
#include <sluice/core/files/url.hpp>
#include <sluice/io/columns.hpp>
#include <sluice/io/text/time.hpp>

// The columns that Spark and Hive keep in the names of folders, as in `day=2024-03-04/part-0.parquet`.
namespace sluice::inline SLUICE_ABI::detail {

struct folder_value {
  std::string text;
  bool is_missing = false;

  /// Empty, or what is wrong with it. Text is borrowed if `T` is a view.
  template <class T>
  std::string parse(T& out) const {
    if constexpr (arithmetic<T>) {
      const std::errc fault = parse_any_number(text, out);
      return fault == std::errc{} ? std::string() : number_fault<T>(fault, text);
    } else if constexpr (time_value<T>) {
      return parse_time(text, out);
    } else {
      out = text;
      return {};
    }
  }
};

/// That of the innermost folder around `file` that names the column, in any letter case, as in Spark.
SLUICE_ON_DEMAND
SLUICE_COLD std::optional<folder_value> find_folder_value(std::string_view file, const column_source& column) {
  const std::string name = shown_name(file);
  std::optional<folder_value> found;
  if (!column.header) return found;
  const std::string key = lower_case(*column.header);
  for (std::size_t start = 0, end = 0; (end = name.find('/', start)) != std::string::npos; start = end + 1) {
    const std::string_view folder = std::string_view(name).substr(start, end - start);
    const std::size_t equals = folder.find('=');
    if (equals == std::string_view::npos || lower_case(percent_decoded(folder.substr(0, equals))) != key) continue;
    const std::string text = percent_decoded(folder.substr(equals + 1));
    found = text == "__HIVE_DEFAULT_PARTITION__" ? folder_value{"", true} : folder_value{text};
  }
  return found;
}

}  // namespace sluice::inline SLUICE_ABI::detail
