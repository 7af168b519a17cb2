// Other formulas, row lengths and types than the images workload's, each beside the plain loop for it.
#include "support/workloads.hpp"

#include <numeric>
#include <random>

namespace {

/// 48 MB of rows whose length is known only at run time: shuffled, mapped and batched by 256.
template <class In>
void compare(const std::string& name, std::size_t width, auto expression, auto formula) {
  const std::size_t count = 48'000'000 / (width * sizeof(In));
  const auto x = sl::zeros<In, sl::dyn, sl::dyn>(count, width);
  for (sl::index_t i = 0; i < x.size(); ++i) x.data()[i] = static_cast<In>(bench::below(1, i, 256));

  const auto plain = [=](const auto& consume) {
    std::vector<std::size_t> order(count);
    std::iota(order.begin(), order.end(), 0U);
    std::shuffle(order.begin(), order.end(), std::mt19937(7));  // NOLINT(cert-msc51-cpp)
    std::vector<decltype(formula(In{}))> out(256 * width);
    for (std::size_t first = 0; first < count; first += 256) {
      const std::size_t rows = std::min<std::size_t>(256, count - first);
      for (std::size_t row = 0; row < rows; ++row) {
        const In* in = x.data() + (order[first + row] * width);
        std::transform(in, in + width, &out[row * width], formula);
      }
      consume(sl::borrow<sl::dyn, sl::dyn>(out.data(), rows, width));
    }
  };
  const auto batches =
      sl::from_tensor_slices(x) | sl::shuffle(count, {.seed = 7}) | sl::map(expression) | sl::batch(256);
  bench::add_dataset({"formulas." + name, "sluice", x.extent(0)}, batches, bench::column_digest);
  bench::add_batches({"formulas." + name, "cpp_plain", x.extent(0)}, plain, bench::column_digest);
}

}  // namespace

void bench::define_workload() {
  compare<std::uint8_t>(
      "divide_uint8_784", 784, [](const auto& x) { return (sl::cast<float>(x) / 255.f - 0.286f) / 0.353f; },
      [](float x) { return (x / 255.f - 0.286f) / 0.353f; });
  compare<std::uint8_t>(
      "log_uint8_3072", 3072, [](const auto& x) { return sl::log(sl::cast<float>(x) + 1); },
      [](float x) { return std::log(x + 1); });
  compare<std::int16_t>(
      "clip_int16_250", 250, [](const auto& x) { return sl::clip(sl::cast<float>(x) * 0.01f, 0.5f, 2.f); },
      [](float x) { return std::clamp(x * 0.01f, 0.5f, 2.f); });
  compare<double>(
      "where_double_37", 37, [](const auto& x) { return sl::where(x > 99, x * 0.5, -x); },
      [](double x) { return x > 99 ? x * 0.5 : -x; });
  compare<std::int32_t>(
      "affine_int32_100", 100, [](const auto& x) { return x * 3 + 1; }, [](std::int32_t x) { return (x * 3) + 1; });
}
