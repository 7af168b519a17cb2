// Restoring the images workload in mid-epoch, beside the time of an epoch.
#include "support/scratch_file.hpp"
#include "support/workloads.hpp"

#include <filesystem>

void bench::define_workload() {
  const auto batches = fashion_mnist().prepared() | sl::batch(256);
  auto it = batches.create_initializable_iterator();
  it.initialize();
  for (int step = 0; step < 117; ++step) it.get_next();
  const auto file = scratch_file("resume.ckpt");
  sl::save(file, it);

  add_dataset({"resume.epoch", "sluice", 1}, batches, one_hot_digest);
  // The checksum of these two is the checkpoint's size in bytes.
  const auto size = [file] { return static_cast<double>(std::filesystem::file_size(file)); };
  add({"resume.restore_and_first_batch", "sluice", 1}, size, [file, it]() mutable {
    sl::restore(file, it);
    benchmark::DoNotOptimize(it.get_next());
  });
  add({"resume.create_iterator", "sluice", 1}, size,
      [batches] { benchmark::DoNotOptimize(batches.create_initializable_iterator()); });
}
