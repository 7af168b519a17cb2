#pragma once
#include "../../examples/boosted_trees/trainer.hpp"
#include "support/workloads.hpp"

namespace bench {

/// The boosting workload: training rows, and then held-out ones.
class tree_table {
public:
  static constexpr sl::index_t rows = 1'000'000;

  tree_table() {
    for (sl::index_t r = 0; r < labels_.size(); ++r) {
      const auto c = sl::eval(sl::cast<double>(x_[r]));
      const double z = (3 * c(0) * c(1)) + (4 * std::abs(c(2))) - 2 + (2 * c(3)) + (4 * c(4) * c(5) * c(6)) +
                       (sl::sum(sl::slice<0>(c, 7, 8)) / 2);
      labels_(r) = (double{uniform(17, r)} + 1) / 2 < 1 / (1 + std::exp(-z)) ? 1 : 0;
    }
  }

  [[nodiscard]] trees::features features(sl::index_t first, sl::index_t count) const {
    return sl::slice<0>(x_, first, count);
  }
  [[nodiscard]] trees::column labels(sl::index_t first, sl::index_t count) const {
    return sl::slice<0>(labels_, first, count);
  }
  [[nodiscard]] double log_loss(const trees::model& model) const {
    return trees::evaluate(model.predict(features(rows, held_out)), labels(rows, held_out)).log_loss;
  }

private:
  static constexpr sl::index_t held_out = 100'000;

  sl::tensor<float, rows + held_out, 28> x_ = uniform_tensor<rows + held_out, 28>(16);
  sl::tensor<float, rows + held_out> labels_;
};

}  // namespace bench
