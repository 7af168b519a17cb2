#include "support/files.hpp"
#include "support/test.hpp"

#include <set>

namespace {

ints all_of(const auto& dataset) {
  ints all;
  for (const auto x : dataset) all.push_back(x);
  return all;
}

}  // namespace

TEST_CASE("each pass takes the next epoch, unless it names one") {
  const auto shuffled = sl::range(8) | sl::shuffle(5, {.seed = 7});
  CHECK(test::spaced(test::places(shuffled.pass({.epoch = 1}))) == "4 0 3 7 6 2 5 1");
  CHECK_READS("2 4 0 3 5 6 1 7", shuffled);
  CHECK_READS("4 0 3 7 6 2 5 1", shuffled | sl::take(8));
  CHECK_READS("2 3 0 7 4 1 6 5", sl::range(8) | sl::shuffle(5, {.seed = 7, .reshuffle = false}));
}

TEST_CASE("read-ahead commits no epoch that the reader has not reached") {
  const auto shuffled = sl::range(8) | sl::shuffle(5, {.seed = 7});
  CHECK_READS("2 4 0 3 5 6 1 7", shuffled | sl::repeat() | sl::prefetch(100) | sl::take(8));
  CHECK_READS("4 0 3 7 6 2 5 1", shuffled);
}

TEST_CASE("a shuffle with no seed differs between builds, resumes, and cannot be sharded") {
  const auto make = [] { return sl::range(50) | sl::shuffle(50); };
  CHECK(test::read(make()) != test::read(make()));
  CHECK_FAILS("invalid_argument: shard: *no seed*", make() | sl::batch(2) | sl::shard(2, 0));
  CHECK_FAILS("invalid_argument: shard_evenly: *no seed*", make().create_handle() | sl::shard_evenly(2, 0));

  const test::working_folder folder;
  auto first = (make() | sl::repeat(2)).create_initializable_iterator();
  auto second = (make() | sl::repeat(2)).create_initializable_iterator();
  first.initialize();
  first.get_next();
  sl::save("a.ckpt", first);
  sl::restore("a.ckpt", second);
  CHECK(test::places(first) == test::places(second));
}

TEST_CASE("a checkpoint in mid-epoch of 60,000 images is under 1 KB") {
  const test::working_folder folder;
  const auto rows = sl::from_tensor_slices(
      sl::record{"image"_f = sl::zeros<std::uint8_t, dyn, 784>(60'000), "label"_f = counting<int, 60'000>()});
  const auto batches = rows | sl::shuffle(60'000, {.seed = 7}) | sl::batch(256, {.threads = 2});
  auto it = batches.create_initializable_iterator();
  it.initialize();
  for (int step = 0; step < 117; ++step) it.get_next();
  sl::save("a.ckpt", it);
  CHECK(std::filesystem::file_size("a.ckpt") < 1000);
  const auto expected = to_string(it.get_next()["label"_f]);
  sl::restore("a.ckpt", it);
  CHECK_SHOWS(expected, it.get_next()["label"_f]);
}

TEST_CASE("random_map's draws depend on seed, stream, pass and ordinal, not on threads") {
  const auto draws = [](sl::random_map_options options) {
    return sl::range(200) | sl::random_map([](auto, auto& random) { return std::int64_t{random()}; }, options);
  };
  const auto base = draws({.seed = 1});
  const ints first = all_of(base);
  CHECK(std::set(first.begin(), first.end()).size() == 200);
  CHECK(all_of(draws({.seed = 1, .threads = 3})) == first);
  CHECK(all_of(base) != first);
  CHECK(all_of(draws({.seed = 2})) != first);
  CHECK(all_of(draws({.seed = 1, .stream = 1})) != first);
}

TEST_CASE("split has fixed, disjoint members") {
  const auto [fit, held_out] = sl::split(sl::range(100), 80, {.seed = 3});
  ints all = all_of(fit);
  CHECK(all.size() == 80);
  CHECK(all.back() > 79);
  CHECK(all == all_of(fit));
  std::ranges::copy(held_out, std::back_inserter(all));
  std::ranges::sort(all);
  CHECK(all == all_of(sl::range(100)));
  CHECK_FAILS("invalid_argument: split: *split first, then shuffle",
              sl::split(sl::range(9) | sl::shuffle(9, {.seed = 1}), 3));
  CHECK_FAILS("invalid_argument: split: *size is not known*", sl::split(sl::range(9) | sl::unique(), 3));
  CHECK_MATCHES(read_with_errors(sl::split(sl::range(2) | sl::unique(), 3, {.size = 3}).first),
                "0 1 <*expected 3 elements, got 2>");
}

TEST_CASE("even shards take equal steps, see each row once and mark filler") {
  for (index_t rows = 0; rows < 9; ++rows) {
    ints real;
    for (index_t worker = 0; worker < 4; ++worker) {
      index_t steps = 0;
      for (const auto& [row, is_real] : sl::range(rows) | sl::shard_evenly(4, worker)) {
        if (is_real) real.push_back(row);
        ++steps;
      }
      CHECK(steps == (rows + 3) / 4);
    }
    std::ranges::sort(real);
    CHECK(real == all_of(sl::range(rows)));
  }
}

TEST_CASE("sample_from_datasets makes TensorFlow's choices") {
  const std::vector parts{sl::range(0, 4), sl::range(10, 16), sl::range(20, 23)};
  CHECK_READS("10 11 0 20 21 1 22 12 13 2 14 15 3", sl::sample_from_datasets(parts, {0.2, 0.5, 0.3}, {.seed = 5}));
  CHECK_READS("10 20 11 21 22 12 13 14",
              sl::sample_from_datasets(parts, {}, {.seed = 6, .stop_on_empty_dataset = true}));
  CHECK_READS("10 11 12 13 14 15", sl::sample_from_datasets(parts, {0, 1, 0}));
  CHECK_FAILS("invalid_argument: *expected 3 weights, got 1", sl::sample_from_datasets(parts, {1}));
  CHECK_FAILS("invalid_argument: *got -1 for dataset 1", sl::sample_from_datasets(parts, {1, -1, 1}));
}
