// From a folder of JPEG files to augmented float32 batches, as for training on ImageNet.
#include "support/harness.hpp"
#include "support/inputs.hpp"

#include <sluice/image.hpp>

namespace sl = sluice;
using namespace sl::literals;

void bench::define_workload() {
  const auto mean = sl::eval(sl::tensor<float, 3>{0.485f, 0.456f, 0.406f} * 255.f);
  const auto scale = sl::eval(1 / 255.f / sl::tensor<float, 3>{0.229f, 0.224f, 0.225f});
  const auto augment = [=](const auto& row, auto& random) {
    const auto crop = sl::random_resized_crop<224, 224>(sl::decode_image<3>(row["image"_f]), random);
    const auto x = (sl::cast<float>(sl::flip<1>(crop, sl::bernoulli(random, 0.5))) - mean) * scale;
    return sl::record{"x"_f = sl::transpose<2, 0, 1>(x), "y"_f = row["label"_f]};
  };
  const auto images =
      sl::image_folder_dataset(input_folder()) | sl::permute({.seed = 1}) | sl::random_map(augment, {.seed = 1});
  const auto digest = [](const auto& batch) {
    const auto& [x, y] = batch;
    return sl::sum(sl::mean<1, 2, 3>(sl::cast<double>(sl::abs(x))) * sl::cast<double>(y + 1));
  };
  for (const int threads : {1, 2})
    add_dataset({"photos", "sluice", 2048, threads}, images | sl::batch(64, {.threads = threads}), digest);
}
