#pragma once
#include <sluice/tensor/expr/elementwise.hpp>
#include <sluice/tensor/expr/short_floats.hpp>

// Converts elements to another type.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// A float that, cut toward zero, is a value of `To` lies strictly between these.
template <std::integral To, std::floating_point From>
inline constexpr std::pair<From, From> truncation_limits = [] {
  constexpr auto lowest = static_cast<From>(std::numeric_limits<To>::min());
  constexpr auto half_limit = (std::numeric_limits<To>::max() >> 1) + 1;
  // Where floats are further apart than 1, the next one down.
  constexpr From below = lowest - 1 < lowest ? lowest - 1 : lowest * (1 + std::numeric_limits<From>::epsilon());
  return std::pair(below, static_cast<From>(half_limit) * 2);
}();

/// False for NaN.
template <std::integral To, std::floating_point From>
SLUICE_INLINE bool truncates_into(From x) {
  return x > truncation_limits<To, From>.first && x < truncation_limits<To, From>.second;
}

template <class To>
struct cast_op : vectorized_op {
  static constexpr const char* name = "cast";
  static constexpr bool converts = true;
  template <class T>
  using domain = check<number<T>, diagnostic::wrong_element_type<T, diagnostic::number>>;

  template <class From>
  SLUICE_INLINE To operator()(From x) const noexcept(!whole_number<To> || std::integral<From>) {
    if constexpr (short_float<From>) {
      return (*this)(static_cast<float>(x));
    } else if constexpr (short_float<To>) {
      return To(static_cast<float>(x));
    } else if constexpr (std::same_as<To, bool>) {
      return x != From{0};
    } else {
      if constexpr (std::floating_point<From> && whole_number<To>) {
        if (!truncates_into<To>(x)) fail("cast: ", x, " does not fit in ", type_name<To>());
      }
      return static_cast<To>(x);  // NOLINT(bugprone-signed-char-misuse): int8 is a number here
    }
  }

  template <number_packet P>
  SLUICE_INLINE static auto packets(P x) {
    if constexpr (short_float<To>) {
      return from_floats<To>(convert_lanes<float>(x));
    } else if constexpr (std::same_as<To, bool>) {
      return mask{x != 0};
    } else {
      if constexpr (std::floating_point<lane_of<P>> && whole_number<To>) {
        constexpr auto limits = truncation_limits<To, lane_of<P>>;
        if (any_lane(mask{~((x > limits.first) & (x < limits.second))})) refuse(x);
      }
      return convert_lanes<To>(x);
    }
  }
  template <class Bits>
  SLUICE_INLINE static auto packets(mask<Bits> x) {
    if constexpr (std::same_as<To, bool>) {
      return x;
    } else if constexpr (short_float<To>) {
      return packets(cast_op<float>::packets(x));
    } else {
      return select_lanes(x, splat<lanes_in<Bits>>(To{1}), splat<lanes_in<Bits>>(To{0}));
    }
  }
  template <class From, index_t Lanes>
  SLUICE_INLINE static auto packets(short_floats<From, Lanes> x) {
    return packets(to_floats(x));
  }

private:
  template <class P>
  [[noreturn]] SLUICE_COLD static void refuse(P x) {
    for (index_t lane = 0;; ++lane) (void)cast_op{}(x[lane]);
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// Converts each value. Floats are cut toward zero to make integers, and one that does not fit throws
/// `invalid_argument`; integers wrap round into narrower ones, as in TensorFlow.
template <detail::number To>
inline constexpr detail::elementwise_function<detail::cast_op<To>, 1> cast;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
