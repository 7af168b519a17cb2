#include "support/test.hpp"

#include <sluice/audio.hpp>

namespace {

const sl::tensor_map& recorded() {
  static const sl::tensor_map all = sl::read_npz(SLUICE_TESTS "/audio/cases/expected.npz");
  return all;
}
sl::tensor<float, dyn> voice(index_t length) {
  return sl::slice<0>(sl::as<float, dyn>(recorded().at("sound")), 0, length);
}

std::map<std::string, sl::mel_spectrogram_options> recorded_options() {
  using enum sl::window_function;
  return {
      {"usual", {.rate = 16'000, .hop = 160}},
      {"defaults", {.rate = 16'000}},
      {"slaney",
       {.rate = 16'000,
        .fft_size = 512,
        .window_size = 400,
        .hop = 160,
        .min_frequency = 20,
        .max_frequency = 7600,
        .norm = sl::mel_norm::slaney,
        .scale = sl::mel_scale::slaney}},
      {"uncentred", {.rate = 16'000, .fft_size = 360, .window = hamming, .power = 1, .center = false}},
      {"odd",
       {.rate = 16'000, .fft_size = 551, .window_size = 300, .window = blackman, .padding = sl::sound_padding::zeros}},
      {"rectangular", {.rate = 16'000, .fft_size = 154, .hop = 300, .window = rectangular}}};
}

}  // namespace

TEST_CASE("mel spectrograms are torchaudio's, and any frames of one have the bits of the whole") {
  int compared = 0;
  for (const auto& [name, options] : recorded_options()) {
    const sl::mel_spectrogram<40> mel(options);
    for (const int length : {1, 2, 160, 201, 399, 3200, 3333}) {
      INFO(name << " of " << length);
      const auto whole = sl::eval(mel(voice(length)));
      for (index_t frame = 0; frame < whole.extent(0); ++frame)
        REQUIRE(sl::all(sl::slice<0>(mel(voice(length)), frame, 1) == sl::slice<0>(whole, frame, 1)));
      const auto expected = recorded().find(name + '_' + std::to_string(length));
      if (expected == recorded().end()) continue;
      CHECK(sl::max(sl::abs(sl::log(whole + 1e-6f) - sl::log(sl::as<float, dyn, 40>(expected->second) + 1e-6f))) <
            2e-4f);
      ++compared;
    }
  }
  CHECK(compared == 16);
}

TEST_CASE("a sound of half a window or less is reflected again and again") {
  const sl::mel_spectrogram<40> mel({.rate = 16'000});
  const sl::tensor<float, 3> three{1, -2, 4};
  const auto repeated = sl::gather<0>(sl::tensor<float, 4>{1, -2, 4, -2}, sl::arange(400) % 4);
  CHECK(sl::all(mel(three) == sl::mel_spectrogram<40>({.rate = 16'000, .center = false})(repeated)));
  CHECK(sl::sum(mel(voice(0))) == 0);
  CHECK(sl::mel_spectrogram<40>({.rate = 16'000, .center = false})(three).size() == 0);
}

TEST_CASE("Whisper's features") {
  CHECK(sl::max(sl::abs(sl::whisper_features<80>(voice(3333)) - sl::as<float, 20, 80>(recorded().at("whisper")))) <
        1e-4f);
  CHECK(sl::max(sl::abs(sl::whisper_features<128>(voice(3333), {.seconds = 1}) -
                        sl::as<float, 100, 128>(recorded().at("whisper_padded")))) < 1e-4f);
  CHECK(sl::whisper_features(voice(159)).size() == 0);
  CHECK_FAILS("*at most 16000 samples*", sl::whisper_features(sl::zeros<float, 16'001>(), {.seconds = 1}));
}

TEST_CASE("wrong options and rates are refused") {
  using mel = sl::mel_spectrogram<40>;
  CHECK_FAILS("*state .rate*", mel({}));
  CHECK_FAILS("*window_size from 2 to fft_size*", mel({.rate = 8000, .window_size = 401}));
  CHECK_FAILS("*hop above 0*", mel({.rate = 8000, .hop = 0}));
  CHECK_FAILS("*half of the rate, 4000, got 0 and 8000", mel({.rate = 8000, .max_frequency = 8000}));
  const auto slow = sl::decode_audio(sl::read_file(SLUICE_TESTS "/audio/cases/16.wav"), {.rate = 8000});
  CHECK_FAILS("*rate of 16000, got one decoded at 8000", mel({.rate = 16'000})(slow));
  CHECK_FAILS("*rate of 16000, got one decoded at 8000", sl::whisper_features(slow));
}

TEST_CASE("spec_augment covers whole frames and bands, as widely as torchaudio") {
  const auto features = counting<float, dyn, 40>(200);
  sl::philox random(3);
  double frames = 0;
  double bands = 0;
  constexpr int rounds = 1000;
  for (int round = 0; round < rounds; ++round) {
    const auto masked = sl::spec_augment(features, random, {.time_masks = 1, .frequency_masks = 1, .max_share = 0.4});
    const auto is_covered = sl::eval(masked == 3999.5f);
    const int covered_frames = static_cast<int>(sl::sum(sl::cast<int>(sl::all<1>(is_covered))));
    const int covered_bands = static_cast<int>(sl::sum(sl::cast<int>(sl::all<0>(is_covered))));
    REQUIRE((covered_frames < 80 && covered_bands < 16));
    REQUIRE(sl::sum(sl::cast<int>(masked == features)) == (200 - covered_frames) * (40 - covered_bands));
    frames += covered_frames;
    bands += covered_bands;
  }
  CHECK(std::abs((frames / rounds) - 39.5) < 2.5);
  CHECK(std::abs((bands / rounds) - 7.5) < 0.5);
  CHECK(sl::min(sl::spec_augment(counting<float, 3, 2>(), random, {.fill = -1})) == -1);
  CHECK(sl::all(features == counting<float, dyn, 40>(200)));
}
