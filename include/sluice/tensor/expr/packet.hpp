#pragma once
#include <sluice/core/integer.hpp>

#include <Eigen/Core>

#include <array>
#include <cstdint>
#include <cstring>

// Eigen's SIMD layer, and the few packet operations that it lacks.
namespace sluice::detail {

namespace simd = Eigen::internal;

template <class T>
concept has_packets = (std::same_as<T, float> || std::same_as<T, double>) && simd::packet_traits<T>::Vectorizable != 0;

template <class T>
using packet = typename simd::packet_traits<T>::type;

template <class T>
inline constexpr index_t lanes = simd::packet_traits<T>::size;

template <class T>
SLUICE_INLINE packet<T> load_packet(const T* values) {
  return simd::ploadu<packet<T>>(values);
}

/// A packet of `reader.value(i)`, `reader.value(i + 1)`, ..., so that one scalar operation does not
/// make the whole expression scalar.
template <class T, class Reader>
SLUICE_INLINE packet<T> gather_packet(const Reader& reader, index_t i) {
  std::array<T, to_size(lanes<T>)> values;
  for (index_t lane = 0; lane < lanes<T>; ++lane) values[to_size(lane)] = reader.value(i + lane);
  return load_packet(values.data());
}

/// Keeps a product from being fused into a following add. The compiler would do so in some inlining
/// contexts and not others, and the bits would then depend on how a pipeline was put together.
template <class T>
SLUICE_INLINE T rounded(T product) {
  if constexpr (!std::is_same_v<T, long double>) {
#if defined(__FMA__)
    asm("" : "+v"(product));
#elif defined(__aarch64__)
    asm("" : "+w"(product));
#endif
  }
  return product;
}

template <class From>
concept widens_to_float = std::integral<From> && (sizeof(From) < 4 || std::same_as<From, std::int32_t>);

// NOLINTBEGIN(portability-simd-intrinsics): Eigen has no packet form of these
#if defined(EIGEN_VECTORIZE_SSE2)
inline constexpr bool has_x86_packets = true;

template <std::size_t Bytes>
SLUICE_INLINE __m128i load_low(const void* memory) {
  if constexpr (Bytes == 4) {
    std::int32_t word = 0;
    std::memcpy(&word, memory, sizeof word);
    return _mm_cvtsi32_si128(word);
  } else if constexpr (Bytes == 8) {
    return _mm_loadl_epi64(static_cast<const __m128i*>(memory));
  } else {
    return _mm_loadu_si128(static_cast<const __m128i*>(memory));
  }
}

template <widens_to_float From>
SLUICE_INLINE __m128i widen_4(const From* values) {
  __m128i x = load_low<4 * sizeof(From)>(values);
  constexpr bool is_signed = std::is_signed_v<From>;
  if constexpr (sizeof(From) == 1) x = _mm_unpacklo_epi8(x, is_signed ? x : _mm_setzero_si128());
  if constexpr (sizeof(From) <= 2) x = _mm_unpacklo_epi16(x, is_signed ? x : _mm_setzero_si128());
  if constexpr (is_signed && sizeof(From) < 4) x = _mm_srai_epi32(x, 32 - (8 * sizeof(From)));
  return x;
}

#if defined(EIGEN_VECTORIZE_AVX)
template <widens_to_float From>
SLUICE_INLINE __m256i widen_8(const From* values) {
#if defined(EIGEN_VECTORIZE_AVX2)
  if constexpr (sizeof(From) < 4) {
    const __m128i x = load_low<8 * sizeof(From)>(values);
    if constexpr (sizeof(From) == 1) return std::is_signed_v<From> ? _mm256_cvtepi8_epi32(x) : _mm256_cvtepu8_epi32(x);
    return std::is_signed_v<From> ? _mm256_cvtepi16_epi32(x) : _mm256_cvtepu16_epi32(x);
  }
#endif
  return _mm256_set_m128i(widen_4(values + 4), widen_4(values));
}
#endif

/// Loads narrow integers as a packet of floats.
template <widens_to_float From>
SLUICE_INLINE packet<float> widen(const From* values) {
#if defined(EIGEN_VECTORIZE_AVX512)
  return _mm512_cvtepi32_ps(_mm512_inserti64x4(_mm512_castsi256_si512(widen_8(values)), widen_8(values + 8), 1));
#elif defined(EIGEN_VECTORIZE_AVX)
  return _mm256_cvtepi32_ps(widen_8(values));
#else
  return _mm_cvtepi32_ps(widen_4(values));
#endif
}

// Eigen 3.4's float square root is an approximation.
SLUICE_INLINE __m128 exact_sqrt(__m128 x) { return _mm_sqrt_ps(x); }
#if defined(EIGEN_VECTORIZE_AVX)
SLUICE_INLINE __m256 exact_sqrt(__m256 x) { return _mm256_sqrt_ps(x); }
#endif
#if defined(EIGEN_VECTORIZE_AVX512)
SLUICE_INLINE __m512 exact_sqrt(__m512 x) { return _mm512_sqrt_ps(x); }
SLUICE_INLINE __m512d exact_sqrt(__m512d x) { return _mm512_sqrt_pd(x); }
#endif
#else
inline constexpr bool has_x86_packets = false;
template <widens_to_float From>
packet<float> widen(const From* values);
#endif
// NOLINTEND(portability-simd-intrinsics)

template <class Packet>
SLUICE_INLINE Packet exact_sqrt(Packet x) {
  return simd::psqrt(x);
}

}  // namespace sluice::detail
