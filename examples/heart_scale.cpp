// Logistic regression on sparse batches from a LIBSVM file. Arguments: [FILE WIDTH], with indices from 1.
#include <sluice/io.hpp>

#include <cstdio>

namespace sl = sluice;
using namespace sl::literals;

namespace {

using vector = sl::tensor<float, sl::dyn>;

/// `x` times `by`, or with `Axis` 1 its transpose times `by`.
template <int Axis>
vector multiply(const sl::sparse_tensor<float, 2>& x, const vector& by) {
  const auto indices = x.indices();
  const auto values = x.values();
  auto product = sl::zeros<float, sl::dyn>(x.dense_shape()[Axis]);
  for (sl::index_t e = 0; e < x.nnz(); ++e) product(indices(e, Axis)) += values(e) * by(indices(e, 1 - Axis));
  return product;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string path = argc > 2 ? argv[1] : "/usr/share/doc/liblinear-tools/examples/heart_scale";
  const int width = argc > 2 ? std::stoi(argv[2]) : 13;
  const auto rows = sl::libsvm_dataset(path, width, sl::index_base::one) | sl::cache();
  const auto count = sl::reduce(rows, sl::index_t{0}, [](auto seen, const auto&) { return seen + 1; });
  const auto [fit, held_out] = sl::split(rows, count * 4 / 5, {.seed = 1});

  const auto weights = sl::zeros<float, sl::dyn>(width);
  float bias = 0;
  for (const auto& [x, label, qid] : fit | sl::shuffle(1000, {.seed = 2}) | sl::repeat(30) | sl::batch(16)) {
    const vector step = (sl::sigmoid(multiply<0>(x, weights) + bias) - sl::cast<float>(label > 0)) * 0.005f;
    sl::assign(weights, weights - multiply<1>(x, step));
    bias -= sl::sum(step);
  }

  sl::index_t right = 0;
  for (const auto& [x, label, qid] : held_out | sl::batch(256))
    right += sl::sum((multiply<0>(x, weights) + bias > 0) == (label > 0));
  std::printf("held-out accuracy %.3f\n", static_cast<double>(right) / static_cast<double>(*held_out.size()));
} catch (const std::exception& e) {
  (void)std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
