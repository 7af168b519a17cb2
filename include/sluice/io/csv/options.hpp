#pragma once
#include <sluice/io/columns.hpp>
#include <sluice/io/stream/records.hpp>

// What a caller says about a CSV file: its options, and the columns that are wanted.
namespace sluice::inline SLUICE_ABI {

/// Ordinary files need none of these. An error names the one that would settle a doubt.
struct csv_options {
  /// By default a comma, semicolon, tab or `|`, or spaces between numbers.
  char delimiter = 0;
  /// Whether a header comes before the data. By default, if a column is asked for by name or the first row is not data.
  std::optional<bool> header{};
  /// `.` or `,`. By default, what the file's first numbers show.
  char decimal = 0;
  /// 0 makes quotes ordinary text.
  char quote = '"';
  /// Further spellings of a missing cell, in text columns too.
  std::vector<std::string> missing{};
  /// Lines to pass over before looking for the header.
  detail::integer skip_lines = 0;
  text_encoding encoding = text_encoding::unicode;
  detail::integer max_record_bytes = detail::default_record_limit;
  /// If given, bad records are counted there instead of thrown.
  std::optional<skipped_records> skip_bad{};
  /// A row of nothing but delimiters is a row of missing cells, as pandas means it, and not a blank.
  bool keep_empty_rows = false;
  /// The path of the one file that has a header. The others hold only data, in its layout.
  std::string header_from{};
  /// Whether rows start with a cell that the header leaves out, as R writes them. By default, if quoted as R does.
  std::optional<bool> row_names{};
  /// Such as `%d/%m/%Y`, for the order in `3/4/2024`. By default, what each column's first dates show.
  std::string date_format{};
};

namespace detail {

/// A run of `count` columns that a schema wants.
struct csv_request {
  std::string field;
  column_source source;
  std::size_t count;
  bool is_text;
  bool is_date = false;
};

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
