#include "support/harness.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <limits>
#include <utility>
#include <vector>

namespace bench {
namespace {

struct row_state {
  label row;
  std::function<double()> find_checksum;
  std::function<void()> run;
  double checksum = 0;
  double best = std::numeric_limits<double>::infinity();
};

std::vector<row_state>& rows() {
  static std::vector<row_state> all;
  return all;
}

void time_passes(benchmark::State& state, row_state& entry) {
  if (entry.find_checksum) entry.checksum = std::exchange(entry.find_checksum, nullptr)();
  for ([[maybe_unused]] auto pass : state) {
    const auto start = std::chrono::steady_clock::now();
    entry.run();
    entry.best = std::min(entry.best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
}

struct silent_reporter : benchmark::BenchmarkReporter {
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>&) override {}
};

}  // namespace

void add(label row, std::function<double()> checksum, std::function<void()> run) {
  const std::string name = row.workload + "/" + row.peer + "/" + std::to_string(row.threads);
  const auto body = [index = rows().size()](benchmark::State& state) { time_passes(state, rows()[index]); };
  rows().push_back({std::move(row), std::move(checksum), std::move(run)});
  benchmark::RegisterBenchmark(name.c_str(), body)
      ->UseRealTime()
      ->MinTime(0.3);  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks)
}

}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  bench::define_workload();
  // In rounds, so that a noisy stretch of time does not fall on one row alone.
  bench::silent_reporter reporter;
  for (int round = 0; round < 3; ++round) benchmark::RunSpecifiedBenchmarks(&reporter);
  for (const auto& [row, find_checksum, run, checksum, best] : bench::rows()) {
    if (find_checksum) continue;  // Filtered out.
    std::printf(
        R"({"workload": "%s", "peer": "%s", "version": "%s", "items_per_s": %.*f, "seconds": %.6f, "threads": %d, "checksum": %.17g})"
        "\n",
        row.workload.c_str(), row.peer.c_str(), SLUICE_VERSION, row.items > 1 ? 0 : 2,
        static_cast<double>(row.items) / best, best, row.threads, checksum);
  }
} catch (const std::exception& e) {
  (void)std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
