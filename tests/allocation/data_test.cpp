#include "allocation/heap.hpp"
#include "support/files.hpp"
#include "support/test.hpp"

namespace {

auto prepared(const auto& rows) {
  return rows | sl::shuffle(100, {.seed = 1}) | sl::filter([](const auto& row) { return row[0] >= 0; }) |
         sl::map([mean = counting<float, 8>()](const auto& row) {
           return sl::record{"x"_f = sl::flip<0>(row - mean) * 2, "y"_f = sl::one_hot<3>(1)};
         });
}

auto stream_of_rows(index_t count) {
  return sl::from_generator(
      [left = count, row = counting<float, 8>()]() mutable { return left-- > 0 ? std::optional(row) : std::nullopt; });
}

}  // namespace

TEST_CASE("the counter sees an allocation") {
  const test::heap_use heap;
  const auto x = sl::zeros<char, 1000>();
  CHECK(heap.allocations() == 1);
  CHECK(heap.peak() >= 1000);
}

TEST_CASE("no element or batch allocates in steady state") {
  const auto indexable = prepared(sl::from_tensor_slices(counting<float, dyn, 8>(5000)));
  CHECK(test::steady_allocations(indexable) == 0);
  CHECK(test::steady_allocations(indexable | sl::batch(16)) == 0);
  CHECK(test::steady_allocations(prepared(stream_of_rows(5000)) | sl::batch(16)) == 0);

  const sl::sparse_tensor<float, 2> diagonal(sl::broadcast<1000, 2>(counting<index_t, 1000, 1>()),
                                             counting<float, 1000>(), {1000, 1000});
  CHECK(test::steady_allocations(sl::sparse_output_slices_dataset(diagonal) | sl::batch(4)) == 0);
}

TEST_CASE("threads allocate for the depth of their queue, not for each batch") {
  // Without a budget, the depth would follow how long a batch is measured to take.
  const auto batches = prepared(sl::from_tensor_slices(counting<float, dyn, 8>(5000))) |
                       sl::batch(2, {.threads = 2, .read_ahead_bytes = 1024}) | sl::prefetch(2);
  CHECK(test::steady_allocations(batches, 1000) < 60);
}

TEST_CASE("an iterator's read-ahead does not multiply a stream's shuffle buffer") {
  const auto buffered = stream_of_rows(40'000) | sl::shuffle(10'000, {.seed = 1}) | sl::batch(8);
  const auto peak = [](const auto& dataset) {
    return test::peak_of([&] {
      auto it = dataset.create_initializable_iterator();
      for (it.initialize(); it.next();) {
      }
    });
  };
  CHECK(peak(buffered | sl::prefetch(64)) < 4 * peak(buffered));
}

TEST_CASE("a full shuffle costs 8 bytes an example") {
  const auto peak = [](index_t count) {
    return test::peak_of_pass(sl::from_tensor_slices(sl::zeros<float, dyn, 8>(count)) | sl::shuffle(count) |
                              sl::batch(100));
  };
  CHECK(peak(110'000) - peak(10'000) <= (8 * 100'000) + 4096);  // The allocator rounds up to pages.
}

TEST_CASE("shuffled windows cost 8 bytes each, however long they are") {
  const auto windows = sl::from_tensor_slices(sl::zeros<float, dyn, 8>(11'000)) | sl::window(1000, {.shift = 1}) |
                       sl::shuffle(sl::everything) | sl::map([](const auto& window) { return window(0, 0); });
  CHECK(test::peak_of_pass(windows) < (8 * 11'000) + 10'000);
  CHECK(test::steady_allocations(windows) == 0);
}

TEST_CASE("a streamed pipeline's memory does not grow") {
  const auto peak = [](index_t count) { return test::peak_of_pass(prepared(stream_of_rows(count)) | sl::batch(16)); };
  const std::size_t small = peak(1000);
  CHECK(peak(10'000) <= small + (small / 20));
}

TEST_CASE("huge arguments allocate only what the data needs") {
  constexpr index_t huge = index_t{1} << 62;
  constexpr std::size_t little = 100'000;
  CHECK(test::peak_of_pass(sl::range(4) | sl::shuffle(huge) | sl::batch(huge, {.threads = 2}) | sl::prefetch(huge)) <
        little);
  CHECK(test::peak_of_pass(stream_of_rows(4) | sl::shuffle(huge) | sl::padded_batch(huge)) < little);
  CHECK(test::peak_of_pass(sl::range(4) | sl::interleave([](auto n) { return sl::range(n); }, huge, huge) |
                           sl::window(huge)) < little);
  CHECK(test::peak_of([] {
          (void)sl::sparse_output_slices_dataset(sl::sparse_tensor<float, 1>({{3}}, {1}, {huge})).pass().next();
        }) < little);
}

TEST_CASE("an IDX header cannot claim memory that the file does not fill") {
  const test::working_folder folder;
  const std::string header("\0\0\x08\2\0\xff\xff\xff\0\0\1\0 few bytes", 22);
  for (const std::string& bytes : {header, test::gzip(header)}) {
    test::write_file("a.idx", bytes);
    CHECK(test::peak_of([] { CHECK_FAILS("data_loss: *cut*", sl::read_idx<std::uint8_t, dyn, dyn>("a.idx")); }) <
          200'000);
  }
}
