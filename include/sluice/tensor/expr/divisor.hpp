#pragma once
#include <sluice/core/fingerprint.hpp>
#include <sluice/tensor/expr/convert.hpp>

// Integer division by a constant, as a multiplication and shifts (Granlund and Montgomery, 1994).
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// The 64-bit products of the low halves of 64-bit lanes.
template <number_packet P>
SLUICE_INLINE P multiply_low_words(P a, P b) {
  // NOLINTBEGIN(portability-simd-intrinsics): GCC does not find the instruction
#ifdef __SSE2__
  if constexpr (sizeof(P) == 16) return P(_mm_mul_epu32(__m128i(a), __m128i(b)));
#endif
#ifdef __AVX2__
  if constexpr (sizeof(P) == 32) return P(_mm256_mul_epu32(__m256i(a), __m256i(b)));
#endif
#ifdef __AVX512F__
  if constexpr (sizeof(P) == 64) return P(_mm512_mul_epu32(__m512i(a), __m512i(b)));
#endif
  // NOLINTEND(portability-simd-intrinsics)
  return (a & 0xFFFFFFFFU) * (b & 0xFFFFFFFFU);
}

/// The upper half of a product, for an unsigned word or a packet of them.
template <class X, std::unsigned_integral Word>
SLUICE_INLINE X multiply_high(X x, Word by) {
  constexpr std::uint64_t low = 0xFFFFFFFF;
  if constexpr (!number_packet<X>) {
    return static_cast<X>((uint128{x} * by) >> (8 * sizeof(X)));
  } else if constexpr (sizeof(Word) == 2) {
    // NOLINTBEGIN(portability-simd-intrinsics): GCC does not find the instruction
    [[maybe_unused]] const X factor = X{} + by;
#ifdef __SSE2__
    if constexpr (sizeof(X) == 16) return X(_mm_mulhi_epu16(__m128i(x), __m128i(factor)));
#endif
#ifdef __AVX2__
    if constexpr (sizeof(X) == 32) return X(_mm256_mulhi_epu16(__m256i(x), __m256i(factor)));
#endif
#ifdef __AVX512BW__
    if constexpr (sizeof(X) == 64) return X(_mm512_mulhi_epu16(__m512i(x), __m512i(factor)));
#endif
    // NOLINTEND(portability-simd-intrinsics)
    using wide = packet<std::uint32_t, lanes_in<X>>;
    return __builtin_convertvector((__builtin_convertvector(x, wide) * by) >> 16U, X);
  } else if constexpr (sizeof(Word) == 4) {
    using pairs = packet<std::uint64_t, lanes_in<X> / 2>;
    const pairs factor = pairs{} + by;
    return X((multiply_low_words(pairs(x), factor) >> 32U) | (multiply_low_words(pairs(x) >> 32U, factor) & ~low));
  } else if constexpr (lanes_in<X> == 2) {
    return X{multiply_high(x[0], by), multiply_high(x[1], by)};
  } else {
    const X by_low = X{} + (by & low);
    const X by_high = X{} + (by >> 32U);
    const X first = multiply_low_words(x >> 32U, by_low) + (multiply_low_words(x, by_low) >> 32U);
    const X second = multiply_low_words(x, by_high) + (first & low);
    return multiply_low_words(x >> 32U, by_high) + (first >> 32U) + (second >> 32U);
  }
}

/// `i % Period` for a small period, from the fraction `i / Period`: in a loop, an addition and one multiplication.
template <index_t Period>
SLUICE_INLINE index_t remainder_by(index_t i) {
  constexpr auto period = static_cast<std::uint64_t>(Period);
  if constexpr (std::has_single_bit(period)) return i & (Period - 1);
  return static_cast<index_t>(multiply_high(static_cast<std::uint64_t>(i) * ((UINT64_MAX / period) + 1), period));
}

/// Divides unsigned words, or packets of them, by a word above 0.
template <std::unsigned_integral Word>
class divisor {
public:
  SLUICE_INLINE explicit divisor(Word by) {
    using wide = std::conditional_t<sizeof(Word) <= 4, std::uint64_t, uint128>;
    const auto bits = static_cast<Word>(std::bit_width(static_cast<Word>(by - 1)));
    multiplier_ = static_cast<Word>(((((wide{1} << bits) - by) << (8 * sizeof(Word))) / by) + 1);
    first_shift_ = bits > 0 ? 1 : 0;
    second_shift_ = static_cast<Word>(bits - first_shift_);
  }

  template <class X>
  [[nodiscard]] SLUICE_INLINE X quotient(X x) const {
    const X estimate = multiply_high(x, multiplier_);
    return static_cast<X>((estimate + ((x - estimate) >> first_shift_)) >> second_shift_);
  }

private:
  Word multiplier_;
  Word first_shift_;
  Word second_shift_;
};

/// The same for words that are all below 256, where a reciprocal that is rounded down is close enough.
class byte_divisor {
public:
  SLUICE_INLINE explicit byte_divisor(std::uint16_t by) : reciprocal_(static_cast<std::uint16_t>(UINT16_MAX / by)) {}

  template <class X>
  [[nodiscard]] SLUICE_INLINE X quotient(X x) const {
    return multiply_high(static_cast<X>(x + 1), reciprocal_);
  }

private:
  std::uint16_t reciprocal_;
};

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
