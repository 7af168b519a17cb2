// Trains a libtorch network on Fashion-MNIST. Its batches are sluice's own buffers, not copies.
#include <sluice/interop/torch.hpp>
#include <sluice/sluice.hpp>

#include <torch/nn.h>
#include <torch/optim.h>

#include <cstdio>

namespace sl = sluice;

namespace {

auto examples(const std::string& name) {
  const std::string files = "/usr/share/datasets/fashion-mnist/" + name;
  return sl::from_tensor_slices(sl::read_idx<std::uint8_t, sl::dyn, 28, 28>(files + "-images-idx3-ubyte.gz"),
                                sl::read_idx<std::uint8_t, sl::dyn>(files + "-labels-idx1-ubyte.gz")) |
         sl::map([](const auto& image, std::int64_t label) {
           return std::tuple((sl::cast<float>(sl::reshape<784>(image)) / 255.f - 0.286f) / 0.353f, label);
         });
}

}  // namespace

int main() try {
  torch::manual_seed(1);
  torch::nn::Sequential network(torch::nn::Linear(784, 64), torch::nn::ReLU(), torch::nn::Linear(64, 10));
  torch::optim::Adam optimizer(network->parameters(), 1e-3);

  const auto train = examples("train") | sl::shuffle(60'000, {.seed = 7}) | sl::batch(128) | sl::prefetch(2) |
                     sl::progress({.label = "training"});
  for (int epoch = 0; epoch < 3; ++epoch) {
    for (const auto& batch : train) {
      const auto [x, y] = sl::to_torch(batch);
      optimizer.zero_grad();
      torch::nn::functional::cross_entropy(network->forward(x), y).backward();
      optimizer.step();
    }
  }

  double right = 0;
  double total = 0;
  for (const auto& [x, y] : examples("t10k") | sl::batch(1000)) {
    const auto logits = sl::from_torch<float, sl::dyn, 10>(network->forward(sl::to_torch(x)));
    right += sl::sum(sl::cast<double>(sl::argmax<1>(logits) == y));
    total += static_cast<double>(y.size());
  }
  std::printf("test accuracy %.3f\n", right / total);
} catch (const std::exception& e) {
  (void)std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
