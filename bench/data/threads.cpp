// A computing map on every core, beside plain threads that share the same work, and on one thread.
#include "support/workloads.hpp"

#include <thread>

namespace {

/// A chain of hashes, which takes about the same time on any number of threads.
struct computing {
  std::int64_t rounds;

  [[gnu::noinline]] std::int64_t operator()(std::int64_t x) const {
    for (std::int64_t round = 0; round < rounds; ++round)
      x = static_cast<std::int64_t>(bench::hash(1, x) >> 44U) + round;
    return x;
  }
};

/// One that takes so many microseconds on this machine.
computing taking(double microseconds) {
  constexpr std::int64_t rounds = 1'000'000;
  std::chrono::duration<double, std::micro> best = std::chrono::hours(1);
  for (std::int64_t attempt = 0; attempt < 10; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    benchmark::DoNotOptimize(computing{rounds}(attempt));
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return {std::llround(microseconds * rounds / best.count())};
}

/// Each thread claims about 100 microseconds of elements at a time, and nothing is put in order.
double plain_threads(const computing& work, std::int64_t count, int threads, std::int64_t claim) {
  std::atomic<std::int64_t> next = 0;
  std::atomic<std::int64_t> total = 0;
  std::vector<std::thread> all(static_cast<std::size_t>(threads));
  for (std::thread& each : all) {
    each = std::thread([&] {
      std::int64_t sum = 0;
      for (std::int64_t first = 0; (first = next.fetch_add(claim)) < count;) {
        for (std::int64_t x = first; x < std::min(first + claim, count); ++x) sum += work(x);
      }
      total += sum;
    });
  }
  for (std::thread& each : all) each.join();
  return static_cast<double>(total);
}

void add_cost(const std::string& name, double microseconds, int cores) {
  const computing work = taking(microseconds);
  const auto count = static_cast<std::int64_t>(cores * std::max(1e5 / std::max(microseconds, 0.05), 256.0));
  const auto add_shape = [&](const std::string& shape, const auto& rest) {
    const std::string workload = "threads." + name + '.' + shape;
    for (const int threads : {1, cores}) {
      bench::add_dataset({workload, "sluice", count, threads},
                         sl::range(count) | sl::map(work, {.threads = threads}) | rest,
                         [](const auto& x) { return static_cast<double>(sl::sum(sl::to_tensor(x))); });
    }
    const auto plain = [=] {
      return plain_threads(work, count, cores, 1 + static_cast<std::int64_t>(100 / microseconds));
    };
    bench::add({workload, "cpp_threads", count, cores}, plain, plain);
  };
  add_shape("elements", sl::filter([](std::int64_t x) { return x >= 0; }));
  add_shape("batch_8", sl::batch(8));
  add_shape("batch_256", sl::batch(256));
  const auto ragged = [](std::int64_t x) {
    auto row = sl::zeros<std::int64_t, sl::dyn>(1 + (x % 4));
    row.data()[0] = x;
    return row;
  };
  add_shape("padded_batch_256", sl::map(ragged) | sl::padded_batch(256));
}

}  // namespace

void bench::define_workload() {
  const auto cores = static_cast<int>(sl::all_cores);
  add_cost("1us", 1, cores);
  add_cost("20us", 20, cores);
  add_cost("1ms", 1000, cores);
  // Too cheap for threads to pay, so they should cost nothing.
  add_cost("20ns", 0.02, cores);
}
