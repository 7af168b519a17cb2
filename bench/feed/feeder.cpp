// Shuffled batches of float32 Fashion-MNIST with one-hot labels.
#include "support/workloads.hpp"

void bench::define_workload() {
  const fashion_mnist data;
  const auto feeder =
      sl::setup_train_data_feeder(sl::cast<float>(data.images) / 255.f, sl::cast<std::int64_t>(data.labels),
                                  sl::classes<10>(), {.batch_size = 128, .epochs = 1});
  add_dataset({"feeder", "sluice", data.labels.size()}, feeder, one_hot_digest);
}
