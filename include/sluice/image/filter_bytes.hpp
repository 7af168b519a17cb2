#pragma once
#include <sluice/image/taps.hpp>

#include <cstring>

// The two passes of a resize for bytes, in AVX2. They give what the plain loops of filter.hpp give, so even a build
// for any x86-64 may ask which processor it runs on.
#ifdef __x86_64__
#include <immintrin.h>

// NOLINTBEGIN(portability-simd-intrinsics): the vector types cannot multiply and add pairs
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA::avx2 {

#define SLUICE_AVX2 __attribute__((target("avx2")))

using byte_taps = filter_taps<std::int16_t>;

SLUICE_INLINE SLUICE_AVX2 __m256i weight_pair(const std::int16_t* weights) {
  std::int32_t pair = 0;
  std::memcpy(&pair, weights, sizeof pair);
  return _mm256_set1_epi32(pair);
}

SLUICE_INLINE SLUICE_AVX2 __m256i add_products(__m256i sums, __m256i pairs, __m256i weights) {
  return _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, weights));
}

SLUICE_INLINE SLUICE_AVX2 __m256i half_a_level() { return _mm256_set1_epi32(1 << (weight_bits - 1)); }

/// Rounded sums as bytes, in order within each half of the register.
SLUICE_INLINE SLUICE_AVX2 __m256i to_bytes(__m256i a, __m256i b, __m256i c, __m256i d) {
  return _mm256_packus_epi16(_mm256_packs_epi32(_mm256_srai_epi32(a, weight_bits), _mm256_srai_epi32(b, weight_bits)),
                             _mm256_packs_epi32(_mm256_srai_epi32(c, weight_bits), _mm256_srai_epi32(d, weight_bits)));
}

/// Filters two rows at once, one in each half of a register, four taps at a time.
template <bool FourTaps>
class row_pair_filter {
public:
  SLUICE_AVX2 row_pair_filter(const byte_taps& taps, index_t channels)
      : spans_(taps.spans), weights_(taps.weights), stride_(taps.stride), count_(taps.count), channels_(channels) {
    std::array<std::array<std::int8_t, 16>, 3> picks{};
    for (auto& each : picks) each.fill(-1);
    for (std::size_t pixel = 0; pixel < 4; ++pixel) {
      for (std::size_t channel = 0; channel < std::min<std::size_t>(to_size(channels), 4); ++channel) {
        const std::size_t place = (pixel * to_size(channels)) + channel;
        picks[pixel / 2][(4 * channel) + (pixel % 2 * 2)] = static_cast<std::int8_t>(place);
        picks[2][place] = static_cast<std::int8_t>((4 * pixel) + channel);
      }
    }
    first_pair_ = _mm256_broadcastsi128_si256(load(picks[0].data()));
    second_pair_ = _mm256_broadcastsi128_si256(load(picks[1].data()));
    without_gaps_ = _mm256_broadcastsi128_si256(load(picks[2].data()));
  }

  /// Reads up to `stride` pixels and 16 bytes past a row's last tap, and writes up to 16 bytes past a row's end.
  SLUICE_INLINE SLUICE_AVX2 void operator()(const std::uint8_t* upper, const std::uint8_t* lower,
                                            std::uint8_t* upper_out, std::uint8_t* lower_out) const {
    index_t x = 0;
    for (; x + 4 <= count_; x += 4) {
      store(to_bytes(sums(upper, lower, x), sums(upper, lower, x + 1), sums(upper, lower, x + 2),
                     sums(upper, lower, x + 3)),
            upper_out + (x * channels_), lower_out + (x * channels_));
    }
    for (; x < count_; ++x) {
      const __m256i one = sums(upper, lower, x);
      store(to_bytes(one, one, one, one), upper_out + (x * channels_), lower_out + (x * channels_));
    }
  }

private:
  SLUICE_INLINE static __m128i load(const void* bytes) { return _mm_loadu_si128(static_cast<const __m128i*>(bytes)); }

  SLUICE_INLINE SLUICE_AVX2 void store(__m256i pixels, void* upper, void* lower) const {
    _mm256_storeu2_m128i(static_cast<__m128i*>(lower), static_cast<__m128i*>(upper),
                         _mm256_shuffle_epi8(pixels, without_gaps_));
  }

  /// A sum for each channel of one pixel.
  SLUICE_INLINE SLUICE_AVX2 __m256i sums(const std::uint8_t* upper, const std::uint8_t* lower, index_t x) const {
    const index_t stride = FourTaps ? 4 : stride_;
    const std::int16_t* const weights = weights_ + (x * stride);
    __m256i total = half_a_level();
    for (index_t tap = 0, at = spans_[x].first * channels_; tap < stride; tap += 4, at += 4 * channels_) {
      const __m256i pixels = _mm256_set_m128i(load(lower + at), load(upper + at));
      total = add_products(total, _mm256_shuffle_epi8(pixels, first_pair_), weight_pair(weights + tap));
      total = add_products(total, _mm256_shuffle_epi8(pixels, second_pair_), weight_pair(weights + tap + 2));
    }
    return total;
  }

  __m256i first_pair_;
  __m256i second_pair_;
  __m256i without_gaps_;
  const byte_taps::span* spans_;
  const std::int16_t* weights_;
  index_t stride_;
  index_t count_;
  index_t channels_;
};

/// For up to 4 channels.
template <bool FourTaps>
SLUICE_AVX2 void filter_across(const byte_taps& taps, index_t channels, index_t rows, const std::uint8_t* in,
                               std::uint8_t* out, index_t out_stride) {
  const row_pair_filter<FourTaps> filter(taps, channels);
  const index_t in_stride = taps.used * channels;
  for (index_t row = 0; row < rows; row += 2) {
    const index_t next = std::min(row + 1, rows - 1);
    filter(in + (row * in_stride), in + (next * in_stride), out + (row * out_stride), out + (next * out_stride));
  }
}

/// For rows of at least 32 bytes. The last 32 of each overlap those before.
inline SLUICE_AVX2 void filter_down(const byte_taps& taps, index_t length, const std::uint8_t* in, index_t in_stride,
                                    std::uint8_t* out) {
  const __m256i zero = _mm256_setzero_si256();
  for (index_t y = 0; y < taps.count; ++y, out += length) {
    const auto [first, rows] = taps.spans[y];
    const std::int16_t* const weights = taps.weights_of(y);
    for (index_t next = 0; next < length; next += 32) {
      const index_t x = std::min(next, length - 32);
      __m256i a = half_a_level();
      __m256i b = a;
      __m256i c = a;
      __m256i d = a;
      const std::uint8_t* row = in + (first * in_stride) + x;
      for (index_t tap = 0; tap < rows; tap += 2, row += 2 * in_stride) {
        const __m256i upper = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(row));
        const __m256i lower = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(row + in_stride));
        const __m256i low = _mm256_unpacklo_epi8(upper, lower);
        const __m256i high = _mm256_unpackhi_epi8(upper, lower);
        const __m256i pair = weight_pair(weights + tap);
        a = add_products(a, _mm256_unpacklo_epi8(low, zero), pair);
        b = add_products(b, _mm256_unpackhi_epi8(low, zero), pair);
        c = add_products(c, _mm256_unpacklo_epi8(high, zero), pair);
        d = add_products(d, _mm256_unpackhi_epi8(high, zero), pair);
      }
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + x), to_bytes(a, b, c, d));
    }
  }
}

#undef SLUICE_AVX2

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA::avx2
// NOLINTEND(portability-simd-intrinsics)
#endif
