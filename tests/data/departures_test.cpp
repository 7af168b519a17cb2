// Where TensorFlow is wrong or unhelpful: a case for each row of the table in docs/tensorflow.md.
#include "support/test.hpp"

namespace {

constexpr index_t largest = std::numeric_limits<index_t>::max();

auto rows_of_lengths(const ints& lengths) {
  return sl::from_range(lengths) | sl::map([](auto n) { return sl::full<index_t, dyn>(n, n); });
}

auto buckets(ints boundaries, ints sizes, bool to_boundary = false) {
  return sl::bucket_by_sequence_length([](const auto& x) { return x.size(); }, std::move(boundaries), std::move(sizes),
                                       sl::pad_with(0), {.pad_to_boundary = to_boundary});
}

}  // namespace

TEST_CASE("range ends rather than wrap round, and enumerate reports an overflow") {
  CHECK_READS("9223372036854775805", sl::range(largest - 2, largest, 5));
  CHECK_MATCHES(read_with_errors(sl::range(2) | sl::enumerate(largest)),
                "(9223372036854775807, 0) <out_of_range: enumerate: *overflows int64>");
}

TEST_CASE("batch compares shapes, not counts, and ignores a dropped remainder") {
  const auto turned = sl::range(1, 3) | sl::map([](auto n) { return sl::zeros<int, dyn, dyn>(n, 3 - n); });
  CHECK_MATCHES(read_with_errors(turned | sl::batch(2)), "<invalid_argument: batch: *[1, 2], got [2, 1]*> [[[0, 0]]]");
  CHECK_READS("[[1], [1], [1]]", rows_of_lengths({1, 1, 1, 2, 3}) | sl::batch(3, sl::drop_remainder));
}

TEST_CASE("a finite repeat skips no epoch, and initialising again takes the next") {
  const auto batches = sl::range(8) | sl::shuffle(8, {.seed = 7}) | sl::batch(8);
  const auto epoch = [&](index_t e) { return test::places(batches.pass({.epoch = e})).at(0); };
  CHECK_READS(epoch(0) + ' ' + epoch(1), batches | sl::repeat(2));
  CHECK_READS(epoch(2) + ' ' + epoch(3), batches | sl::repeat(2));
  auto it = batches.create_initializable_iterator();
  for (const index_t e : {4, 5}) {
    it.initialize();
    CHECK_SHOWS(epoch(e), it.get_next());
  }
}

TEST_CASE("a cache fills only on seeing the end") {
  const auto cached = sl::range(8) | sl::shuffle(5, {.seed = 7, .reshuffle = true}) | sl::cache();
  CHECK_READS("2 4 0 3 5 6 1 7", cached | sl::take(8));
  CHECK_READS("4 0 3 7 6 2 5 1", cached);
  CHECK_READS("4 0 3 7 6 2 5 1", cached);
}

TEST_CASE("huge buffers and batches grow with the data") {
  CHECK(test::read(sl::range(4) | sl::shuffle(1LL << 40, {.seed = 1})) ==
        test::read(sl::range(4) | sl::shuffle(4, {.seed = 1})));
  CHECK_READS("", sl::range(4) | sl::batch(1LL << 62, sl::drop_remainder));
}

TEST_CASE("magic values are refused, and the mode has a name") {
  CHECK_FAILS("invalid_argument: shuffle: *got -2", sl::shuffle(-2));
  CHECK_FAILS("invalid_argument: interleave: *got -1", sl::interleave([](auto n) { return sl::range(n); }, -1));
  CHECK_FAILS("invalid_argument: shard: *got -1", sl::shard(-1, 0));
  CHECK_FAILS("invalid_argument: batch: *threads, got -1", sl::batch(1, {.threads = -1}));
  CHECK(test::read(sl::range(9) | sl::shuffle(sl::everything, {.seed = 1})) ==
        test::read(sl::range(9) | sl::shuffle(9, {.seed = 1})));
}

TEST_CASE("an overlong element is an invalid argument, on arrival") {
  CHECK_MATCHES(read_with_errors(rows_of_lengths({1, 3, 1}) | sl::padded_batch(2, sl::pad_to(2))),
                "<invalid_argument: *> [[1, 0], [1, 0]]");
  CHECK_MATCHES(read_with_errors(rows_of_lengths({3, 1}) | buckets({3}, {1, 9}, true)),
                "<invalid_argument: *> [[1, 0]]");
}

TEST_CASE("bad boundaries and bucket sizes are refused when built") {
  CHECK_FAILS("invalid_argument: *boundaries that rise, got [3, 2]", buckets({3, 2}, {1, 1, 1}));
  CHECK_FAILS("invalid_argument: *boundaries that rise, got [2, 2]", buckets({2, 2}, {1, 1, 1}));
  CHECK_FAILS("invalid_argument: *size above 0, got 0", buckets({2}, {1, 0}));
}

TEST_CASE("no invalid sparse tensor reaches a slice or a batch") {
  CHECK_FAILS("invalid_argument: *entry 0 has the index [-1, 1]*",
              sl::sparse_tensor<float, 2>({{-1, 1}, {0, 1}}, {1, 2}, {2, 3}));
  CHECK_FAILS("invalid_argument: *entry 1 has the index [0, 3]*",
              sl::sparse_tensor<float, 2>({{0, 1}, {0, 3}}, {1, 2}, {2, 3}));
}

TEST_CASE("rank 1 slices, and batches of short sparse batches take the largest extent") {
  const sl::sparse_output_slices_dataset scalars(sl::sparse_tensor<float, 1>({{0}, {4}}, {1, 2}, {5}));
  CHECK_READS("sparse[]{[]: 1} sparse[]{}", scalars | sl::batch(2) | sl::take(1) | sl::unbatch());
  CHECK_READS("sparse[2, 4]{[0, 0]: 1, [1, 0]: 2}", scalars | sl::batch(4) | sl::batch(2));
}

TEST_CASE("a bucket's boundary leaves a field's own rule alone") {
  const auto rows = sl::range(1, 3) | sl::map([](auto n) {
                      return sl::record{"a"_f = sl::full<int, dyn>(1, n), "b"_f = sl::full<int, dyn>(2, n)};
                    });
  const auto padded = [&](const auto& rules) {
    const auto length = [](const auto& row) { return row["a"_f].size(); };
    return test::read(rows | sl::bucket_by_sequence_length(length, {4}, {2, 2}, rules, {.pad_to_boundary = true}));
  };
  CHECK(padded(sl::record{"b"_f = sl::pad_to_longest(9)}) == "{a: [[1, 0, 0], [1, 1, 0]], b: [[2, 9], [2, 2]]}");
  CHECK(padded(sl::record{"a"_f = sl::pad_with(8), "b"_f = sl::pad_to(dyn, 9)}) ==
        "{a: [[1, 8, 8], [1, 1, 8]], b: [[2, 9], [2, 2]]}");

  CHECK(padded(sl::record{"a"_f = sl::pad_to_longest(8), "b"_f = sl::pad_to_longest(9)}) ==
        "{a: [[1, 8], [1, 1]], b: [[2, 9], [2, 2]]}");
}
