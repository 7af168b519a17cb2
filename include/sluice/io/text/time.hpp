#pragma once
#include <sluice/core/time.hpp>
#include <sluice/io/text/number.hpp>

// Dates and times from text.
namespace sluice::inline SLUICE_ABI::detail {

class time_parser {
public:
  explicit time_parser(std::string_view text) : rest_(trimmed(text)) {}

  /// A date, perhaps with a time and an offset. Without an offset it is in UTC.
  SLUICE_ON_DEMAND
  std::optional<exact_time> instant() {
    const std::optional<std::chrono::year_month_day> day = date();
    if (!day || !day->ok()) return std::nullopt;
    exact_time time;
    if (skip("Tt ")) {
      time = clock(2);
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

  SLUICE_ON_DEMAND
  std::optional<std::chrono::year_month_day> date() {
    const int year = number(4, 4);
    const std::string_view mark = rest_.substr(0, 1);
    const bool has_marks = skip("-/.");
    const int month = number(has_marks ? 1 : 2, 2);
    if (has_marks && !skip(mark)) return std::nullopt;
    return std::chrono::year(year) / month / number(has_marks ? 1 : 2, 2);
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
  bool is_sound_ = true;
};

/// Empty, or what is wrong with the text.
template <time_value T>
std::string parse_time(std::string_view text, T& out) {
  const std::optional<exact_time> time = is_instant<T> ? time_parser(text).instant() : time_parser(text).duration();
  if (!time)
    return join("expected ",
                is_instant<T> ? "a date such as 2024-03-04 or 2024-03-04T17:30:00Z" : "a duration such as 1:30:00",
                ", got ", excerpt(text));
  return time->convert(out) ? std::string() : join(excerpt(text), " does not fit in ", type_name<T>());
}

}  // namespace sluice::inline SLUICE_ABI::detail
