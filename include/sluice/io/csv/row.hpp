#pragma once
#include <sluice/core/deferred.hpp>
#include <sluice/io/csv/layout.hpp>
#include <sluice/io/text/time.hpp>
#include <sluice/io/text/unicode.hpp>

// CSV as a format of records: from a row's bytes to its cells, and from those to values.
namespace sluice::inline SLUICE_ABI::detail {

/// One row, split, whose cells convert on request.
class csv_row {
public:
  SLUICE_INLINE csv_row(const csv_cell* cells, const csv_layout& layout, const csv_options& options,
                        const record_place& place)
      : cells_(cells), layout_(layout), options_(options), place_(place), plain_(options.missing.empty()) {}

  [[nodiscard]] SLUICE_INLINE std::size_t start(std::size_t request) const { return layout_.starts[request]; }

  /// False if the cell is missing. In a `required` column, `nan` is a float and `""` a string.
  template <class T>
  SLUICE_INLINE bool read(std::size_t column, T& out, bool required) const {
    if constexpr (arithmetic<T>) {
      if (plain_ && parse_short_number(cells_[column].text(), out, layout_.common_mark)) [[likely]]
        return true;
      T value{};  // So that `out` can stay in a register.
      const bool present = read_number(column, value, required);
      out = value;
      return present;
    } else if constexpr (time_value<T>) {
      const std::string_view text = trimmed(cells_[column].text());
      if (is_listed(text) || spells_missing(text) || text == "NaT") return false;
      const date_order order = column < layout_.date_orders.size() ? layout_.date_orders[column] : date_order{};
      const std::string fault = parse_time(text, out, order);
      if (fault.empty()) return true;
      if (const std::string doubt = doubt_about_date(text, order); is_instant<T> && !doubt.empty())
        place_.refuse<unskippable<invalid_argument>>({"column ", name_of_column(column), ": ", doubt});
      refuse(column, fault);
    } else {
      csv_cell cell = cells_[column];
      if (layout_.spaced && !cell.quoted && cell.text().starts_with(' ')) cell = {cell.data + 1, cell.size - 1, false};
      if ((cell.size == 0 && !(required && cell.quoted)) || (!plain_ && is_listed(cell.text()))) return false;
      if (options_.encoding == text_encoding::unicode && !is_utf8(cell.text())) {
        refuse(column, "the text is not UTF-8: set .encoding to windows_1252 or bytes");
      }
      out = cell.text();
      return true;
    }
  }

  SLUICE_ON_DEMAND
  [[noreturn]] SLUICE_COLD void refuse(std::size_t column, std::string_view reason) const {
    place_.refuse({"column ", name_of_column(column), ": ", reason});
  }

private:
  SLUICE_ON_DEMAND
  [[nodiscard]] SLUICE_COLD std::string name_of_column(std::size_t column) const {
    if (column >= layout_.kept) return excerpt(layout_.folder_cells.at(column - layout_.kept).first);
    const std::size_t position = layout_.column_at(column);
    std::string name = join(position);
    (void)layout_.syntax.each_cell(layout_.header, [&](std::size_t at, const csv_cell& cell) {
      if (layout_.first_named + at == position && cell.size > 0) name = excerpt(layout_.syntax.text_of(cell));
    });
    return name;
  }

  SLUICE_ON_DEMAND
  [[nodiscard]] bool is_listed(std::string_view text) const {
    return std::find(options_.missing.begin(), options_.missing.end(), text) != options_.missing.end();
  }

  template <class T>
  SLUICE_NOINLINE bool read_number(std::size_t column, T& out, bool required) const {
    const std::string_view text = trimmed(cells_[column].text());
    if (is_listed(text)) return false;
    if ((text.empty() || !is_digit(text.back())) && spells_missing(text) &&
        !(required && std::floating_point<T> && is_one_of(text, {"nan"})))
      return false;
    const std::string fault = column < layout_.kept ? layout_.decimal_of(layout_.column_at(column)).parse(text, out)
                                                    : folder_value{std::string(text)}.parse(out);
    if (!fault.empty()) refuse(column, fault);
    return true;
  }

  const csv_cell* cells_;
  const csv_layout& layout_;
  const csv_options& options_;
  const record_place& place_;
  bool plain_;
};

/// What every CSV schema shares. `Schema` has `requests()`, `describe()` and `read(csv_row)`.
template <class Schema>
struct csv_format {
  csv_options options;
  Schema schema;
  input_settings settings;

  csv_layout open(record_input& in) const { return take_csv_layout(schema.requests(), options, settings, in); }

  [[nodiscard]] std::string describe() const {
    std::string text = schema.describe();
    for (const csv_request& request : schema.requests()) text += request.source.describe() + "; ";
    for (const std::string& word : options.missing) text += join("missing ", word, "; ");
    if (options.keep_empty_rows) text += "empty rows; ";
    if (!options.header_from.empty()) text += "one header; ";
    if (!options.date_format.empty()) text += join("dates ", options.date_format, "; ");
    if (options.row_names) text += join("row names ", *options.row_names, "; ");
    return join(text, +options.delimiter, ' ', +options.decimal, ' ', +options.quote, ' ',
                options.header ? join(*options.header) : "any", ' ', options.skip_lines.value);
  }

  static std::optional<framed_record> frame(record_input& in, const csv_layout& layout) {
    return layout.syntax.next_row(in);
  }

  [[nodiscard]] SLUICE_INLINE auto parse(std::string_view row, const csv_layout& layout, const record_place& place,
                                         storage& keep) const {
    std::array<csv_cell, 128> few;
    std::pair<storage, csv_cell*> many{{}, few.data()};
    const std::size_t room = std::min(layout.kept, row.size() + 1);
    if (room + layout.folder_cells.size() > few.size())
      many = allocate<csv_cell>(static_cast<index_t>(room + layout.folder_cells.size()), scratch());
    const deferred<csv_syntax, Schema>& syntax = layout.syntax;
    const std::size_t count = layout.picked.empty()
                                  ? syntax.split(row, {many.second, room}, keep)
                                  : syntax.split_with_quotes(row, {many.second, room}, keep, layout.picked);
    if (count < layout.least || count > layout.most) [[unlikely]]
      check_row(row, count, layout, place);
    for (csv_cell* cell = many.second + room; const auto& [name, value] : layout.folder_cells)
      *cell++ = {value.data(), static_cast<std::uint32_t>(value.size()), false};
    const csv_row cells(many.second, layout, options, place);
    if (place.number == layout.unclear_line) [[unlikely]]
      refuse_unclear(row, cells, place);
    return schema.read(cells);
  }

private:
  /// A wanted cell that does not parse says more.
  [[noreturn]] SLUICE_COLD void refuse_unclear(std::string_view row, const csv_row& cells,
                                               const record_place& place) const {
    (void)schema.read(cells);
    place.refuse({excerpt(row), " may be a header or data: set .header"});
  }

  SLUICE_NOINLINE static void check_row(std::string_view row, std::size_t count, const csv_layout& layout,
                                        const record_place& place) {
    if (count == csv_syntax::malformed)
      place.refuse({"text follows a closing quote. If quotes are text, set .quote = 0"});
    // Trailing delimiters are harmless.
    std::size_t extra = count > layout.most ? count - layout.most : SIZE_MAX;
    for (; extra > 0 && !row.empty() && (row.back() == layout.syntax.delimiter || is_space(row.back()));
         row.remove_suffix(1)) {
      extra -= row.back() == layout.syntax.delimiter ? 1U : 0U;
    }
    if (extra == 0) return;
    const char* hint = layout.syntax.delimiter == no_delimiter ? ": no delimiter was found, so set .delimiter" : "";
    if (layout.one_unnamed && count == layout.most + 1) hint = ": if rows start with row names, set .row_names";
    place.refuse({"expected ", layout.most, " cells, got ", count, hint});
  }
};

template <class Schema>
auto make_csv_dataset(file_list files, const csv_options& options, Schema schema) {
  if (options.decimal != 0 && options.decimal != '.' && options.decimal != ',')
    fail("csv_dataset: expected '.' or ',' as .decimal, got '", options.decimal, '\'');
  if (options.delimiter != 0 &&
      (options.delimiter == options.quote || options.delimiter == '\n' || options.delimiter == '\r')) {
    fail("csv_dataset: the delimiter cannot be the quote or a line's end");
  }
  (void)date_order::of_format("csv_dataset", options.date_format);
  if (options.header == false && !options.header_from.empty())
    fail("csv_dataset: .header_from needs a header, but .header is false");
  for (const csv_request& request : schema.requests()) {
    if (options.header == false && request.source.header)
      fail("csv_dataset: with no header, \"", request.field, "\" needs a position");
    if (request.count < 1 || request.count > 1U << 24U)
      fail("csv_dataset: expected 1 to 2^24 columns for \"", request.field, '"');
  }
  const input_settings settings{"csv_dataset", "line", std::min<index_t>(options.max_record_bytes, UINT32_MAX),
                                options.encoding};
  return records_dataset(std::move(files), settings, options.skip_bad,
                         csv_format<Schema>{options, std::move(schema), settings});
}

}  // namespace sluice::inline SLUICE_ABI::detail
