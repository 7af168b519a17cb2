// Trains from a folder of partitions, is killed twice, resumes, and ends with an uninterrupted run's weights.
#include <sluice/feed.hpp>
#include <sluice/io.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>

namespace sl = sluice;
using namespace sl::literals;
namespace fs = std::filesystem;

namespace {

/// Fashion-MNIST as `dask.array.to_npy_stack` would leave it.
void write_partitions(const fs::path& folder) {
  const std::string files = "/usr/share/datasets/fashion-mnist/train";
  const auto images = sl::read_idx<std::uint8_t, sl::dyn, 28, 28>(files + "-images-idx3-ubyte.gz");
  const auto labels = sl::read_idx<std::uint8_t, sl::dyn>(files + "-labels-idx1-ubyte.gz");
  for (const char* name : {"x", "y"}) fs::create_directories(folder / name);
  for (int part = 0; part < 12; ++part) {
    const std::string name = std::to_string(part) + ".npy";
    sl::write_npy(folder / "x" / name, sl::reshape<sl::dyn, 784>(sl::slice<0>(images, part * 5000, 5000)));
    sl::write_npy(folder / "y" / name, sl::slice<0>(labels, part * 5000, 5000));
  }
}

/// Goes on from the checkpoint, if there is one.
sl::tensor<float, 784, 10> train(const fs::path& folder, const fs::path& checkpoint, int killed_at = -1) {
  const auto x = sl::open_npy_stack<std::uint8_t, sl::dyn, 784>(folder / "x");
  const auto y = sl::open_npy_stack<std::uint8_t, sl::dyn>(folder / "y");
  auto batches = sl::setup_train_data_feeder(x, y, sl::classes<10>(), {.batch_size = 128, .epochs = 2})
                     .create_initializable_iterator();
  sl::standardizer<float, 784> standardize;
  sl::tensor<float, 784, 10> weights;
  int step = 0;
  if (fs::exists(checkpoint)) {
    sl::restore(checkpoint, "batches"_f = batches, "scale"_f = standardize, "weights"_f = weights, "step"_f = step);
    std::printf("resuming at step %d\n", step);
  } else {
    standardize.fit(sl::setup_train_data_feeder(x, {.batch_size = 1000, .shuffle = false, .epochs = 1}));
    batches.initialize();
  }

  while (const auto batch = batches.next()) {
    const auto& [pixels, labels] = *batch;
    const auto inputs = sl::eval(standardize(pixels));
    sl::assign(weights,
               weights - sl::matmul(sl::transpose(inputs), sl::softmax(sl::matmul(inputs, weights)) - labels) * 2e-4f);
    if (++step % 100 == 0)
      sl::save(checkpoint, "batches"_f = batches, "scale"_f = standardize, "weights"_f = weights, "step"_f = step);
    if (step == killed_at) (void)std::raise(SIGKILL);
  }
  return weights;
}

}  // namespace

int main() try {
  (void)std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const fs::path folder = fs::temp_directory_path() / ("sluice-resume-" + std::to_string(::getpid()));
  write_partitions(folder);
  const auto uninterrupted = train(folder, folder / "first.ckpt");
  for (const int step : {250, 720}) {
    if (::fork() == 0) train(folder, folder / "second.ckpt", step);
    ::wait(nullptr);
    std::printf("killed at step %d\n", step);
  }
  const bool same = sl::all(train(folder, folder / "second.ckpt") == uninterrupted);
  fs::remove_all(folder);
  std::puts(same ? "the weights equal the uninterrupted run's, bit for bit" : "the weights differ");
  return same ? 0 : 1;
} catch (const std::exception& e) {
  (void)std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
