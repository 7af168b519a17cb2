#pragma once
#include "support/workloads.hpp"

#include <sluice/image.hpp>

// What is done to each photograph, as for training on ImageNet.
namespace bench {

inline auto augmentation() {
  const auto mean = sl::eval(sl::tensor<float, 3>{0.485f, 0.456f, 0.406f} * 255.f);
  const auto scale = sl::eval(1 / 255.f / sl::tensor<float, 3>{0.229f, 0.224f, 0.225f});
  return [=](const auto& row, auto& random) {
    const auto crop = sl::random_resized_crop<224, 224>(sl::decode_image<3>(row["image"_f]), random);
    const auto x = (sl::cast<float>(sl::flip<1>(crop, sl::bernoulli(random, 0.5))) - mean) * scale;
    return sl::record{"x"_f = sl::transpose<2, 0, 1>(x), "y"_f = row["label"_f]};
  };
}

inline constexpr auto photo_digest = [](const auto& batch) {
  const auto& [x, y] = batch;
  return sl::sum(sl::mean<1, 2, 3>(sl::cast<double>(sl::abs(x))) * sl::cast<double>(y + 1));
};

}  // namespace bench
