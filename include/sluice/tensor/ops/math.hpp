#pragma once
#include <sluice/tensor/expr/exponential.hpp>
#include <sluice/tensor/ops/operators.hpp>

#include <cmath>

// Mathematical functions, value by value.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

struct floating_op : vectorized_op {
  template <class T>
  using domain = floating_domain<T>;
};

/// The sign bits of a packet of floats, and the rest.
template <class P>
SLUICE_INLINE std::pair<P, P> sign_and_magnitude(P x) {
  using bits = packet<unsigned_of<sizeof(lane_of<P>)>, lanes_in<P>>;
  return {P(bits(x) & bits(-P{})), P(bits(x) & ~bits(-P{}))};
}

/// One of Eigen's functions, mended where it is wrong. Its packet and scalar forms round differently, so a lone value
/// goes through the packet form too: a result's bits then do not depend on its place in a row or batch.
template <template <class...> class Functor>
struct eigen_op : floating_op {
  static constexpr const char* name = "function";
  template <template <class...> class Other>
  static constexpr bool is = std::same_as<Functor<float>, Other<float>>;
  static constexpr bool is_sound = eigen::has_mended_functions && !is<eigen::scalar_logistic_op> &&
                                   !is<eigen::scalar_tanh_op> && !is<eigen::scalar_expm1_op>;
  /// Eigen 5's are thousands of units off near their zeros, and Eigen 3.4 has none.
  template <class T>
  static constexpr bool has_inexact_packets =
      std::same_as<T, double> && (is<eigen::scalar_sin_op> || is<eigen::scalar_cos_op>);
  template <class T>
  static constexpr bool is_ours =
      !is_sound && std::same_as<T, float> &&
      (is<eigen::scalar_exp_op> || is<eigen::scalar_expm1_op> || is<eigen::scalar_logistic_op>);
  template <class T>
  static constexpr bool vectorizes =
      is_ours<T> || (packable<T> && !has_inexact_packets<T> && sizeof(eigen::packet<T>) == packet_bytes &&
                     eigen::has_packet_form<Functor<T>>);

  template <class T>
  SLUICE_INLINE T operator()(T x) const noexcept {
    if constexpr (vectorizes<T>) {
      return packets(splat<max_lanes<T>>(x))[0];
    } else {
      return Functor<T>()(x);
    }
  }
  template <class P>
  SLUICE_INLINE static P packets(P x) {
    return lanes_from<lanes_in<P>>(whole_packet(lanes_from<max_lanes<lane_of<P>>>(x)));
  }

private:
  /// One copy of the code, so that the compiler contracts its arithmetic in only one way.
  template <class P>
  [[gnu::const]] SLUICE_NOINLINE SLUICE_FLATTEN static P whole_packet(P x) {
    using T = lane_of<P>;
    using limits = std::numeric_limits<T>;
    constexpr auto ln_2 = static_cast<T>(0.693147180559945309417);
    const auto function = [](auto y) SLUICE_INLINE_LAMBDA {
      return std::bit_cast<P>(Functor<T>().packetOp(std::bit_cast<eigen::packet<T>>(y)));
    };
    if constexpr (is_sound) {  // NOLINT(bugprone-branch-clone): the others are tried in between
      return function(x);
    } else if constexpr (is_ours<T> && is<eigen::scalar_exp_op>) {
      return float_exp(x);
    } else if constexpr (is_ours<T> && is<eigen::scalar_expm1_op>) {
      return float_expm1(x);
    } else if constexpr (is_ours<T>) {
      return float_sigmoid(x);
    } else if constexpr (is<eigen::scalar_floor_op> || is<eigen::scalar_ceil_op>) {
      // Without SSE4.1, Eigen's lose the sign of a zero.
      using bits = decltype(x < x);
      return P(bits(function(x)) | bits(sign_and_magnitude(x).first));
    } else if constexpr (is<eigen::scalar_exp_op> || is<eigen::scalar_logistic_op>) {
      // Eigen's never reach 0, which would give a masked logit a chance.
      return select_lanes(mask{x < ln_2 * (limits::min_exponent - 1)}, P{}, function(x));
    } else if constexpr (is<eigen::scalar_tanh_op>) {
      // Whether Eigen's reaches 1 depends on which products the compiler fuses.
      const auto [sign, magnitude] = sign_and_magnitude(x);
      using bits = decltype(x < x);
      const T saturated = std::same_as<T, float> ? 9 : 20;
      return select_lanes(mask{magnitude > saturated}, P(bits(P{} + 1) | bits(sign)), function(x));
    } else if constexpr (is<eigen::scalar_log_op>) {
      // Eigen's takes every subnormal for the smallest normal number.
      const mask tiny{x < limits::min()};
      if (!any_lane(tiny)) return function(x);
      return function(select_lanes(tiny, x * T(0x1p64), x)) - select_lanes(tiny, P{} + (64 * ln_2), P{});
    } else {
      return function(x);
    }
  }
};

struct sqrt_op : floating_op {
  static constexpr const char* name = "sqrt";
  SLUICE_INLINE auto operator()(auto x) const noexcept { return std::sqrt(x); }
  SLUICE_INLINE static auto packets(auto x) { return exact_sqrt(x); }
};

struct pow_op : floating_op {
  static constexpr const char* name = "pow";
  template <class...>
  static constexpr bool vectorizes = false;
  SLUICE_INLINE auto operator()(auto x, auto y) const noexcept { return std::pow(x, y); }
};

struct round_op : floating_op {
  static constexpr const char* name = "round";
  SLUICE_INLINE auto operator()(auto x) const noexcept { return std::nearbyint(x); }
  template <class P>
  SLUICE_INLINE static P packets(P x) {
    // From here on floats are whole numbers, so adding it rounds.
    constexpr auto whole = 1 / std::numeric_limits<lane_of<P>>::epsilon();
    const auto [sign, magnitude] = sign_and_magnitude(x);
    using bits = decltype(x < x);
    return select_lanes(mask{magnitude < whole}, P(bits((magnitude + whole) - whole) | bits(sign)), x);
  }
};

struct isnan_op : floating_op {
  static constexpr const char* name = "isnan";
  SLUICE_INLINE bool operator()(auto x) const noexcept { return std::isnan(x); }
  SLUICE_INLINE static auto packets(auto x) { return not_equal_op::packets(x, x); }
};

struct isfinite_op : floating_op {
  static constexpr const char* name = "isfinite";
  SLUICE_INLINE bool operator()(auto x) const noexcept { return std::isfinite(x); }
  template <class P>
  SLUICE_INLINE static auto packets(P x) {
    return mask{sign_and_magnitude(x).second <= std::numeric_limits<lane_of<P>>::max()};
  }
};

struct abs_op : numeric_op {
  static constexpr const char* name = "abs";
  template <class T>
  SLUICE_INLINE T operator()(T x) const noexcept {
    if constexpr (std::floating_point<T>) {
      return std::fabs(x);
    } else {
      return x > 0 ? x : negate_op{}(x);
    }
  }
  template <class P>
  SLUICE_INLINE static P packets(P x) {
    if constexpr (std::floating_point<lane_of<P>>) {
      return sign_and_magnitude(x).second;
    } else {
      return x > 0 ? x : negate_op::packets(x);
    }
  }
};

struct square_op : numeric_op {
  static constexpr const char* name = "square";
  SLUICE_INLINE auto operator()(auto x) const noexcept { return multiply_op{}(x, x); }
  SLUICE_INLINE static auto packets(auto x) { return multiply_op::packets(x, x); }
};

/// The second argument if `Beats` prefers it or it is NaN, else the first. So NaN always wins.
template <class Beats>
struct extreme_op : numeric_op {
  static constexpr const char* name = std::same_as<Beats, less_op> ? "minimum" : "maximum";
  template <class T>
  SLUICE_INLINE T operator()(T a, T b) const noexcept {
    return Beats{}(b, a) || not_equal_op{}(b, b) ? b : a;
  }
  template <class P>
  SLUICE_INLINE static P packets(P a, P b) {
    const P ordered = Beats::of(b, a) ? b : a;  // One instruction.
    if constexpr (std::floating_point<lane_of<P>>) {
      return select_lanes(isnan_op::packets(b), b, ordered);
    } else {
      return ordered;
    }
  }
};
using minimum_op = extreme_op<less_op>;
using maximum_op = extreme_op<greater_op>;

struct clip_op : numeric_op {
  static constexpr const char* name = "clip";
  template <class T>
  SLUICE_INLINE T operator()(T x, T low, T high) const noexcept {
    return minimum_op{}(maximum_op{}(x, low), high);
  }
  SLUICE_INLINE static auto packets(auto x, auto low, auto high) {
    return minimum_op::packets(maximum_op::packets(x, low), high);
  }
};

template <template <class...> class Functor>
using eigen_function = elementwise_function<eigen_op<Functor>, 1>;

using exp_op = eigen_op<eigen::scalar_exp_op>;
using log_op = eigen_op<eigen::scalar_log_op>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

// On floating-point tensors.
inline constexpr detail::elementwise_function<detail::exp_op, 1> exp;
inline constexpr detail::elementwise_function<detail::log_op, 1> log;
inline constexpr detail::eigen_function<detail::eigen::scalar_expm1_op> expm1;
inline constexpr detail::eigen_function<detail::eigen::scalar_log1p_op> log1p;
inline constexpr detail::eigen_function<detail::eigen::scalar_sin_op> sin;
inline constexpr detail::eigen_function<detail::eigen::scalar_cos_op> cos;
inline constexpr detail::eigen_function<detail::eigen::scalar_tan_op> tan;
inline constexpr detail::eigen_function<detail::eigen::scalar_tanh_op> tanh;
inline constexpr detail::eigen_function<detail::eigen::scalar_logistic_op> sigmoid;
inline constexpr detail::eigen_function<detail::eigen::scalar_floor_op> floor;
inline constexpr detail::eigen_function<detail::eigen::scalar_ceil_op> ceil;
/// Halves go to the even neighbour, as in TensorFlow and NumPy.
inline constexpr detail::elementwise_function<detail::round_op, 1> round;
inline constexpr detail::elementwise_function<detail::sqrt_op, 1> sqrt;
inline constexpr detail::elementwise_function<detail::pow_op, 2> pow;
inline constexpr detail::elementwise_function<detail::isnan_op, 1> isnan;
inline constexpr detail::elementwise_function<detail::isfinite_op, 1> isfinite;

// On tensors of any number type. NaN propagates.
inline constexpr detail::elementwise_function<detail::abs_op, 1> abs;
inline constexpr detail::elementwise_function<detail::square_op, 1> square;
inline constexpr detail::elementwise_function<detail::minimum_op, 2> minimum;
inline constexpr detail::elementwise_function<detail::maximum_op, 2> maximum;
/// `clip(x, low, high)` is `minimum(maximum(x, low), high)`.
inline constexpr detail::elementwise_function<detail::clip_op, 3> clip;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
