#pragma once
#include <sluice/io/csv/cells.hpp>
#include <sluice/io/csv/number.hpp>
#include <sluice/io/stream/records.hpp>

// Works out from a file's first rows its delimiter, header, column order and decimal mark.
namespace sluice {

/// Ordinary files need none of these. An error names the one that would settle a doubt.
struct csv_options {
  /// By default a comma, semicolon, tab or `|`, whichever fits the file.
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
};

namespace detail {

/// A parameter that takes a column's header, or its position from 0.
struct column_source {
  std::optional<std::string> header;
  index_t position = -1;

  column_source() = default;
  template <text Name>
  column_source(const Name& name) : header(std::string_view(name)) {}
  template <whole_number Position>
  column_source(Position number) : position(integer(number)) {
    if (position < 0 || position >= 1 << 24) fail("column: expected a position in [0, 2^24), got ", position);
  }
};

/// A run of `count` columns that a schema wants.
struct csv_request {
  std::string field;
  column_source source;
  std::size_t count;
  bool is_text;
  bool is_bool;
};

struct csv_layout {
  csv_syntax syntax;
  decimal_mark decimal;
  /// Where each request's run begins.
  std::vector<std::size_t> starts;
  std::vector<std::string> headers;
  /// A row has at least `least` cells, and past `most` only empty ones.
  std::size_t least = 0;
  std::size_t most = 0;
  /// The header has a space after each delimiter, so that space is not text.
  bool spaced = false;
};

/// A template, so that only its users compile it.
template <std::same_as<csv_request> Request>
class csv_survey {
public:
  csv_survey(const std::vector<Request>& requests, const csv_options& options, record_input& in)
      : requests_(requests), options_(options), in_(in) {
    in.detect_newline();
    for (index_t line = 0; line < options.skip_lines && in.next_line();) ++line;
    // Enough for a header and some rows, however wide.
    while (std::count(in.rest().begin(), in.rest().end(), in.newline) < 8 &&
           std::cmp_less(in.rest().size(), options.max_record_bytes.value) && !in.at_end() && in.read_more()) {
    }
    if (in.rest().substr(0, 4).find('\0') != std::string_view::npos) {
      in.place().refuse({"it holds NUL bytes: it is not text, or is UTF-16 without a byte-order mark"});
    }
    if (in.rest().starts_with("PK\3\4"))
      in.place().refuse({"it is a ZIP archive or a workbook, not text: save it as CSV"});
  }

  /// Takes everything before the first row of data.
  csv_layout take_layout() {
    std::optional<reading> best;
    for (const char delimiter : options_.delimiter != 0 ? std::string(1, options_.delimiter) : "\t;,|") {
      reading next{rows_with({delimiter, options_.quote})};
      next.layout.syntax = {delimiter, options_.quote};
      by_name() ? find_header(next) : find_data(next);
      if (!best || next.score > best->score) best = std::move(next);
    }
    if (!best->fault.empty()) fail(in_.place().where, best->fault);
    finish(*best);
    return std::move(best->layout);
  }

private:
  struct row {
    std::vector<std::string> cells;
    std::size_t end;
  };
  /// The file as one delimiter would have it.
  struct reading {
    std::vector<row> rows;
    csv_layout layout{};
    std::size_t first_data = 0;
    std::array<std::size_t, 3> score{};
    std::string fault{};
  };

  [[nodiscard]] bool by_name() const {
    return std::any_of(requests_.begin(), requests_.end(),
                       [](const Request& r) { return r.source.header.has_value(); });
  }

  [[nodiscard]] std::vector<row> rows_with(const csv_syntax& syntax) const {
    const std::string_view text = in_.rest();
    std::vector<row> rows;
    bool inside = false;
    for (std::size_t start = 0, line = 0; line < text.size() && rows.size() < 200;) {
      const std::size_t end = std::min(text.find(in_.newline, line), text.size());
      if (end == text.size() && !in_.at_end()) break;
      inside = syntax.ends_in_quotes(text.substr(line, end - line), inside);
      line = std::min(end + 1, text.size());
      if (inside) continue;
      std::string_view bytes = text.substr(start, end - start);
      start = line;
      if (bytes.ends_with('\r')) bytes.remove_suffix(1);
      if (syntax.is_blank(bytes)) continue;
      storage keep;
      const std::size_t count = syntax.split_with_quotes(bytes, {}, keep);
      std::vector<csv_cell> cells(count == csv_syntax::malformed ? 0 : count);
      syntax.split_with_quotes(bytes, cells, keep);
      rows.push_back({{}, line});
      for (const csv_cell& cell : cells) rows.back().cells.emplace_back(cell.text());
    }
    return rows;
  }

  /// Without case, and without spaces, underscores and hyphens.
  static std::string folded(std::string_view name) {
    std::string key;
    for (std::size_t at = 0; at < name.size(); ++at) {
      const auto next = static_cast<unsigned char>(at + 1 < name.size() ? name[at + 1] : 0);
      if (name[at] == '\xC2' && next == 0xA0) {  // A no-break space.
        ++at;
      } else if (name[at] == '\xC3' && next >= 0x80 && next <= 0x9E) {  // An accented capital.
        key += {name[at++], static_cast<char>(next + 0x20)};
      } else if (!is_space(name[at]) && name[at] != '_' && name[at] != '-') {
        key += to_lower(name[at]);
      }
    }
    return key;
  }

  /// The positions of the cells that spell `name`: exactly, or if there are none, loosely.
  static std::vector<std::size_t> matches(const std::vector<std::string>& cells, const std::string& name) {
    std::vector<std::size_t> found;
    const std::string key = folded(name);
    for (const bool exact : {true, false}) {
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (exact ? cells[i] == name : folded(cells[i]) == key) found.push_back(i);
      }
      if (!found.empty()) break;
    }
    return found;
  }

  /// The header is the first row that has the most of the names, so a title above it does no harm.
  void find_header(reading& file) const {
    file.fault = "it has no header, so columns cannot be found by name";
    for (std::size_t at = 0; at < file.rows.size() && !file.fault.empty(); ++at) {
      const std::vector<std::string>& cells = file.rows[at].cells;
      std::vector<std::size_t> starts;
      std::string fault;
      std::size_t found = 0;
      for (const Request& request : requests_) {
        const auto places = request.source.header ? matches(cells, *request.source.header)
                                                  : std::vector{to_size(request.source.position)};
        found += places.empty() ? 0U : 1U;
        starts.push_back(places.empty() ? 0 : places[0]);
        if (fault.empty()) fault = mismatch(request, places, cells);
      }
      if (at > 0 && found <= file.score[0] && !fault.empty()) continue;
      file.score = {found, fault.empty() ? 1U : 0U, cells.size()};
      file.fault = fault;
      file.layout.starts = starts;
      file.layout.headers = cells;
      file.first_data = at + 1;
    }
  }

  static std::string mismatch(const Request& request, const std::vector<std::size_t>& places,
                              const std::vector<std::string>& cells) {
    const std::string name = excerpt(request.source.header.value_or(request.field));
    if (places.size() > 1)
      return join("columns ", places[0], " and ", places[1], " are both called ", name, ": ask for one by position");
    if (!places.empty() && places[0] + request.count <= cells.size()) return {};
    if (!places.empty())
      return join(name, " needs ", places[0] + request.count, " columns, but there are ", cells.size());
    std::string names;
    for (std::size_t i = 0; i < std::min<std::size_t>(cells.size(), 30); ++i)
      names += join(i == 0 ? "" : ", ", excerpt(cells[i]));
    return join("no column is called ", name, "; the likeliest header has ", names,
                " (see .delimiter and .encoding, or ask by position)");
  }

  /// Calls `visit` with each wanted cell of a row that should not be text.
  void each_number(const reading& file, const row& line, const auto& visit) const {
    for (std::size_t r = 0; r < requests_.size(); ++r) {
      const std::size_t end = std::min(file.layout.starts[r] + requests_[r].count, line.cells.size());
      for (std::size_t i = file.layout.starts[r]; i < end && !requests_[r].is_text; ++i)
        visit(line.cells[i], requests_[r]);
    }
  }

  static bool is_value(std::string_view cell, const Request& request) {
    double number = 0;
    bool flag = false;
    if (request.is_bool) return decimal_mark{}.parse(cell, flag).empty();
    return decimal_mark{'.', true}.parse(cell, number).empty() || decimal_mark{',', true}.parse(cell, number).empty();
  }

  /// With positions alone, the delimiter is the one under which most cells parse, and a header is a row where none
  /// does.
  void find_data(reading& file) const {
    for (const Request& request : requests_) file.layout.starts.push_back(to_size(request.source.position));
    bool has_header = false;
    for (std::size_t at = 0; at < file.rows.size(); ++at) {
      const std::vector<std::string>& cells = file.rows[at].cells;
      std::size_t values = 0;
      std::size_t words = 0;
      each_number(file, file.rows[at], [&](const std::string& cell, const Request& request) {
        values += is_value(cell, request) ? 1U : 0U;
        words += !is_value(cell, request) && !is_missing(cell) ? 1U : 0U;
      });
      file.score[0] += values;
      file.score[1] += cells.size() > 1 && cells.size() == file.rows.back().cells.size() ? 1U : 0U;
      if (at != file.first_data || has_header || options_.header == false) continue;
      const auto filled =
          std::count_if(cells.begin(), cells.end(), [](const std::string& cell) { return !trimmed(cell).empty(); });
      const bool title = filled == 1 && values == 0 && !is_value(cells[0], {}) && !cells[0].empty() &&
                         (words > 0 || cells.size() < file.rows.back().cells.size()) &&
                         file.rows.back().cells.size() > 1;
      has_header = !title && (options_.header == true || (values == 0 && words > 0));
      file.first_data += title || has_header ? 1U : 0U;
    }
    if (!options_.header &&
        std::all_of(requests_.begin(), requests_.end(), [](const Request& r) { return r.is_text; })) {
      file.fault = "with only text columns, by position, the first row may be a header or data: set .header";
    }
    if (has_header) file.layout.headers = file.rows[file.first_data - 1].cells;
  }

  [[nodiscard]] bool is_missing(const std::string& cell) const {
    return spells_missing(cell) ||
           std::find(options_.missing.begin(), options_.missing.end(), cell) != options_.missing.end();
  }

  void finish(reading& file) const {
    csv_layout& layout = file.layout;
    const std::span<const row> data = std::span(file.rows).subspan(file.first_data);
    layout.most = layout.least = layout.headers.empty() ? usual_width(data) : layout.headers.size();
    while (layout.least > 0 && !layout.headers.empty() && trimmed(layout.headers[layout.least - 1]).empty())
      --layout.least;
    for (std::size_t r = 0; r < requests_.size(); ++r)
      layout.least = std::max(layout.least, layout.starts[r] + requests_[r].count);
    layout.most = std::max(layout.most, layout.least);
    if (layout.most == 1 && options_.delimiter == 0) {  // One column has no delimiter, so a comma is part of the cell.
      layout.syntax.delimiter = '\n';
      file.rows = rows_with(layout.syntax);
    }
    const auto has_space = [](const std::string& header) { return header.starts_with(' '); };
    layout.spaced = layout.headers.size() > 1 && !has_space(layout.headers[0]) &&
                    std::all_of(layout.headers.begin() + 1, layout.headers.end(), has_space);
    find_decimal(file);

    const std::string_view taken = in_.take(
        file.first_data == 0 || file.rows.empty() ? 0 : file.rows[std::min(file.first_data, file.rows.size()) - 1].end);
    in_.number += std::count(taken.begin(), taken.end(), in_.newline);
  }

  /// The commonest, so that a bad first row is the one to be refused.
  static std::size_t usual_width(std::span<const row> rows) {
    std::size_t usual = 0;
    std::ptrdiff_t most = 0;
    for (const row& each : rows) {
      const auto alike =
          std::count_if(rows.begin(), rows.end(), [&](const row& r) { return r.cells.size() == each.cells.size(); });
      if (alike > most) usual = each.cells.size();
      most = std::max(most, alike);
    }
    return usual;
  }

  void find_decimal(reading& file) const {
    std::size_t points = 0;
    std::size_t commas = 0;
    for (std::size_t at = file.first_data; at < file.rows.size(); ++at) {
      each_number(file, file.rows[at], [&](const std::string& cell, const Request& request) {
        points += implied_mark(trimmed(cell)) == '.' && is_value(cell, request) ? 1U : 0U;
        commas += implied_mark(trimmed(cell)) == ',' && is_value(cell, request) ? 1U : 0U;
      });
    }
    const bool comma = points == commas ? file.layout.syntax.delimiter == ';' : commas > points;
    // A file that shows both has none of its own, and each cell must speak for itself.
    file.layout.decimal = options_.decimal != 0 ? decimal_mark{options_.decimal, true}
                                                : decimal_mark{comma ? ',' : '.', (points == 0) != (commas == 0)};
  }

  const std::vector<Request>& requests_;
  const csv_options& options_;
  record_input& in_;
};

}  // namespace detail
}  // namespace sluice
