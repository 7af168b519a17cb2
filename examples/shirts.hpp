#pragma once
#include <sluice/boosting.hpp>
#include <sluice/io.hpp>

#include <cstdio>

// Shirts against T-shirts in Fashion-MNIST, for the two examples of boosted trees.
namespace shirts {

namespace sl = sluice;

/// The pixels and the labels of the part "train" or "t10k". Worker `index` of `workers` gets its share.
inline auto read(const std::string& part, int workers = 1, int index = 0) {
  const std::string files = "/usr/share/datasets/fashion-mnist/" + part;
  const auto rows =
      sl::from_tensor_slices(sl::read_idx<std::uint8_t, sl::dyn, 28, 28>(files + "-images-idx3-ubyte.gz"),
                             sl::read_idx<std::uint8_t, sl::dyn>(files + "-labels-idx1-ubyte.gz")) |
      sl::filter([](const auto&, int label) { return label == 0 || label == 6; }) | sl::shard(workers, index) |
      sl::map([](const auto& image, int label) { return std::tuple(sl::reshape<784>(image), label == 6); });
  return (rows | sl::batch(sl::everything)).pass().next().value();
}

inline void report(const sl::tree_model& model) {
  const auto [x, is_shirt] = read("t10k");
  const double accuracy = sl::mean(sl::cast<double>((sl::squeeze<1>(model(x)) > 0.5f) == is_shirt));
  std::printf("test accuracy %.3f\n", accuracy);
}

}  // namespace shirts
