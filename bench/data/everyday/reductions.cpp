// Everyday pipelines that reduce or accumulate along an axis.
#include "data/everyday/compare.hpp"

// The rivals are written for speed, with signed indices.
// NOLINTBEGIN(readability-simplify-subscript-expr, modernize-min-max-use-initializer-list)
namespace {

using bench::compare_rows;
using bench::random_rows;
using sl::index_t;

void add_short_cumsum() {
  compare_rows(
      "cumsum_30", 256, random_rows<float, 30>(100), [](const auto& x) { return sl::cumsum(x); },
      [](index_t, const float* __restrict in, float* __restrict out) { std::partial_sum(in, in + 30, out); });
}

void add_cumsum_down() {
  compare_rows(
      "cumsum_down_50x12", 128, random_rows<double, 50, 12>(100), [](const auto& x) { return sl::cumsum<0>(x); },
      [](index_t, const double* __restrict in, double* __restrict out) {
        std::copy_n(in, 12, out);
        for (index_t i = 12; i < 600; ++i) out[i] = out[i - 12] + in[i];
      });
}

void add_moments() {
  compare_rows(
      "moments_down_100x40", 64, random_rows<float, 100, 40>(100),
      [](const auto& x) { return sl::concat<0>(sl::mean<0>(x), sl::variance<0>(x)); },
      [](index_t, const float* __restrict in, float* __restrict out) {
        std::array<float, 40> mean{};
        std::array<float, 40> squares{};
        for (index_t t = 0; t < 100; ++t)
          for (index_t c = 0; c < 40; ++c) mean.data()[c] += in[(t * 40) + c];
        for (index_t c = 0; c < 40; ++c) out[c] = mean.data()[c] /= 100;
        for (index_t t = 0; t < 100; ++t)
          for (index_t c = 0; c < 40; ++c)
            squares.data()[c] += (in[(t * 40) + c] - mean.data()[c]) * (in[(t * 40) + c] - mean.data()[c]);
        for (index_t c = 0; c < 40; ++c) out[40 + c] = squares.data()[c] / 100;
      });
}

void add_layer_norm() {
  compare_rows(
      "layer_norm_256", 128, random_rows<float, 256>(100),
      [](const auto& x) { return (x - sl::mean(x)) * (1 / std::sqrt(sl::variance(x))); },
      [](index_t, const float* __restrict in, float* __restrict out) {
        const float mean = bench::sum_in_lanes(256, [&](index_t i) { return in[i]; }) / 256;
        const float scale =
            1 / std::sqrt(bench::sum_in_lanes(256, [&](index_t i) { return (in[i] - mean) * (in[i] - mean); }) / 256);
        for (index_t i = 0; i < 256; ++i) out[i] = (in[i] - mean) * scale;
      });
}

void add_pooling() {
  compare_rows(
      "max_pool_32x32", 128, random_rows<float, 32, 32>(100),
      [](const auto& x) { return sl::max<1, 3>(sl::reshape<16, 2, 16, 2>(x)); },
      [](index_t, const float* __restrict in, float* __restrict out) {
        for (index_t y = 0; y < 16; ++y, in += 64)
          for (index_t x = 0; x < 16; ++x)
            out[(y * 16) + x] =
                std::max(std::max(in[2 * x], in[(2 * x) + 1]), std::max(in[32 + (2 * x)], in[33 + (2 * x)]));
      });
}

void add_ranges() {
  compare_rows(
      "ranges_20x10", 128, random_rows<std::int32_t, 20, 10>(1000),
      [](const auto& x) { return sl::max<1>(x) - sl::min<1>(x); },
      [](index_t, const std::int32_t* __restrict in, std::int32_t* __restrict out) {
        for (index_t t = 0; t < 20; ++t, in += 10)
          out[t] = *std::max_element(in, in + 10) - *std::min_element(in, in + 10);
      });
}

void add_products() {
  compare_rows(
      "products_8x64", 128, random_rows<double, 8, 64>(4), [](const auto& x) { return sl::prod<0>(x); },
      [](index_t, const double* __restrict in, double* __restrict out) {
        std::copy_n(in, 64, out);
        for (index_t t = 1; t < 8; ++t)
          for (index_t c = 0; c < 64; ++c) out[c] *= in[(t * 64) + c];
      });
}

void add_byte_sums() {
  compare_rows(
      "byte_sums_28x28", 128, random_rows<std::uint8_t, 28, 28>(256), [](const auto& x) { return sl::sum<1>(x); },
      [](index_t, const std::uint8_t* __restrict in, std::int64_t* __restrict out) {
        for (index_t y = 0; y < 28; ++y, in += 28) out[y] = std::accumulate(in, in + 28, 0);
      });
}

void add_flags() {
  compare_rows(
      "any_all_16x64", 128, random_rows<std::uint8_t, 16, 64>(100),
      [](const auto& x) { return sl::cast<float>(sl::any<1>(x == 0) && sl::all<1>(x < 99)); },
      [](index_t, const std::uint8_t* __restrict in, float* __restrict out) {
        for (index_t t = 0; t < 16; ++t, in += 64) {
          std::uint8_t least = 255;
          std::uint8_t most = 0;
          for (index_t i = 0; i < 64; ++i) least = std::min(least, in[i]), most = std::max(most, in[i]);
          out[t] = least == 0 && most < 99 ? 1 : 0;
        }
      });
}

void add_classes() {
  compare_rows(
      "argmax_32x10", 128, random_rows<float, 32, 10>(1000), [](const auto& x) { return sl::argmax<1>(x); },
      [](index_t, const float* __restrict in, index_t* __restrict out) {
        for (index_t t = 0; t < 32; ++t, in += 10) out[t] = std::max_element(in, in + 10) - in;
      });
}

void add_masks() {
  compare_rows(
      "argmin_down_8x256", 64, random_rows<float, 8, 256>(1000), [](const auto& x) { return sl::argmin<0>(x); },
      [](index_t, const float* __restrict in, index_t* __restrict out) {
        std::array<float, 256> least;
        for (index_t i = 0; i < 256; ++i) least.data()[i] = in[i], out[i] = 0;
        for (index_t c = 1; c < 8; ++c)
          for (index_t i = 0; i < 256; ++i) {
            out[i] = in[(c * 256) + i] < least.data()[i] ? c : out[i];
            least.data()[i] = std::min(least.data()[i], in[(c * 256) + i]);
          }
      });
}

}  // namespace

void bench::add_reductions() {
  add_short_cumsum();
  add_cumsum_down();
  add_moments();
  add_layer_norm();
  add_pooling();
  add_ranges();
  add_products();
  add_byte_sums();
  add_flags();
  add_classes();
  add_masks();
}
// NOLINTEND(readability-simplify-subscript-expr, modernize-min-max-use-initializer-list)
