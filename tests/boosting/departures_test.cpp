// Where TensorFlow is wrong or unhelpful: a case for each row of the table in docs/boosting.md.
#include "boosting/sums.hpp"

using test::state_of;

namespace {

using floats = std::vector<float>;

sl::stats_accumulator<> with_one_row() {
  sl::stats_accumulator<> stats(0);
  stats.add(0, 1, 2, {3}, {4});
  return stats;
}

}  // namespace

TEST_CASE("a failed or stale call changes nothing") {
  auto stats = with_one_row();
  CHECK_FAILS("failed_precondition: flush: *is 0, not 1", stats.flush(1, 1));
  CHECK_FAILS("invalid_argument: flush: *must differ*", stats.flush(0, 0));
  CHECK(!stats.add(1, 1, 2, {3}, {4}));
  CHECK_FAILS("invalid_argument: add: expected 1 rows of partition ids*got 2", stats.add(0, {1, 1}, 2, {3}, {4}));
  CHECK_FAILS("invalid_argument: add: *hessians [1], got [1] and [2]", stats.add(0, 1, 2, {3}, {4, 4}));
  CHECK_FAILS("invalid_argument: add: *[?, 2], got [1, 1]", stats.add(0, 1, std::vector<ints>{{2}}, {3}, {4}));
  CHECK_FAILS("invalid_argument: add: row 1: the dimension 4294967297 *",
              stats.add(0, 1, {{2, 0}, {2, 4294967297}}, {3, 3}, {4, 4}));
  CHECK_FAILS("invalid_argument: deserialize: *", stats.deserialize(7, 1, {1, 1}, 2, {3}, {4}));
  CHECK(state_of(stats) == "(0, 1, [1], [[2, 0]], [3], [4])");
}

TEST_CASE("scheduled adds are judged one by one, whatever their widths") {
  sl::stats_accumulator<> stale(9);
  sl::stats_accumulator<sl::shape<2>> narrow(0);
  sl::stats_accumulator<sl::shape<dyn>> wide(0, {.classes = 3});
  const std::vector<std::vector<sl::scheduled_add>> handlers{
      {stale.schedule_add(0, 0, {1}, {1}), narrow.schedule_add(0, 0, {{1, 2}}, {{1, 2}})},
      {wide.schedule_add(0, 0, {{1, 2, 3}}, {{1, 2, 3}})}};
  CHECK(sl::run_handler_scheduled_ops(handlers, 0) == std::vector{false, true, true});
  CHECK_SHOWS("[[1, 2, 3]]", wide.flush(0, 1).gradients);
}

TEST_CASE("sums do not drift") {
  sl::stats_accumulator<> stats(0);
  const auto tenths = sl::full<float, 1'000'000>(0.1f);
  stats.add(0, 0, 0, tenths, tenths);
  CHECK(stats.flush(0, 1).gradients(0) == 100'000);
}

TEST_CASE("l1 is for scalars, a zero leaf has zeros, and a singular hessian gives finite weights") {
  CHECK(sl::leaf_weight(3.f, 1.f, {.l1 = 1, .l2 = 1}).weight == -1);
  CHECK_FAILS("invalid_argument: leaf_weight: l1 *", sl::leaf_weight(floats{1, 2}, floats{1, 2}, {.l1 = 1}));
  CHECK_SHOWS("[0, 0]", sl::leaf_weight(floats{1, 2}, floats{1, 1}, {.min_node_weight = 5}).weight);
  const auto [weight, gain] = sl::leaf_weight(floats{2, 2}, std::vector<floats>{{1, 1}, {1, 1}});
  CHECK((sl::sum(weight) == -2 && gain == 4));
}

TEST_CASE("a split refuses no updates, a bucket past the boundaries, and mixed dimensions") {
  auto stats = with_one_row();
  auto sums = with_one_row().flush(0, 1);
  CHECK_FAILS("invalid_argument: best_splits: expected buckets in [0, 2), got 2", sl::best_splits(sums, {1, 2}));
  sums.num_updates = 0;
  CHECK_FAILS("invalid_argument: best_splits: *num_updates*", sl::best_splits(sums, {1, 2, 3}));
  stats.add(0, 1, {{0, 1}}, {1}, {1});
  CHECK_FAILS("invalid_argument: best_splits: row 1: expected one dimension*",
              sl::best_splits(stats.flush(0, 1), {1, 2, 3}));
}

TEST_CASE("sums that are not finite give an error, not a split") {
  const float endless = std::numeric_limits<float>::infinity();
  for (const float bad : {std::nanf(""), endless, -endless}) {
    sl::stats_accumulator<> stats(0);
    stats.add(0, 7, {{0, 0}, {1, 0}}, {1.f, bad}, {1.f, 1.f});
    CHECK_FAILS("invalid_argument: best_splits: partition 7: expected finite gradients, got *",
                sl::best_splits(stats.flush(0, 1), {0, 1}));
    stats.add(1, 7, {{0, 0}, {1, 0}}, {1.f, 1.f}, {bad, 1.f});
    CHECK_FAILS("*partition 7: expected finite hessians, got *",
                sl::best_splits(stats, sl::bucketizer<>({sl::tensor<float, dyn>{0, 1}})));
    CHECK_FAILS("invalid_argument: leaf_weight: expected finite gradients*", sl::leaf_weight(bad, 1.f));
    CHECK_FAILS("*expected finite hessians*", sl::leaf_weight(floats{1, 1}, floats{1, bad}));
    CHECK_FAILS("*finite tree_complexity*",
                sl::best_splits(with_one_row().flush(0, 1), {0, 1, 2}, {.tree_complexity = bad}));
  }
  CHECK_FAILS("invalid_argument: leaf_weight: a leaf's weight is not finite*", sl::leaf_weight(1e30f, 1e-30f));
}
