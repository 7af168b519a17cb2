#include <sluice/data.hpp>
#include <sluice/io/idx.hpp>

namespace sl = sluice;
using namespace sl::literals;

// NOLINTBEGIN(misc-use-internal-linkage): external, or the compiler would have no code to generate.
void step(const sl::tensor<float, sl::dyn, 28, 28>& x, const sl::tensor<float, sl::dyn, 10>& y);

void train(const char* image_path, const char* label_path) {
  auto images = sl::read_idx<std::uint8_t, sl::dyn, 28, 28>(image_path);
  auto labels = sl::read_idx<std::uint8_t, sl::dyn>(label_path);
  auto batches = sl::from_tensor_slices(sl::record{"image"_f = images, "label"_f = labels}) |
                 sl::shuffle(60'000, {.seed = 7}) | sl::map([](const auto& row) {
                   return sl::record{"x"_f = (sl::cast<float>(row["image"_f]) / 255.f - 0.286f) / 0.353f,
                                     "y"_f = sl::one_hot<10>(row["label"_f])};
                 }) |
                 sl::batch(256);
  for (const auto& [x, y] : batches) step(x, y);
}
// NOLINTEND(misc-use-internal-linkage)
