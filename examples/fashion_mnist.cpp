// Trains a two-layer network on Fashion-MNIST. Every shape below is checked by the compiler.
#include <sluice/sluice.hpp>

#include <cstdio>

namespace sl = sluice;
using namespace sl::literals;

namespace {

auto read_rows(const std::string& prefix) {
  auto images = sl::read_idx<std::uint8_t, sl::dyn, 28, 28>(prefix + "-images-idx3-ubyte.gz");
  auto labels = sl::read_idx<std::uint8_t, sl::dyn>(prefix + "-labels-idx1-ubyte.gz");
  return sl::from_tensor_slices(sl::record{"image"_f = images, "label"_f = labels});
}

auto example(const auto& image, const auto& label) {
  auto pixels = sl::cast<float>(sl::reshape<784>(image));
  return sl::record{"x"_f = (pixels / 255.f - 0.286f) / 0.353f, "y"_f = sl::one_hot<10>(label)};
}

// Moves an image by up to a pixel each way and flips half of them. No padded image is ever made: this only describes
// which pixels the batch takes.
auto augment(const auto& image, auto& random) {
  const auto top = random() % 3;
  const auto left = random() % 3;
  const auto padded = sl::pad<1, 1, 1>(sl::pad<0, 1, 1>(image));
  return sl::flip<1>(sl::slice<1, 28>(sl::slice<0, 28>(padded, top), left), random.uniform() < 0.5f);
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
  const auto augmented = [](const auto& row, auto& random) {
    return example(augment(row["image"_f], random), row["label"_f]);
  };
  const auto unchanged = [](const auto& row) { return example(row["image"_f], row["label"_f]); };
  const auto train = read_rows(folder + "/train") | sl::shuffle(60'000, {.seed = 7}) |
                     sl::random_map(augmented, {.seed = 7}) | sl::batch(128);
  const auto test = read_rows(folder + "/t10k") | sl::map(unchanged) | sl::batch(1000);

  constexpr int epochs = 10;
  layer<784, 128> hidden(sl::philox(1));
  layer<128, 10> output(sl::philox(2));
  for (int epoch = 1; epoch <= epochs; ++epoch) {
    float loss = 0;
    float seen = 0;
    for (const auto& [x, y] : train | sl::progress({.label = "epoch " + std::to_string(epoch)})) {
      const auto h = sl::eval(sl::maximum(hidden(x), 0));
      const auto log_p = sl::eval(sl::log_softmax(output(h)));
      const auto step = sl::eval((sl::exp(log_p) - y) * (0.15f / 128) * (epochs + 1 - epoch) / epochs);
      hidden.descend(x, sl::eval(sl::where(h > 0, sl::matmul(step, sl::transpose(output.weights)), 0)));
      output.descend(h, step);
      loss -= sl::sum(y * log_p);
      seen += sl::sum(y);
    }
    std::printf("epoch %d/%d  %.0f examples  loss %.3f\n", epoch, epochs, seen, loss / seen);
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
