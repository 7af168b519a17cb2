// A library that uses sluice. It is built several times, with other flags or another version, for one process.
#include "side.hpp"

#include <sluice/sluice.hpp>

#ifndef SIDE
#define SIDE first_side
#endif

namespace library {

namespace sl = sluice;
using namespace sl::literals;

using images = sl::tensor<std::uint8_t, sl::dyn, sl::dyn, 3>;
using batch = sl::record<sl::field<"id", sl::tensor<sl::index_t, sl::dyn>>, sl::field<"x", sl::tensor<float, sl::dyn>>>;
using fields = sl::record<sl::field<"any", sl::any_tensor>, sl::field<"sparse", sl::sparse_tensor<float, 1>>>;

/// Its symbol spells the name of each type that crosses.
// NOLINTNEXTLINE(misc-use-internal-linkage)
[[gnu::used]] inline void crosses(const images&, const fields&, const sl::any_dataset<batch>&,
                                  const sl::tensor_view<float, 2>&, const sl::shape<sl::dyn>&) {}

namespace {

struct parcel {
  images pixels;
  fields named;
  sl::any_dataset<batch> batches;
};

constexpr int length = 67;

images make_pixels() {
  auto pixels = sl::zeros<std::uint8_t, sl::dyn, sl::dyn, 3>(length, length);
  for (int i = 0; i < pixels.size(); ++i) pixels.data()[i] = static_cast<std::uint8_t>(i * 7);
  return pixels;
}

int wrong_in_kernels(const images& pixels) {
  const auto flipped = sl::eval(sl::flip<1>(pixels));
  const auto scaled = sl::eval((sl::cast<float>(pixels) / 4.F) - 1.F);
  int wrong = 0;
  for (int i = 0; i < length * length * 3; ++i) {
    const int y = i / 3 / length;
    const int x = i / 3 % length;
    wrong += static_cast<int>(flipped(y, length - 1 - x, i % 3) != static_cast<std::uint8_t>(i * 7));
    wrong += static_cast<int>(scaled(y, x, i % 3) != (static_cast<float>(i * 7 % 256) / 4) - 1);
  }
  return wrong;
}

/// Large enough for Eigen to take its blocks from the heap.
int wrong_in_product() {
  constexpr int n = 300;
  auto a = sl::zeros<float, sl::dyn, sl::dyn>(n, n);
  for (int i = 0; i < n; ++i) a(i, (i + 1) % n) = static_cast<float>(i);
  const auto square = sl::eval(sl::matmul(a, a));
  int wrong = 0;
  for (int i = 0; i < n * n; ++i) {
    const int row = i / n;
    wrong +=
        static_cast<int>(square.data()[i] != static_cast<float>(i % n == (row + 2) % n ? row * ((row + 1) % n) : 0));
  }
  return wrong;
}

sl::any_dataset<batch> make_batches() {
  return sl::range(1000) | sl::shuffle(1000, {.seed = 7}) |
         sl::map([](sl::index_t id) { return sl::record{"id"_f = id, "x"_f = static_cast<float>(id) / 2}; }) |
         sl::batch(64);
}

/// The order must be that of this build's own shuffle.
int wrong_in_batches(const sl::any_dataset<batch>& batches) {
  std::vector<sl::index_t> order;
  for (const auto& [ids, x] : make_batches()) order.insert(order.end(), ids.begin(), ids.end());
  int wrong = 0;
  std::size_t seen = 0;
  for (const auto& [ids, x] : batches) {
    for (sl::index_t i = 0; i < ids.size(); ++i)
      wrong += static_cast<int>(ids[i] != order.at(seen++) || x[i] * 2 != static_cast<float>(ids[i]));
  }
  return wrong + static_cast<int>(seen != 1000);
}

int compute() { return wrong_in_kernels(make_pixels()) + wrong_in_product() + wrong_in_batches(make_batches()); }

void* pack() {
  return new parcel{make_pixels(),
                    {"any"_f = sl::any_tensor(make_pixels()), "sparse"_f = sl::sparse_tensor<float, 1>()},
                    make_batches()};
}

int unpack(void* packed) {
  const std::unique_ptr<parcel> given(static_cast<parcel*>(packed));
  return wrong_in_kernels(given->pixels) +
         wrong_in_kernels(sl::as<std::uint8_t, sl::dyn, sl::dyn, 3>(given->named["any"_f])) +
         wrong_in_batches(given->batches);
}

}  // namespace
}  // namespace library

extern "C" side SIDE() { return {library::compute, library::pack, library::unpack}; }
