#pragma once
#include <sluice/core/message.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

// Text for people: tables and rounded numbers, whatever the locale.
namespace sluice::inline SLUICE_ABI::detail {

using text_table = std::vector<std::vector<std::string>>;

/// A line for each row, with the cells in columns. Those from `first_number` on are set to the right.
template <std::same_as<text_table> Table>
std::string aligned(const Table& rows, std::size_t first_number = SIZE_MAX) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], row[c].size());
  }
  std::string out;
  for (const auto& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c) {
      const std::string padding(widths[c] - row[c].size(), ' ');
      out += c < first_number ? join(row[c], padding, "  ") : join(padding, row[c], "  ");
    }
    out.erase(out.find_last_not_of(' ') + 1);
    out += '\n';
  }
  return out;
}

/// A value of 0 or more, with one decimal.
SLUICE_ON_DEMAND
std::string one_decimal(double value) {
  const long long tenths = std::llround(10 * value);
  return join(tenths / 10, '.', tenths % 10);
}
SLUICE_PRECOMPILE(one_decimal);

/// Such as `12.5k/s`.
SLUICE_ON_DEMAND
std::string rate_text(std::int64_t count, double seconds) {
  const double rate = seconds > 0 ? static_cast<double>(count) / seconds : 0;
  if (rate >= 1e6) return one_decimal(rate / 1e6) + "M/s";
  return rate >= 1e3 ? one_decimal(rate / 1e3) + "k/s" : one_decimal(rate) + "/s";
}
SLUICE_PRECOMPILE(rate_text);

}  // namespace sluice::inline SLUICE_ABI::detail
