#pragma once
#include <sluice/io/csv/cells.hpp>
#include <sluice/io/csv/number.hpp>
#include <sluice/io/csv/options.hpp>
#include <sluice/io/text/time.hpp>

// A file's first rows as one delimiter splits them, and what they show. Nothing here knows which columns are wanted.
namespace sluice::inline SLUICE_ABI::detail {

/// `other` is such as a date, `?` or `12kg`: no number, and no likely name for a column.
enum class cell_kind : std::uint8_t { missing, number, flag, other, word };

SLUICE_ON_DEMAND
cell_kind kind_of(std::string_view cell, const csv_options& options) {
  if (spells_missing(cell) || std::count(options.missing.begin(), options.missing.end(), cell) > 0)
    return cell_kind::missing;
  cell = trimmed(cell);
  if (spells_number(cell)) return cell_kind::number;
  if (bool flag = false; parse_any_number(cell, flag) == std::errc{}) return cell_kind::flag;
  const bool is_spreadsheet_error = cell[0] == '#' && (cell.ends_with('!') || cell.ends_with('?'));
  const bool is_word = !is_digit(cell[0]) && cell.find_first_not_of("+-.,?*") == 0 && !is_spreadsheet_error;
  return is_word ? cell_kind::word : cell_kind::other;
}

struct sampled_cell : csv_cell {
  cell_kind kind;
};

struct sampled_row {
  /// Without the `# ` of a comment.
  std::string_view bytes;
  bool follows_blank = false;
  bool is_comment = false;
  /// In lines and bytes from the start of the sample.
  index_t line = 0;
  index_t end_line = 0;
  std::size_t end = 0;
  /// Its cells, or 0 if it is malformed; those that are not blank; and those up to the last of these.
  std::size_t width = 0;
  std::size_t filled = 0;
  std::size_t reach = 0;
  /// The first few thousand.
  std::vector<sampled_cell> cells{};

  [[nodiscard]] bool is_spaced() const { return width > 1 && !cells[1].quoted && cells[1].text().starts_with(' '); }
  [[nodiscard]] bool all_cells(const auto& test) const { return std::all_of(cells.begin(), cells.end(), test); }
};

/// What a row is, to judge by the columns below it.
enum class row_role : std::uint8_t {
  /// It has values above values.
  data,
  /// It has words above values.
  header,
  /// It has some of each.
  unclear,
  /// It has words above empty columns.
  words,
  /// It has text above text, or nothing that tells.
  undecided,
};

/// A template, so that only its users compile it.
template <std::same_as<sampled_row> Row>
struct csv_sample {
  csv_syntax syntax;
  std::vector<Row> rows;
  /// The cells in a row of the table.
  std::size_t width = 0;

  /// Unless `text` is the `whole` rest of the file, its last row may be cut and is left out.
  csv_sample(std::string_view text, bool whole, const csv_syntax& given, const csv_options& options) : syntax(given) {
    Row next;
    bool inside = false;
    for (std::size_t begin = 0; next.end < text.size() && rows.size() < 200;) {
      const std::size_t end = find_lf_or(text, next.end, '\r');
      if (!whole && !is_line_end(text, end)) break;
      inside = syntax.ends_in_quotes(text.substr(next.end, end - next.end), inside);
      next.end = next_line_start(text, end);
      ++next.end_line;
      if (inside) continue;
      next.bytes = text.substr(begin, end - begin);
      const bool blank = syntax.is_blank(next.bytes);
      if (!blank) add(next, options);
      next.follows_blank = blank;
      next.line = next.end_line;
      begin = next.end;
    }
    width = usual_width(0);
  }

  [[nodiscard]] std::span<const Row> from(std::size_t at) const { return std::span(rows).subspan(at); }
  [[nodiscard]] std::size_t count_from(std::size_t at, const auto& test) const {
    return to_size(std::count_if(from(at).begin(), from(at).end(), test));
  }

  /// The commonest, so that a bad row is the one to be refused.
  [[nodiscard]] std::size_t usual_width(std::size_t at) const {
    std::size_t usual = 0;
    std::size_t most = 0;
    for (const Row& each : from(at)) {
      if (each.width == usual || each.width == 0) continue;
      const std::size_t alike =
          count_from(at, [&](const Row& row) { return row.width == each.width && !row.is_comment; });
      if (alike > most || (alike == most && usual <= 1)) usual = each.width;
      most = std::max(most, alike);
    }
    return usual;
  }

  /// Greatest for the delimiter: the lines in its longest run of split rows, and then the length of its numbers.
  [[nodiscard]] std::array<index_t, 4> rank() const {
    index_t run = 0;
    index_t longest = 0;
    index_t digits = 0;
    for (const Row& row : rows) {
      run = row.width < 2 || (longest == 0 && is_prose(row)) ? 0 : run + row.end_line - row.line;
      longest = std::max(longest, run);
      for (const sampled_cell& cell : row.cells) digits += cell.kind == cell_kind::number ? cell.size : 0;
    }
    return {longest, digits, syntax.delimiter == '\t', !rows.empty() && !rows.back().is_spaced()};
  }

  [[nodiscard]] row_role role_of(std::size_t at) const {
    int names = 0;  // In halves: `2020-01` or `1st` alone is more likely a bad cell.
    bool has_value = false;
    bool has_stray_word = false;
    bool has_word = false;
    for (std::size_t column = 0; column < rows[at].cells.size(); ++column) {
      const sampled_cell& top = rows[at].cells[column];
      std::array<std::size_t, 5> below{};
      bool recurs = false;
      for (const Row& row : from(at + 1)) {
        if (column >= row.cells.size() || row.cells[column].kind == cell_kind::missing) continue;
        ++below[static_cast<std::size_t>(row.cells[column].kind)];
        recurs = recurs || row.cells[column].text() == top.text();
      }
      const auto usual = static_cast<cell_kind>(std::max_element(below.begin(), below.end()) - below.begin());
      const bool is_word = top.kind == cell_kind::word || (top.kind == cell_kind::flag && usual != cell_kind::flag);
      if (usual == cell_kind::word) {
        has_value = has_value || recurs;
      } else if (top.kind == cell_kind::missing) {
        has_value = has_value || (column > 0 && at + 1 == rows.size());
      } else if (top.kind == usual || top.kind == cell_kind::number) {
        has_value = true;
      } else if (usual == cell_kind::missing) {
        has_word = has_word || is_word;
      } else {
        names += is_word ? 2 : int{is_digit(top.text()[0])};
        has_stray_word = has_stray_word || (is_word && below[static_cast<std::size_t>(cell_kind::word)] == 0);
      }
    }
    if (has_value) return has_stray_word ? row_role::unclear : row_role::data;
    if (names >= 2) return row_role::header;
    return has_word ? row_role::words : row_role::undecided;
  }

  /// It has a space after its delimiter, and the table has none.
  [[nodiscard]] bool is_prose(const Row& row) const { return row.is_spaced() && !rows.back().is_spaced(); }
  [[nodiscard]] bool is_lone(const Row& row) const { return width > 1 && row.filled == 1; }

  /// The first row that cannot be a title: one that is no comment, as wide and as full as the table, and joined to it.
  [[nodiscard]] std::size_t table_start() const {
    std::size_t fullest = 0;
    for (const Row& row : rows) fullest = std::max(fullest, row.width == width ? row.filled : 0);
    std::size_t at = 0;
    for (; at + 1 < rows.size(); ++at) {
      const Row& row = rows[at];
      const bool is_set_off = rows[at + 1].follows_blank && at + 2 < rows.size() && !rows[at + 2].follows_blank;
      const bool is_unlike = row.width != width || 2 * row.filled <= fullest || is_prose(row) || is_set_off;
      const bool starts_with_number = row.width > 0 && row.cells[0].kind == cell_kind::number;
      if (!row.is_comment && (!is_unlike || starts_with_number)) break;
    }
    return at;
  }

  /// The rows above the data. Given that there is a header, it is one of them.
  [[nodiscard]] std::vector<std::size_t> possible_headers() const {
    std::vector<std::size_t> found;
    bool is_below_header = false;
    for (std::size_t at = 0, start = table_start(); at < rows.size(); ++at) {
      if (at > start && at != found.back() + 1 && !rows[at].follows_blank) continue;
      const row_role role = role_of(at);
      if (role == row_role::header || (at <= start && !is_below_header)) found.push_back(at);
      is_below_header = is_below_header || (role == row_role::header && !is_lone(rows[at]) && width > 1);
    }
    return found;
  }

  /// Whether the rows below `header` start with names that it leaves out, in R's quotes.
  [[nodiscard]] bool shows_row_names(std::size_t header) const {
    const auto is_bare = [](const Row& row) { return row.width > 0 && !row.cells[0].quoted; };
    // Else the extra cell may only be a trailing delimiter's.
    const auto needs_last = [&](const Row& row) {
      return row.reach > rows[header].width || (row.width > 2 && row.cells[0].text() == "1" && !row.cells[1].quoted);
    };
    return rows[header].all_cells([](const csv_cell& cell) { return cell.quoted; }) &&
           count_from(header + 1, is_bare) == 0 && count_from(header + 1, needs_last) > 0;
  }

  /// The decimal mark of each column in the rows from `at` on, and last that of any other.
  [[nodiscard]] std::vector<decimal_mark> decimal_marks(std::size_t at) const {
    std::vector<mark_evidence> columns(1);
    mark_evidence file;
    for (const Row& row : from(at)) {
      columns.resize(std::max(columns.size(), row.cells.size() + 1));
      for (std::size_t column = 0; column < row.cells.size(); ++column) {
        if (row.cells[column].kind != cell_kind::number) continue;
        columns[column].add(trimmed(row.cells[column].text()));
        file.add(trimmed(row.cells[column].text()));
      }
    }
    std::vector<decimal_mark> marks;
    marks.reserve(columns.size());
    for (const mark_evidence& column : columns) marks.push_back(column.settle(file, syntax.delimiter));
    return marks;
  }

  [[nodiscard]] date_evidence dates_in(std::size_t column, std::size_t at) const {
    date_evidence evidence;
    for (const Row& row : from(at)) {
      if (column < row.cells.size()) add_evidence(evidence, row.cells[column].text());
    }
    return evidence;
  }

private:
  void add(Row row, const csv_options& options) {
    row.is_comment = (rows.empty() || rows.back().is_comment) && options.header != false && row.bytes.starts_with("# ");
    row.bytes.remove_prefix(row.is_comment ? 2 : 0);
    row.width = syntax.each_cell(row.bytes, [&](std::size_t column, const csv_cell& cell) {
      if (column < 4096) row.cells.push_back({cell, kind_of(cell.text(), options)});
      if (cell.size == 0 || trimmed(cell.text()).empty()) return;
      ++row.filled;
      row.reach = column + 1;
    });
    if (row.width == csv_syntax::malformed) row.cells.resize(row.width = row.filled = row.reach = 0);
    rows.push_back(std::move(row));
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
