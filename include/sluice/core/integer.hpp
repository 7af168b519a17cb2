#pragma once
#include <sluice/core/error.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>

// Whole-number parameters that accept any integer type and check its range.
namespace sluice::inline SLUICE_ABI {

/// Extents, positions and counts.
using index_t = std::int64_t;

namespace detail {

inline constexpr index_t max_index = std::numeric_limits<index_t>::max();

/// A parameter that takes any integer type without a warning. A huge unsigned value saturates
/// rather than turning negative, which would change its meaning.
struct integer {
  index_t value = 0;

  constexpr integer() = default;
  template <whole_number I>
  constexpr integer(I number) : value(static_cast<index_t>(number)) {
    if constexpr (std::is_unsigned_v<I>) value = value < 0 ? max_index : value;
  }
  constexpr operator index_t() const { return value; }
};

[[nodiscard]] constexpr std::size_t to_size(index_t count) { return static_cast<std::size_t>(count); }

SLUICE_ON_DEMAND
[[nodiscard]] inline index_t positive(const char* operation, const char* argument, index_t value) {
  if (value <= 0) fail(operation, ": expected ", argument, " above 0, got ", value);
  return value;
}

[[nodiscard]] constexpr index_t ceil_div(index_t count, index_t divisor) {
  return (count / divisor) + (count % divisor != 0 ? 1 : 0);
}

/// Like `std::in_range`, but also for character types and `bool`.
template <std::integral To, std::integral From>
[[nodiscard]] constexpr bool fits(From value) {
  return std::cmp_greater_equal(+value, +std::numeric_limits<To>::min()) &&
         std::cmp_less_equal(+value, +std::numeric_limits<To>::max());
}

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
