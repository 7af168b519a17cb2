#pragma once
#include <sluice/core/time.hpp>
#include <sluice/io/text/date_order.hpp>

// Dates and times from text.
namespace sluice::inline SLUICE_ABI::detail {

class time_parser {
public:
  explicit time_parser(std::string_view text, date_order order = {}) : rest_(trimmed(text)), order_(order) {}

  /// Why `instant` gave nothing, if `.date_format` would decide.
  const char* doubt = nullptr;

  /// A date, perhaps with a time and an offset. Without an offset it is in UTC.
  SLUICE_ON_DEMAND
  std::optional<exact_time> instant() {
    const std::optional<std::chrono::year_month_day> day = date();
    if (!day || !day->ok()) return std::nullopt;
    exact_time time;
    if (skip_gap() || skip("Tt")) {
      time = clock(2);
      apply_half_of_day(time);
      is_sound_ = is_sound_ && time.seconds <= seconds_per_day;
      time.seconds -= offset();
    }
    time.seconds += std::chrono::sys_days(*day).time_since_epoch().count() * seconds_per_day;
    return is_sound_ && rest_.empty() ? std::optional(time) : std::nullopt;
  }

  /// Such as `1:30:00` or `-0:00:01.5`.
  SLUICE_ON_DEMAND
  std::optional<exact_time> duration() {
    const bool is_negative = skip("-");
    // `1:30` may be minutes and seconds.
    if (std::count(rest_.begin(), rest_.end(), ':') != 2) return std::nullopt;
    exact_time time = clock(9);
    if (is_negative && time.nanoseconds > 0) time = {time.seconds + 1, nanoseconds_per_second - time.nanoseconds};
    if (is_negative) time.seconds = -time.seconds;
    return is_sound_ && rest_.empty() ? std::optional(time) : std::nullopt;
  }

private:
  bool skip(std::string_view one_of) {
    const bool is_there = !rest_.empty() && one_of.find(rest_[0]) != std::string_view::npos;
    rest_.remove_prefix(is_there ? 1 : 0);
    return is_there;
  }

  int number(std::size_t least_digits, std::size_t most, int limit = INT32_MAX) {
    int value = 0;
    std::size_t count = 0;
    for (; count < std::min(most, rest_.size()) && is_digit(rest_[count]); ++count)
      value = (10 * value) + (rest_[count] - '0');
    rest_.remove_prefix(count);
    is_sound_ = is_sound_ && count >= least_digits && value <= limit;
    return value;
  }

  bool skip_gap() {
    const std::size_t length = std::min(rest_.find_first_not_of(", "), rest_.size());
    rest_.remove_prefix(length);
    return length > 0;
  }

  /// A number, or with no digits a month that was named.
  struct date_part {
    int value = 0;
    std::size_t digits = 0;
  };

  SLUICE_ON_DEMAND
  date_part part() {
    constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                      "may",       "june",     "july",     "august",
                                                      "september", "october",  "november", "december"};
    const std::size_t before = rest_.size();
    if (before > 0 && is_digit(rest_[0])) {
      const int value = number(1, 8);
      return {value, before - rest_.size()};
    }
    const std::string name = lower_case(rest_.substr(0, std::min<std::size_t>(rest_.find_first_of("-/. "), 10)));
    rest_.remove_prefix(name.size());
    const auto* const found =
        std::find_if(months.begin(), months.end(), [&](std::string_view month) { return month.starts_with(name); });
    is_sound_ = is_sound_ && name.size() >= 3 && found != months.end();
    return {static_cast<int>(found - months.begin()) + 1};
  }

  SLUICE_ON_DEMAND
  std::optional<std::chrono::year_month_day> date() {
    const date_part first = part();
    if (first.digits == 8)
      return std::chrono::year(first.value / 10'000) / (first.value / 100 % 100) / (first.value % 100);
    const std::string_view mark = rest_.substr(0, 1);
    const bool has_mark = skip("-/.");
    const bool has_gap = skip_gap();
    const date_part second = part();
    const bool has_marks = (has_mark && skip(mark)) || first.digits == 0 || second.digits == 0;
    skip_gap();
    const date_part third = part();
    if (!is_sound_ || !has_marks || !(has_mark || has_gap)) return std::nullopt;
    if (first.digits == 4) return date_of(first, second, third);
    if (third.digits == 2 || order_.first == date_order::year_first) {
      if (!order_.is_stated) return doubt = "has a year of two digits", std::nullopt;
      if (order_.first == date_order::year_first) return date_of(first, second, third);
    }
    const auto day_first = date_of(third, second, first);
    const auto month_first = date_of(third, first, second);
    if (order_.first != date_order::unsettled && first.digits > 0 && second.digits > 0)
      return order_.first == date_order::day_first ? day_first : month_first;
    if (!day_first || !month_first || day_first == month_first) return day_first ? day_first : month_first;
    return doubt = "may have its day or its month first", std::nullopt;
  }

  /// Two digits are a year from 1969 to 2068, as in POSIX.
  static std::optional<std::chrono::year_month_day> date_of(date_part year, date_part month, date_part day) {
    if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits == 0 || day.digits > 2)
      return std::nullopt;
    if (year.digits == 2) year.value += year.value < 69 ? 2000 : 1900;
    const auto date = std::chrono::year(year.value) / month.value / day.value;
    return date.ok() ? std::optional(date) : std::nullopt;
  }

  /// AM or PM, before which some programs put a narrow space.
  SLUICE_ON_DEMAND
  void apply_half_of_day(exact_time& time) {
    constexpr std::int64_t half = seconds_per_day / 2;
    const std::size_t start = rest_.starts_with("\xE2\x80\xAF") ? 3 : std::size_t{rest_.starts_with(' ')};
    const std::string_view mark = rest_.substr(start, 2);
    if (!is_one_of(mark, {"am", "pm"})) return;
    rest_.remove_prefix(start + 2);
    is_sound_ = is_sound_ && time.seconds < half + 3600;
    time.seconds = (time.seconds % half) + (to_lower(mark[0]) == 'p' ? half : 0);
  }

  SLUICE_ON_DEMAND
  exact_time clock(std::size_t hour_digits) {
    exact_time time{std::int64_t{3600} * number(1, hour_digits)};
    const bool has_colons = skip(":");
    time.seconds += std::int64_t{60} * number(2, 2, 59);
    if (has_colons ? !skip(":") : rest_.empty() || !is_digit(rest_[0])) return time;
    time.seconds += number(2, 2, 60);
    if (!skip(".,")) return time;
    const std::size_t before = rest_.size();
    time.nanoseconds = number(1, 9);
    time.nanoseconds *= powers_of_ten[9 - (before - rest_.size())];
    while (skip("0123456789")) {
    }
    return time;
  }

  /// In seconds east of Greenwich.
  SLUICE_ON_DEMAND
  int offset() {
    skip(" ");
    if (is_one_of(rest_, {"z", "utc", "gmt"})) rest_ = {};
    const int sign = rest_.starts_with('-') ? -1 : 1;
    if (!skip("+-")) return 0;
    const int hours = number(2, 2, 23);
    const bool has_minutes = skip(":") || !rest_.empty();
    return sign * ((3600 * hours) + (has_minutes ? 60 * number(2, 2, 59) : 0));
  }

  std::string_view rest_;
  date_order order_;
  bool is_sound_ = true;
};

SLUICE_ON_DEMAND
void add_evidence(date_evidence& evidence, std::string_view text) {
  const bool fits_day_first = time_parser(text, {date_order::day_first}).instant().has_value();
  const bool fits_month_first = time_parser(text, {date_order::month_first}).instant().has_value();
  if (fits_day_first != fits_month_first) ++(fits_day_first ? evidence.day_first : evidence.month_first);
}

/// For a date that did not parse: what to say if that is no fault of its record, since `.date_format` would decide.
SLUICE_ON_DEMAND
std::string doubt_about_date(std::string_view text, date_order order) {
  time_parser parser(text, order);
  if (parser.instant() || parser.doubt == nullptr) return {};
  return join(excerpt(text), ' ', parser.doubt, ": set .date_format, such as to %d/%m/%Y or %m/%d/%y");
}

/// Why `text` did not parse as a date.
SLUICE_ON_DEMAND
SLUICE_COLD std::string date_fault(std::string_view text, date_order order) {
  time_parser parser(text, order);
  if (!parser.instant() && parser.doubt != nullptr) return join(excerpt(text), ' ', parser.doubt);
  if (double count = 0; parse_number(text, count) == std::errc{})
    return join("expected a date, got ", excerpt(text), ": read a count of days or seconds as a number");
  if (order.first == date_order::day_first || order.first == date_order::month_first) {
    return join("expected a date with its ", order.first == date_order::day_first ? "day" : "month", " first, ",
                order.is_stated ? "as .date_format says" : "like the others", ", got ", excerpt(text));
  }
  return join("expected a date that exists, such as 2024-03-04 or 2024-03-04T17:30:00Z, got ", excerpt(text));
}

/// Empty, or what is wrong with the text.
template <time_value T>
std::string parse_time(std::string_view text, T& out, date_order order = {}) {
  const std::optional<exact_time> time =
      is_instant<T> ? time_parser(text, order).instant() : time_parser(text).duration();
  if (!time)
    return is_instant<T> ? date_fault(text, order) : join("expected a duration such as 1:30:00, got ", excerpt(text));
  return time->convert(out) ? std::string() : join(excerpt(text), " does not fit in ", type_name<T>());
}

}  // namespace sluice::inline SLUICE_ABI::detail
