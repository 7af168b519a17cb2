#pragma once
#include <sluice/audio/sound.hpp>
#include <sluice/tensor.hpp>

// SpecAugment, which covers stretches of time and bands of frequency.
namespace sluice::inline SLUICE_ABI {

/// The meanings of torchaudio's `SpecAugment`. The defaults are its paper's for LibriSpeech.
struct spec_augment_options {
  detail::integer time_masks = 2;
  /// A mask is narrower than this.
  detail::integer time_width = 100;
  detail::integer frequency_masks = 2;
  detail::integer frequency_width = 27;
  /// A mask is also narrower than this share of its axis.
  double max_share = 1;
  /// By default the mean of the features.
  std::optional<float> fill{};
};

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail {

/// The first place that is covered, and the place after the last.
std::pair<index_t, index_t> draw_mask(index_t extent, index_t width, double share, random_bits auto& random) {
  const auto whole = static_cast<double>(extent);
  const double most = std::min(static_cast<double>(width), share < 1 ? std::floor(whole * share) : HUGE_VAL);
  const double covered = sluice::uniform(random, 0.0, 1.0) * most;
  const auto first = static_cast<index_t>(sluice::uniform(random, 0.0, 1.0) * (whole - covered));
  return {std::max<index_t>(first, 0), std::min(first + static_cast<index_t>(covered), extent)};
}

}  // namespace sluice::inline SLUICE_ABI::detail

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// A copy of `float[time, frequency]` with masks on both axes.
template <tensor_like X>
  requires detail::passes<detail::floats_check<X, 2>>
[[nodiscard]] auto spec_augment(const X& features, detail::random_bits auto& random,
                                const spec_augment_options& options = {}) {
  for (const index_t each :
       {options.time_masks, options.time_width, options.frequency_masks, options.frequency_width}) {
    if (each < 0 || each > INT32_MAX)
      detail::fail("spec_augment: expected counts and widths from 0 to 2^31, got ", each);
  }
  if (!(options.max_share >= 0 && options.max_share <= 1))
    detail::fail("spec_augment: expected a max_share from 0 to 1, got ", options.max_share);
  auto masked = detail::allocate_like(features);
  assign(masked, features);
  if (masked.size() == 0) return masked;
  const float fill = options.fill ? *options.fill : mean(masked);
  const auto [frames, bins] = masked.shape().extents();
  for (index_t i = 0; i < options.time_masks; ++i) {
    const auto [first, last] = detail::draw_mask(frames, options.time_width, options.max_share, random);
    std::fill(masked.data() + (first * bins), masked.data() + (last * bins), fill);
  }
  for (index_t i = 0; i < options.frequency_masks; ++i) {
    const auto [first, last] = detail::draw_mask(bins, options.frequency_width, options.max_share, random);
    for (index_t frame = 0; frame < frames; ++frame)
      std::fill_n(masked.data() + (frame * bins) + first, last - first, fill);
  }
  return masked;
}
template <tensor_like X>
  requires(!detail::passes<detail::floats_check<X, 2>>)
auto spec_augment(const X&, detail::random_bits auto&, const spec_augment_options& = {})
    -> mistake<detail::floats_check<X, 2>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
