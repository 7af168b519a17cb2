// Everyday pipelines with the operations that models are made of.
#include "data/everyday/compare.hpp"

// The rivals are written for speed, with signed indices.
// NOLINTBEGIN(readability-simplify-subscript-expr)
namespace {

using bench::compare_rows;
using bench::random_rows;
using sl::index_t;

void add_softmax() {
  compare_rows(
      "softmax_16x10", 128, random_rows<float, 16, 10>(10), [](const auto& x) { return sl::softmax(x); },
      [](index_t, const float* __restrict in, float* __restrict out) {
        for (index_t t = 0; t < 16; ++t, in += 10, out += 10) {
          const float most = *std::max_element(in, in + 10);
          float total = 0;
          for (index_t i = 0; i < 10; ++i) total += out[i] = std::exp(in[i] - most);
          for (index_t i = 0; i < 10; ++i) out[i] /= total;
        }
      });
}

void add_log_softmax() {
  compare_rows(
      "log_softmax_500", 64, random_rows<float, 500>(10),
      [](const auto& x) { return sl::log_softmax(x) + sl::logsumexp(x * 0.5f); },
      [](index_t, const float* __restrict in, float* __restrict out) {
        const float most = *std::max_element(in, in + 500);
        const auto log_sum = [&](float scale) {
          return (scale * most) +
                 std::log(bench::sum_in_lanes(500, [&](index_t i) { return std::exp(scale * (in[i] - most)); }));
        };
        const float shift = log_sum(0.5f) - log_sum(1);
        for (index_t i = 0; i < 500; ++i) out[i] = in[i] + shift;
      });
}

void add_sorting() {
  compare_rows(
      "sorted_50", 128, random_rows<float, 50>(1'000'000),
      [](const auto& x) { return sl::take_along(x, sl::argsort(x)); },
      [](index_t, const float* __restrict in, float* __restrict out) {
        std::copy_n(in, 50, out);
        std::sort(out, out + 50);
      });
}

void add_top() {
  compare_rows(
      "top_5_of_1000", 64, random_rows<float, 1000>(1'000'000),
      [](const auto& x) { return sl::top_k<5>(x)[sl::field_name<"values">{}]; },
      [](index_t, const float* __restrict in, float* __restrict out) {
        std::partial_sort_copy(in, in + 1000, out, out + 5, std::greater<>());
      });
}

void add_colours() {
  const auto mix = bench::uniform_tensor<3, 3>(5);
  compare_rows(
      "matmul_256x3x3", 64, random_rows<float, 256, 3>(10), [mix](const auto& x) { return sl::matmul(x, mix); },
      [mix](index_t, const float* __restrict in, float* __restrict out) {
        const float* __restrict m = mix.data();
        for (index_t i = 0; i < 768; i += 3)
          for (index_t c = 0; c < 3; ++c) out[i + c] = (in[i] * m[c]) + (in[i + 1] * m[3 + c]) + (in[i + 2] * m[6 + c]);
      });
}

void add_projection() {
  const auto weights = bench::uniform_tensor<64, 32>(5);
  compare_rows(
      "matmul_64x32", 256, random_rows<float, 64>(4), [weights](const auto& x) { return sl::matmul(x, weights); },
      [weights](index_t, const float* __restrict in, float* __restrict out) {
        std::array<float, 32> sums{};
        for (index_t i = 0; i < 64; ++i)
          for (index_t c = 0; c < 32; ++c) sums.data()[c] += in[i] * weights.data()[(i * 32) + c];
        std::copy(sums.begin(), sums.end(), out);
      });
}

void add_similarity() {
  compare_rows(
      "einsum_16x64", 64, random_rows<float, 16, 64>(10), [](const auto& x) { return sl::einsum<"td,sd->ts">(x, x); },
      [](index_t, const float* __restrict in, float* __restrict out) {
        for (index_t t = 0; t < 16; ++t)
          for (index_t s = 0; s < 16; ++s)
            out[(t * 16) + s] = bench::sum_in_lanes(64, [&](index_t d) { return in[(t * 64) + d] * in[(s * 64) + d]; });
      });
}

}  // namespace

void bench::add_model_code() {
  add_softmax();
  add_log_softmax();
  add_sorting();
  add_top();
  add_colours();
  add_projection();
  add_similarity();
}
// NOLINTEND(readability-simplify-subscript-expr)
