// The saved state of the modules above `data` must keep opening. Never write this fixture again.
#include "support/files.hpp"
#include "support/test.hpp"

namespace {

auto file_iterators() {
  test::write_file("rows.csv", "x\n1\n2\n3\n4\n5\n");
  std::filesystem::create_directory("stack");
  for (const char* part : {"stack/0.npy", "stack/1.npy", "stack/2.npy"}) sl::write_npy(part, counting<float, 3>());
  const auto streamed =
      sl::setup_train_data_feeder(sl::csv_dataset("rows.csv", sl::column<"x", int>()), {.batch_size = 1});
  const auto arrays = sl::setup_train_data_feeder(counting<float, 7>(), {.batch_size = 3, .epochs = 2});
  const auto parts =
      sl::setup_train_data_feeder(sl::open_npy_stack<float, dyn>("stack"), {.batch_size = 2, .epochs = 2});
  return std::tuple(streamed.create_initializable_iterator(), arrays.create_initializable_iterator(),
                    parts.create_initializable_iterator());
}

struct module_state {
  using step = sl::tensor<float, dyn, 1>;

  decltype(file_iterators()) iterators = file_iterators();
  sl::vocabulary_table<std::string> vocabulary{5};
  sl::mutable_hash_table<std::int64_t, float> table{-1};
  sl::standardizer<float, 2> standardize;
  sl::scheduled_output_training_sampler<step> coins{0.5f};
  sl::sample_embedding_sampler<step> draws;
  sl::stats_accumulator<> stats{0};
  sl::quantile_sketch sketch;
  sl::bucketizer<> buckets;

  void apply(const auto& f) {
    auto& [streamed, arrays, parts] = iterators;
    f(streamed, arrays, parts, vocabulary, table, standardize, coins, draws, stats, sketch, buckets);
  }
};

}  // namespace

TEST_CASE("tables, feeders, samplers and stats of format version 1 open") {
  const test::working_folder folder;
  module_state state;
  state.apply([](auto&... objects) { sl::restore(SLUICE_TESTS "/fixtures/version_1_modules.ckpt", objects...); });

  CHECK_SHOWS("([1, 0], [2.5, -1])", std::tuple(state.vocabulary.lookup({"b", "a"}), state.table.lookup({7, 8})));
  CHECK_SHOWS("([1, 2], [1, 1])", std::tuple(state.standardize.mean(), state.standardize.scale()));
  const auto [updates, partitions, features, g, h] = state.stats.flush(3, 4);
  CHECK_SHOWS("(1, [1], [[7, 0]], [0.5], [2])", std::tuple(updates, partitions, features, g, h));
  CHECK_SHOWS("([1, inf], [[0], [1]])",
              std::tuple(state.sketch.boundaries(2), state.buckets(sl::tensor<float, dyn, 1>{{0.5f}, {2.5f}})));

  // Each sampler had the seed 7 and had drawn once.
  const auto second_draws = [](auto& coins, auto& draws, int skipped) {
    const auto logits = sl::zeros<float, 32, 9>();
    coins.initialize(sl::zeros<float, 32, 1, 1>(), sl::full<int, 32>(1));
    for (int i = 0; i < skipped; ++i) (void)std::tuple(coins.sample(0, 0, 0), draws.sample(0, logits, 0));
    return to_string(std::tuple(coins.sample(0, 0, 0), draws.sample(0, logits, 0)));
  };
  decltype(state.coins) coins(0.5f, {.seed = 7});
  decltype(state.draws) draws({.seed = 7});
  CHECK(second_draws(state.coins, state.draws, 0) == second_draws(coins, draws, 1));

  auto [streamed, arrays, parts] = file_iterators();
  test::check_resumes(std::get<0>(state.iterators), streamed, /*given=*/2);
  test::check_resumes(std::get<1>(state.iterators), arrays, /*given=*/2);
  test::check_resumes(std::get<2>(state.iterators), parts, /*given=*/2);
}
