#pragma once
#include "support/workloads.hpp"

namespace bench {

/// The boosting workloads' table: training rows, and then held-out ones.
class tree_table {
public:
  using matrix = sl::tensor<float, sl::dyn, sl::dyn>;
  using vector = sl::tensor<float, sl::dyn>;

  /// With `cities`, the last column is one of that many categories, which moves the label, and column 3 has gaps.
  explicit tree_table(sl::index_t training_rows, sl::tree_loss loss = sl::tree_loss::logistic, std::uint64_t cities = 0)
      : rows(training_rows),
        x_(sl::zeros<float, sl::dyn, 28>(rows + held_out)),
        labels_(sl::zeros<float, sl::dyn>(rows + held_out)) {
    for (sl::index_t i = 0; i < x_.size(); ++i) x_.data()[i] = uniform(16, i);
    for (sl::index_t r = 0; r < labels_.size(); ++r) {
      const auto c = sl::eval(sl::cast<double>(x_[r]));
      double z = (3 * c(0) * c(1)) + (4 * std::abs(c(2))) - 2 + (2 * c(3)) + (4 * c(4) * c(5) * c(6)) +
                 (sl::sum(sl::slice<0>(c, 7, 8)) / 2);
      if (cities > 0) {
        const std::int64_t city = below(24, r, cities);
        z += 2 * double{uniform(25, city)};
        x_(r, 27) = static_cast<float>(city);
        if (below(26, r, 10) == 0) x_(r, 3) = std::nanf("");
      }
      labels_(r) = label_for(loss, z, uniform(17, r));
    }
  }

  [[nodiscard]] matrix features(sl::index_t first, sl::index_t count) const { return sl::slice<0>(x_, first, count); }
  [[nodiscard]] vector labels(sl::index_t first, sl::index_t count) const {
    return sl::slice<0>(labels_, first, count);
  }
  [[nodiscard]] matrix held_out_features() const { return features(rows, held_out); }

  /// The held-out mean squared error, or log loss.
  [[nodiscard]] double loss_of(const sl::tree_model& model) const {
    const auto scores = sl::eval(sl::cast<double>(model(held_out_features())));
    double total = 0;
    for (sl::index_t r = 0; r < held_out; ++r) {
      const double label = labels_(rows + r);
      if (model.loss() == sl::tree_loss::squared) total += (scores(r, 0) - label) * (scores(r, 0) - label);
      if (model.loss() == sl::tree_loss::logistic) total -= std::log(label > 0 ? scores(r, 0) : 1 - scores(r, 0));
      if (model.loss() == sl::tree_loss::softmax) total -= std::log(scores(r, static_cast<int>(label)));
    }
    return total / held_out;
  }

  static constexpr sl::index_t held_out = 100'000;
  sl::index_t rows;

private:
  static float label_for(sl::tree_loss loss, double z, double noise) {
    if (loss == sl::tree_loss::logistic) return (noise + 1) / 2 < 1 / (1 + std::exp(-z)) ? 1 : 0;
    const double number = z + (2 * noise);
    return static_cast<float>(loss == sl::tree_loss::squared ? number
                                                             : std::clamp(std::floor(number / 2) + 2, 0.0, 3.0));
  }

  sl::tensor<float, sl::dyn, 28> x_;
  vector labels_;
};

}  // namespace bench
