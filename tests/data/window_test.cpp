#include "support/test.hpp"

TEST_CASE("a window of rows that lie together is a view of them, through a shuffle too") {
  const auto series = counting<float, dyn, 2>(9);
  const auto start_of = [&](const auto& window) { return (window.data() - series.data()) / 2; };
  const auto windows = sl::from_tensor_slices(series) | sl::skip(1) | sl::window(3, {.shift = 2});
  CHECK_READS("1 3 5 7", windows | sl::map(start_of));
  const auto shuffle = [] { return sl::shuffle(4, {.seed = 2}); };
  CHECK(test::read(windows | shuffle() | sl::map(start_of)) == test::read(sl::range(1, 9, 2) | shuffle()));
}

TEST_CASE("windows of an indexable input are the same as those of a stream") {
  const auto rows = sl::from_tensor_slices(counting<int, dyn, 2>(11), counting<int, dyn>(11));
  for (const int size : {1, 3, 12}) {
    for (const int shift : {1, 2, 5}) {
      for (const int stride : {1, 2}) {
        for (const bool drop : {false, true}) {
          const auto windows = sl::window(size, {.shift = shift, .stride = stride, .drop_remainder = drop});
          CHECK(test::read(rows | windows) == test::read(rows.create_handle() | windows));
        }
      }
    }
  }
}
