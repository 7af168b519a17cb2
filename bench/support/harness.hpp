#pragma once
#include <benchmark/benchmark.h>

#include <cstdint>
#include <functional>
#include <string>

// The method of peers/workloads.md: an untimed pass gives the checksum, and the time is the best pass.
namespace bench {

struct label {
  std::string workload;
  std::string peer;
  std::int64_t items;
  int threads = 1;
  /// Timed passes in each round, or 0 to go by the clock. MPI ranks must set it: their clocks could disagree.
  int passes = 0;
};

/// Adds a row to the report. `checksum` is the untimed pass and `run` a timed one.
void add(label row, std::function<double()> checksum, std::function<void()> run);

/// `pass(consume)` calls `consume` with each batch, and the checksum is the sum of their digests.
template <class Pass, class Digest>
void add_batches(label row, Pass pass, Digest digest) {
  add(
      std::move(row),
      [=] {
        double sum = 0;
        pass([&](const auto& batch) { sum += digest(batch); });
        return sum;
      },
      [=] { pass([](const auto& batch) { benchmark::DoNotOptimize(batch); }); });
}

template <class Dataset, class Digest>
void add_dataset(label row, const Dataset& batches, Digest digest) {
  const auto pass = [batches](const auto& consume) {
    for (const auto& batch : batches) consume(batch);
  };
  add_batches(std::move(row), pass, digest);
}

/// Each workload's program defines this, to call `add`.
void define_workload();

/// The inputs' source of random bits: splitmix64 of a stream and an index.
constexpr std::uint64_t hash(std::uint64_t stream, std::int64_t index) {
  std::uint64_t z = (stream << 32U) + static_cast<std::uint64_t>(index) + 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30U) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27U) * 0x94d049bb133111eb;
  return z ^ z >> 31U;
}
static_assert(hash(1, 2) == 0xb3703ad894507022);

constexpr std::int64_t below(std::uint64_t stream, std::int64_t index, std::uint64_t bound) {
  return static_cast<std::int64_t>(hash(stream, index) % bound);
}

/// In [-1, 1).
constexpr float uniform(std::uint64_t stream, std::int64_t index) {
  return (static_cast<float>(hash(stream, index) >> 40U) / 8388608) - 1;
}

}  // namespace bench
