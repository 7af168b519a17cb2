// One shuffled epoch over 4 GiB of npy files, beside reading them in order. A checksum is the peak resident MB so far.
#include "support/scratch_file.hpp"
#include "support/workloads.hpp"

#include <sys/resource.h>

#include <fstream>

namespace {

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

void add_pass(const bench::label& row, const std::function<void()>& pass) {
  bench::add(row, [=] { return pass(), peak_megabytes(); }, pass);
}

}  // namespace

void bench::define_workload() {
  constexpr sl::index_t parts = 128;
  constexpr sl::index_t rows = 32'768;
  const auto x = scratch_file("x");
  const auto y = scratch_file("y");
  for (const auto& folder : {x, y}) std::filesystem::create_directory(folder);
  for (sl::index_t part = 0; part < parts; ++part) {
    sl::write_npy(x / (std::to_string(part) + ".npy"), sl::full<float, rows, 256>(uniform(1, part)));
    sl::write_npy(y / (std::to_string(part) + ".npy"), sl::full<std::int64_t, rows>(part % 10));
  }

  const auto feeder = sl::setup_train_data_feeder(sl::open_npy_stack<float, sl::dyn, 256>(x),
                                                  sl::open_npy_stack<std::int64_t, sl::dyn>(y), sl::classes<10>(),
                                                  {.batch_size = 256, .epochs = 1});
  add_pass({"partitions", "sluice", parts * rows, 2}, [feeder] {
    for (const auto& batch : feeder) benchmark::DoNotOptimize(batch);
  });
  add_pass({"partitions", "sequential_read", parts * rows, 2}, [=] {
    std::string buffer(std::size_t{1} << 20U, '\0');
    for (const auto& folder : {x, y}) {
      for (const std::string& name : sl::list_files(folder)) {
        for (std::ifstream in(name, std::ios::binary); in.read(buffer.data(), std::ssize(buffer));)
          benchmark::DoNotOptimize(buffer);
      }
    }
  });
}
