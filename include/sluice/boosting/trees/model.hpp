#pragma once
#include <sluice/boosting/trees/binned_rows.hpp>
#include <sluice/boosting/trees/forest.hpp>

// `tree_model`, which `train_trees` returns.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class X>
using scoring_check = check_all<typed_check<X>,
                                check<input_shape<X>::rank == 1 || input_shape<X>::rank == 2,
                                      diagnostic::wrong_rank<input_shape<X>, diagnostic::rank_1_or_2>>,
                                numbers_check<X, input_shape<X>::rank>>;

/// One row's margins become its probabilities, in place.
SLUICE_ON_DEMAND
SLUICE_NOINLINE void to_probabilities(tree_loss loss, float* margins, std::size_t outputs) {
  if (loss == tree_loss::logistic) *margins = 1 / (1 + std::exp(-*margins));
  if (loss != tree_loss::softmax) return;
  const float largest = *std::max_element(margins, margins + outputs);
  float total = 0;
  for (std::size_t i = 0; i < outputs; ++i) total += margins[i] = std::exp(margins[i] - largest);
  for (std::size_t i = 0; i < outputs; ++i) margins[i] /= total;
}

}  // namespace detail

enum class importance_by : std::uint8_t {
  /// What a column's splits took off the loss, in all: XGBoost's `total_gain`.
  gain,
  /// The number of its splits.
  count,
};

/// Boosted trees. Copies are cheap, and any number of threads may score with one.
class tree_model {
public:
  /// One to restore into.
  tree_model() = default;

  /// `[outputs]` for a row, or `[rows, outputs]` for a batch, with the same bits: the predicted number, the probability
  /// of the label 1, or that of each class.
  template <tensor_like X = tensor<float, dyn>>
    requires detail::passes<detail::scoring_check<X>>
  [[nodiscard]] auto operator()(const X& x, const parallel_options& options = {}) const {
    return score(x, true, options);
  }
  template <tensor_like X>
    requires(!detail::passes<detail::scoring_check<X>>)
  auto operator()(const X&, const parallel_options& = {}) const -> mistake<detail::scoring_check<X>>;

  /// The same before the sigmoid or the softmax.
  template <tensor_like X = tensor<float, dyn>>
    requires detail::passes<detail::scoring_check<X>>
  [[nodiscard]] auto margins(const X& x, const parallel_options& options = {}) const {
    return score(x, false, options);
  }
  template <tensor_like X>
    requires(!detail::passes<detail::scoring_check<X>>)
  [[nodiscard]] auto margins(const X&, const parallel_options& = {}) const -> mistake<detail::scoring_check<X>>;

  [[nodiscard]] tree_loss loss() const { return trained().loss; }
  [[nodiscard]] index_t columns() const { return detail::integer(trained().columns()); }
  /// The number of classes for softmax, and else 1.
  [[nodiscard]] index_t outputs() const { return detail::integer(trained().outputs()); }
  /// With softmax, for each class.
  [[nodiscard]] index_t trees() const { return std::ssize(trained().roots) / outputs(); }

  /// A number for each column.
  template <class Later = void>
  [[nodiscard]] tensor<detail::deferred<double, Later>, dyn> importance(
      importance_by measure = importance_by::gain) const {
    const detail::forest& all = trained();
    if (measure == importance_by::gain && all.gains.size() != all.nodes.size()) {
      detail::fail<failed_precondition>(
          "importance: this model was trained by version 0.1, which kept no gains: train it again, or use "
          "importance_by::count");
    }
    auto sums = zeros<detail::deferred<double, Later>, dyn>(columns());
    for (std::size_t place = 0; place < all.nodes.size(); ++place) {
      if (!all.is_leaf(place)) sums(all.nodes[place].column) += measure == importance_by::gain ? all.gains[place] : 1;
    }
    return sums;
  }

  SLUICE_ON_DEMAND
  void save(state_writer& out) const {
    out.write(std::string(label), format_version, static_cast<bool>(forest_));
    if (forest_) forest_->save(out);
  }
  SLUICE_ON_DEMAND
  void restore(state_reader& in) {
    detail::expect_label(in, label);
    const int version = in.read<int>();
    if (version < 1 || version > format_version)
      detail::fail<data_loss>("the tree_model has format ", version, ", and this release reads up to ", format_version);
    detail::forest read;
    const bool is_trained = in.read<bool>();
    if (is_trained) read.restore(in, version);
    forest_ = is_trained ? std::make_shared<const detail::forest>(std::move(read)) : decltype(forest_)();
  }

private:
  friend detail::tree_access;

  static constexpr const char* label = "tree_model";
  static constexpr int format_version = 2;

  [[nodiscard]] const detail::forest& trained() const {
    if (!forest_) detail::fail<failed_precondition>("tree_model: it has not been trained or restored");
    return *forest_;
  }

  template <class X>
  [[nodiscard]] auto score(const X& x, bool as_probabilities, const parallel_options& options) const {
    constexpr std::size_t last = detail::input_shape<X>::rank - 1;
    const auto given = detail::readable(x);
    if (given.shape()[last] != columns())
      detail::fail("tree_model: expected ", columns(), " columns, got the shape ", given.shape());
    const auto rows = detail::as_floats(given);
    using scored = detail::shape_with<detail::replace_extent(detail::input_shape<X>::axes, last, dyn)>;
    auto scores = detail::tensor_access::allocate<float>(
        scored(detail::unchecked{}, detail::replace_extent(given.shape().extents(), last, outputs())),
        detail::scratch());
    const auto score_share = [&](index_t first, index_t end) {
      score_rows(rows.data() + (first * columns()), detail::to_size(end - first), as_probabilities,
                 scores.data() + (first * outputs()));
    };
    parallel_for(rows.size() / columns(), score_share, options);
    return scores;
  }

  SLUICE_ON_DEMAND
  SLUICE_NOINLINE void score_rows(const float* x, std::size_t rows, bool as_probabilities, float* out) const {
    const detail::forest& all = *forest_;
    for (std::size_t row = 0; row < rows; ++row)
      std::copy(all.start.begin(), all.start.end(), out + (row * all.outputs()));
    all.add_trees(x, rows, 0, out);
    for (std::size_t row = 0; as_probabilities && row < rows; ++row)
      detail::to_probabilities(all.loss, out + (row * all.outputs()), all.outputs());
  }

  std::shared_ptr<const detail::forest> forest_;
};

struct detail::tree_access {
  static const binned_table& table(const binned_rows& rows) { return *rows.table_; }
  static const forest& trees(const tree_model& model) { return model.trained(); }
  SLUICE_ON_DEMAND
  static tree_model model(forest trained) {
    tree_model made;
    made.forest_ = std::make_shared<const forest>(std::move(trained));
    return made;
  }
};

}  // namespace sluice::inline SLUICE_ABI
