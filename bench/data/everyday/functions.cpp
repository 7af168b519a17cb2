// Everyday pipelines of functions by value.
#include "data/everyday/compare.hpp"

namespace {

using bench::compare_rows;
using bench::random_rows;
using sl::index_t;

void add_logarithms() {
  compare_rows(
      "logarithms_100", 128, random_rows<float, 100>(1000),
      [](const auto& x) { return sl::log1p(x) + sl::log(x + 2.f); },
      [](index_t, const float* __restrict in, float* __restrict out) {
        for (index_t i = 0; i < 100; ++i) out[i] = std::log1p(in[i]) + std::log(in[i] + 2);
      });
}

void add_activations() {
  compare_rows(
      "activations_128", 128, random_rows<float, 128>(8),
      [](const auto& x) { return sl::tanh(x) + sl::sigmoid(-x) + sl::exp(-x) + sl::expm1(x); },
      [](index_t, const float* __restrict in, float* __restrict out) {
        for (index_t i = 0; i < 128; ++i)
          out[i] = std::tanh(in[i]) + (1 / (1 + std::exp(in[i]))) + std::exp(-in[i]) + std::expm1(in[i]);
      });
}

void add_waves() {
  compare_rows(
      "waves_64", 128, random_rows<float, 64>(100),
      [](const auto& x) { return sl::sin(x) + sl::cos(x * 0.5f) + sl::tan(x * 0.01f); },
      [](index_t, const float* __restrict in, float* __restrict out) {
        for (index_t i = 0; i < 64; ++i) out[i] = std::sin(in[i]) + std::cos(in[i] * 0.5f) + std::tan(in[i] * 0.01f);
      });
}

void add_gamma() {
  compare_rows(
      "power_200", 128, random_rows<float, 200>(256), [](const auto& x) { return sl::pow(x / 255.f, 2.2f); },
      [](index_t, const float* __restrict in, float* __restrict out) {
        for (index_t i = 0; i < 200; ++i) out[i] = std::pow(in[i] / 255, 2.2f);
      });
}

void add_rounding() {
  compare_rows(
      "rounding_doubles_60", 256, random_rows<double, 60>(1000),
      [](const auto& x) { return sl::floor(x * 0.3) + sl::ceil(x * 0.7) + sl::round(x * 0.25); },
      [](index_t, const double* __restrict in, double* __restrict out) {
        for (index_t i = 0; i < 60; ++i)
          out[i] = std::floor(in[i] * 0.3) + std::ceil(in[i] * 0.7) + std::nearbyint(in[i] * 0.25);
      });
}

void add_bounds() {
  compare_rows(
      "bounds_int16_500", 128, random_rows<std::int16_t, 500>(3000),
      [](const auto& x) { return sl::maximum(sl::minimum(sl::abs(x - 1500), 900), sl::clip(x, 10, 100)); },
      [](index_t, const std::int16_t* __restrict in, std::int16_t* __restrict out) {
        for (index_t i = 0; i < 500; ++i)
          out[i] = static_cast<std::int16_t>(
              std::max(std::min(std::abs(in[i] - 1500), 900), std::clamp<int>(in[i], 10, 100)));
      });
}

void add_levels() {
  compare_rows(
      "quotient_bytes_1024", 128, random_rows<std::uint8_t, 1024>(256),
      [](const auto& x) { return sl::quotient(x, 10) + (x % 3); },
      [](index_t, const std::uint8_t* __restrict in, std::uint8_t* __restrict out) {
        for (index_t i = 0; i < 1024; ++i) out[i] = static_cast<std::uint8_t>((in[i] / 10) + (in[i] % 3));
      });
}

void add_conditions() {
  compare_rows(
      "conditions_90", 256, random_rows<float, 90>(100),
      [](const auto& x) { return sl::where((sl::isfinite(x) && x >= 10.f && x != 50.f) || !(x <= 95.f), x, -1.f); },
      [](index_t, const float* __restrict in, float* __restrict out) {
        for (index_t i = 0; i < 90; ++i) {
          const float x = in[i];
          out[i] = (std::isfinite(x) && x >= 10 && x != 50) || !(x <= 95) ? x : -1;
        }
      });
}

void add_own_function() {
  compare_rows(
      "elementwise_300", 128, random_rows<std::int32_t, 300>(100'000),
      [](const auto& x) { return sl::elementwise([](std::int32_t id) { return (id ^ (id >> 3)) & 1023; }, x); },
      [](index_t, const std::int32_t* __restrict in, std::int32_t* __restrict out) {
        for (index_t i = 0; i < 300; ++i) out[i] = (in[i] ^ (in[i] >> 3)) & 1023;
      });
}

void add_own_loop() {
  compare_rows(
      "own_loop_120", 256, random_rows<float, 120>(100),
      [](const auto& x) {
        auto smooth = sl::full_like(x, 0.f);
        float level = 0;
        for (index_t i = 0; i < 120; ++i) smooth(i) = level = (0.5f * level) + x(i);
        return smooth;
      },
      [](index_t, const float* __restrict in, float* __restrict out) {
        float level = 0;
        for (index_t i = 0; i < 120; ++i) out[i] = level = (0.5f * level) + in[i];
      });
}

void add_positions() {
  compare_rows(
      "positions_128", 256, random_rows<std::int64_t, 128>(128),
      [](const auto& x) { return sl::where(sl::sequence_mask(x(0), 128), sl::arange(128), x); },
      [](index_t, const std::int64_t* __restrict in, std::int64_t* __restrict out) {
        for (index_t i = 0; i < 128; ++i) out[i] = i < in[0] ? i : in[i];
      });
}

}  // namespace

void bench::add_functions() {
  add_logarithms();
  add_activations();
  add_waves();
  add_gamma();
  add_rounding();
  add_bounds();
  add_levels();
  add_conditions();
  add_own_function();
  add_own_loop();
  add_positions();
}
