#pragma once
#include <sluice/audio/mel_spectrogram.hpp>
#include <sluice/tensor.hpp>

// The features that Whisper's models take.
namespace sluice::inline SLUICE_ABI {

struct whisper_features_options {
  /// If set, silence is added up to this length, as the released models need with 30. A longer sound is refused.
  std::optional<detail::integer> seconds{};
};

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// Whisper's `log_mel_spectrogram` of a sound at 16 kHz, as `float[frames, Bins]` with 100 frames a second.
template <index_t Bins = 80, tensor_like X>
  requires detail::passes<detail::sound_check<X>>
[[nodiscard]] tensor<float, dyn, Bins> whisper_features(X&& sound, const whisper_features_options& options = {}) {
  constexpr const char* operation = "whisper_features";
  constexpr index_t rate = 16'000;
  constexpr index_t hop = 160;
  static const mel_spectrogram<Bins> mel(
      {.rate = rate, .hop = hop, .norm = mel_norm::slaney, .scale = mel_scale::slaney});
  detail::check_same_rate(operation, sound, rate);
  auto in = detail::operand(std::forward<X>(sound));
  const index_t given = in.size();
  const index_t length = options.seconds ? std::clamp<index_t>(*options.seconds, 0, INT32_MAX) * rate : given;
  if (given > length)
    detail::fail(operation, ": expected at most ", length, " samples, for .seconds, got ", given, ": slice the sound");
  const auto powers = slice<0>(mel(pad<0>(std::move(in), 0, length - given, 0.f)), 0, length / hop);
  tensor<float, dyn, Bins> levels = log(maximum(powers, 1e-10f)) * std::numbers::log10e_v<float>;
  if (levels.size() > 0) assign(levels, (maximum(levels, max(levels) - 8) + 4) / 4);
  return levels;
}
template <index_t Bins = 80, tensor_like X>
  requires(!detail::passes<detail::sound_check<X>>)
auto whisper_features(X&&, const whisper_features_options& = {}) -> mistake<detail::sound_check<X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
