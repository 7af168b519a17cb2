// `photos` with TrivialAugment, erasing and mixup.
#include "support/inputs.hpp"
#include "support/workloads.hpp"

#include <sluice/image.hpp>

void bench::define_workload() {
  const auto mean = sl::eval(sl::tensor<float, 3>{0.485f, 0.456f, 0.406f} * 255.f);
  const auto scale = sl::eval(1 / 255.f / sl::tensor<float, 3>{0.229f, 0.224f, 0.225f});
  const auto augment = [=](const auto& row, auto& random) {
    const auto crop = sl::random_resized_crop<224, 224>(sl::decode_image<3>(row["image"_f]), random);
    const auto changed = sl::trivial_augment(sl::flip<1>(crop, sl::bernoulli(random, 0.5)), random);
    const auto x = sl::random_erase((sl::cast<float>(changed) - mean) * scale, random);
    return sl::record{"x"_f = sl::transpose<2, 0, 1>(x), "y"_f = sl::one_hot<12>(row["label"_f])};
  };
  const auto mix = [](const auto& batch, auto& random) {
    return sl::mixup(batch["x"_f], batch["y"_f], random, {.alpha = 0.2});
  };
  // The pixels are too random to compare, but mixing keeps the sum of the labels.
  const auto digest = [](const auto& batch) {
    return sl::sum(sl::cast<double>(batch["labels"_f]) * sl::cast<double>(sl::arange(1, 13)));
  };
  const auto images =
      sl::image_folder_dataset(input_folder()) | sl::permute({.seed = 1}) | sl::random_map(augment, {.seed = 1});
  for (const int threads : {1, 2}) {
    add_dataset({"recipe", "sluice", 2048, threads},
                images | sl::batch(64, {.threads = threads}) | sl::random_map(mix, {.seed = 2}), digest);
  }
}
