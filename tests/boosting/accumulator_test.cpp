#include "boosting/sums.hpp"
#include "support/files.hpp"

#include <thread>

using test::state_of;

TEST_CASE("columns and stamps may be lists, tensors or untyped") {
  sl::stats_accumulator<> stats(0);
  const auto each_kind = [](const auto& list, const auto& use) {
    use(list);
    use(sl::any_tensor(sl::to_tensor(list)));
  };
  each_kind(std::vector{1}, [&](const auto& partitions) {
    each_kind(std::vector<ints>{{7, 0}}, [&](const auto& features) {
      each_kind(std::vector{0.5f}, [&](const auto& values) {
        CHECK(stats.add(sl::tensor<std::int64_t>(0), partitions, features, values, sl::to_tensor(values)));
        CHECK(stats.schedule_add(partitions, features, sl::to_tensor(values), values)(0));
      });
    });
  });
  CHECK(stats.schedule_add(1, 7, {1.f}, {1.f})(0));
  const auto [updates, partitions, features, g, h] = stats.flush(sl::any_tensor(sl::to_tensor(0)), 1);
  CHECK_SHOWS("(17, [1], [[7, 0]], [9], [9])", std::tuple(updates, partitions, features, g, h));
}

TEST_CASE("the initializer, the handles and a checkpoint reach one state") {
  const test::working_folder folder;
  sl::stats_accumulator<sl::shape<2>, sl::shape<2, 2>> stats(5, {.name = "mine", .initialized = false});
  CHECK_FAILS("failed_precondition: flush: mine is not initialized", stats.flush(5, 6));
  stats.initializer()();
  stats.resource_handle().add(5, {-1}, {{INT64_MIN, -3}}, {{1, 2}}, {{{1, 2}, {3, 4}}});
  stats.initializer()();
  sl::save("a.ckpt", stats.saveable());
  decltype(stats) other(0);
  sl::restore("a.ckpt", other);
  CHECK(state_of(other) == "(5, 1, [-1], [[-9223372036854775808, -3]], [[1, 2]], [[[1, 2], [3, 4]]])");
  CHECK((stats.resource_handle() == stats && other != stats));
  other.merge(stats);
  CHECK_SHOWS("[[2, 4]]", other.flush(5, 6).gradients);
  CHECK_FAILS("failed_precondition: merge: *is 6, not 5", other.merge(stats));
}

TEST_CASE("a binned matrix equals keyed adds, bit for bit, on any number of threads") {
  sl::philox random(1);
  for (const index_t columns : {3, 8, 9, 45}) {
    constexpr index_t count = 3000;
    const auto bins = sl::zeros<std::uint8_t, count, dyn>(columns);
    const sl::tensor<int, count> partitions;
    const sl::tensor<float, count> g;
    std::vector<std::int32_t> rows;
    for (auto& bin : bins) bin = static_cast<std::uint8_t>(random() % 20);
    for (int row = 0; row < count; ++row) {
      partitions(row) = row % 7 == 0 ? 2 : 0;
      g(row) = row % 7 == 0 ? -0.f : std::ldexp(random.uniform() - 0.5f, static_cast<int>(random() % 60));
      if (row % 10 != 0) rows.push_back(row);
    }
    sl::stats_accumulator<> keyed(0);
    const auto keys = sl::zeros<std::int64_t, dyn, 2>(columns);
    for (const int row : rows) {
      for (index_t c = 0; c < columns; ++c) std::tie(keys(c, 0), keys(c, 1)) = std::pair(bins(row, c), c);
      keyed.add(0, partitions(row), keys, sl::full<float, dyn>(g(row), columns),
                sl::full<float, dyn>(-g(row), columns));
    }
    keyed.subtract(0, 0, 2, 1);
    const auto expected = keyed.flush(0, 1);
    for (const int threads : {1, 3}) {
      sl::stats_accumulator<> dense(0, {.bounds = sl::stats_bounds{4, columns, 21}});
      CHECK(dense.add_binned(0, bins, partitions, g, -g, {.rows = rows, .threads = threads}));
      dense.subtract(0, 0, 2, 1);
      const auto found = dense.flush(0, 1);
      CHECK((sl::all(found.partition_ids == expected.partition_ids) &&
             sl::all(found.feature_ids == expected.feature_ids)));
      CHECK((sl::all(found.gradients == expected.gradients) && sl::all(found.hessians == expected.hessians)));
    }
  }
}

TEST_CASE("enough rows and nodes to be shared out give one thread's sums, splits and errors") {
  constexpr index_t count = 210'000;
  sl::philox random(2);
  const sl::tensor<std::uint8_t, count, 1> bins;
  const sl::tensor<int, count> partitions;
  const sl::tensor<float, count> g;
  for (auto& bin : bins) bin = static_cast<std::uint8_t>(random() % 100);
  for (int& partition : partitions) partition = static_cast<int>(random() % 200);
  for (float& value : g) value = std::ldexp(random.uniform() - 0.5f, static_cast<int>(random() % 40));
  const auto h = sl::eval(sl::abs(g));
  const sl::stats_options dense{.bounds = sl::stats_bounds{200, 1, 256}};
  const sl::bucketizer buckets(std::vector{sl::as<float, dyn>(counting<float, 100>())});
  const sl::bucketizer too_few(std::vector{sl::as<float, dyn>(counting<float, 50>())});

  const auto splits_on = [&](int threads) {
    sl::stats_accumulator<> stats(0, dense);
    stats.add_binned(0, bins, partitions, g, h, {.threads = threads});
    CHECK_FAILS("invalid_argument: best_splits: expected buckets in*",
                sl::best_splits(stats, too_few, {.threads = threads}));
    std::vector<std::tuple<int, float, double>> found;
    for (const auto& split : sl::best_splits(stats, buckets, {.l2 = 1, .threads = threads}))
      found.emplace_back(split.partition_id, split.threshold, split.gain);
    return found;
  };
  const auto expected = splits_on(1);
  CHECK(expected.size() == 200);
  CHECK((splits_on(3) == expected));

  sl::stats_accumulator<> stats(0, dense);
  partitions(100'000) = partitions(200'000) = 200;
  CHECK_FAILS("invalid_argument: add_binned: row 100000: expected a partition*",
              stats.add_binned(0, bins, partitions, g, h, {.threads = 3}));
  CHECK(state_of(stats) == "(0, 0, [], [], [], [])");
}

TEST_CASE("keys outside the bounds are refused, and change nothing") {
  sl::stats_accumulator<> stats(0, {.bounds = sl::stats_bounds{2, 1, 4}});
  const std::vector ones{1.f, 1.f};
  using matrix = sl::tensor<std::uint8_t, 2, 1>;
  CHECK_FAILS("invalid_argument: add: row 1: *[0, 0, 4] are outside the bounds [2, 1, 4]",
              stats.add(0, 0, {{0, 0}, {4, 0}}, ones, ones));
  CHECK_FAILS("invalid_argument: add_binned: row 1: expected buckets below 4, got 4",
              stats.add_binned(0, matrix{{0}, {4}}, 0, ones, ones));
  CHECK_FAILS("invalid_argument: add_binned: row 1: expected a partition*",
              stats.add_binned(0, matrix{}, ints{0, 2}, ones, ones));
  const std::vector rows{0, 2};
  CHECK_FAILS("invalid_argument: add_binned: expected rows in [0, 2), got 2",
              stats.add_binned(0, matrix{}, 0, ones, ones, {.rows = rows}));
  CHECK(state_of(stats) == "(0, 0, [], [], [], [])");
}

TEST_CASE("each add lands whole in exactly one flush, or is reported stale") {
  sl::stats_accumulator<> stats(0);
  std::atomic<int> applied = 0;
  index_t flushed = 0;
  const auto flush = [&] {
    const auto sums = stats.flush(stats.stamp(), stats.stamp() + 1);
    CHECK(sl::all(sums.gradients == sums.num_updates));
    flushed += sums.num_updates;
  };
  {
    const auto add = [&] {
      for (int round = 0; round < 300; ++round)
        applied +=
            stats.add(stats.stamp(), counting<int, 50>(), 0, sl::full<float, 50>(1), sl::full<float, 50>(1)) ? 1 : 0;
    };
    const std::array adders{std::jthread(add), std::jthread(add), std::jthread(add)};
    for (int round = 0; round < 300; ++round) flush();
  }
  flush();
  CHECK(flushed == applied);
}

TEST_CASE("gradients and hessians may each be floats or doubles") {
  sl::stats_accumulator<> stats(0);
  const sl::tensor<float, dyn> floats{1};
  const std::vector<double> doubles{2};
  CHECK(stats.add(0, 0, 0, floats, doubles));
  CHECK(stats.add(0, 0, 0, sl::any_tensor(sl::to_tensor(doubles)), sl::any_tensor(floats)));
  const auto sums = stats.flush(0, 1);
  CHECK_SHOWS("([3], [3])", std::tuple(sums.gradients, sums.hessians));
}
