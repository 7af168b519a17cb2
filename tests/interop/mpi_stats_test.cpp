#include "boosting/sums.hpp"
#include "interop/ranks.hpp"

namespace {

const sl::stats_options keyed;                                       // NOLINT(cert-err58-cpp)
const sl::stats_options dense{.bounds = sl::stats_bounds{5, 2, 8}};  // NOLINT(cert-err58-cpp)

void add_rows_of(int rank, sl::stats_accumulator<sl::shape<2>>& stats) {
  const auto value = static_cast<float>(rank);
  stats.add(3, {0, 1, rank}, {{7, 1}, {rank, 0}, {1, 1}}, {{value, 1}, {0, 0}, {-1, value}},
            {{1, 2}, {3, 4}, {5, value}});
}

}  // namespace

TEST_CASE("all_reduce gives every rank what one accumulator would have") {
  sl::mpi_group ranks;
  for (const auto& options : {keyed, dense}) {
    sl::stats_accumulator<sl::shape<2>> mine(3, options);
    sl::stats_accumulator<sl::shape<2>> all(3, options);
    add_rows_of(ranks.rank(), mine);
    for (int rank = 0; rank < ranks.size(); ++rank) add_rows_of(rank, all);
    ranks.all_reduce(mine, 3);
    CHECK(test::state_of(mine) == test::state_of(all));
  }
}

TEST_CASE("partitions before the first are left alone") {
  sl::mpi_group ranks;
  for (const auto& options : {keyed, dense}) {
    sl::stats_accumulator<> stats(0, options);
    stats.add(0, {0, 1}, 4, {1.f, 1.f}, {1.f, 1.f});
    ranks.all_reduce(stats, 0, {.first_partition = 1});
    const auto sums = stats.flush(0, 1);
    CHECK(to_string(std::tuple(sums.num_updates, sums.gradients)) == "(1, [1, " + std::to_string(ranks.size()) + "])");
  }
}

TEST_CASE("a stale stamp on one rank fails all, and changes nothing") {
  sl::mpi_group ranks;
  const bool is_stale = ranks.rank() == test::last_rank();
  for (const auto& options : {keyed, dense}) {
    sl::stats_accumulator<sl::shape<2>> stats(3, options);
    add_rows_of(ranks.rank(), stats);
    if (is_stale) stats.clear(3, 4);
    const std::string before = test::state_of(stats);
    CHECK_FAILS(test::by_last_rank("failed_precondition", "all_reduce: the stamp of * is 4, not 3"),
                ranks.all_reduce(stats, 3));
    if (ranks.size() > 1) CHECK_FAILS("*disagree*at stamp 3*at stamp 4*", ranks.all_reduce(stats, stats.stamp()));
    CHECK(test::state_of(stats) == before);
  }
  sl::stats_accumulator<> unlike(0, is_stale ? keyed : dense);
  if (ranks.size() > 1) CHECK_FAILS("*disagree*within [5, 2, 8]*", ranks.all_reduce(unlike, 0));
}

TEST_CASE("reduced sketches keep their error bound") {
  sl::mpi_group ranks;
  sl::quantile_sketch sketch(0.01);
  for (int value = 100'000 * ranks.rank() / ranks.size(); value < 100'000 * (ranks.rank() + 1) / ranks.size(); ++value)
    sketch.add(static_cast<float>(value));
  ranks.all_reduce(sketch);
  const auto found = sketch.boundaries(4);
  CHECK(sl::max(sl::abs(sl::slice<0>(found, 0, 3) - sl::tensor<float, 3>{25'000, 50'000, 75'000})) <= 1000);

  sl::quantile_sketch unlike(ranks.rank() == 0 ? 0.1 : 0.2);
  if (ranks.size() > 1) CHECK_FAILS("invalid_argument: rank 0: *cannot merge epsilon*", ranks.all_reduce(unlike));
}

TEST_CASE("ranks grow the trees that one process does, and fail together") {
  sl::mpi_group ranks;
  sl::philox random(1);
  const auto x = sl::zeros<float, dyn, 9>(2000);
  const auto labels = sl::zeros<int, dyn>(2000);
  for (float& value : x) value = random() % 20 == 0 ? NAN : random.uniform();
  for (index_t row = 0; row < labels.size(); ++row) {
    const index_t category = row * 12 / labels.size();  // Each rank has others.
    x(row, 5) = static_cast<float>(category);
    labels(row) = category % 3 == 0 ? 2 : int{(x(row, 0) * x(row, 8)) + x(row, 3) > 1.5f * random.uniform()};
  }
  sl::tree_options options{.loss = sl::tree_loss::softmax, .trees = 5, .depth = 4, .categorical = {5}};
  const sl::tree_model alone = sl::train_trees(x, labels, options);

  const index_t share = labels.size() / ranks.size();
  const auto mine = sl::slice<0>(x, ranks.rank() * share, share);
  const auto my_labels = sl::slice<0>(labels, ranks.rank() * share, share);
  options.ranks = ranks;
  const sl::tree_model together = sl::train_trees(mine, my_labels, options);
  CHECK(sl::mean(sl::cast<float>(sl::argmax<1>(together(x)) == sl::cast<index_t>(labels))) > 0.8f);
  CHECK(sl::max(sl::abs(together(x) - alone(x))) < 1e-5f);

  if (ranks.rank() == ranks.size() - 1) my_labels(3) = -1;
  CHECK_FAILS("invalid_argument: *row 3: expected a class*", sl::train_trees(mine, my_labels, options));
}
