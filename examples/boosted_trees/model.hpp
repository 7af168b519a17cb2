#pragma once
#include <sluice/boosting.hpp>

namespace trees {

namespace sl = sluice;

using features = sl::tensor<float, sl::dyn, sl::dyn>;
using bins = sl::tensor<std::uint8_t, sl::dyn, sl::dyn>;
using column = sl::tensor<float, sl::dyn>;

/// Sends a row left or right. One that was never set sends everything left.
struct question {
  std::int32_t feature = 0;
  /// 1 if missing values go left: their bucket, 255, then wraps round to 0.
  std::uint8_t shift = 0;
  std::uint8_t last_left = 255;

  question() = default;
  explicit question(const sl::tree_split<float>& split)
      : feature(split.dimension),
        shift(split.missing_goes_left ? 1 : 0),
        last_left(static_cast<std::uint8_t>(split.bucket + shift)) {}

  [[nodiscard]] bool goes_right(const std::uint8_t* row) const {
    return static_cast<std::uint8_t>(row[feature] + shift) > last_left;
  }
};

/// A complete tree, in which node `n` has the children `2n + 1` and `2n + 2`.
struct tree {
  std::vector<question> questions;
  std::vector<float> weights;

  explicit tree(int depth) : questions((std::size_t{1} << depth) - 1), weights((2 * questions.size()) + 1) {}

  [[nodiscard]] std::size_t child(std::size_t node, const std::uint8_t* row) const {
    return (2 * node) + 1 + std::size_t{questions[node].goes_right(row)};
  }

  [[nodiscard]] float predict(const std::uint8_t* row) const {
    std::size_t node = 0;
    while (node < questions.size()) node = child(node, row);
    return weights[node];
  }
};

struct model {
  sl::bucketizer<> buckets;
  std::vector<tree> forest;

  /// Each row's probability of the label 1.
  [[nodiscard]] column predict(const features& x) const {
    const bins binned = buckets(x);
    const auto margins = sl::zeros<float, sl::dyn>(x.extent(0));
    for (sl::index_t row = 0; row < margins.size(); ++row) {
      for (const tree& each : forest) margins(row) += each.predict(&binned(row, 0));
    }
    return sl::sigmoid(margins);
  }
};

struct score {
  double log_loss;
  double accuracy;
  double auc;
};

inline score evaluate(const column& predicted, const column& labels) {
  std::vector<sl::index_t> order(static_cast<std::size_t>(labels.size()));
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](auto a, auto b) { return predicted(a) < predicted(b); });
  double negatives = 0;
  double pairs_in_order = 0;
  for (auto from = order.begin(), to = from; from != order.end(); from = to) {
    to = std::find_if(from, order.end(), [&](auto row) { return predicted(row) != predicted(*from); });
    const auto tied_negatives =
        static_cast<double>(std::count_if(from, to, [&](auto row) { return labels(row) == 0; }));
    pairs_in_order += (static_cast<double>(to - from) - tied_negatives) * (negatives + (tied_negatives / 2));
    negatives += tied_negatives;
  }
  const auto given = sl::cast<double>(sl::where(labels > 0, predicted, 1 - predicted));
  return {-sl::mean(sl::log(sl::maximum(given, 1e-15))), sl::mean(sl::cast<double>(given > 0.5)),
          pairs_in_order / (negatives * (static_cast<double>(labels.size()) - negatives))};
}

}  // namespace trees
