#pragma once
#include <sluice/boosting/trees/model.hpp>

// Labels and their loss: its checks, its value and its derivatives.
namespace sluice::inline SLUICE_ABI::detail {

/// A template, so that only its users compile it.
template <std::same_as<tensor<float, dyn>> Vector>
class tree_objective {
public:
  static constexpr index_t most_classes = 4096;

  tree_objective(tree_loss loss, tensor<const float, dyn> labels, const row_weights& weights)
      : loss_(loss), labels_(std::move(labels)), weights_(weights.values) {}

  /// `what` is how a message calls a row.
  void check(const char* what, index_t rows, index_t classes) const {
    if (labels_.size() != rows || (weights_ && weights_->size() != rows)) {
      fail("train_trees: expected a label", weights_ ? " and a weight" : "", " for each ", what,
           ", of which there are ", rows, ", got ", labels_.size(), weights_ ? join(" and ", weights_->size()) : "");
    }
    const index_t limit = loss_ == tree_loss::logistic ? 2 : classes;
    for (index_t row = 0; row < rows; ++row) {
      const float label = labels_.data()[row];
      if (loss_ == tree_loss::squared && !std::isfinite(label))
        fail("train_trees: ", what, ' ', row, ": expected a finite label, got ", label);
      if (loss_ != tree_loss::squared && (!category_codes::is_id(label) || label >= static_cast<float>(limit)))
        fail("train_trees: ", what, ' ', row, ": expected a class from 0 to ", limit - 1, " as the label, got ", label);
      if (!std::isfinite(weight(row)) || weight(row) < 0)
        fail("train_trees: ", what, ' ', row, ": expected a finite weight of 0 or more, got ", weight(row));
    }
  }

  /// The constant margins that fit best. There is one for each output.
  [[nodiscard]] std::vector<float> start(const training_ranks& ranks) const {
    const bool is_squared = loss_ == tree_loss::squared;
    // The sum of the labels, or the weight and the count of each class. The last is the whole weight.
    std::vector<double> sums((2 * most_classes) + 1);
    for (index_t row = 0; row < labels_.size(); ++row) {
      const double label = labels_.data()[row];
      const std::size_t place = is_squared ? 0 : 2 * static_cast<std::size_t>(label);
      sums[place] += double{weight(row)} * (is_squared ? label : 1);
      ++sums[place + 1];
      sums.back() += double{weight(row)};
    }
    sums = ranks.sum(std::move(sums));
    if (sums.back() == 0) fail("train_trees: expected at least one row with a weight above 0");
    if (is_squared) return {static_cast<float>(sums[0] / sums.back())};
    const auto log_share = [&](std::size_t label) {
      return static_cast<float>(std::log(std::max(sums[2 * label] / sums.back(), 1e-12)));
    };
    if (loss_ == tree_loss::logistic) return {log_share(1) - log_share(0)};
    std::vector<float> margins(most_classes);
    while (margins.size() > 2 && sums[(2 * margins.size()) - 1] == 0) margins.pop_back();
    for (std::size_t label = 0; label < margins.size(); ++label) margins[label] = log_share(label);
    return margins;
  }

  /// For these rows. The margins, gradients and hessians have a vector for each output.
  void differentiate(const std::vector<Vector>& margins, const std::vector<Vector>& gradients,
                     const std::vector<Vector>& hessians, index_t first, index_t count) const {
    const auto part = [&](const auto& all) { return borrow<dyn>(all.data() + first, count); };
    if (loss_ == tree_loss::squared) {
      assign(part(gradients[0]), part(margins[0]) - part(labels_));
      std::fill_n(hessians[0].data() + first, count, 1.f);
    } else if (loss_ == tree_loss::logistic) {
      assign(part(gradients[0]), sigmoid(part(margins[0])));
      assign(part(hessians[0]), maximum(part(gradients[0]) * (1 - part(gradients[0])), least_hessian));
      assign(part(gradients[0]), part(gradients[0]) - part(labels_));
    } else {
      differentiate_softmax(margins, gradients, hessians, part);
    }
    for (std::size_t output = 0; weights_ && output < margins.size(); ++output) {
      for (const auto& values : {part(gradients[output]), part(hessians[output])})
        assign(values, values * part(*weights_));
    }
  }

  /// Over all ranks. `margin(row, output)` gives the model's.
  [[nodiscard]] double mean_loss(std::size_t outputs, const auto& margin, const training_ranks& ranks) const {
    std::vector<double> sums(2);
    for (index_t row = 0; row < labels_.size(); ++row) {
      sums[0] += double{weight(row)} * loss_of(labels_.data()[row], outputs,
                                               [&](std::size_t output) -> double { return margin(row, output); });
      sums[1] += double{weight(row)};
    }
    sums = ranks.sum(std::move(sums));
    if (sums[1] == 0) fail("train_trees: expected at least one held-out row with a weight above 0");
    return sums[0] / sums[1];
  }

private:
  /// Keeps a leaf finite where the model is sure of every row.
  static constexpr float least_hessian = 1e-12f;

  [[nodiscard]] float weight(index_t row) const { return weights_ ? weights_->data()[row] : 1; }

  void differentiate_softmax(const std::vector<Vector>& margins, const std::vector<Vector>& gradients,
                             const std::vector<Vector>& hessians, const auto& part) const {
    const Vector largest = eval(part(margins[0]));
    for (const Vector& each : margins) assign(largest, maximum(largest, part(each)));
    const Vector total = zeros_like(largest);
    for (std::size_t output = 0; output < margins.size(); ++output) {
      assign(part(gradients[output]), exp(part(margins[output]) - largest));
      assign(total, total + part(gradients[output]));
    }
    // Friedman's factor, since one of the margins is redundant.
    const float factor = static_cast<float>(margins.size()) / static_cast<float>(margins.size() - 1);
    for (std::size_t output = 0; output < margins.size(); ++output) {
      const auto share = part(gradients[output]);
      assign(share, share / total);
      assign(part(hessians[output]), maximum(share * (1 - share) * factor, least_hessian));
      assign(share, share - cast<float>(part(labels_) == static_cast<float>(output)));
    }
  }

  [[nodiscard]] double loss_of(double label, std::size_t outputs, const auto& margin) const {
    if (loss_ == tree_loss::squared) return (margin(0) - label) * (margin(0) - label);
    if (loss_ == tree_loss::logistic)
      return std::max(margin(0), 0.0) - (label * margin(0)) + std::log1p(std::exp(-std::abs(margin(0))));
    double largest = margin(0);
    for (std::size_t output = 1; output < outputs; ++output) largest = std::max(largest, margin(output));
    double total = 0;
    for (std::size_t output = 0; output < outputs; ++output) total += std::exp(margin(output) - largest);
    return largest + std::log(total) - margin(static_cast<std::size_t>(label));
  }

  tree_loss loss_;
  tensor<const float, dyn> labels_;
  std::optional<tensor<const float, dyn>> weights_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
