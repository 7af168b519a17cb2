#pragma once
#include <sluice/tensor/memory/scratch_space.hpp>

#include <cmath>

// Which input positions each position of a resized axis is made from, and with what weights. They are Pillow's.
namespace sluice::inline SLUICE_ABI {

enum class resampling : std::uint8_t { nearest, bilinear, bicubic };

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// Keys's cubic. Pillow resizes with a `slope` of -0.5, and warps with -1.
inline double cubic_weight(double distance, double slope) {
  const double x = std::abs(distance);
  if (x < 1) return ((((slope + 2) * x) - (slope + 3)) * x * x) + 1;
  return x < 2 ? (((((x - 5) * x) + 8) * x) - 4) * slope : 0;
}
inline double linear_weight(double distance) { return std::max(1 - std::abs(distance), 0.0); }

/// Integer weights are fractions of this power of 2.
inline constexpr int weight_bits = 14;

/// `count` positions from `start` of an axis that is resized `from` one extent `to` another.
struct resized_range {
  index_t from;
  index_t to;
  index_t start;
  index_t count;
  /// Parts of the first and the last input position that lie outside what is resized.
  double lead = 0;
  double trail = 0;
};

template <class Weight>
struct filter_taps {
  struct span {
    /// Counted from `begin`.
    index_t first;
    index_t length;
  };

  filter_taps(const resized_range& axis, resampling filter, scratch_space& space)
      : count(axis.count), spans(space.take<span>(count)) {
    const double scale = (static_cast<double>(axis.from) - axis.lead - axis.trail) / static_cast<double>(axis.to);
    if (filter == resampling::nearest) {
      pick_nearest(axis, scale);
    } else {
      weigh(axis, scale, filter == resampling::bicubic, space);
    }
    begin = spans[0].first;
    for (index_t i = 0; i < count; ++i) spans[i].first -= begin;
    used = spans[count - 1].first + spans[count - 1].length;
  }

  [[nodiscard]] const Weight* weights_of(index_t position) const { return weights + (position * stride); }

  index_t count;
  span* spans;
  /// The input positions that any of them reads: `used` from `begin` on.
  index_t begin = 0;
  index_t used = 0;
  /// Each position's weights are filled up with zeros to this multiple of 4.
  index_t stride = 0;
  Weight* weights = nullptr;

private:
  void pick_nearest(const resized_range& axis, double scale) {
    double centre = scale / 2;
    for (index_t i = -axis.start; i < count; ++i, centre += scale) {  // Adding up decides ties as Pillow does.
      if (i >= 0) spans[i] = {std::min(static_cast<index_t>(centre), axis.from - 1), 1};
    }
  }

  SLUICE_NOINLINE void weigh(const resized_range& axis, double scale, bool is_cubic, scratch_space& space) {
    const double stretch = std::max(scale, 1.0);  // This is the antialiasing.
    const double reach = (is_cubic ? 2 : 1) * stretch;
    const double before = reach - 0.5;  // A pixel counts if its centre is within reach.
    const double after = reach + 0.5;
    const auto centre_of = [&](index_t i) { return ((static_cast<double>(axis.start + i) + 0.5) * scale) + axis.lead; };
    for (index_t i = 0; i < count; ++i) {
      const index_t first = std::max<index_t>(static_cast<index_t>(centre_of(i) - before), 0);
      spans[i] = {first, std::min(static_cast<index_t>(centre_of(i) + after), axis.from) - first};
      stride = std::max(stride, 4 * ceil_div(spans[i].length, 4));
    }
    weights = space.take<Weight>(count * stride);
    std::fill_n(weights, count * stride, Weight{0});
    auto* const exact = space.take<double>(stride);
    for (index_t i = 0; i < count; ++i) {
      double total = 0;
      for (index_t tap = 0; tap < spans[i].length; ++tap) {
        const double distance = (static_cast<double>(spans[i].first + tap) + 0.5 - centre_of(i)) * (1 / stretch);
        total += exact[tap] = is_cubic ? cubic_weight(distance, -0.5) : linear_weight(distance);
      }
      store_weights(exact, spans[i].length, 1 / total, weights + (i * stride));
    }
  }

  static void store_weights(const double* exact, index_t length, double factor, Weight* out) {
    if constexpr (std::floating_point<Weight>) {
      for (index_t tap = 0; tap < length; ++tap) out[tap] = static_cast<Weight>(exact[tap] * factor);
    } else {
      // The running sum is what is rounded, so that the weights add up to exactly 1. It starts well above 0.
      constexpr int one = 1 << weight_bits;
      double sum = one + 0.5;
      for (int given = one; length > 0; --length) {
        const auto reached = static_cast<int>(sum += *exact++ * factor * one);
        *out++ = static_cast<Weight>(reached - std::exchange(given, reached));
      }
    }
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
