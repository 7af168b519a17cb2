#include "allocation/heap.hpp"
#include "support/test.hpp"

TEST_CASE("an accumulator's memory grows with its keys, not its rows") {
  const auto bins = counting<std::uint8_t, 1000, 9>();
  const auto ids = sl::eval(counting<int, 1000>() % 16);
  const auto keys = counting<std::int64_t, 1000, 2>();
  const auto values = counting<float, 1000>();
  const auto peak = [&](int batches) {
    return test::peak_of([&] {
      sl::stats_accumulator<> keyed(0);
      sl::stats_accumulator<> dense(0, {.bounds = sl::stats_bounds{16, 9, 256}});
      for (int batch = 0; batch < batches; ++batch) {
        keyed.add(0, ids, keys, values, values);
        dense.add_binned(0, bins, ids, values, values);
      }
    });
  };
  const std::size_t small = peak(10);
  CHECK(peak(100) <= small + (small / 100));
}
