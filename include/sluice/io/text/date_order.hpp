#pragma once
#include <sluice/io/text/number.hpp>

// The order of day, month and year in dates such as 3/4/2024: as the user states it, or as a column's first rows show
// it.
namespace sluice::inline SLUICE_ABI::detail {

struct date_order {
  enum kind : std::uint8_t { unsettled, day_first, month_first, year_first };

  kind first = unsettled;
  /// Only then is a year of two digits read, since its century is a guess.
  bool is_stated = false;

  /// From the order of the fields in such as `%d/%m/%Y` or `MM-DD-YY`. An empty format states nothing.
  SLUICE_ON_DEMAND
  static date_order of_format(const char* operation, std::string_view format) {
    if (format.empty()) return {};
    const bool has_percents = format.find('%') != std::string_view::npos;
    std::string fields;
    for (std::size_t at = 0; at < format.size() && fields.size() < 3; ++at) {
      if (has_percents &&
          (at == 0 || (format[at - 1] != '%' && format.substr(0, at).rfind("%-") + 2 != at) || format[at] == 'M'))
        continue;
      const std::size_t field = std::string_view("demby").find(to_lower(format[at]));
      if (field != std::string_view::npos && !fields.ends_with("ddmmy"[field])) fields += "ddmmy"[field];
    }
    if (fields == "dmy") return {day_first, true};
    if (fields == "mdy") return {month_first, true};
    if (fields != "ymd")
      fail(operation, ": expected a .date_format such as %d/%m/%Y or %m/%d/%Y, got ", excerpt(format));
    return {year_first, true};
  }
};

/// Counts the dates of a column that can be read in only one order.
struct date_evidence {
  int day_first = 0;
  int month_first = 0;

  /// One typing mistake does not undo what the other rows show.
  [[nodiscard]] date_order settle(date_order stated) const {
    if (stated.is_stated) return stated;
    if (day_first > 2 * month_first) return {date_order::day_first};
    return {month_first > 2 * day_first ? date_order::month_first : date_order::unsettled};
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
