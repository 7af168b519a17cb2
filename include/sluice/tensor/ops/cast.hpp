#pragma once
#include <sluice/tensor/expr/elementwise.hpp>

namespace sluice {
namespace detail {

/// Whether `x`, cut toward zero, is a value of `To`. False for NaN.
template <std::integral To, std::floating_point From>
SLUICE_INLINE bool truncates_into(From x) {
  constexpr auto lowest = static_cast<From>(std::numeric_limits<To>::min());
  constexpr auto half_limit = (std::numeric_limits<To>::max() >> 1) + 1;
  return (x >= lowest || x > lowest - 1) && x < static_cast<From>(half_limit) * 2;
}

template <class To>
struct cast_op {
  static constexpr const char* name = "cast";
  template <class T>
  using domain = check<number<T>, diagnostic::wrong_element_type<T, diagnostic::number>>;

  template <class From>
  SLUICE_INLINE To operator()(From x) const noexcept(!whole_number<To> || std::integral<From>) {
    if constexpr (std::same_as<From, float16>) {
      return (*this)(static_cast<float>(x));
    } else if constexpr (std::same_as<To, float16>) {
      return float16(static_cast<float>(x));
    } else if constexpr (std::same_as<To, bool>) {
      return x != From{0};
    } else {
      if constexpr (std::floating_point<From> && whole_number<To>) {
        if (!truncates_into<To>(x)) fail("cast: ", x, " does not fit in ", type_name<To>());
      }
      return static_cast<To>(x);  // NOLINT(bugprone-signed-char-misuse): int8 is a number here
    }
  }

  template <class Reader>
    requires std::same_as<typename Reader::value_type, To>
  SLUICE_INLINE static auto packet_at(index_t i, const Reader& in) {
    return in.packet_at(i);
  }
  template <class Reader>
    requires(has_x86_packets && std::same_as<To, float> && widens_to_float<typename Reader::value_type>)
  SLUICE_INLINE static auto packet_at(index_t i, const Reader& in) {
    if constexpr (requires { in.values; }) {
      return widen(in.values + i);
    } else {
      std::array<typename Reader::value_type, to_size(lanes<float>)> values;
      for (index_t lane = 0; lane < lanes<float>; ++lane) values[to_size(lane)] = in.value(i + lane);
      return widen(values.data());
    }
  }
};

}  // namespace detail

/// Converts each value. Floats are cut toward zero to make integers, and one that does not fit throws
/// `invalid_argument`; integers wrap round into narrower ones, as in TensorFlow.
template <detail::number To>
inline constexpr detail::elementwise_function<detail::cast_op<To>, 1> cast;

}  // namespace sluice
