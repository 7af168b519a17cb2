#include "support/suite.hpp"

namespace {

ints order_of(index_t size, std::int64_t seed) {
  ints all;
  std::ranges::copy(sl::range(size) | sl::permute({.seed = seed}), std::back_inserter(all));
  return all;
}

/// How many standard deviations Pearson's statistic lies from its mean, for cells that should be equally full.
double unevenness(const std::vector<double>& cells) {
  const double expected = std::accumulate(cells.begin(), cells.end(), 0.0) / static_cast<double>(cells.size());
  double statistic = 0;
  for (const double count : cells) statistic += (count - expected) * (count - expected) / expected;
  const auto freedom = static_cast<double>(cells.size() - 1);
  return std::abs(statistic - freedom) / std::sqrt(2 * freedom);
}

}  // namespace

TEST_CASE("permute yields each element once, in a new order each pass") {
  for (const index_t size : {0, 1, 2, 255, 256, 257, 70'000}) {
    ints all = order_of(size, 1);
    std::ranges::sort(all);
    CHECK(std::ranges::equal(all, sl::range(size)));
  }
  const auto rows = sl::range(30) | sl::permute({.seed = 1});
  CHECK(test::read(rows) != test::read(rows));
  const auto fixed = sl::range(30) | sl::permute({.seed = 1, .reshuffle = false});
  CHECK(test::read(fixed) == test::read(fixed));
  CHECK_FAILS("invalid_argument: shard: *no seed*", sl::range(9) | sl::permute() | sl::shard(2, 0));
  test::check_stage([](const test::setup& given) -> test::text_dataset {
    return test::indexable_input(given) | sl::permute({.seed = 1}) | sl::map(test::as_text{});
  });
}

TEST_CASE("all orders of five elements are equally likely") {
  std::map<ints, double> counts;
  for (std::int64_t seed = 0; seed < 6000; ++seed) ++counts[order_of(5, seed)];
  std::vector<double> cells;
  cells.reserve(counts.size());
  for (const auto& entry : counts) cells.push_back(entry.second);
  CHECK(cells.size() == 120);
  CHECK(unevenness(cells) < 4);
}

TEST_CASE("an element says nothing of its place or of the next") {
  for (const index_t size : {index_t{1} << 16, index_t{1} << 20, (index_t{1} << 40) - 12'345}) {
    std::array<std::vector<double>, 3> cells;
    cells.fill(std::vector<double>(1024));
    const auto cell = [](index_t a, index_t b) { return static_cast<std::size_t>((32 * a) + b); };
    index_t last = 0;
    for (const auto& [place, x] : sl::range(size) | sl::permute({.seed = 3}) | sl::take(30'000) | sl::enumerate()) {
      ++cells[0][cell(last * 32 / size, x * 32 / size)];
      ++cells[1][cell(last % 32, x % 32)];
      ++cells[2][cell(place % 32, (x ^ last) % 32)];
      last = x;
    }
    for (const auto& each : cells) CHECK(unevenness(each) < 4);
  }
}

TEST_CASE("a permutation of 2^40 rows skips, shards and resumes by position") {
  const auto open = [] {
    return (sl::range(index_t{1} << 40) | sl::permute({.seed = 7, .reshuffle = true}) | sl::skip(index_t{1} << 39) |
            sl::shard(1 << 20, 5) | sl::batch(64))
        .create_initializable_iterator();
  };
  auto it = open();
  auto resumed = open();
  it.initialize();
  it.get_next();
  const std::string saved = sl::detail::encode_checkpoint(it);
  CHECK(saved.size() < 400);
  sl::detail::decode_checkpoint(saved, resumed);
  CHECK(test::places(resumed, 2) == test::places(it, 2));
}
