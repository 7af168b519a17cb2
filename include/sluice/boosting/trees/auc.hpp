#pragma once
#include <sluice/boosting/trees/model.hpp>

// `auc`, the area under the ROC curve.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// A template, so that only its users compile it.
template <std::same_as<double> Score>
double area_under_roc(std::span<const Score> labels, std::span<const Score> scores) {
  std::array<std::vector<Score>, 2> by_label;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] != 0 && labels[row] != 1)
      fail("auc: row ", row, ": expected a label of 0 or 1, got ", labels[row], ". The labels come first");
    if (std::isnan(scores[row])) fail("auc: row ", row, ": the score is nan");
    by_label[labels[row] == 1 ? 1 : 0].push_back(scores[row]);
  }
  auto& [zeros, ones] = by_label;
  if (zeros.empty() || ones.empty())
    fail("auc: expected both labels, got ", zeros.size(), " of 0 and ", ones.size(), " of 1");
  for (std::vector<Score>& each : by_label) std::sort(each.begin(), each.end());
  double half_wins = 0;
  for (std::size_t below = 0, up_to = 0; const Score score : ones) {
    while (below < zeros.size() && zeros[below] < score) ++below;
    while (up_to < zeros.size() && zeros[up_to] <= score) ++up_to;
    half_wins += static_cast<double>(below + up_to);
  }
  return half_wins / 2 / static_cast<double>(zeros.size()) / static_cast<double>(ones.size());
}

template <class Labels, class Scores>
using auc_check = check_all<scoring_check<Labels>, scoring_check<Scores>>;

}  // namespace detail

/// The chance that a row of label 1 scores above one of label 0. A tie counts half. Each is `[rows]` or `[rows, 1]`.
template <tensor_like Labels, tensor_like Scores>
  requires detail::passes<detail::auc_check<Labels, Scores>>
[[nodiscard]] double auc(const Labels& labels, const Scores& scores) {
  const auto truth = eval(cast<double>(detail::readable(labels)));
  const auto given = eval(cast<double>(detail::readable(scores)));
  const index_t rows = truth.extent(0);
  if (truth.size() != rows || given.size() != rows || given.extent(0) != rows)
    detail::fail("auc: expected one label and one score for each row, got the shapes ", truth.shape(), " and ",
                 given.shape());
  return detail::area_under_roc<double>({truth.data(), detail::to_size(rows)}, {given.data(), detail::to_size(rows)});
}
template <tensor_like Labels, tensor_like Scores>
  requires(!detail::passes<detail::auc_check<Labels, Scores>>)
auto auc(const Labels&, const Scores&) -> mistake<detail::auc_check<Labels, Scores>>;

}  // namespace sluice::inline SLUICE_ABI
