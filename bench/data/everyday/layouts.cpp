// Everyday pipelines that mostly move or convert values.
#include "data/everyday/compare.hpp"

namespace {

using bench::compare_rows;
using bench::random_rows;
using sl::index_t;

void add_stack() {
  compare_rows(
      "stack_last_256x2", 128, random_rows<float, 256>(100), [](const auto& x) { return sl::stack<-1>(x, x * x); },
      [](index_t, const float* __restrict in, float* __restrict out) {
        for (index_t i = 0; i < 256; ++i) out[2 * i] = in[i], out[(2 * i) + 1] = in[i] * in[i];
      });
}

void add_planes() {
  compare_rows(
      "stack_planes_32x32x3", 64, random_rows<std::uint8_t, 3, 32, 32>(256),
      [](const auto& x) { return sl::stack<-1>(x[2], x[1], x[0]); },
      [](index_t, const std::uint8_t* __restrict in, std::uint8_t* __restrict out) {
        for (index_t i = 0; i < 1024; ++i)
          for (index_t c = 0; c < 3; ++c) out[(3 * i) + c] = in[((2 - c) * 1024) + i];
      });
}

void add_bfloat16() {
  compare_rows(
      "to_bfloat16_768", 128, random_rows<float, 768>(100'000),
      [](const auto& x) { return sl::cast<sl::bfloat16>(x * 0.25f); },
      [](index_t, const float* __restrict in, sl::bfloat16* __restrict out) {
        for (index_t i = 0; i < 768; ++i) {
          const auto bits = std::bit_cast<std::uint32_t>(in[i] * 0.25f);
          out[i].value = static_cast<std::uint16_t>((bits + 0x7FFF + ((bits >> 16U) & 1U)) >> 16U);
        }
      });
}

void add_float16() {
  compare_rows(
      "from_float16_512", 128, sl::eval(sl::cast<sl::float16>(random_rows<std::uint16_t, 512>(1000))),
      [](const auto& x) { return sl::cast<float>(x) - 1.f; },
      [](index_t, const sl::float16* __restrict in, float* __restrict out) {
        for (index_t i = 0; i < 512; ++i) out[i] = static_cast<float>(in[i]) - 1;
      });
}

void add_concat() {
  compare_rows(
      "concat_13_16_3", 256, random_rows<float, 40>(100),
      [](const auto& x) {
        return sl::concat<0>(sl::slice<0, 13>(x, 0), sl::slice<0, 16>(x, 20) * 2.f, sl::slice<0, 3>(x, 37));
      },
      [](index_t, const float* __restrict in, float* __restrict out) {
        std::copy_n(in, 13, out);
        for (index_t i = 0; i < 16; ++i) out[13 + i] = in[20 + i] * 2;
        std::copy_n(in + 37, 3, out + 29);
      });
}

void add_table() {
  const auto table = sl::eval(sl::cast<std::uint8_t>(sl::arange(256) * 7 % 256));
  compare_rows(
      "byte_table_32x32x3", 64, random_rows<std::uint8_t, 32, 32, 3>(256),
      [table](const auto& x) { return sl::gather(table, x); },
      [table](index_t, const std::uint8_t* __restrict in, std::uint8_t* __restrict out) {
        const std::uint8_t* __restrict values = table.data();
        for (index_t i = 0; i < 3072; ++i) out[i] = values[in[i]];
      });
}

void add_float_table() {
  const auto table = bench::uniform_tensor<256>(5);
  compare_rows(
      "float_table_784", 128, random_rows<std::uint8_t, 784>(256),
      [table](const auto& x) { return sl::gather(table, x); },
      [table](index_t, const std::uint8_t* __restrict in, float* __restrict out) {
        const float* __restrict values = table.data();
        for (index_t i = 0; i < 784; ++i) out[i] = values[in[i]];
      });
}

void add_embedding() {
  const auto table = bench::uniform_tensor<2000, 16>(5);
  compare_rows(
      "embedding_64x16", 128, random_rows<std::int64_t, 64>(2000),
      [table](const auto& ids) { return sl::gather(table, ids); },
      [table](index_t, const std::int64_t* __restrict in, float* __restrict out) {
        for (index_t i = 0; i < 64; ++i) std::copy_n(table.data() + (in[i] * 16), 16, out + (i * 16));
      });
}

void add_patches() {
  compare_rows(
      "patches_32x32x3", 64, random_rows<std::uint8_t, 32, 32, 3>(256),
      [](const auto& x) {
        return sl::rearrange<"(h p) (w q) c -> (h w) (p q c)">(sl::cast<float>(x), sl::field_name<"p">{} = 8,
                                                               sl::field_name<"q">{} = 8);
      },
      [](index_t, const std::uint8_t* __restrict in, float* __restrict out) {
        for (index_t patch = 0; patch < 16; ++patch)
          for (index_t p = 0; p < 8; ++p)
            for (index_t i = 0; i < 24; ++i)
              out[(patch * 192) + (p * 24) + i] = in[((((patch >> 2) * 8) + p) * 96) + (patch % 4 * 24) + i];
      });
}

void add_grey_to_colour() {
  compare_rows(
      "broadcast_28x28x3", 128, random_rows<std::uint8_t, 1, 28, 28>(256),
      [](const auto& x) { return sl::broadcast<28, 28, 3>(sl::expand_dims<2>(sl::squeeze<0>(x))); },
      [](index_t, const std::uint8_t* __restrict in, std::uint8_t* __restrict out) {
        for (index_t i = 0; i < 784; ++i) out[3 * i] = out[(3 * i) + 1] = out[(3 * i) + 2] = in[i];
      });
}

void add_patch() {
  compare_rows(
      "erase_patch_32x32", 128, random_rows<std::uint8_t, 32, 32>(256),
      [](const auto& x) {
        auto image = sl::eval(sl::cast<float>(x) * 0.5f);
        for (index_t row = 8; row < 16; ++row) std::fill_n(&image(row, 8), 8, 0.f);
        return image;
      },
      [](index_t, const std::uint8_t* __restrict in, float* __restrict out) {
        for (index_t i = 0; i < 1024; ++i) out[i] = static_cast<float>(in[i]) * 0.5f;
        for (index_t row = 8; row < 16; ++row) std::fill_n(out + (row * 32) + 8, 8, 0.f);
      });
}

}  // namespace

void bench::add_layouts() {
  add_stack();
  add_planes();
  add_bfloat16();
  add_float16();
  add_concat();
  add_table();
  add_float_table();
  add_embedding();
  add_patches();
  add_grey_to_colour();
  add_patch();
}
