#include "support/suite.hpp"

using test::check_both_paths;

TEST_CASE("suite: map") {
  check_both_paths([](const auto& in, const auto&) { return in; });
}
TEST_CASE("suite: shard") { check_both_paths(sl::shard(3, 1)); }
TEST_CASE("suite: shard_evenly") { check_both_paths(sl::shard_evenly(3, 1)); }
TEST_CASE("suite: take and skip") { check_both_paths(sl::skip(2) | sl::take(8)); }
TEST_CASE("suite: shuffle") {
  for (const index_t buffer : {index_t{5}, sl::everything}) check_both_paths(sl::shuffle(buffer, {.seed = 3}));
}
TEST_CASE("suite: repeat") { check_both_paths(sl::shuffle(4, {.seed = 3}) | sl::repeat(2)); }
TEST_CASE("suite: filter") {
  check_both_paths(sl::filter([](auto x) { return x % 3 != 0; }));
}
TEST_CASE("suite: take_while") {
  check_both_paths(sl::take_while([](auto x) { return x < 9; }));
}
TEST_CASE("suite: unique") {
  check_both_paths(sl::map([](auto x) { return x / 2; }) | sl::unique());
}
TEST_CASE("suite: enumerate") { check_both_paths(sl::enumerate(5)); }
TEST_CASE("suite: cache") {
  check_both_paths(sl::shuffle(4, {.seed = 3, .reshuffle = true}) | sl::cache() | sl::repeat(2));
}
TEST_CASE("suite: prefetch") { check_both_paths(sl::shuffle(4, {.seed = 3}) | sl::prefetch(3) | sl::repeat(2)); }
TEST_CASE("suite: scan") {
  check_both_paths(sl::scan(0, [](auto sum, auto x) { return std::pair(sum + x, sum); }));
}
TEST_CASE("suite: random_map") {
  check_both_paths([](const auto& in, const test::setup& given) {
    return in | sl::random_map([](auto x, auto& random) { return (100 * x) + (random() % 100); },
                               {.seed = 1, .threads = given.threads});
  });
}
TEST_CASE("suite: split") {
  check_both_paths([](const auto& in, const auto&) { return sl::split(in, 2, {.seed = 1}).second; });
}
