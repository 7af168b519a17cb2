#pragma once
#include <sluice/image/filter_bytes.hpp>
#include <sluice/image/pixels.hpp>

// The two passes of a resize: across each row, and then down the columns. Like Pillow, it rounds between them.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <class T>
using weight_t = std::conditional_t<std::same_as<T, std::uint8_t>, std::int16_t, filtered_t<T>>;

template <class T>
using weighted_sum_t = decltype(weight_t<T>{} * weight_t<T>{});

template <class T>
SLUICE_INLINE T from_weighted_sum(weighted_sum_t<T> sum) {
  if constexpr (std::integral<weight_t<T>>) {
    return static_cast<T>(std::clamp((sum + (1 << (weight_bits - 1))) >> weight_bits, 0, 255));
  } else {
    return to_pixel<T>(sum);
  }
}

/// `in` has rows of `taps.used` pixels.
template <class T>
void plain_filter_across(const filter_taps<weight_t<T>>& taps, index_t channels, index_t rows, const T* in, T* out,
                         index_t out_stride) {
  for (; rows > 0; --rows, in += taps.used * channels, out += out_stride) {
    for (index_t x = 0; x < taps.count; ++x) {
      const auto [first, length] = taps.spans[x];
      const weight_t<T>* const weights = taps.weights_of(x);
      for (index_t channel = 0; channel < channels; ++channel) {
        weighted_sum_t<T> sum = 0;
        for (index_t tap = 0; tap < length; ++tap)
          sum += weights[tap] * static_cast<weighted_sum_t<T>>(in[((first + tap) * channels) + channel]);
        out[(x * channels) + channel] = from_weighted_sum<T>(sum);
      }
    }
  }
}

/// `out` has rows of `length` values.
template <class T>
void plain_filter_down(const filter_taps<weight_t<T>>& taps, index_t length, const T* in, index_t in_stride, T* out) {
  using sum_type = weighted_sum_t<T>;
  using line = Eigen::Array<sum_type, Eigen::Dynamic, 1>;
  scratch_space space;
  Eigen::Map<line, Eigen::AlignedMax> sums(space.take<sum_type>(length), length);
  for (index_t y = 0; y < taps.count; ++y, out += length) {
    sums.setZero();
    for (index_t tap = 0; tap < taps.spans[y].length; ++tap) {
      const T* const row = in + ((taps.spans[y].first + tap) * in_stride);
      sums += Eigen::Array<T, Eigen::Dynamic, 1>::Map(row, length).template cast<sum_type>() *
              sum_type{taps.weights_of(y)[tap]};
    }
    for (index_t x = 0; x < length; ++x) out[x] = from_weighted_sum<T>(sums[x]);
  }
}

/// The values that the fast pass may touch beyond its input, and beyond each row of its output.
inline constexpr index_t filter_slack = 16;

template <class T>
SLUICE_NOINLINE void filter_across(const filter_taps<weight_t<T>>& taps, index_t channels, index_t rows, const T* in,
                                   T* out, index_t out_stride) {
#ifdef __x86_64__
  if constexpr (std::same_as<T, std::uint8_t>) {
    if (channels <= 4 && __builtin_cpu_supports("avx2")) {
      const auto filter = taps.stride == 4 ? avx2::filter_across<true> : avx2::filter_across<false>;
      return filter(taps, channels, rows, in, out, out_stride);
    }
  }
#endif
  plain_filter_across(taps, channels, rows, in, out, out_stride);
}

/// The fast pass reads one row beyond its input.
template <class T>
SLUICE_NOINLINE void filter_down(const filter_taps<weight_t<T>>& taps, index_t length, const T* in, index_t in_stride,
                                 T* out) {
#ifdef __x86_64__
  if constexpr (std::same_as<T, std::uint8_t>) {
    if (length >= 32 && __builtin_cpu_supports("avx2")) return avx2::filter_down(taps, length, in, in_stride, out);
  }
#endif
  plain_filter_down(taps, length, in, in_stride, out);
}

template <class T, class Taps>
SLUICE_NOINLINE void pick_pixels(const Taps& rows, const Taps& columns, index_t channels, const T* in, T* out) {
  for (index_t y = 0; y < rows.count; ++y) {
    const T* const row = in + (rows.spans[y].first * columns.used * channels);
    for (index_t x = 0; x < columns.count; ++x) {
      for (index_t channel = 0; channel < channels; ++channel)
        *out++ = row[(columns.spans[x].first * channels) + channel];
    }
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
