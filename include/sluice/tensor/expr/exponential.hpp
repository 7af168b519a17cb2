#pragma once
#include <sluice/tensor/expr/packet.hpp>

#include <limits>

// `exp` and its relatives on packets of floats. Eigen 3.4's overflow early with AVX-512, and its sigmoid has only
// three right digits near -9.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// `exp(x)` as `2^n * (1 + rest)`. Valid for `|x| < 100`.
template <class P>
struct split_exponential {
  using bits = packet<std::uint32_t, lanes_in<P>>;

  /// `n`, in the place of a float's exponent.
  bits exponent;
  P rest;

  SLUICE_INLINE explicit split_exponential(P x) {
    constexpr float whole = 0x1.8p23f;  // Adding it rounds, and leaves the integer in the lowest bits.
    const P shifted = (x * 0x1.715476p0f) + whole;
    const P n = shifted - whole;
    // ln 2 in two parts, the first so short that its product is exact.
    const P r = (x - (n * 0x1.62e4p-1f)) - (n * 0x1.7f7d1cp-20f);
    // Fitted to (exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2.
    const P square = r * r;
    const P curve = (0.49999994f + (r * 0.166665196f)) +
                    (square * ((0.0416683927f + (r * 0.00836878084f)) + (square * 0.00138144672f)));
    exponent = bits(shifted) << 23U;
    rest = r + (square * curve);
  }
};

/// Infinity where `exp(x)` overflows, NaN where `x` is, and else `result`.
template <class P>
SLUICE_INLINE P unless_overflowing(P x, P result) {
  return x <= 0x1.62e42ep6f ? result : x + std::numeric_limits<float>::infinity();
}

/// Zero where the result would be subnormal.
template <class P>
SLUICE_INLINE P float_exp(P x) {
  const split_exponential<P> split(x);
  const P result = P(typename split_exponential<P>::bits(1 + split.rest) + split.exponent);
  return x < -0x1.5d589ep6f ? P{} : unless_overflowing(x, result);
}

template <class P>
SLUICE_INLINE P float_expm1(P x) {
  const split_exponential<P> split(x < -20 ? P{} - 20 : x);
  const P half = P(typename split_exponential<P>::bits(P{} + 0.5f) + split.exponent);  // 2^128 is no float.
  const P result = 2 * ((half * split.rest) + (half - 0.5f));
  return (x < 0 ? -x : x) < 0x1p-25f ? x : unless_overflowing(x, result);
}

template <class P>
SLUICE_INLINE P float_sigmoid(P x) {
  return 1 / (1 + float_exp(-x));
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
