#pragma once
#include <sluice/io/csv/header.hpp>
#include <sluice/io/csv/sample.hpp>
#include <sluice/io/folder_columns.hpp>

// Settles a file's delimiter, header and decimal marks from its first rows. docs/tables.md states the rule.
namespace sluice::inline SLUICE_ABI::detail {

/// No row holds it, so a comma is part of the cell.
inline constexpr char no_delimiter = '\n';

struct csv_layout {
  csv_syntax syntax;
  /// Its bytes, for messages, and the column that its first cell stands above.
  std::string header{};
  std::size_t first_named = 0;
  /// A row has at least `least` cells, and past `most` only empty ones.
  std::size_t least = 0;
  std::size_t most = 0;
  /// A row is split into its first `kept` cells or, where few of those are wanted, into the `picked` ones.
  std::size_t kept = 0;
  std::vector<std::size_t> picked{};
  /// Where each request's run begins among those.
  std::vector<std::size_t> starts{};
  /// By column. The last is for all that follow.
  std::vector<decimal_mark> decimals{};
  /// The mark that is decimal in all wanted columns. If none is, a digit, which no parser takes for one.
  char common_mark = '0';
  /// The header has a space after each delimiter, so that space is not text.
  bool spaced = false;
  /// Most rows have one cell more than the header.
  bool one_unnamed = false;
  /// The line of a first row that may be a header or data.
  index_t unclear_line = 0;
  /// By slot, for those that hold dates.
  std::vector<date_order> date_orders{};
  /// The names and the values of the columns that are in the file's path. Their slots follow the `kept` ones.
  std::vector<std::pair<std::string, std::string>> folder_cells{};

  [[nodiscard]] std::size_t column_at(std::size_t slot) const { return slot < picked.size() ? picked[slot] : slot; }
  [[nodiscard]] const decimal_mark& decimal_of(std::size_t column) const {
    return decimals[std::min(column, decimals.size() - 1)];
  }
};

/// A template, so that only its users compile it.
template <std::same_as<csv_request> Request, class Row = sampled_row>
class csv_survey {
  using Sample = csv_sample<Row>;

public:
  csv_survey(const std::vector<Request>& requests, const csv_options& options, record_input& in)
      : requests_(requests), options_(options), in_(in) {}

  /// Takes everything before the first row of data.
  csv_layout take_layout() {
    for (index_t line = 0; line < options_.skip_lines && in_.next_line();) ++line;
    const Sample table = find_table();
    if (!table.rows.empty() && by_name()) {
      if (std::optional<csv_layout> layout = with_folder_columns(table)) return *std::move(layout);
    }
    if (!table.rows.empty()) return by_name() ? find_by_name(table) : find_by_position(table);
    // The file is empty, or framing its first row says what is wrong.
    if (table.syntax.next_row(in_)) in_.place().refuse({"no row of the table begins within max_record_bytes"});
    return {table.syntax};
  }

  /// For a file that holds only data, in the layout of another.
  csv_layout continuing(csv_layout layout) {
    if (layout.most == 0)
      fail(in_.place().where, ".header_from is ", shown_name(options_.header_from), ", which has no header");
    const Sample sample = read_samples({&layout.syntax.delimiter, 1}, layout.syntax.aligned)[0];
    settle_decimals(layout, sample, 0);
    settle_dates(layout, sample, 0);
    for (auto& [name, value] : layout.folder_cells) {
      const std::optional<folder_value> own = find_folder_value(in_.name(), name);
      if (!own) fail(in_.place().where, "it lies in no folder called ", name, "=...");
      value = own->text;
    }
    layout.unclear_line = 0;
    return layout;
  }

private:
  [[nodiscard]] bool all_requests(const auto& test) const {
    return std::all_of(requests_.begin(), requests_.end(), test);
  }
  [[nodiscard]] bool by_name() const {
    return !all_requests([](const Request& request) { return !request.source.header; });
  }

  [[nodiscard]] Sample sample_with(char delimiter, bool aligned = false) const {
    return {text_, whole_, {delimiter, options_.quote, aligned, options_.keep_empty_rows && !aligned}, options_};
  }

  /// Of 64 KiB, or as much more as a header and some rows need.
  std::vector<Sample> read_samples(std::string_view delimiters, bool aligned = false) {
    for (std::size_t size = 64U << 10U;; size *= 2) {
      text_ = in_.peek(size);
      whole_ = text_.size() < size && in_.is_sound();
      if (text_.substr(0, 4).find('\0') != std::string_view::npos)
        in_.place().refuse({"it holds NUL bytes: it is not text, or is UTF-16 without a byte-order mark"});
      std::vector<Sample> samples;
      for (const char delimiter : delimiters) samples.push_back(sample_with(delimiter, aligned));
      if (text_.size() < size || std::cmp_greater(size, options_.max_record_bytes.value) ||
          std::all_of(samples.begin(), samples.end(), [](const Sample& each) { return each.rows.size() >= 8; }))
        return samples;
    }
  }

  [[nodiscard]] bool is_guessed(const Sample& table) const {
    return options_.delimiter == 0 && table.syntax.delimiter != no_delimiter;
  }

  Sample find_table() {
    if (options_.delimiter != 0) return std::move(read_samples({&options_.delimiter, 1})[0]);
    std::vector<Sample> all = read_samples("\t;,|");
    for (Sample& each : all) {
      if (each.rows.empty() && whole_ && text_.find(options_.quote) == std::string_view::npos) return std::move(each);
    }
    std::stable_sort(all.begin(), all.end(), [](const Sample& a, const Sample& b) { return a.rank() > b.rank(); });
    if (all[0].rank() == all[1].rank()) rival_ = all[1].syntax.delimiter;
    if (all[0].width > 1) return std::move(all[0]);

    Sample spaced = sample_with(' ', true);
    const auto has_only_values = [](const sampled_row& row) {
      return row.width > 1 &&
             row.all_cells([](const sampled_cell& c) { return c.quoted || c.kind < cell_kind::other; });
    };
    if (spaced.width > 1 &&
        2 * spaced.count_from(spaced.table_start(), has_only_values) + spaced.table_start() >= spaced.rows.size()) {
      rival_ = 0;
      return spaced;
    }
    return by_name() && all[0].rank()[0] > 0 ? std::move(all[0]) : sample_with(no_delimiter);
  }

  [[noreturn]] void refuse_delimiter(char one, char other) const {
    const auto name = [](char c) -> std::string {
      if (c == no_delimiter) return "none";
      return c == '\t' ? "a tab" : join('\'', c, '\'');
    };
    fail(in_.place().where, "its delimiter may be ", name(one), " or ", name(other), ": set .delimiter",
         other == no_delimiter ? ", for none to a character that it lacks" : "");
  }
  void check_no_rival(const Sample& table) const {
    if (rival_ != 0 && is_guessed(table)) refuse_delimiter(table.syntax.delimiter, rival_);
  }

  /// The row above the data that has the names or, with a fault, the most of them.
  [[nodiscard]] std::pair<std::size_t, header_match> find_header(const Sample& table) const {
    std::pair<std::size_t, header_match> best{0, {{}, 0, "it has no header, so columns cannot be found by name"}};
    auto& [header, chosen] = best;
    for (const std::size_t at : table.possible_headers()) {
      const std::size_t first = first_named(table, at);
      if (table.rows[at].width + first == 1 && is_guessed(table)) continue;  // That is the file as one column.
      header_match match = match_header(requests_, table.rows[at].bytes, table.syntax, first);
      if (chosen.fault.empty() && match.fault.empty() && match.starts != chosen.starts &&
          !table.is_lone(table.rows[header])) {
        fail(in_.place().where, "the header may be line ", in_.number + table.rows[header].line, " or ",
             in_.number + table.rows[at].line, ": set .skip_lines");
      }
      if (match.fault.empty() || (!chosen.fault.empty() && match.names_found >= chosen.names_found))
        best = {at, std::move(match)};
    }
    return best;
  }

  csv_layout find_by_name(const Sample& table) {
    auto [header, match] = find_header(table);
    if (is_guessed(table) && (!match.fault.empty() || table.role_of(header) != row_role::header)) {
      const Sample column = sample_with(no_delimiter);
      auto [top, whole] = find_header(column);
      if (whole.fault.empty() && !match.fault.empty()) return take(column, top, true, std::move(whole.starts));
      if (whole.fault.empty() && column.rows[top].line != table.rows[header].line)
        refuse_delimiter(table.syntax.delimiter, no_delimiter);
      if (match.starts.empty()) match = std::move(whole);
    }
    if (table.width > 1) check_no_rival(table);
    if (!match.fault.empty()) fail(in_.place().where, match.fault);
    return take(table, header, true, std::move(match.starts));
  }

  /// Nothing, unless a folder around the file names a wanted column that the file lacks.
  std::optional<csv_layout> with_folder_columns(const Sample& table) {
    std::vector<Request> in_file;
    std::vector<std::pair<std::size_t, folder_value>> in_path;
    for (std::size_t r = 0; r < requests_.size(); ++r) {
      const std::vector<Request> alone{requests_[r]};
      const std::optional<folder_value> value = find_folder_value(in_.name(), alone[0].source);
      const bool is_in_path =
          value && alone[0].count == 1 && csv_survey(alone, options_, in_).find_header(table).second.names_found == 0;
      is_in_path ? void(in_path.emplace_back(r, *value)) : in_file.push_back(alone[0]);
    }
    if (in_path.empty()) return std::nullopt;
    if (in_file.empty())
      fail(in_.place().where, "ask for a column of the file too, and not only for those of its folders");
    csv_survey rest(in_file, options_, in_);
    std::tie(rest.text_, rest.whole_, rest.rival_) = std::tie(text_, whole_, rival_);
    csv_layout layout = rest.by_name() ? rest.find_by_name(table) : rest.find_by_position(table);
    for (const auto& [r, value] : in_path) {
      layout.starts.insert(layout.starts.begin() + integer(r), layout.kept + layout.folder_cells.size());
      layout.folder_cells.emplace_back(requests_[r].source.describe(), value.text);
    }
    return layout;
  }

  /// The last row above the table that heads its values, or else the first that is no comment or lone phrase.
  [[nodiscard]] std::size_t top_row(const Sample& table) const {
    const std::size_t start = table.table_start();
    const auto is_title = [&](std::size_t at) {
      const sampled_row& row = table.rows[at];
      const row_role role = table.role_of(at);
      if (row.is_comment || table.is_prose(row)) return row.width != table.width || role == row_role::undecided;
      return table.is_lone(row) && row.cells[0].kind > cell_kind::flag &&
             (row.width < table.width || options_.header == true || role == row_role::header);
    };
    for (std::size_t at = start + 1; at-- > 0;) {
      if (table.role_of(at) == row_role::header && (at == start || !is_title(at))) return at;
    }
    std::size_t at = 0;
    while (at < start && is_title(at)) ++at;
    return at;
  }

  csv_layout find_by_position(const Sample& table) {
    check_no_rival(table);
    const bool only_text = all_requests([](const Request& request) { return request.is_text; });
    // A number that fails to parse would show a wrong choice, but text never fails.
    if (only_text && !options_.header)
      fail(in_.place().where,
           "with only text columns, by position, the first row may be a header or data: set .header");
    const std::size_t top = options_.header == false ? 0 : top_row(table);
    const row_role role = table.role_of(top);

    // `1 000`, and `1,5` below a lone word, may be one cell.
    const auto is_several = [&](const sampled_row& row) {
      if (!table.syntax.aligned) return top == 0 || !spells_number(row.bytes);
      const auto is_group = [](const csv_cell& cell) {
        return cell.size <= 3 && std::all_of(cell.data, cell.data + cell.size, is_digit);
      };
      return !only_text &&
             !(row.all_cells(is_group) && row.bytes.size() > 4 && row.bytes.rfind(' ') == row.bytes.size() - 4);
    };
    if (is_guessed(table) && table.count_from(top, is_several) == 0 &&
        all_requests([](const Request& request) { return request.source.position == 0 && request.count == 1; }))
      refuse_delimiter(table.syntax.delimiter, no_delimiter);

    std::vector<std::size_t> starts;
    starts.reserve(requests_.size());
    for (const Request& request : requests_) starts.push_back(to_size(request.source.position));
    const index_t line = in_.number + table.rows[top].line;
    const bool has_header = options_.header.value_or(role == row_role::header || role == row_role::words);
    csv_layout layout = take(table, top, has_header, std::move(starts));
    if (!options_.header && role == row_role::unclear) layout.unclear_line = line;
    return layout;
  }

  [[nodiscard]] std::size_t first_named(const Sample& sample, std::size_t header) const {
    const bool one_unnamed = sample.usual_width(header + 1) == sample.rows[header].width + 1;
    return one_unnamed && options_.row_names.value_or(sample.shows_row_names(header)) ? 1 : 0;
  }

  /// `top` is the header, or else the first row of data.
  csv_layout take(const Sample& sample, std::size_t top, bool has_header, std::vector<std::size_t> starts) {
    csv_layout layout{.syntax = sample.syntax, .starts = std::move(starts)};
    const std::size_t first_data = top + (has_header ? 1 : 0);
    layout.most = layout.least = sample.usual_width(first_data);
    if (has_header) {
      const auto& header = sample.rows[top];
      const auto has_space = [](const csv_cell& cell) { return cell.text().starts_with(' '); };
      layout.header = header.bytes;
      layout.first_named = first_named(sample, top);
      layout.one_unnamed = layout.most == layout.first_named + header.width + 1;
      layout.least = layout.first_named + header.reach;
      layout.most = layout.first_named + header.width;
      layout.spaced = header.width > 1 && !has_space(header.cells[0]) &&
                      std::all_of(header.cells.begin() + 1, header.cells.end(), has_space);
    }
    choose_cells(layout);
    layout.least = std::max(layout.least, layout.column_at(layout.kept - 1) + 1);
    layout.most = std::max(layout.most, layout.least);
    settle_decimals(layout, sample, first_data);
    settle_dates(layout, sample, first_data);
    if (first_data > 0) {
      in_.take(sample.rows[first_data - 1].end);
      in_.number += sample.rows[first_data - 1].end_line;
    }
    return layout;
  }

  /// So that a row takes memory for the cells that are wanted, and not for millions before them.
  void choose_cells(csv_layout& layout) const {
    std::size_t wanted = 0;
    for (std::size_t r = 0; r < requests_.size(); ++r) {
      layout.kept = std::max(layout.kept, layout.starts[r] + requests_[r].count);
      wanted += requests_[r].count;
    }
    if (layout.kept <= wanted + (1U << 14U)) return;
    std::vector<std::size_t>& picked = layout.picked;
    for (std::size_t r = 0; r < requests_.size(); ++r) {
      for (std::size_t at = 0; at < requests_[r].count; ++at) picked.push_back(layout.starts[r] + at);
    }
    std::sort(picked.begin(), picked.end());
    picked.erase(std::unique(picked.begin(), picked.end()), picked.end());
    for (std::size_t& start : layout.starts)
      start = to_size(std::lower_bound(picked.begin(), picked.end(), start) - picked.begin());
    layout.kept = picked.size();
  }

  void settle_decimals(csv_layout& layout, const Sample& sample, std::size_t first_data) const {
    layout.decimals = options_.decimal != 0 ? std::vector{decimal_mark{options_.decimal, decimal_mark::certain}}
                                            : sample.decimal_marks(first_data);
    char common = 0;
    for (std::size_t r = 0; r < requests_.size(); ++r) {
      for (std::size_t at = 0; at < requests_[r].count && !requests_[r].is_text; ++at) {
        const decimal_mark& decimal = layout.decimal_of(layout.column_at(layout.starts[r] + at));
        common =
            decimal.trust != decimal_mark::doubtful && (common == 0 || common == decimal.mark) ? decimal.mark : '0';
      }
    }
    layout.common_mark = common;
  }

  void settle_dates(csv_layout& layout, const Sample& sample, std::size_t first_data) const {
    const date_order stated = date_order::of_format("csv_dataset", options_.date_format);
    for (std::size_t r = 0; r < requests_.size(); ++r) {
      for (std::size_t at = 0; at < requests_[r].count && requests_[r].is_date; ++at) {
        const std::size_t slot = layout.starts[r] + at;
        layout.date_orders.resize(std::max(layout.date_orders.size(), slot + 1));
        layout.date_orders[slot] = sample.dates_in(layout.column_at(slot), first_data).settle(stated);
      }
    }
  }

  const std::vector<Request>& requests_;
  const csv_options& options_;
  record_input& in_;
  std::string_view text_;
  /// Whether that is all of the file.
  bool whole_ = false;
  /// A delimiter that fits as well as the chosen one.
  char rival_ = 0;
};

/// Takes everything before the first row of data.
template <std::same_as<csv_request> Request = csv_request>
SLUICE_COLD csv_layout take_csv_layout(const std::vector<Request>& requests, const csv_options& options,
                                       const input_settings& settings, record_input& in) {
  csv_survey survey(requests, options, in);
  if (options.header_from.empty() || in.is_same_file(options.header_from)) return survey.take_layout();
  record_input first(settings, options.header_from, nullptr);
  return survey.continuing(csv_survey(requests, options, first).take_layout());
}
SLUICE_PRECOMPILE(take_csv_layout);

}  // namespace sluice::inline SLUICE_ABI::detail
