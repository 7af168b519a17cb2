#pragma once
#include <sluice/sluice.hpp>

#include "support/harness.hpp"

#include <cmath>

// The inputs, pipelines and checksums that several benchmarks share.
namespace sl = sluice;
using namespace sl::literals;

namespace bench {

template <sl::index_t... Extents>
sl::tensor<float, Extents...> uniform_tensor(std::uint64_t stream) {
  sl::tensor<float, Extents...> x;
  for (sl::index_t i = 0; i < x.size(); ++i) x.data()[i] = uniform(stream, i);
  return x;
}

struct fashion_mnist {
  static constexpr float scale = 1 / (255 * 0.353f);
  static constexpr float shift = -0.286f / 0.353f;

  std::string prefix = "/usr/share/datasets/fashion-mnist/train";
  sl::tensor<std::uint8_t, sl::dyn, 784> images =
      sl::reshape<sl::dyn, 784>(sl::read_idx<std::uint8_t, sl::dyn, 28, 28>(prefix + "-images-idx3-ubyte.gz"));
  sl::tensor<std::uint8_t, sl::dyn> labels = sl::read_idx<std::uint8_t, sl::dyn>(prefix + "-labels-idx1-ubyte.gz");

  [[nodiscard]] auto shuffled() const {
    return sl::from_tensor_slices(sl::record{"image"_f = images, "label"_f = labels}) |
           sl::shuffle(labels.size(), {.seed = 7});
  }
  [[nodiscard]] auto prepared() const {
    return shuffled() | sl::map([](const auto& row) {
             return sl::record{"x"_f = sl::cast<float>(row["image"_f]) * scale + shift,
                               "y"_f = sl::one_hot<10>(row["label"_f])};
           });
  }
};

/// The sum over examples of (label + 1) * sum |x|.
inline constexpr auto one_hot_digest = [](const auto& batch) {
  const auto& [x, y] = batch;
  return sl::matmul(sl::sum<1>(sl::abs(sl::cast<double>(x))), sl::cast<double>(sl::argmax<1>(y) + 1));
};

/// The sum over a matrix of (column + 1) * |x|.
inline constexpr auto column_digest = [](const auto& x) {
  double sum = 0;
  for (sl::index_t i = 0; i < x.size(); ++i)
    sum += static_cast<double>((i % x.extent(1)) + 1) * std::abs(static_cast<double>(x.data()[i]));
  return sum;
};

struct narrow_rows {
  sl::tensor<float, sl::dyn, 16> x;
  sl::tensor<float, 16> mean;
  sl::tensor<float, 16> scale;

  explicit narrow_rows(sl::index_t count) : x(sl::zeros<float, sl::dyn, 16>(count)) {
    for (sl::index_t i = 0; i < x.size(); ++i) x.data()[i] = uniform(1, i);
    for (int c = 0; c < 16; ++c) {
      mean(c) = static_cast<float>(c) / 64;
      scale(c) = 1 + (static_cast<float>(c) / 16);
    }
  }
  [[nodiscard]] auto prepared() const {
    return sl::from_tensor_slices(x) | sl::shuffle(10'000, {.seed = 7}) |
           sl::filter([](const auto& row) { return row[0] > -0.5f; }) |
           sl::map([*this](const auto& row) { return (row - mean) * scale; });
  }
};

inline sl::sparse_tensor<float, 2> sparse_matrix(sl::index_t rows) {
  sl::index_t entries = 0;
  for (sl::index_t r = 0; r < rows; ++r) entries += below(2, r, 64);
  auto indices = sl::zeros<std::int64_t, sl::dyn, 2>(entries);
  auto values = sl::zeros<float, sl::dyn>(entries);
  for (sl::index_t r = 0, e = 0; r < rows; ++r) {
    for (sl::index_t k = 0; k < below(2, r, 64); ++k, ++e) {
      indices(e, 0) = r;
      indices(e, 1) = (16384 * k) + below(3, e, 16384);
      values(e) = static_cast<float>(1 + below(4, e, 16));
    }
  }
  return {std::move(indices), values, {rows, 1 << 20}};
}

/// The sum over entries of (row + 1) * value + column.
inline constexpr auto sparse_digest = [](const sl::sparse_tensor<float, 2>& batch) {
  const auto indices = batch.indices();
  const auto values = batch.values();
  std::int64_t sum = 0;
  for (sl::index_t e = 0; e < batch.nnz(); ++e)
    sum += ((indices(e, 0) + 1) * static_cast<std::int64_t>(values(e))) + indices(e, 1);
  return static_cast<double>(sum);
};

}  // namespace bench
