#pragma once
#include <sluice/boosting/trees/grower.hpp>
#include <sluice/boosting/trees/objective.hpp>

// `train_trees`: gradient boosting, a round at a time.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// A template, so that only its users compile it.
template <std::same_as<tensor<float, dyn>> Vector>
class tree_trainer {
public:
  tree_trainer(const binned_table& table, tensor<const float, dyn> labels, const tree_options& options)
      : table_(table),
        options_(options),
        training_(options.loss, std::move(labels), options.weights),
        held_out_(options.loss, options.held_out.y, options.held_out.weights) {}

  forest train() && {
    begin();
    tree_grower<deferred<stats_accumulator<>, Vector>> grower(table_, options_, model_);
    index_t best_round = 0;
    double best_loss = std::numeric_limits<double>::infinity();
    for (index_t round = 1; round <= options_.trees; ++round) {
      differentiate();
      for (std::size_t output = 0; output < model_.outputs(); ++output)
        grower.grow(gradients_[output], hessians_[output], margins_[output].data());
      const std::optional<double> loss = options_.held_out.x ? std::optional(held_out_loss()) : std::nullopt;
      if (options_.progress) report(round, loss);
      if (loss && *loss < best_loss) std::tie(best_loss, best_round) = std::pair(*loss, round);
      if (options_.patience > 0 && round - best_round >= options_.patience) break;
    }
    if (options_.patience > 0) model_.keep_trees(to_size(best_round) * model_.outputs());
    return std::move(model_);
  }

private:
  [[nodiscard]] index_t rows() const { return table_.bins.extent(0); }

  void begin() {
    options_.ranks.together([&] {
      check_tree_options(options_);
      training_.check("row", rows(), training_.most_classes);
      for (const index_t column : options_.categorical) {
        if (to_size(column) >= table_.columns.size() || !table_.columns[to_size(column)].categories)
          fail("train_trees: column ", column, " was not binned as categorical");
      }
    });
    model_.loss = options_.loss;
    model_.start = training_.start(options_.ranks);
    for (const binned_column& column : table_.columns) model_.categories.push_back(column.categories);
    for (const float margin : model_.start) {
      margins_.push_back(full<float, dyn>(margin, rows()));
      gradients_.push_back(zeros<float, dyn>(rows()));
      hessians_.push_back(zeros<float, dyn>(rows()));
    }
    options_.ranks.together([&] { options_.held_out.x ? begin_held_out(*options_.held_out.x) : void(); });
  }

  void begin_held_out(const tensor<const float, dyn, dyn>& x) {
    if (to_size(x.extent(1)) != model_.columns())
      fail("train_trees: expected held-out rows of ", model_.columns(), " columns, got the shape ", x.shape());
    held_out_.check("held-out row", x.extent(0), integer(model_.outputs()));
    for (index_t row = 0; row < x.extent(0); ++row)
      held_out_margins_.insert(held_out_margins_.end(), model_.start.begin(), model_.start.end());
  }

  /// In blocks that stay in cache, and that are the same on any number of threads.
  void differentiate() const {
    constexpr index_t block = 4096;
    const auto work = [&](index_t first, index_t end) {
      for (index_t row = first * block; row < end * block; row += block)
        training_.differentiate(margins_, gradients_, hessians_, row, std::min(block, rows() - row));
    };
    parallel_for(ceil_div(rows(), block), work, {.threads = options_.threads});
  }

  double held_out_loss() {
    const tensor<const float, dyn, dyn>& x = options_.held_out.x.value();
    const std::size_t outputs = model_.outputs();
    const auto add_round = [&](index_t first, index_t end) {
      model_.add_trees(x.data() + (first * x.extent(1)), to_size(end - first), model_.roots.size() - outputs,
                       &held_out_margins_[to_size(first) * outputs]);
    };
    parallel_for(x.extent(0), add_round, {.threads = options_.threads});
    const auto margin = [&](index_t row, std::size_t output) {
      return held_out_margins_[(to_size(row) * outputs) + output];
    };
    return held_out_.mean_loss(outputs, margin, options_.ranks);
  }

  void report(index_t round, std::optional<double> held_out) const {
    const auto margin = [&](index_t row, std::size_t output) { return margins_[output].data()[row]; };
    const tree_progress progress{round, training_.mean_loss(model_.outputs(), margin, options_.ranks), held_out};
    options_.ranks.together([&] { options_.progress(progress); });
  }

  const binned_table& table_;
  const tree_options& options_;
  tree_objective<Vector> training_;
  tree_objective<Vector> held_out_;
  forest model_;
  /// A vector for each output.
  std::vector<Vector> margins_;
  std::vector<Vector> gradients_;
  std::vector<Vector> hessians_;
  /// Row by row.
  std::vector<float> held_out_margins_;
};

template <std::same_as<tensor<float, dyn>> Vector = tensor<float, dyn>>
tree_model train_binned(const binned_rows& x, tensor<const float, dyn> labels, const tree_options& options) {
  return tree_access::model(tree_trainer<Vector>(tree_access::table(x), std::move(labels), options).train());
}
SLUICE_PRECOMPILE(train_binned);

template <class X, class Y>
using training_check =
    check_all<std::conditional_t<std::same_as<X, binned_rows>, void, numbers_check<X, 2>>, numbers_check<Y, 1>>;

}  // namespace detail

/// Gradient-boosted trees for the rows of `x`, which is `[rows, columns]` or `binned_rows`, and their labels `y`.
/// NaN is a missing value. Numbers of any type are used as float32.
template <class X, tensor_like Y>
  requires detail::passes<detail::training_check<X, Y>>
[[nodiscard]] tree_model train_trees(const X& x, const Y& y, const tree_options& options = {}) {
  if constexpr (std::same_as<X, binned_rows>) {
    return detail::train_binned(x, detail::as_floats(y), options);
  } else {
    options.ranks.together([&] { detail::check_tree_options(options); });
    return train_trees(binned_rows(x, options), y, options);
  }
}
template <class X, tensor_like Y>
  requires(!detail::passes<detail::training_check<X, Y>>)
auto train_trees(const X&, const Y&, const tree_options& = {}) -> mistake<detail::training_check<X, Y>>;

}  // namespace sluice::inline SLUICE_ABI
