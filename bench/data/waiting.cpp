// A map that sleeps, as if on a remote disk, on 1 thread and on 16. It shows how far each shape of pipeline keeps its
// threads busy, on any number of cores. A checksum is the peak resident MB of its pass.
#include "support/workloads.hpp"

#include <malloc.h>

#include <fstream>
#include <thread>

namespace {

double peak_megabytes_of(const std::function<void()>& pass) {
  ::malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << 5;
  pass();
  std::ifstream status("/proc/self/status");
  double kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kilobytes;
  }
  return kilobytes * 1024 / 1e6;
}

auto load(std::int64_t i) {
  std::this_thread::sleep_for(std::chrono::milliseconds(4));
  return sl::full<std::uint8_t, sl::dyn>(static_cast<std::uint8_t>(i), 16'384);
}

/// `make(count, threads)` gives a dataset of so many loads.
void add_shape(const std::string& name, const auto& make, std::int64_t count_on_16 = 2048) {
  for (const auto& [count, threads] : {std::pair(std::int64_t{64}, 1), std::pair(count_on_16, 16)}) {
    const auto pass = [all = make(count, threads)] {
      for (const auto& element : all) benchmark::DoNotOptimize(element);
    };
    bench::add({"waiting." + name, "sluice", count, threads}, [=] { return peak_megabytes_of(pass); }, pass);
  }
}

}  // namespace

void bench::define_workload() {
  const auto eight_loads = [](std::int64_t part) { return sl::range(8 * part, 8 * (part + 1)) | sl::map(load); };
  add_shape("filter", [](auto count, int threads) {
    return sl::range(count) | sl::map(load, {.threads = threads}) | sl::filter([](const auto& x) { return x[0] > 0; });
  });
  add_shape("batch", [](auto count, int threads) {
    return sl::range(count) | sl::map(load) | sl::batch(32, {.threads = threads});
  });
  add_shape(
      "first_batch",
      [](auto count, int threads) {
        return sl::range(100'000) | sl::map(load) | sl::batch(count, {.threads = threads}) | sl::take(1);
      },
      256);
  add_shape("stream_shuffle", [](auto count, int threads) {
    const auto stream =
        sl::from_generator([count, i = 0]() mutable { return i < count ? std::optional(i++) : std::nullopt; });
    return stream | sl::map(load) | sl::shuffle(256, {.seed = 1}) | sl::batch(32, {.threads = threads});
  });
  add_shape("interleave_then_batch", [=](auto count, int threads) {
    return sl::range(count / 8) | sl::interleave(eight_loads, 4) | sl::batch(32, {.threads = threads});
  });
  add_shape("interleave", [=](auto count, int threads) {
    return sl::range(count / 8) | sl::interleave(eight_loads, 4, 1, {.threads = threads});
  });
}
