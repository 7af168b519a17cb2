// A job over 100,000 shards, from describing it to a restore, on few lanes and on many.
#include "support/scratch_file.hpp"
#include "support/workloads.hpp"

#include <sys/resource.h>

#include <filesystem>
#include <fstream>

namespace {

/// They are removed when the program ends.
struct shard_folder {
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("sluice-lanes-" + std::to_string(::getpid()));

  shard_folder() {
    std::filesystem::create_directory(path);
    for (int i = 0; i < 100'000; ++i)
      std::ofstream(path / ("train-" + std::to_string(i) + ".txt")) << i << "\nb\nc\nd\ne\n";
  }
  shard_folder(const shard_folder&) = delete;
  shard_folder& operator=(const shard_folder&) = delete;
  ~shard_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
};

auto open_job(const std::string& pattern, sl::index_t count) {
  const auto lane_of = [&](sl::index_t lane, sl::index_t lanes) {
    const auto read = [](const std::string& name) { return sl::text_line_dataset(name); };
    return sl::shard_files(pattern, read, lane, lanes, {.seed = 1}) | sl::repeat();
  };
  return (sl::distribute(lane_of, {.lanes = count}) | sl::batch(1024)).create_initializable_iterator();
}

}  // namespace

void bench::define_workload() {
  static const shard_folder shards;
  const std::string pattern = shards.path / "train-*";
  const auto file = scratch_file("lanes.ckpt");
  for (const sl::index_t lanes : {64, 1024}) {
    const auto start_save_and_restore = [=] {
      auto first = open_job(pattern, lanes);
      first.initialize();
      benchmark::DoNotOptimize(first.get_next());
      sl::save(file, first);
      auto second = open_job(pattern, lanes);
      sl::restore(file, second);
      benchmark::DoNotOptimize(second.get_next());
    };
    // The checksum is the process's peak memory so far, in MB.
    const auto peak = [=] {
      start_save_and_restore();
      rusage usage{};
      ::getrusage(RUSAGE_SELF, &usage);
      return static_cast<double>(usage.ru_maxrss) / 1024;  // NOLINT(cppcoreguidelines-pro-type-union-access)
    };
    add({"lanes." + std::to_string(lanes), "sluice", 100'000, 1, 1}, peak, start_save_and_restore);
  }
}
