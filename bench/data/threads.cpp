// A compute-bound map, of some microseconds an element, on one thread and on two.
#include "support/workloads.hpp"

void bench::define_workload() {
  constexpr std::int64_t count = 20'000;
  const auto slow = [](std::int64_t x) {
    for (int round = 0; round < 4000; ++round) x = below(1, x, std::uint64_t{1} << 20U) + round;
    return x;
  };
  for (const int threads : {1, 2}) {
    const auto mapped = sl::range(count) | sl::map(slow, {.threads = threads});
    add_dataset({"threads.elements", "sluice", count, threads}, mapped,
                [](std::int64_t x) { return static_cast<double>(x); });
    add_dataset({"threads.batches", "sluice", count, threads}, mapped | sl::batch(64),
                [](const auto& x) { return static_cast<double>(sl::sum(x)); });
  }
}
