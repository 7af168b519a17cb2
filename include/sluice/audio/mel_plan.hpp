#pragma once
#include <sluice/audio/fourier.hpp>
#include <sluice/audio/sound.hpp>

// The options of a mel spectrogram, and the window and filters that follow from them.
namespace sluice::inline SLUICE_ABI {

enum class window_function : std::uint8_t { hann, hamming, blackman, rectangular };
/// What lies beyond the ends of a sound, for the frames that are centred there.
enum class sound_padding : std::uint8_t { reflect, zeros };
enum class mel_scale : std::uint8_t { htk, slaney };
/// With `slaney`, each filter has the same area, and otherwise the same height.
enum class mel_norm : std::uint8_t { none, slaney };

/// The meanings and defaults of torchaudio's `MelSpectrogram`.
struct mel_spectrogram_options {
  /// The samples in a second. It must be stated.
  detail::integer rate = 0;
  detail::integer fft_size = 400;
  /// By default `fft_size`.
  std::optional<detail::integer> window_size{};
  /// The samples from one frame to the next. By default half of the window.
  std::optional<detail::integer> hop{};
  double min_frequency = 0;
  /// By default half of the rate.
  std::optional<double> max_frequency{};
  window_function window = window_function::hann;
  /// 2 for power, or 1 for magnitude.
  detail::integer power = 2;
  /// Frame `t` is centred on sample `t * hop`, and otherwise starts there.
  bool center = true;
  sound_padding padding = sound_padding::reflect;
  mel_norm norm = mel_norm::none;
  mel_scale scale = mel_scale::htk;
};

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail {

/// Slaney's scale is linear up to 1 kHz, which is 15 mels, and has 27 more for each factor of 6.4.
inline double to_mels(double hertz, mel_scale scale) {
  if (scale == mel_scale::htk) return 2595 * std::log10(1 + (hertz / 700));
  return hertz < 1000 ? hertz * 0.015 : 15 + (27 * std::log(hertz / 1000) / std::log(6.4));
}
inline double to_hertz(double mels, mel_scale scale) {
  if (scale == mel_scale::htk) return 700 * (std::pow(10, mels / 2595) - 1);
  return mels < 15 ? mels / 0.015 : 1000 * std::pow(6.4, (mels - 15) / 27);
}

/// A triangle over neighbouring frequencies.
struct mel_filter {
  std::size_t first = 0;
  std::vector<float> weights;
};

struct mel_plan {
  static constexpr const char* operation = "mel_spectrogram";
  static constexpr index_t most_fft_size = 32'768;

  SLUICE_COLD mel_plan(index_t bins, const mel_spectrogram_options& given)
      : options(given), size(given.fft_size), lead(given.center ? size / 2 : 0) {
    checked_rate(operation, options.rate);
    const index_t window_size = options.window_size.value_or(size);
    if (size < 2 || size > most_fft_size)
      fail(operation, ": expected an fft_size from 2 to ", most_fft_size, ", got ", size);
    if (window_size < 2 || window_size > size)
      fail(operation, ": expected a window_size from 2 to fft_size, which is ", size, ", got ", window_size);
    if (options.power != 1 && options.power != 2)
      fail(operation, ": expected a power of 1 or 2, got ", options.power.value);
    hop = positive(operation, "a hop", options.hop.value_or(window_size / 2));
    if (hop > INT32_MAX) fail(operation, ": expected a hop below 2^31, got ", hop);
    roots = roots_of_unity(size);
    make_window(window_size);
    make_filters(bins);
  }

  [[nodiscard]] index_t frames_in(index_t samples) const {
    const index_t room = samples + (2 * lead) - size;
    return room < 0 ? 0 : (room / hop) + 1;
  }

  mel_spectrogram_options options;
  index_t size;
  /// How far before `t * hop` frame `t` starts.
  index_t lead;
  index_t hop;
  std::vector<std::complex<float>> roots;
  std::vector<float> window;
  std::vector<mel_filter> filters;

private:
  /// Periodic, and in the middle of the frame.
  void make_window(index_t length) {
    constexpr std::array<std::array<double, 3>, 4> all_terms{
        {{0.5, 0.5, 0}, {0.54, 0.46, 0}, {0.42, 0.5, 0.08}, {1, 0, 0}}};
    const std::array<double, 3>& terms = all_terms.at(static_cast<std::size_t>(options.window));
    window.resize(to_size(size));
    for (index_t i = 0; i < length; ++i) {
      const double angle = 2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length);
      window[to_size(((size - length) / 2) + i)] =
          static_cast<float>(terms[0] - (terms[1] * std::cos(angle)) + (terms[2] * std::cos(2 * angle)));
    }
  }

  void make_filters(index_t bins) {
    const double nyquist = static_cast<double>(options.rate) / 2;
    const double top = std::floor(nyquist);
    const double least = options.min_frequency;
    const double most = options.max_frequency.value_or(top);
    if (!(least >= 0 && least < most && most <= nyquist))
      fail(operation, ": expected rising frequencies from 0 to half of the rate, ", nyquist, ", got ", least, " and ",
           most);
    const auto corner = [&](index_t i) {
      const double share = static_cast<double>(i) / static_cast<double>(bins + 1);
      return to_hertz(std::lerp(to_mels(least, options.scale), to_mels(most, options.scale), share), options.scale);
    };
    const index_t last = size / 2;
    for (index_t bin = 0; bin < bins; ++bin) {
      const double left = corner(bin);
      const double peak = corner(bin + 1);
      const double right = corner(bin + 2);
      const double height = options.norm == mel_norm::slaney ? 2 / (right - left) : 1;
      mel_filter& filter = filters.emplace_back();
      for (index_t k = 0; k <= last; ++k) {
        const double hertz = top * static_cast<double>(k) / static_cast<double>(last);
        const double weight = std::min((hertz - left) / (peak - left), (right - hertz) / (right - peak));
        if (weight <= 0) continue;
        if (filter.weights.empty()) filter.first = to_size(k);
        filter.weights.push_back(static_cast<float>(weight * height));
      }
    }
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
