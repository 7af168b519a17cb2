#pragma once
#include <sluice/boosting/trees/binned_rows.hpp>

// Finds the best split of one node from its histogram.
namespace sluice::inline SLUICE_ABI::detail {

struct gradient_sums {
  double gradient = 0;
  double hessian = 0;

  friend gradient_sums operator+(gradient_sums a, gradient_sums b) {
    return {a.gradient + b.gradient, a.hessian + b.hessian};
  }
  friend gradient_sums operator-(gradient_sums a, gradient_sums b) {
    return {a.gradient - b.gradient, a.hessian - b.hessian};
  }
};

inline double gain_of(gradient_sums side, double l2) { return side.gradient * side.gradient / (side.hessian + l2); }

/// 256 buckets for each column, and then the codes of those that have more.
using histogram = std::vector<gradient_sums>;

struct node_split {
  /// The gain of both sides together.
  double gain = 0;
  std::size_t column = 0;
  gradient_sums left{};
  /// What both sides' values are regularised by.
  double l2 = 0;
  /// Of a numeric column.
  std::size_t last_left_bucket = 0;
  bool missing_goes_left = false;
  /// Of a categorical one.
  std::vector<std::size_t> left_codes{};
};

/// A template, so that only its users compile it.
template <std::same_as<node_split> Split>
class split_finder {
public:
  /// `rows` is the count of the node's rows, and `all_rows` that of the root's.
  split_finder(const tree_options& options, gradient_sums total, double rows, double all_rows)
      : l2_(options.l2),
        // Subtracting histograms leaves traces of rounding, which must not count as rows.
        least_(std::max(options.min_node_weight, total.hessian * 1e-9)),
        total_(total),
        hessian_per_row_(total.hessian / std::max(rows, 1.0)),
        all_rows_(all_rows),
        best_{.gain = gain_of(total, l2_) * (1 + 1e-9)} {}

  void consider(std::size_t place, const binned_column& column, const histogram& sums) {
    const gradient_sums* const cells = sums.data() + column.first;
    column.categories ? consider_categories(place, column.categories->size(), cells)
                      : consider_numbers(place, to_size(column.thresholds.size()), cells);
  }

  /// Nothing if no split gains.
  [[nodiscard]] std::optional<Split> best() && {
    return best_.left.hessian > 0 ? std::optional(std::move(best_)) : std::nullopt;
  }

private:
  SLUICE_INLINE bool improves(std::size_t place, gradient_sums left, double l2) {
    const gradient_sums right = total_ - left;
    // Nearly all splits lose, which shows without dividing.
    const double left_weight = left.hessian + l2;
    const double right_weight = right.hessian + l2;
    if ((left.gradient * left.gradient * right_weight) + (right.gradient * right.gradient * left_weight) <
        best_.gain * left_weight * right_weight)
      return false;
    if (left.hessian < least_ || right.hessian < least_) return false;
    const double gain = gain_of(left, l2) + gain_of(right, l2);
    // Not by a trace, so that rounding does not decide between two splits that part the rows alike.
    if (!(gain > best_.gain * (1 + 1e-12))) return false;
    best_.gain = gain;
    best_.column = place;
    best_.left = left;
    best_.l2 = l2;
    return true;
  }

  /// If no value is missing in training, one later goes to the heavier side.
  void consider_numbers(std::size_t place, std::size_t buckets, const gradient_sums* cells) {
    const gradient_sums missing = cells[255];
    const bool has_missing = missing.hessian > total_.hessian * 1e-9;
    gradient_sums left;
    for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
      left = left + cells[bucket];
      if (improves(place, left, l2_)) {
        best_.last_left_bucket = bucket;
        best_.missing_goes_left = !has_missing && 2 * left.hessian > total_.hessian;
      }
      if (has_missing && improves(place, left + missing, l2_)) {
        best_.last_left_bucket = bucket;
        best_.missing_goes_left = true;
      }
    }
  }

  /// The categories are put in the order of their gradients, and some from one end go left. That can fit noise, so it
  /// is held back by LightGBM's default rules, which a small table loosens. Of a few categories, one goes left.
  void consider_categories(std::size_t place, std::size_t codes, const gradient_sums* cells) {
    constexpr std::size_t few = 5;
    constexpr std::size_t most_left = category_codes::most_left;
    constexpr double smoothing = 10;
    const double least_category = std::clamp(all_rows_ / 100, 0.5, 10.0) * hessian_per_row_;
    const double least_group = std::min(all_rows_ / 20, 100.0) * hessian_per_row_;
    std::vector<deferred<std::pair<double, std::size_t>, Split>> order;
    for (std::size_t code = 0; code < codes; ++code) {
      if (codes <= few && improves(place, cells[code], l2_)) best_.left_codes = {code};
      if (codes > few && cells[code].hessian >= least_category)
        order.emplace_back(cells[code].gradient / (cells[code].hessian + smoothing), code);
    }
    std::sort(order.begin(), order.end());
    for (int end = 0; end < 2; ++end, std::reverse(order.begin(), order.end())) {
      gradient_sums left;
      double tried = 0;
      for (std::size_t count = 1; count <= std::min(most_left, (order.size() + 1) / 2); ++count) {
        left = left + cells[order[count - 1].second];
        if (left.hessian - tried < least_group || total_.hessian - left.hessian < least_group) continue;
        tried = left.hessian;
        if (!improves(place, left, l2_ + smoothing)) continue;
        best_.left_codes.resize(count);
        for (std::size_t i = 0; i < count; ++i) best_.left_codes[i] = order[i].second;
      }
    }
  }

  double l2_;
  double least_;
  gradient_sums total_;
  double hessian_per_row_;
  double all_rows_;
  Split best_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
