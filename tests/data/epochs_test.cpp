// Which epoch a loop reads, on one rank and on many.
#include "support/test.hpp"

namespace {

using erased_numbers = sl::any_dataset<std::int64_t>;

erased_numbers reshuffled() { return sl::range(40) | sl::shuffle(40, {.seed = 3}); }
std::string named_loop(const erased_numbers& dataset, index_t epoch) {
  return test::spaced(test::places(dataset.pass({.epoch = epoch})));
}

}  // namespace

TEST_CASE("set_epoch names the loop that counting would reach") {
  const std::vector<std::function<erased_numbers()>> builders{
      reshuffled, [] { return reshuffled() | sl::repeat(3); },
      [] { return reshuffled() | sl::repeat() | sl::take(90); },
      [] { return reshuffled() | sl::repeat(2) | sl::prefetch(200); },
      [] { return sl::range(3) | sl::flat_map([](auto) { return reshuffled(); }); }};
  for (const auto& build : builders) {
    const erased_numbers counted = build();
    std::set<std::string> seen;
    for (index_t epoch = 0; epoch < 4; ++epoch) {
      CHECK(counted.epoch() == epoch);
      const std::string expected = test::read(counted);
      CHECK(seen.insert(expected).second);
      const erased_numbers named = build();
      CHECK(named_loop(named, epoch) == expected);
      named.set_epoch(epoch);
      CHECK(test::read(named) == expected);
      CHECK(named.epoch() == epoch + 1);
    }
  }
  CHECK_FAILS("invalid_argument: set_epoch: *got -1", reshuffled().set_epoch(-1));
}

TEST_CASE("a loop after one that stopped early must be named, if ranks divide its order") {
  const erased_numbers mine = reshuffled() | sl::shard(2, 1);
  (void)mine.pass();
  CHECK(sl::count(mine) == 20);
  CHECK(mine.epoch() == 0);
  (void)mine.pass().next();
  CHECK_FAILS("failed_precondition: shard: *set_epoch*", mine.pass().next());
  mine.set_epoch(0);
  CHECK(test::read(mine) == named_loop(mine, 0));
  CHECK(test::read(mine) == named_loop(mine, 1));

  const erased_numbers steps = mine | sl::take(3);
  CHECK(test::read(steps) != test::read(steps));
  CHECK_FAILS("failed_precondition: shard: *", mine.pass().next());

  const erased_numbers whole = reshuffled();
  (void)whole.pass().next();
  CHECK(test::read(whole) == named_loop(whole, 1));
}

TEST_CASE("lanes draw differently, unless they divide one order") {
  const auto lane_alone = [](const std::function<erased_numbers(index_t, index_t)>& make, index_t lane) {
    return test::places(sl::distribute(make, {.lanes = 4, .ranks = 4, .rank = lane}).pass());
  };
  std::set<std::vector<std::string>> orders;
  std::multiset<std::string> divided;
  for (index_t lane = 0; lane < 4; ++lane) {
    orders.insert(lane_alone([](index_t, index_t) { return reshuffled(); }, lane));
    const auto share =
        lane_alone([](index_t own, index_t lanes) { return reshuffled() | sl::shard(lanes, own); }, lane);
    divided.insert(share.begin(), share.end());
  }
  CHECK(orders.size() == 4);
  const auto all = test::places(sl::range(40).pass());
  CHECK(divided == std::multiset(all.begin(), all.end()));
}
