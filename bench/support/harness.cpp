#include "support/harness.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <utility>
#include <vector>

namespace bench {
namespace {

constexpr int rounds = 3;
constexpr double seconds_a_round = 0.3;
constexpr double most_passes_a_round = 10'000;

struct row_state {
  label row;
  std::function<double()> find_checksum;
  std::function<void()> run;
  benchmark::internal::Benchmark* registered = nullptr;
  double checksum = 0;
  double best = std::numeric_limits<double>::infinity();
};

std::vector<row_state>& rows() {
  static std::vector<row_state> all;
  return all;
}

/// A repetition is one pass, so that Google Benchmark reports each pass's time and not their mean.
void make_pass(benchmark::State& state, std::size_t index) {
  row_state& entry = rows()[index];
  if (entry.find_checksum) entry.checksum = std::exchange(entry.find_checksum, nullptr)();
  for ([[maybe_unused]] auto pass : state) entry.run();
  state.SetLabel(std::to_string(index));
}

struct best_pass_reporter : benchmark::BenchmarkReporter {
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      double& best = rows()[std::stoul(run.report_label)].best;
      best = std::min(best, run.real_accumulated_time);
    }
  }
};

int passes_a_round(const row_state& entry) {
  if (entry.row.passes > 0) return entry.row.passes;
  return static_cast<int>(std::clamp(std::ceil(seconds_a_round / entry.best), 1.0, most_passes_a_round));
}

void time_rows() {
  best_pass_reporter reporter;
  // One pass of each row shows how many fill a round.
  benchmark::RunSpecifiedBenchmarks(&reporter);
  if (std::ranges::none_of(rows(), [](const row_state& entry) { return std::isfinite(entry.best); })) return;
  // In rounds, so that a noisy stretch of time does not fall on one row alone.
  for (int round = 0; round < rounds; ++round) {
    for (const row_state& entry : rows()) entry.registered->Repetitions(passes_a_round(entry));
    benchmark::RunSpecifiedBenchmarks(&reporter);
  }
}

void print(const row_state& entry) {
  const label& row = entry.row;
  std::printf(
      R"({"workload": "%s", "peer": "%s", "version": "%s", "items_per_s": %.*f, "seconds": %.6f, "threads": %d, "checksum": %.17g})"
      "\n",
      row.workload.c_str(), row.peer.c_str(), SLUICE_RELEASE, row.items > 1 ? 0 : 2,
      static_cast<double>(row.items) / entry.best, entry.best, row.threads, entry.checksum);
}

}  // namespace

void add(label row, std::function<double()> checksum, std::function<void()> run) {
  const std::string name = row.workload + "/" + row.peer + "/" + std::to_string(row.threads);
  auto* registered = benchmark::RegisterBenchmark(name.c_str(), make_pass, rows().size());
  registered->UseRealTime()->Iterations(1)->Repetitions(1)->ReportAggregatesOnly(false);
  rows().push_back({std::move(row), std::move(checksum), std::move(run), registered});
}

}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  bench::define_workload();
  bench::time_rows();
  for (const auto& entry : bench::rows()) {
    if (std::isfinite(entry.best)) bench::print(entry);  // The others were filtered out.
  }
} catch (const std::exception& e) {
  (void)std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
