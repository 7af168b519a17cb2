// Everyday pipelines over samples and spectrogram frames.
#include "data/everyday/compare.hpp"

namespace {

using sl::dyn;
using sl::index_t;

void add_mono() {
  const index_t length = bench::at_run_time(4000);
  bench::compare_rows(
      "stereo_to_mono_4000", 64, bench::random_rows<std::int16_t, dyn, 2>(30'000, length),
      [](const auto& clip) { return sl::sum<1>(sl::cast<float>(clip)) * 0x1p-16f; },
      [length](index_t, const std::int16_t* __restrict in, float* __restrict out) {
        for (index_t i = 0; i < length; ++i)
          out[i] = (static_cast<float>(in[2 * i]) + static_cast<float>(in[(2 * i) + 1])) * 0x1p-16f;
      });
}

void add_pre_emphasis() {
  bench::compare_rows(
      "pre_emphasis_400", 256, bench::random_rows<std::int16_t, 401>(30'000),
      [](const auto& frame) {
        const auto x = sl::cast<float>(frame) * 0x1p-15f;
        return sl::slice<0, 400>(x, 1) - (sl::slice<0, 400>(x, 0) * 0.97f);
      },
      [](index_t, const std::int16_t* __restrict in, float* __restrict out) {
        for (index_t i = 0; i < 400; ++i)
          out[i] = (static_cast<float>(in[i + 1]) * 0x1p-15f) - (static_cast<float>(in[i]) * 0x1p-15f * 0.97f);
      });
}

void add_mel_frames() {
  const index_t bands = bench::at_run_time(40);
  const sl::tensor<float, dyn> mean = bench::uniform_tensor<40>(5);
  bench::compare_rows(
      "frames_to_bands_100x40", 64, bench::random_rows<float, 100, dyn>(80, bands),
      [mean](const auto& frames) { return sl::transpose(frames - mean); },
      [mean, bands](index_t, const float* __restrict in, float* __restrict out) {
        for (index_t b = 0; b < bands; ++b)
          for (index_t t = 0; t < 100; ++t) out[(b * 100) + t] = in[(t * bands) + b] - mean.data()[b];
      });
}

void add_energy() {
  bench::compare_rows(
      "frame_energy_25x160", 128, bench::random_rows<float, 25, 160>(100),
      [](const auto& frames) { return sl::sqrt(sl::mean<1>(sl::square(frames))); },
      [](index_t, const float* __restrict in, float* __restrict out) {
        for (index_t t = 0; t < 25; ++t, in += 160)
          out[t] = std::sqrt(bench::sum_in_lanes(160, [&](index_t i) { return in[i] * in[i]; }) / 160);
      });
}

}  // namespace

void bench::add_audio() {
  add_mono();
  add_pre_emphasis();
  add_mel_frames();
  add_energy();
}
