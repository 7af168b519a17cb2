// Trains a two-layer network on Fashion-MNIST. Every shape below is checked by the compiler.
#include <sluice/sluice.hpp>

#include <cstdio>

namespace sl = sluice;
using namespace sl::literals;

namespace {

auto examples(const std::string& prefix) {
  auto images = sl::read_idx<std::uint8_t, sl::dyn, 28, 28>(prefix + "-images-idx3-ubyte.gz");
  auto labels = sl::read_idx<std::uint8_t, sl::dyn>(prefix + "-labels-idx1-ubyte.gz");
  return sl::from_tensor_slices(sl::record{"image"_f = images, "label"_f = labels}) | sl::map([](const auto& row) {
           auto pixels = sl::cast<float>(sl::reshape<784>(row["image"_f]));
           return sl::record{"x"_f = (pixels / 255.f - 0.286f) / 0.353f, "y"_f = sl::one_hot<10>(row["label"_f])};
         });
}

template <sl::index_t In, sl::index_t Out>
struct layer {
  sl::tensor<float, In, Out> weights;
  sl::tensor<float, Out> bias;

  explicit layer(sl::philox random) {
    for (float& weight : weights) weight = (random.uniform() - 0.5f) * std::sqrt(12.f / In);
  }
  auto operator()(const auto& x) const { return sl::matmul(x, weights) + bias; }
  void descend(const auto& x, const auto& step) {
    sl::assign(weights, weights - sl::matmul(sl::transpose(x), step));
    sl::assign(bias, bias - sl::sum<0>(step));
  }
};

}  // namespace

int main(int argc, char** argv) try {
  const std::string folder = argc > 1 ? argv[1] : "/usr/share/datasets/fashion-mnist";
  const auto train = examples(folder + "/train") | sl::shuffle(60'000, {.seed = 7}) | sl::batch(128);
  const auto test = examples(folder + "/t10k") | sl::batch(1000);

  layer<784, 128> hidden(sl::philox(1));
  layer<128, 10> output(sl::philox(2));
  for (int epoch = 1; epoch <= 5; ++epoch) {
    float loss = 0;
    float seen = 0;
    for (const auto& [x, y] : train) {
      const auto h = sl::eval(sl::maximum(hidden(x), 0));
      const auto log_p = sl::eval(sl::log_softmax(output(h)));
      const auto step = sl::eval((sl::exp(log_p) - y) * (0.12f / 128) / epoch);
      hidden.descend(x, sl::eval(sl::where(h > 0, sl::matmul(step, sl::transpose(output.weights)), 0)));
      output.descend(h, step);
      loss -= sl::sum(y * log_p);
      seen += sl::sum(y);
    }
    std::printf("epoch %d/5  %.0f examples  loss %.3f\n", epoch, seen, loss / seen);
  }

  float right = 0;
  float total = 0;
  for (const auto& [x, y] : test) {
    right += sl::sum(y * sl::one_hot<10>(sl::argmax<1>(output(sl::maximum(hidden(x), 0)))));
    total += sl::sum(y);
  }
  std::printf("test accuracy %.3f\n", right / total);
} catch (const std::exception& e) {
  (void)std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
