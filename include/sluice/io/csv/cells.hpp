#pragma once
#include <sluice/core/intrinsics.hpp>
#include <sluice/io/stream/record_input.hpp>
#include <sluice/io/text/number.hpp>

#include <bit>
#include <span>

// CSV's syntax: where a row ends, and where its cells do.
namespace sluice::inline SLUICE_ABI::detail {

struct csv_cell {
  const char* data;
  std::uint32_t size;
  bool quoted;

  [[nodiscard]] SLUICE_INLINE std::string_view text() const { return {data, size}; }
};

/// A quote opens a cell only at its start, after any spaces. Elsewhere, as in `5" pipe`, it is text.
struct csv_syntax {
  char delimiter = ',';
  /// 0 for none.
  char quote = '"';
  /// A run of spaces is one delimiter, and spaces around a row are none.
  bool aligned = false;
  bool keeps_empty_rows = false;

  /// Whether a line ends inside quotes, given whether it starts inside them.
  [[nodiscard]] bool ends_in_quotes(std::string_view line, bool inside) const {
    for (std::size_t at = quote == 0 ? std::string_view::npos : line.find(quote); at != std::string_view::npos;
         at = line.find(quote, at + 1)) {
      if (!inside) {
        std::size_t start = at;
        while (start > 0 && line[start - 1] == ' ' && delimiter != ' ') --start;
        inside = start == 0 || line[start - 1] == delimiter;
      } else if (at + 1 < line.size() && line[at + 1] == quote) {
        ++at;
      } else {
        inside = false;
      }
    }
    return inside;
  }

  /// Nothing but white space and, unless empty rows are kept, delimiters.
  [[nodiscard]] SLUICE_INLINE bool is_blank(std::string_view row) const {
    for (const char c : row) {  // NOLINT(readability-use-anyofallof): inlined, as most rows leave at once
      if (c == delimiter ? keeps_empty_rows : !is_space(c)) return false;
    }
    return true;
  }

  /// The next row that is not blank.
  SLUICE_ON_DEMAND
  SLUICE_INLINE std::optional<framed_record> next_row(record_input& in) const {
    for (;;) {
      std::size_t end = find_lf_or(in.rest(), 0, '\r', quote);
      index_t lines = 1;
      if (!is_line_end(in.rest(), end)) {
        end = find_row_end(in, end, lines);
        if (in.rest().empty()) return std::nullopt;
      }
      const framed_record row = in.take_lines(end, lines);
      if (!is_blank(row.bytes)) return row;
    }
  }

  static constexpr std::size_t malformed = SIZE_MAX;

  /// Stores the cells that fit and returns how many there are, or `malformed` if text follows a closing quote.
  /// A cell with doubled quotes is written anew into `keep`.
  SLUICE_ON_DEMAND
  SLUICE_INLINE std::size_t split(std::string_view row, std::span<csv_cell> cells, storage& keep) const {
#ifdef __SSE2__
    if (aligned) return split_with_quotes(row, cells, keep);
    // NOLINTBEGIN(portability-simd-intrinsics)
    std::size_t count = 0;
    const char* start = row.data();
    const auto add = [&](const char* end) {
      if (count < cells.size()) cells[count] = {start, static_cast<std::uint32_t>(end - start), false};
      ++count;
      start = end + 1;
    };
    for (std::size_t at = 0; at < row.size(); at += 64) {
      std::uint64_t delimiters = 0;
      std::uint64_t quotes = 0;
#pragma GCC unroll 4
      for (std::size_t part = 0; part < 64; part += 16) {
        const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(row.data() + at + part));
        delimiters |= static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(delimiter))))
                      << part;
        quotes |= static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(quote)))) << part;
      }
      const std::uint64_t in_row =
          row.size() - at >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << (row.size() - at)) - 1;
      if ((quotes & in_row) != 0) return split_with_quotes(row, cells, keep);
      for (delimiters &= in_row; delimiters != 0; delimiters &= delimiters - 1)
        add(row.data() + at + std::countr_zero(delimiters));
    }
    add(row.data() + row.size());
    return count;
    // NOLINTEND(portability-simd-intrinsics)
#else
    return split_with_quotes(row, cells, keep);
#endif
  }

  /// As `split`. If columns are `picked`, in rising order, it stores only those.
  SLUICE_ON_DEMAND
  SLUICE_NOINLINE std::size_t split_with_quotes(std::string_view row, std::span<csv_cell> cells, storage& keep,
                                                std::span<const std::size_t> picked = {}) const {
    char* spare = nullptr;
    std::size_t stored = 0;
    return each_cell(row, [&](std::size_t column, csv_cell cell) SLUICE_INLINE_LAMBDA {
      if (stored == cells.size() || (!picked.empty() && picked[stored] != column)) return;
      if (cell.quoted && cell.text().find(quote) != std::string_view::npos) {
        if (spare == nullptr) {
          auto made = allocate<char>(std::ssize(row), scratch());
          keep = std::move(made.first);
          spare = made.second;
        }
        const std::string_view text = undouble(cell.text(), spare);
        cell = {text.data(), static_cast<std::uint32_t>(text.size()), true};
      }
      cells[stored++] = cell;
    });
  }

  /// Calls `visit` with each column's number and cell, whose quotes are still doubled. Returns as `split` does.
  [[nodiscard]] SLUICE_INLINE std::size_t each_cell(std::string_view row, const auto& visit) const {
    if (aligned) row = trimmed(row);
    for (std::size_t count = 0, at = 0;; ++at) {
      std::size_t first = at;
      while (first < row.size() && row[first] == ' ' && (aligned || delimiter != ' ')) ++first;
      if (aligned) at = first;
      const bool quoted = quote != 0 && first < row.size() && row[first] == quote;
      std::string_view text = row.substr(at, quoted ? 0 : row.find(delimiter, at) - at);
      at += text.size();
      if (quoted) {
        std::size_t close = row.find(quote, first + 1);
        while (close < row.size() - 1 && row[close + 1] == quote) close = row.find(quote, close + 2);
        if (close == std::string_view::npos) return malformed;
        at = std::min(row.find(delimiter, close), row.size());
        if (!trimmed(row.substr(close + 1, at - close - 1)).empty()) return malformed;
        text = row.substr(first + 1, close - first - 1);
      }
      visit(count++, csv_cell{text.data(), static_cast<std::uint32_t>(text.size()), quoted});
      if (at == row.size()) return count;
    }
  }

  /// Of a cell from `each_cell`.
  [[nodiscard]] std::string text_of(const csv_cell& cell) const {
    std::string text(cell.text());
    if (char* out = text.data(); cell.quoted) text.resize(undouble(cell.text(), out).size());
    return text;
  }

private:
  /// For a row that has quotes or has not all been read. No line ends before `from`.
  SLUICE_ON_DEMAND
  SLUICE_NOINLINE std::size_t find_row_end(record_input& in, std::size_t from, index_t& lines) const {
    constexpr const char* hint = ": is a quote never closed? If quotes are text, set .quote = 0";
    std::size_t end = in.find_line_end(from);
    for (std::size_t start = 0; ends_in_quotes(in.rest().substr(start, end - start), start > 0); ++lines) {
      if (end == in.rest().size()) in.place().refuse({"the file ends inside quotes: it is cut", hint});
      start = next_line_start(in.rest(), end);
      end = in.find_line_end(start, hint);
    }
    return end;
  }

  std::string_view undouble(std::string_view text, char*& out) const {
    char* const start = out;
    for (std::size_t at = 0; at < text.size(); at += text[at] == quote ? 2U : 1U) *out++ = text[at];
    return {start, out};
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
