#pragma once
#include <sluice/core/integer.hpp>

#include <chrono>

// Dates, times and durations, which are `std::chrono`'s.
namespace sluice::inline SLUICE_ABI::detail {

template <class T>
inline constexpr bool is_duration = false;
template <std::signed_integral Count, class Unit>
inline constexpr bool is_duration<std::chrono::duration<Count, Unit>> = true;
template <class T>
inline constexpr bool is_instant = false;
template <class Duration>
inline constexpr bool is_instant<std::chrono::sys_time<Duration>> = is_duration<Duration>;

template <class T>
concept time_value = is_duration<T> || is_instant<T>;

inline constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;
inline constexpr std::int64_t seconds_per_day = 86'400;

/// Rounded down, also below 0.
constexpr std::int64_t floor_div(std::int64_t count, std::int64_t divisor) {
  return (count / divisor) - (count % divisor < 0 ? 1 : 0);
}

/// A time in any unit that a file may have. For an instant it counts from the start of 1970, in UTC.
struct exact_time {
  std::int64_t seconds = 0;
  /// From 0 to just below a second.
  std::int64_t nanoseconds = 0;

  /// From so many of a unit that is a whole number of seconds, or divides one.
  static constexpr exact_time of(std::int64_t count, std::int64_t unit_nanoseconds) {
    if (unit_nanoseconds >= nanoseconds_per_second) return {count * (unit_nanoseconds / nanoseconds_per_second)};
    const std::int64_t per_second = nanoseconds_per_second / unit_nanoseconds;
    const std::int64_t rest = count % per_second;
    return {floor_div(count, per_second), (rest < 0 ? rest + per_second : rest) * unit_nanoseconds};
  }

  /// Rounds down to the unit of `T`. False if `T` does not reach so far.
  template <time_value T>
  constexpr bool convert(T& out) const {
    using unit = typename T::period;
    using count_type = typename T::rep;
    std::int64_t count = 0;
    const std::int64_t part = std::chrono::floor<std::chrono::duration<std::int64_t, std::ratio<1, unit::den>>>(
                                  std::chrono::nanoseconds(nanoseconds))
                                  .count();
    if (__builtin_mul_overflow(seconds, unit::den, &count) || __builtin_add_overflow(count, part, &count)) return false;
    count = floor_div(count, unit::num);
    out = T(std::chrono::duration<count_type, unit>(static_cast<count_type>(count)));
    return fits<count_type>(count);
  }
};

template <time_value T>
constexpr auto count_of(T time) {
  if constexpr (is_instant<T>) {
    return time.time_since_epoch().count();
  } else {
    return time.count();
  }
}

/// Such as `ms`, or `60 s`.
SLUICE_ON_DEMAND
std::string unit_name(std::intmax_t seconds, std::intmax_t parts) {
  if (seconds == 1 && (parts == 1 || parts == 1000)) return parts == 1 ? "s" : "ms";
  if (seconds == 1 && (parts == 1'000'000 || parts == nanoseconds_per_second)) return parts == 1'000'000 ? "us" : "ns";
  return seconds == seconds_per_day && parts == 1 ? "days" : join(seconds, parts == 1 ? "" : join('/', parts), " s");
}

/// An instant as ISO 8601 spells it, and a duration as a number with its unit.
template <time_value T>
std::string time_text(T time) {
  using unit = typename T::period;
  const std::int64_t count = count_of(time);
  constexpr std::int64_t last_second = 253'402'300'799;  // Of the year 9999.
  if constexpr (is_instant<T> && (unit::num == 1 || unit::den == 1) && nanoseconds_per_second % unit::den == 0) {
    if (count / unit::den <= last_second / unit::num && count / unit::den >= -last_second / unit::num) {
      const exact_time exact = exact_time::of(count, unit::num * nanoseconds_per_second / unit::den);
      const std::int64_t days = floor_div(exact.seconds, seconds_per_day);
      const std::int64_t second = exact.seconds - (days * seconds_per_day);
      const std::chrono::year_month_day date(std::chrono::sys_days{std::chrono::days(days)});
      const auto digits = [](std::int64_t value, std::int64_t limit) { return join(limit + value).substr(1); };
      const int year{date.year()};
      const std::string day = join(year < 0 ? "-" : "", digits(std::abs(year), 10'000), '-',
                                   digits(unsigned{date.month()}, 100), '-', digits(unsigned{date.day()}, 100));
      if (unit::num % seconds_per_day == 0) return join(day);
      const std::string fraction = digits(exact.nanoseconds, nanoseconds_per_second);
      return join(day, 'T', digits(second / 3600, 100), ':', digits(second / 60 % 60, 100), ':',
                  digits(second % 60, 100),
                  exact.nanoseconds == 0 ? "" : join('.', fraction.substr(0, fraction.find_last_not_of('0') + 1)), 'Z');
    }
  }
  return join(count, ' ', unit_name(unit::num, unit::den));
}

}  // namespace sluice::inline SLUICE_ABI::detail
