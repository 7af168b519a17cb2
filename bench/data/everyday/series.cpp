// Everyday pipelines over shuffled sliding windows of a series.
#include "data/everyday/compare.hpp"

namespace {

using sl::dyn;
using sl::index_t;

/// `write(window, length, out)` is the plain loop's body. A window's length is a run-time value on both sides.
template <class T, index_t... Extents>
void compare_windows(const std::string& name, const sl::tensor<T, Extents...>& series, index_t size, index_t shift,
                     auto f, auto write) {
  const index_t length = bench::at_run_time(size);
  const auto windows = sl::from_tensor_slices(series) | sl::window(length, {.shift = shift, .drop_remainder = true});
  const auto bytes = [&](index_t rows) {
    return static_cast<std::size_t>(rows * series.size() / series.extent(0)) * sizeof(T);
  };
  bench::compare(name, 256, windows | sl::shuffle(*windows.size(), {.seed = 7}) | sl::map(f),
                 {series.data(), bytes(shift), bytes(length)},
                 [=, step = shift * series.size() / series.extent(0)](index_t n, auto* out) {
                   write(series.data() + (n * step), length, out);
                 });
}

void add_standardized() {
  const auto mean = bench::uniform_tensor<8>(5);
  const auto scale = bench::uniform_tensor<8>(6);
  compare_windows(
      "windows_64x8", bench::random_rows<float, 8>(100), 64, 8,
      [=](const auto& window) { return (window - mean) * scale; },
      [=](const float* __restrict in, index_t length, float* __restrict out) {
        for (index_t t = 0; t < length; ++t)
          for (index_t c = 0; c < 8; ++c) out[(t * 8) + c] = (in[(t * 8) + c] - mean.data()[c]) * scale.data()[c];
      });
}

void add_differences() {
  compare_windows(
      "window_differences_100", sl::slice<0>(bench::random_rows<double>(100), 0, 300'000), 101, 1,
      [](const auto& window) {
        return sl::slice<0>(window, 1, window.size() - 1) - sl::slice<0>(window, 0, window.size() - 1);
      },
      [](const double* __restrict in, index_t length, double* __restrict out) {
        for (index_t t = 0; t + 1 < length; ++t) out[t] = in[t + 1] - in[t];
      });
}

void add_centred() {
  compare_windows(
      "windows_centred_48x5", bench::random_rows<float, 5>(100), 48, 12,
      [](const auto& window) { return window - sl::mean<0>(window); },
      [](const float* __restrict in, index_t length, float* __restrict out) {
        std::array<float, 5> mean{};
        for (index_t t = 0; t < length; ++t)
          for (std::size_t c = 0; c < 5; ++c) mean[c] += (in + (t * 5))[c];
        for (float& each : mean) each /= static_cast<float>(length);
        for (index_t t = 0; t < length; ++t)
          for (std::size_t c = 0; c < 5; ++c) (out + (t * 5))[c] = (in + (t * 5))[c] - mean[c];
      });
}

}  // namespace

void bench::add_series() {
  add_standardized();
  add_differences();
  add_centred();
}
