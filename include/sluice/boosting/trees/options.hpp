#pragma once
#include <sluice/boosting/quantile_sketch.hpp>
#include <sluice/boosting/stats_accumulator.hpp>

// What `train_trees` is told, and what it reports while it trains.
namespace sluice::inline SLUICE_ABI {

enum class tree_loss : std::uint8_t {
  /// Labels are numbers.
  squared,
  /// Labels are 0 or 1.
  logistic,
  /// Labels are classes, from 0.
  softmax,
};

struct tree_progress {
  /// Rounds so far. With softmax, a round has a tree for each class.
  index_t trees = 0;
  /// The mean squared error, or the log loss.
  double training_loss = 0;
  std::optional<double> held_out_loss;
};

namespace detail {

template <class X, std::size_t Rank>
using numbers_check =
    check_all<typed_check<X>,
              check<input_shape<X>::rank == Rank, diagnostic::wrong_rank<input_shape<X>, diagnostic::rank<Rank>>>,
              check<arithmetic<input_value<X>>, diagnostic::wrong_element_type<input_value<X>, diagnostic::number>>>;

/// A tensor of floats is shared, and anything else converted.
template <class X, class Floats = tensor_of<const float, dynamic_shape<input_shape<X>::rank>>>
Floats as_floats(const X& x) {
  if constexpr (owning<X> && std::same_as<input_value<X>, float>) {
    return x;
  } else {
    return eval(cast<float>(readable(x)));
  }
}

/// A parameter that takes a vector of numbers, or nothing.
struct row_weights {
  row_weights() = default;
  template <tensor_like Weights>
    requires passes<numbers_check<Weights, 1>>
  row_weights(const Weights& given) : values(as_floats(given)) {}

  std::optional<tensor<const float, dyn>> values;
};

/// A parameter that takes `{x, y}` or `{x, y, weights}`, or nothing.
struct labelled_rows {
  labelled_rows() = default;
  template <tensor_like X, tensor_like Y>
    requires passes<numbers_check<X, 2>> && passes<numbers_check<Y, 1>>
  labelled_rows(const X& features, const Y& labels, row_weights given = {})
      : x(as_floats(features)), y(as_floats(labels)), weights(std::move(given)) {}

  std::optional<tensor<const float, dyn, dyn>> x;
  tensor<const float, dyn> y;
  row_weights weights;
};

template <class Group>
concept group_of_ranks = requires(Group& group, stats_accumulator<>& stats) { group.all_reduce(stats, 0); };

/// A parameter that takes an `mpi_group`, which it borrows, or nothing for one process.
struct training_ranks {
  training_ranks() = default;
  template <group_of_ranks Group>
  training_ranks(Group& group)
      : rank(group.rank()),
        run_together([&group](const std::function<void()>& work) { group.together(work); }),
        add_stats([&group](stats_accumulator<>& stats) { group.all_reduce(stats, stats.stamp()); }),
        add_sketches([&group](std::span<quantile_sketch> sketches) { group.all_reduce(sketches); }) {}

  /// If the work throws on one rank, it throws on all.
  void together(const std::invocable auto& work) const { run_together ? run_together(work) : work(); }

  /// Each of these numbers, summed over the ranks.
  template <std::same_as<stats_accumulator<>> Stats = stats_accumulator<>>
  [[nodiscard]] std::vector<double> sum(std::vector<double> values) const {
    if (!add_stats) return values;
    Stats stats(0, {.bounds = stats_bounds{.buckets = values.size()}});
    auto& table = stats_access::state(stats).table;
    for (std::size_t i = 0; i < values.size(); ++i) table.open(0)[2 * i] = values[i];
    add_stats(stats);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = table.cells_of(0)[2 * i];
    return values;
  }

  index_t rank = 0;
  std::function<void(const std::function<void()>&)> run_together;
  std::function<void(stats_accumulator<>&)> add_stats;
  std::function<void(std::span<quantile_sketch>)> add_sketches;
};

}  // namespace detail

struct tree_options {
  tree_loss loss = tree_loss::squared;
  /// With softmax, this many for each class.
  detail::integer trees = 100;
  /// The most splits on the way to a leaf.
  detail::integer depth = 6;
  /// The columns that hold ids of categories. NaN and negative ids are missing.
  std::vector<index_t> categorical{};
  double learning_rate = 0.1;
  double l2 = 1;
  /// The least sum of hessians in a leaf.
  double min_node_weight = 1;
  /// One for each row.
  detail::row_weights weights{};
  /// The shares of the rows and of the columns that each tree draws.
  double row_share = 1;
  double column_share = 1;
  std::int64_t seed = 0;
  /// `{x, y}`, whose loss is reported and decides when to stop.
  detail::labelled_rows held_out{};
  /// Above 0, training stops after so many rounds without a better held-out loss, and the best model is kept.
  detail::integer patience = 0;
  /// Called after each round.
  std::function<void(const tree_progress&)> progress{};
  /// The model is the same on any number.
  detail::integer threads = 1;
  /// An `mpi_group`. Each rank then gives its own rows, and all get the same model.
  detail::training_ranks ranks{};
};

namespace detail {

SLUICE_ON_DEMAND
void check_tree_options(const tree_options& options) {
  const auto expect = [](bool holds, const char* what, double value) {
    if (!holds || !std::isfinite(value)) fail("train_trees: expected ", what, ", got ", value);
  };
  (void)positive("train_trees", "a number of trees", options.trees);
  (void)positive("train_trees", "a depth", options.depth);
  (void)thread_count("train_trees", options.threads);
  expect(options.loss <= tree_loss::softmax, "a tree_loss", static_cast<double>(options.loss));
  expect(options.learning_rate > 0, "a learning_rate above 0", options.learning_rate);
  expect(options.l2 >= 0, "an l2 of 0 or more", options.l2);
  expect(options.min_node_weight >= 0, "a min_node_weight of 0 or more", options.min_node_weight);
  expect(options.row_share > 0 && options.row_share <= 1, "a row_share in (0, 1]", options.row_share);
  expect(options.column_share > 0 && options.column_share <= 1, "a column_share in (0, 1]", options.column_share);
  if (options.patience < 0) fail("train_trees: expected a patience of 0 or more, got ", options.patience.value);
  if (options.patience > 0 && !options.held_out.x) fail("train_trees: .patience needs .held_out rows");
}

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
