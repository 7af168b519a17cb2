#include "support/files.hpp"
#include "support/suite.hpp"

namespace {

using document = sl::tensor<std::int32_t, dyn>;

/// Document `i` holds `1'000'000 * source + i`.
sl::any_dataset<document> corpus(int source, index_t longest) {
  return sl::range(1'000'000) | sl::map([=](index_t i) {
           return sl::eval(sl::zeros<std::int32_t, dyn>(1 + (i * 7919 % longest)) +
                           static_cast<std::int32_t>((1'000'000 * index_t{source}) + i));
         });
}

}  // namespace

TEST_CASE("mix gives each source its share of the tokens, in every stretch") {
  const sl::mix_counts counts;
  const auto mixed = sl::mix<document>(
      {{"a", 0.6, corpus(0, 10)}, {"b", 0.3, corpus(1, 400)}, {"c", 0.1, corpus(2, 900)}}, {.counts = counts});
  CHECK(counts["a"].tokens == 0);
  auto pass = (mixed | sl::pack<128>() | sl::batch(8)).pass();
  for (int stretch = 0; stretch < 3; ++stretch) {
    std::array<double, 3> shares{};
    for (int step = 0; step < 100; ++step) {
      for (const std::int32_t token : pass.next().value()["tokens"_f])
        shares.at(sl::detail::to_size(token / 1'000'000)) += 1.0 / 102'400;
    }
    CHECK(std::max({std::abs(shares[0] - 0.6), std::abs(shares[1] - 0.3), std::abs(shares[2] - 0.1)}) < 0.01);
  }
  CHECK(std::abs(counts["a"].tokens - 184'320) < 1000);
  CHECK(counts["a"].elements > 50 * counts["c"].elements);
  CHECK_FAILS("invalid_argument: mix_counts: no source is called d", counts["d"]);
}

TEST_CASE("mix counts elements that have no length, and lanes start at other phases") {
  const auto numbers = [](const sl::mix_options& options) {
    return sl::mix<index_t>({{"low", 3, sl::range(4)}, {"high", 1, sl::range(10, 14)}, {"off", 0, sl::range(3)}},
                            options);
  };
  CHECK_READS("0 10 1 2 3 11 12 13", numbers({}));
  CHECK(numbers({}).size() == 8);
  CHECK_READS("0 10 1 2 3 11", numbers({.stop_on_empty_dataset = true}));
  CHECK_FAILS("invalid_argument: mix: two sources*",
              sl::mix<index_t>({{"a", 1, sl::range(1)}, {"a", 1, sl::range(1)}}));
  CHECK_FAILS("invalid_argument: mix: *got -1 for a", sl::mix<index_t>({{"a", -1, sl::range(1)}}));

  const auto lane_of = [](index_t, index_t) {
    const auto window = [](int value) {
      return sl::from_tensors(sl::eval(sl::zeros<std::int32_t, dyn>(64) + value)) | sl::repeat();
    };
    return sl::mix<document>({{"a", 0.75, window(0)}, {"b", 0.25, window(1)}});
  };
  for (const auto& batch : sl::distribute(lane_of, {.lanes = 8}) | sl::batch(8) | sl::take(10))
    CHECK(sl::sum(batch) == 2 * 64);

  test::check_stage([](const test::setup& given) -> test::text_dataset {
    const auto shuffled = sl::range(20, 26) | sl::shuffle(4, {.seed = 1, .reshuffle = false});
    return sl::mix<index_t>({{"a", 2, test::indexable_input(given)}, {"b", 1, shuffled}}) | sl::map(test::as_text{});
  });
}

TEST_CASE("a restore with other weights, sources and ranks loses and repeats no document") {
  const test::working_folder folder;
  const sl::mix_counts counts;
  const auto job = [&](const std::array<double, 3>& weights, index_t ranks, index_t rank) {
    const auto lane_of = [&](index_t lane, index_t lanes) {
      std::vector<sl::mix_source<document>> sources;
      for (int i = 2; i >= 0; --i) {
        const double weight = weights.at(sl::detail::to_size(i));
        if (weight >= 0) sources.push_back({std::to_string(i), weight, corpus(i, 1) | sl::shard(lanes, lane)});
      }
      return sl::mix<document>(sources, {.counts = counts});
    };
    return (sl::distribute(lane_of, {.lanes = 2, .ranks = ranks, .rank = rank}) | sl::batch(4 / ranks, {.threads = 2}) |
            sl::prefetch(3))
        .create_initializable_iterator();
  };
  std::map<std::pair<int, int>, int> seen;  // By source and lane.
  const auto run = [&](auto& batches, const std::string& state) {
    std::array<int, 3> given{};
    for (int step = 0; step < 100; ++step) {
      const auto batch = batches.next().value();
      for (const std::int32_t token : batch) {
        REQUIRE(token % 1'000'000 / 2 == seen[{token / 1'000'000, token % 2}]++);
        ++given.at(sl::detail::to_size(token / 1'000'000));
      }
    }
    sl::save(state, batches);
    return given;
  };
  for (const index_t rank : {0, 1}) {
    auto first = job({0.5, 0.5, -1}, 2, rank);
    first.initialize();
    CHECK(run(first, "first." + std::to_string(rank)) == std::array{100, 100, 0});
  }
  auto second = job({0, 0.25, 0.75}, 1, 0);
  sl::restore_lanes(sl::list_files("first.*"), second);
  CHECK(counts["0"].elements == 200);
  CHECK(run(second, "second") == std::array{0, 100, 300});
  auto third = job({0.5, -1, 0.5}, 1, 0);
  sl::restore("second", third);
  CHECK(run(third, "third") == std::array{200, 0, 200});
}

TEST_CASE("cumulative_lengths ends a segment at each change and each row's end") {
  CHECK_SHOWS("[0, 2, 3, 4, 8]", sl::cumulative_lengths(sl::reshape<2, 4>(sl::tensor<int, 8>{1, 1, 2, 0, 0, 0, 0, 0})));
  CHECK_SHOWS("[0]", sl::cumulative_lengths(sl::zeros<int, dyn, 4>(0)));
}
