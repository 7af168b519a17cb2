// Everyday pipelines over images, which are channels-last.
#include "data/everyday/compare.hpp"

namespace {

using bench::choice;
using sl::dyn;
using sl::index_t;
using byte = std::uint8_t;

struct channel_statistics {
  sl::tensor<float, 3> mean{123.7f, 116.3f, 103.5f};
  sl::tensor<float, 3> scale{0.0171f, 0.0175f, 0.0174f};
};

void add_normalize() {
  const channel_statistics by;
  bench::compare_rows(
      "normalize_32x32x3", 128, bench::random_rows<byte, 32, 32, 3>(256),
      [by](const auto& image) { return (sl::cast<float>(image) - by.mean) * by.scale; },
      [by](index_t, const byte* __restrict in, float* __restrict out) {
        const float* mean = by.mean.data();
        const float* scale = by.scale.data();
        for (index_t i = 0; i < 32 * 32; ++i)
          for (index_t c = 0; c < 3; ++c) out[(i * 3) + c] = (static_cast<float>(in[(i * 3) + c]) - mean[c]) * scale[c];
      });
}

void add_channels_first() {
  const index_t side = bench::at_run_time(64);
  bench::compare_rows(
      "channels_first_64x64x3", 64, bench::random_rows<byte, dyn, dyn, 3>(256, side, side),
      [](const auto& image) { return sl::transpose<2, 0, 1>(sl::cast<float>(image) * (1 / 255.f)); },
      [area = side * side](index_t, const byte* __restrict in, float* __restrict out) {
        for (index_t i = 0; i < area; ++i)
          for (index_t c = 0; c < 3; ++c) out[(c * area) + i] = static_cast<float>(in[(i * 3) + c]) * (1 / 255.f);
      });
}

void add_small_crop() {
  bench::compare_rows(
      "crop_24_of_96x96x3", 128, bench::random_rows<byte, 96, 96, 3>(256),
      [](index_t n, const auto& image) {
        return sl::slice<1, 24>(sl::slice<0, 24>(sl::cast<float>(image) * (1 / 255.f), choice(2, n, 73)),
                                choice(3, n, 73));
      },
      [](index_t n, const byte* __restrict in, float* __restrict out) {
        in += ((choice(2, n, 73) * 96) + choice(3, n, 73)) * 3;
        for (index_t y = 0; y < 24; ++y)
          for (index_t i = 0; i < 72; ++i) out[(y * 72) + i] = static_cast<float>(in[(y * 96 * 3) + i]) * (1 / 255.f);
      });
}

/// The plain loop tests each row and pixel for padding.
template <index_t Side, index_t Margin, index_t... Channels>
void add_pad_crop_flip(const std::string& name) {
  constexpr index_t depth = (1 * ... * Channels);
  constexpr index_t shifts = (2 * Margin) + 1;
  bench::compare_rows(
      name, 128, bench::random_rows<byte, Side, Side, Channels...>(256),
      [](index_t n, const auto& image) {
        const auto padded = sl::pad<1, Margin, Margin>(sl::pad<0, Margin, Margin>(image));
        const auto crop = sl::slice<1, Side>(sl::slice<0, Side>(padded, choice(2, n, shifts)), choice(3, n, shifts));
        return sl::cast<float>(sl::flip<1>(crop, choice(4, n, 2) == 1)) * (1 / 255.f);
      },
      [](index_t n, const byte* __restrict in, float* __restrict out) {
        const index_t top = choice(2, n, shifts) - Margin;
        const index_t left = choice(3, n, shifts) - Margin;
        const bool flips = choice(4, n, 2) == 1;
        for (index_t y = top; y < top + Side; ++y) {
          for (index_t i = 0; i < Side; ++i) {
            const index_t x = left + (flips ? Side - 1 - i : i);
            const bool inside = y >= 0 && y < Side && x >= 0 && x < Side;
            for (index_t c = 0; c < depth; ++c)
              *out++ = inside ? static_cast<float>(in[(((y * Side) + x) * depth) + c]) * (1 / 255.f) : 0;
          }
        }
      });
}

void add_photo() {
  const channel_statistics by;
  const index_t side = bench::at_run_time(256);
  bench::compare_rows(
      "crop_flip_normalize_224", 16, bench::random_rows<byte, dyn, dyn, 3>(256, side, side),
      [by](index_t n, const auto& image) {
        const auto crop = sl::slice<1, 224>(sl::slice<0, 224>(image, choice(2, n, 33)), choice(3, n, 33));
        return sl::transpose<2, 0, 1>((sl::cast<float>(sl::flip<1>(crop, choice(4, n, 2) == 1)) - by.mean) * by.scale);
      },
      [by, side](index_t n, const byte* __restrict in, float* __restrict out) {
        in += ((choice(2, n, 33) * side) + choice(3, n, 33)) * 3;
        const bool flips = choice(4, n, 2) == 1;
        const float* mean = by.mean.data();
        const float* scale = by.scale.data();
        for (index_t y = 0; y < 224; ++y)
          for (index_t x = 0; x < 224; ++x)
            for (index_t c = 0; c < 3; ++c)
              out[(((c * 224) + y) * 224) + x] =
                  (static_cast<float>(in[(((y * side) + (flips ? 223 - x : x)) * 3) + c]) - mean[c]) * scale[c];
      });
}

void add_grey() {
  const sl::tensor<float, 3> weights{0.299f, 0.587f, 0.114f};
  bench::compare_rows(
      "grey_48x48x3", 128, bench::random_rows<byte, 48, 48, 3>(256),
      [weights](const auto& image) { return sl::sum<2>(sl::cast<float>(image) * weights); },
      [weights](index_t, const byte* __restrict in, float* __restrict out) {
        const float* w = weights.data();
        for (index_t i = 0; i < 48 * 48; ++i, in += 3)
          out[i] = (static_cast<float>(in[0]) * w[0]) + (static_cast<float>(in[1]) * w[1]) +
                   (static_cast<float>(in[2]) * w[2]);
      });
}

}  // namespace

void bench::add_images() {
  add_normalize();
  add_channels_first();
  add_small_crop();
  add_pad_crop_flip<28, 2>("pad_crop_flip_28x28");
  add_pad_crop_flip<32, 4, 3>("pad_crop_flip_32x32x3");
  add_photo();
  add_grey();
}
