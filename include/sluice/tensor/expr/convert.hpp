#pragma once
#include <sluice/tensor/expr/packet.hpp>

// Packets from one lane type to another, and between memory and masks.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

#if defined(__SSE2__) && !defined(__clang__)
// NOLINTBEGIN(portability-simd-intrinsics): GCC 12 widens a vector half by half, or lane by lane

/// A packet's bits in the low end of a register.
template <class P>
SLUICE_INLINE auto in_register(P x) {
  if constexpr (sizeof(P) == 32) {
    return x;
  } else if constexpr (sizeof(P) == 16) {
    return __m128i(x);
  } else {
    return __m128i(packet<unsigned_of<sizeof(P)>, 16 / index_t{sizeof(P)}>{std::bit_cast<unsigned_of<sizeof(P)>>(x)});
  }
}

template <class To, class P>
SLUICE_INLINE packet<To, lanes_in<P>> widen_integers(P x) {
  using result = packet<To, lanes_in<P>>;
  constexpr std::size_t from = sizeof(lane_of<P>);
  constexpr bool is_signed = std::is_signed_v<lane_of<P>>;
  if constexpr (sizeof(result) < 16) {
    return lanes_from<lanes_in<P>>(widen_integers<To>(lanes_from<16 / index_t{sizeof(To)}>(x)));
  } else if constexpr (sizeof(result) == 16) {
    __m128i bits = in_register(x);
    const __m128i zero = _mm_setzero_si128();
    if constexpr (from == 1) bits = _mm_unpacklo_epi8(bits, is_signed ? _mm_cmplt_epi8(bits, zero) : zero);
    if constexpr (from <= 2 && sizeof(To) > 2)
      bits = _mm_unpacklo_epi16(bits, is_signed ? _mm_srai_epi16(bits, 15) : zero);
    if constexpr (sizeof(To) > 4) bits = _mm_unpacklo_epi32(bits, is_signed ? _mm_srai_epi32(bits, 31) : zero);
    return result(bits);
  } else {
#define SLUICE_WIDEN(size, input, narrow, wide)                                                     \
  if constexpr (8 * sizeof(result) == (size) && 8 * from == (narrow) && 8 * sizeof(To) == (wide)) { \
    const auto bits = input(in_register(x));                                                        \
    return result(is_signed ? _mm##size##_cvtepi##narrow##_epi##wide(bits)                          \
                            : _mm##size##_cvtepu##narrow##_epi##wide(bits));                        \
  }
#ifdef __AVX2__
    SLUICE_WIDEN(256, __m128i, 8, 16)
    SLUICE_WIDEN(256, __m128i, 8, 32)
    SLUICE_WIDEN(256, __m128i, 8, 64)
    SLUICE_WIDEN(256, __m128i, 16, 32)
    SLUICE_WIDEN(256, __m128i, 16, 64)
    SLUICE_WIDEN(256, __m128i, 32, 64)
#endif
#ifdef __AVX512BW__
    SLUICE_WIDEN(512, __m256i, 8, 16)
    SLUICE_WIDEN(512, __m128i, 8, 32)
    SLUICE_WIDEN(512, __m128i, 8, 64)
    SLUICE_WIDEN(512, __m256i, 16, 32)
    SLUICE_WIDEN(512, __m128i, 16, 64)
    SLUICE_WIDEN(512, __m256i, 32, 64)
#endif
#undef SLUICE_WIDEN
    return __builtin_convertvector(x, result);
  }
}
// NOLINTEND(portability-simd-intrinsics)
#else
template <class To, class P>
SLUICE_INLINE packet<To, lanes_in<P>> widen_integers(P x) {
  return __builtin_convertvector(x, packet<To, lanes_in<P>>);
}
#endif

/// `static_cast` on each lane, in the steps that processors have instructions for.
template <class To, number_packet P>
SLUICE_INLINE packet<To, lanes_in<P>> convert_lanes(P x) {
  using From = lane_of<P>;
  constexpr bool integers = std::integral<From> && std::integral<To>;
  if constexpr (integers && sizeof(To) > sizeof(From)) {
    return widen_integers<To>(x);
  } else if constexpr (integers && 2 * sizeof(To) < sizeof(From) && !has_partial_packets) {
    return convert_lanes<To>(convert_lanes<signed_of<sizeof(From) / 2>>(x));
  } else if constexpr (!integers && (sizeof(From) < 4 || sizeof(To) < 4)) {
    return convert_lanes<To>(convert_lanes<std::int32_t>(x));
  } else {
    return __builtin_convertvector(x, packet<To, lanes_in<P>>);
  }
}

/// A mask's bits, in lanes as wide as `Bytes`.
template <std::size_t Bytes, class Bits>
SLUICE_INLINE auto mask_bits(mask<Bits> x) {
  return convert_lanes<signed_of<Bytes>>(x.bits);
}

/// `a` in the lanes where `condition` holds, and `b` in the others.
template <class Bits, number_packet P>
SLUICE_INLINE P select_lanes(mask<Bits> condition, P a, P b) {
  const auto bits = mask_bits<sizeof(lane_of<P>)>(condition);
  if constexpr (has_partial_packets) {
    return bits ? a : b;
  } else {  // Or the mask would be compared with 0, which old processors cannot do on 64 bits.
    using raw = decltype(bits);
    return P((bits & raw(a)) | (~bits & raw(b)));
  }
}

/// Numbers as a packet, or booleans as a mask.
template <moves_in_packets T, class Lanes>
SLUICE_INLINE auto load_packet(const T* values, Lanes lanes) {
  if constexpr (short_float<T>) {
    return short_floats<T, Lanes::size>{load_lanes<packet<std::uint16_t, Lanes::size>>(values, lanes)};
  } else if constexpr (std::same_as<T, bool>) {
    return mask{-load_lanes<packet<std::int8_t, Lanes::size>>(values, lanes)};
  } else {
    return load_lanes<packet<T, Lanes::size>>(values, lanes);
  }
}

template <moves_in_packets T, class P, class Lanes>
SLUICE_INLINE void store_packet(T* values, P x, Lanes lanes) {
  if constexpr (short_float<T>) {
    store_lanes(values, x.bits, lanes);
  } else if constexpr (std::same_as<T, bool>) {
    store_lanes(values, -mask_bits<1>(x), lanes);
  } else {
    store_lanes(values, x, lanes);
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
