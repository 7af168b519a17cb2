#pragma once
#include <sluice/tensor/ops/operators.hpp>

#include <cmath>

namespace sluice {
namespace detail {

struct floating_op {
  template <class T>
  using domain = floating_domain<T>;
};

/// One of Eigen's functions. Its packet and scalar forms round differently, so a lone value goes through
/// the packet form too: a result's bits then do not depend on its place in a row or batch.
template <template <class...> class Functor>
struct eigen_op : floating_op {
  static constexpr const char* name = "function";
  template <class T>
  static constexpr bool vectorizes = has_packets<T> && simd::functor_traits<Functor<T>>::PacketAccess != 0;

  template <class T>
  SLUICE_INLINE T operator()(T x) const noexcept {
    if constexpr (vectorizes<T>) {
      return simd::pfirst(packets(simd::pset1<packet<T>>(x)));
    } else {
      return Functor<T>()(x);
    }
  }
  /// One copy of the code, so that the compiler contracts its arithmetic in only one way.
  template <class Packet>
  [[gnu::const]] SLUICE_NOINLINE SLUICE_FLATTEN static Packet packets(Packet x) {
    using T = typename simd::unpacket_traits<Packet>::type;
    using limits = std::numeric_limits<T>;
    constexpr auto ln_2 = static_cast<T>(0.693147180559945309417);
    const auto all = [](T value) { return simd::pset1<Packet>(value); };
    if constexpr (std::same_as<Functor<T>, simd::scalar_exp_op<T>> ||
                  std::same_as<Functor<T>, simd::scalar_logistic_op<T>>) {
      // Eigen's never reach 0, which would give a masked logit a chance.
      return simd::pandnot(Functor<T>().packetOp(x), simd::pcmp_lt(x, all(ln_2 * (limits::min_exponent - 1))));
    } else if constexpr (std::same_as<Functor<T>, simd::scalar_log_op<T>>) {
      // Eigen's takes every subnormal for the smallest normal number.
      const Packet tiny = simd::pcmp_lt(x, all(limits::min()));
      if (!simd::predux_any(tiny)) return Functor<T>().packetOp(x);
      const Packet scaled = simd::pselect(tiny, simd::pmul(x, all(T(0x1p64))), x);
      return simd::psub(Functor<T>().packetOp(scaled), simd::pand(tiny, all(64 * ln_2)));
    } else {
      return Functor<T>().packetOp(x);
    }
  }
};

struct sqrt_op : floating_op {
  static constexpr const char* name = "sqrt";
  template <class T>
  static constexpr bool vectorizes = has_x86_packets;
  SLUICE_INLINE auto operator()(auto x) const noexcept { return std::sqrt(x); }
  SLUICE_INLINE static auto packets(auto x) { return exact_sqrt(x); }
};

struct pow_op : floating_op {
  static constexpr const char* name = "pow";
  SLUICE_INLINE auto operator()(auto x, auto y) const noexcept { return std::pow(x, y); }
};

struct round_op : floating_op {
  static constexpr const char* name = "round";
  SLUICE_INLINE auto operator()(auto x) const noexcept { return std::nearbyint(x); }
};

struct isnan_op : floating_op {
  static constexpr const char* name = "isnan";
  static constexpr bool has_mask = true;
  SLUICE_INLINE bool operator()(auto x) const noexcept { return std::isnan(x); }
  SLUICE_INLINE static auto mask(auto x) { return not_equal_op::mask(x, x); }
};

struct isfinite_op : floating_op {
  static constexpr const char* name = "isfinite";
  SLUICE_INLINE bool operator()(auto x) const noexcept { return std::isfinite(x); }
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
  SLUICE_INLINE static auto packets(auto x) { return simd::pabs(x); }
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
  SLUICE_INLINE static auto packets(auto a, auto b) {
    return simd::pselect(simd::por(Beats::mask(b, a), isnan_op::mask(b)), b, a);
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

using exp_op = eigen_op<simd::scalar_exp_op>;
using log_op = eigen_op<simd::scalar_log_op>;

}  // namespace detail

// On floating-point tensors.
inline constexpr detail::elementwise_function<detail::exp_op, 1> exp;
inline constexpr detail::elementwise_function<detail::log_op, 1> log;
inline constexpr detail::eigen_function<detail::simd::scalar_expm1_op> expm1;
inline constexpr detail::eigen_function<detail::simd::scalar_log1p_op> log1p;
inline constexpr detail::eigen_function<detail::simd::scalar_sin_op> sin;
inline constexpr detail::eigen_function<detail::simd::scalar_cos_op> cos;
inline constexpr detail::eigen_function<detail::simd::scalar_tan_op> tan;
inline constexpr detail::eigen_function<detail::simd::scalar_tanh_op> tanh;
inline constexpr detail::eigen_function<detail::simd::scalar_logistic_op> sigmoid;
inline constexpr detail::eigen_function<detail::simd::scalar_floor_op> floor;
inline constexpr detail::eigen_function<detail::simd::scalar_ceil_op> ceil;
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

}  // namespace sluice
