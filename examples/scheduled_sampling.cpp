// Continues Fashion-MNIST images row by row, with one model trained by teacher forcing and one by scheduled
// sampling. Writes a picture, by default predictions.pgm: the truth, then each model's lower halves.
#include <sluice/sluice.hpp>

#include <cstdio>
#include <fstream>

namespace sl = sluice;

namespace {

using images = sl::tensor<float, sl::dyn, 28, 28>;
using pixel_row = sl::tensor<float, sl::dyn, 28>;
/// Each row of pixels comes with its one-hot position in the image.
using row_sampler = sl::scheduled_output_training_sampler<pixel_row, pixel_row>;
/// The cell's state: its last three inputs.
using context = sl::tensor<float, sl::dyn, 168>;

images read_images(const std::string& name, int count) {
  const auto all = sl::read_idx<std::uint8_t, sl::dyn, 28, 28>("/usr/share/datasets/fashion-mnist/" + name +
                                                               "-images-idx3-ubyte.gz");
  return sl::cast<float>(sl::slice<0>(all, 0, count)) / 255.f;
}

/// Predicts the next row through one hidden layer.
struct model {
  sl::tensor<float, 168, 128> first;
  sl::tensor<float, 128, 28> second;

  model() {
    sl::philox random(1);
    for (float& weight : first) weight = (random.uniform() - 0.5f) * 0.3f;
    for (float& weight : second) weight = (random.uniform() - 0.5f) * 0.3f;
  }

  /// With `truth`, it also learns from its error.
  std::pair<pixel_row, context> step(const auto& inputs, const context& before,
                                     const pixel_row* truth = nullptr) const {
    const context seen = sl::concat<1>(inputs, sl::slice<1, 112>(before, 0));
    const auto hidden = sl::eval(sl::maximum(sl::matmul(seen, first), 0));
    const pixel_row predicted = sl::sigmoid(sl::matmul(hidden, second));
    if (truth != nullptr) {
      const pixel_row error = (predicted - *truth) * (0.05f / static_cast<float>(seen.extent(0)));
      sl::assign(first, first - sl::matmul(sl::transpose(seen),
                                           sl::where(hidden > 0, sl::matmul(error, sl::transpose(second)), 0)));
      sl::assign(second, second - sl::matmul(sl::transpose(hidden), error));
    }
    return {predicted, seen};
  }
};

auto start(row_sampler& sampler, const images& batch) {
  const sl::index_t count = batch.extent(0);
  sl::tensor<int, 28> positions;
  std::iota(positions.begin(), positions.end(), 0);
  return sampler
      .initialize(batch, sl::full<int, sl::dyn>(27, count),
                  sl::broadcast<sl::dyn, 28, 28>(sl::one_hot<28>(positions), count))
      .inputs;
}

pixel_row row_of(const images& batch, int row) { return sl::reshape<sl::dyn, 28>(sl::slice<1, 1>(batch, row)); }

/// The probability of sampling rises to `limit`, so 0 is teacher forcing.
model train(const images& data, double limit) {
  const model learner;
  row_sampler sampler(0.f, {.seed = 7});
  int batches = 0;
  for (const images& batch :
       sl::from_tensor_slices(data) | sl::shuffle(sl::everything, {.seed = 1}) | sl::repeat(3) | sl::batch(64)) {
    sampler.set_sampling_probability(sl::linear_schedule(batches++, 600, limit));
    auto inputs = start(sampler, batch);
    context state = sl::zeros<float, sl::dyn, 168>(batch.extent(0));
    for (int time = 0; time < 27; ++time) {
      const pixel_row truth = row_of(batch, time + 1);
      const auto [outputs, next] = learner.step(inputs, state, &truth);
      inputs = sampler.next_inputs(time, outputs, next, sampler.sample(time, outputs, next)).inputs;
      state = next;
    }
  }
  return learner;
}

/// Gives the model the upper half, and then only its own rows.
images complete(const model& trained, const images& truth) {
  row_sampler sampler(0.f);
  const auto cell = [&, time = 0](const auto& inputs, const context& state) mutable {
    sampler.set_sampling_probability(++time < 14 ? 0.f : 1.f);
    return trained.step(inputs, state);
  };
  const sl::next_step first{sl::zeros<bool, sl::dyn>(truth.extent(0)), start(sampler, truth),
                            sl::zeros<float, sl::dyn, 168>(truth.extent(0))};
  const auto rows = sl::dynamic_decode(sl::basic_decoder(cell, sampler), first).outputs;
  return sl::concat<1>(sl::slice<1, 14>(truth, 0), sl::slice<1, 14>(rows, 13));
}

}  // namespace

int main(int argc, char** argv) try {
  const images data = read_images("train", 20'000);
  const images test = read_images("t10k", 2000);
  std::vector shown{sl::slice<0, 16>(test, 0)};
  for (const auto& [name, limit] : {std::pair("teacher forcing", 0.0), std::pair("scheduled sampling", 0.8)}) {
    const images completed = complete(train(data, limit), test);
    std::printf("%-18s  free-running mean squared error %.4f\n", name,
                sl::mean(sl::square(sl::slice<1, 14>(completed - test, 14))));
    shown.push_back(sl::slice<0, 16>(completed, 0));
  }

  const std::string path = argc > 1 ? argv[1] : "predictions.pgm";
  const auto pixels = sl::cast<std::uint8_t>(sl::transpose<0, 2, 1, 3>(shown) * 255);
  if (!(std::ofstream(path, std::ios::binary) << "P5 448 84 255\n" << sl::to_bytes(pixels)))
    throw sl::io_error("cannot write " + path);
  std::printf("wrote %s\n", path.c_str());
} catch (const std::exception& e) {
  (void)std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
