#include "support/files.hpp"
#include "support/test.hpp"

TEST_CASE("boundaries are within epsilon of the true quantiles, in any order and after merging") {
  const test::working_folder folder;
  constexpr int count = 60'000;
  constexpr double epsilon = 0.02;
  const auto weight_of = [](int value) { return 1.0 + (value % 7) + (value > 50'000 ? 20 : 0); };
  std::vector<double> below(count + 1);
  for (std::size_t value = 0; value < count; ++value)
    below[value + 1] = below[value] + weight_of(static_cast<int>(value));
  for (const int stride : {1, count - 1, 7919}) {
    std::array<sl::quantile_sketch, 3> parts{sl::quantile_sketch(epsilon), sl::quantile_sketch(epsilon),
                                             sl::quantile_sketch(epsilon)};
    for (std::int64_t i = 0; i < count; ++i) {
      const auto value = static_cast<int>(i * stride % count);
      parts.at(static_cast<std::size_t>(3 * i / count)).add(static_cast<float>(value - 100), weight_of(value));
    }
    sl::save("a.ckpt", parts[0]);
    sl::quantile_sketch whole;
    sl::restore("a.ckpt", whole);
    whole.merge(parts[1]);
    whole.merge(parts[2]);
    const auto boundaries = whole.boundaries(10);
    REQUIRE(boundaries.size() == 10);
    for (int i = 0; i < 9; ++i)
      CHECK(std::abs((below[static_cast<std::size_t>(boundaries(i) + 101)] / below.back()) - ((i + 1) / 10.0)) <=
            epsilon);
  }
}

TEST_CASE("few values each get a bucket, and NaN the last") {
  const float missing = std::nanf("");
  sl::quantile_sketch sketch;
  sketch.add({3, -1, 3, missing, 0, -0.f});
  CHECK_SHOWS("[-1, 0, inf]", sketch.boundaries(255));
  CHECK_FAILS("invalid_argument: *weight 1: *got -1", sketch.add({1, 2}, std::vector{1, -1}));
  const sl::bucketizer buckets({sketch.boundaries(255), {0.5f}});
  CHECK_SHOWS("[[0, 0], [1, 1], [2, 255]]",
              buckets(sl::tensor<float, 3, 2>{{-5, 0.5f}, {0, 0.6f}, {1e30f, missing}}, {.threads = 2}));
  CHECK_FAILS("invalid_argument: bucketizer: column 0: *rise*", sl::bucketizer({sl::tensor<float, dyn>{2, 1}}));
}

TEST_CASE("the direction of missing values is learned") {
  for (const float gradient : {-1.f, 1.f}) {
    sl::stats_accumulator<> stats(0);
    stats.add(0, 0, {{0, 0}, {1, 0}, {9, 0}}, {-1, 1, gradient}, {1, 1, 1});
    const auto split = sl::best_splits(stats.flush(0, 1), {10, 20}, {.missing_bucket = 9}).at(0);
    CHECK_SHOWS("(10, 1, -1)", std::tuple(split.threshold, split.left, split.right));
    CHECK(split.missing_goes_left == (gradient < 0));
  }
}

TEST_CASE("a heavy value leaves the others their buckets") {
  sl::quantile_sketch sketch;
  sketch.add(counting<float, 9>());
  sketch.add(99, 1e6);
  CHECK_SHOWS("[2, 5, 8, inf]", sketch.boundaries(4));
}

TEST_CASE("a rare class has its weight under a full hessian") {
  const sl::tensor<float, 2> g{0, 5};
  CHECK(sl::leaf_weight(g, sl::tensor<float, 2, 2>{{2e7f, 0}, {0, 1}}, {.l2 = 1}).weight(1) == -2.5f);
}

TEST_CASE("a node's split does not depend on adds to other nodes") {
  const sl::bucketizer buckets(std::vector{sl::tensor<float, dyn>{0}});
  sl::stats_accumulator<> stats(0);
  for (const int node : {0, 1}) {
    stats.add(0, node, {{0, 0}, {1, 0}}, {-1, 1}, {1, 1});
    CHECK(sl::best_splits(stats, buckets, {.l2 = 1}).at(0).gain == 1);
  }
  CHECK_FAILS("invalid_argument: *missing bucket is 255, not 9",
              sl::best_splits(stats, buckets, {.missing_bucket = 9}));
  stats.add(0, 0, {{0, 1}}, {1}, {1});
  CHECK_FAILS("invalid_argument: best_splits: *1 columns, got 1", sl::best_splits(stats, buckets));
}
