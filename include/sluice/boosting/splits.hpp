#pragma once
#include <sluice/boosting/bucketizer.hpp>
#include <sluice/boosting/leaf.hpp>
#include <sluice/boosting/stats_accumulator.hpp>

// Finds each partition's best split in a table of sums.
namespace sluice::inline SLUICE_ABI {

struct best_split_options {
  /// As in `leaf_options`.
  double l1 = 0;
  double l2 = 0;
  double min_node_weight = 0;
  /// Taken off each split's gain.
  double tree_complexity = 0;
  /// Whether sums are divided by `num_updates` first. By default a flush's are, as in TensorFlow, and an
  /// accumulator's are not, as in XGBoost and LightGBM.
  std::optional<bool> average{};
  /// Only partitions from this one on are looked at.
  std::optional<std::int32_t> first_partition{};
  /// For a flush: the bucket of missing values, if there is one. A bucketizer knows its own.
  std::optional<index_t> missing_bucket{};
  /// For an accumulator with `.bounds`: how many threads share out the partitions.
  detail::integer threads = 1;
};

template <class Weight>
struct tree_split {
  std::int32_t partition_id = 0;
  std::int32_t dimension = 0;
  /// Buckets up to this one, which hold the values up to the threshold, go left.
  index_t bucket = 0;
  float threshold = 0;
  /// Which way missing values gain most. Right if there were none.
  bool missing_goes_left = false;
  double gain = 0;
  Weight left{};
  Weight right{};
  /// The norm of each side's hessian, which tells the smaller side.
  double left_hessian = 0;
  double right_hessian = 0;
};

namespace detail {

/// Finds one partition's best split, a dimension at a time.
template <class Gradient, class Hessian>
class split_search {
  using layout = stats_layout<Gradient, Hessian>;
  using sums = std::conditional_t<layout::is_scalar, std::array<double, 2>, std::vector<double>>;

public:
  using split = tree_split<weight_for<Gradient>>;

  split_search(layout rows, index_t num_updates, const best_split_options& options, bool average,
               std::optional<index_t> missing)
      : solver_("best_splits", rows, {options.l1, options.l2, options.min_node_weight}),
        scale_(average ? 1 / static_cast<double>(num_updates) : 1),
        complexity_(options.tree_complexity),
        missing_(missing),
        threads_(thread_count("best_splits", options.threads)),
        updated_(num_updates > 0 || !average) {
    if (!std::isfinite(complexity_)) fail("best_splits: expected a finite tree_complexity, got ", complexity_);
    if constexpr (!layout::is_scalar) zero_.resize(to_size(rows.width()));
  }

  /// `cells(visit)` calls `visit(bucket, sums)` in rising order.
  template <class Cells>
  SLUICE_FLATTEN void consider(index_t partition, std::int32_t dimension, const Cells& cells) {
    sums total = zero_;
    sums missing = zero_;
    bool any_missing = false;
    cells([&](index_t bucket, const double* cell) {
      add(total, cell);
      if (bucket == missing_) add(missing, cell);
      any_missing = any_missing || bucket == missing_;
    });
    solver_.check_finite(total.data(), [&] { return join("partition ", partition, ": "); });
    const double root = solver_.gain(total.data(), scale_);
    sums left = zero_;
    sums right = zero_;
    sums with_missing = zero_;
    const auto weigh = [&](index_t bucket, const sums& side, bool missing_left) {
      for (std::size_t i = 0; i < side.size(); ++i) right[i] = total[i] - side[i];
      const double gain = solver_.gain(side.data(), scale_) + solver_.gain(right.data(), scale_) - root;
      if (best_ && !(gain > best_->gain)) return;
      best_ = candidate{gain, dimension, bucket, missing_left, side, right};
    };
    cells([&](index_t bucket, const double* cell) {
      if (bucket == missing_) return;
      add(left, cell);
      weigh(bucket, left, false);
      if (!any_missing) return;
      add(with_missing = left, missing.data());
      weigh(bucket, with_missing, true);
    });
  }

  /// Reports the best so far, if there is one, and starts afresh.
  void finish(index_t partition, std::vector<split>& out, const auto& boundaries_of) {
    if (!best_) return;
    if (!updated_) fail("best_splits: expected num_updates above 0 to average by, got none");
    const candidate found = *std::exchange(best_, std::nullopt);
    out.push_back({static_cast<std::int32_t>(partition), found.dimension, found.bucket,
                   boundaries_of(found.dimension)(found.bucket), found.missing_left, found.gain - complexity_,
                   solver_.solve(found.left.data(), scale_).weight, solver_.solve(found.right.data(), scale_).weight,
                   solver_.hessian_norm(found.left.data()) * scale_,
                   solver_.hessian_norm(found.right.data()) * scale_});
  }

  /// Over a table's partitions from `first` on. `boundaries_of(dimension)` gives a tensor of thresholds.
  std::vector<split> run(const stats_table<layout>& table, index_t first, const auto& boundaries_of) {
    return table.bounds ? run_dense(table, first, boundaries_of) : run_keyed(table, first, boundaries_of);
  }

private:
  struct candidate {
    double gain;
    std::int32_t dimension;
    index_t bucket;
    bool missing_left;
    sums left;
    sums right;
  };

  void check_and_consider(index_t partition, std::int32_t dimension, const auto& boundaries_of, const auto& cells) {
    consider(partition, dimension, [&, count = boundaries_of(dimension).size()](const auto& visit) {
      cells([&](index_t bucket, const double* cell) {
        if (to_size(bucket) >= to_size(count) && bucket != missing_)
          fail("best_splits: expected buckets in [0, ", count, "), got ", bucket);
        visit(bucket, cell);
      });
    });
  }

  [[nodiscard]] std::vector<split> run_dense(const stats_table<layout>& table, index_t first,
                                             const auto& boundaries_of) const {
    std::vector<index_t> used;
    for (index_t partition = std::max<index_t>(first, 0); partition < table.bounds->partitions; ++partition) {
      if (table.cells_of(partition) != nullptr) used.push_back(partition);
    }
    const index_t buckets = table.bounds->buckets;
    const index_t width = table.layout.width();
    std::vector<std::vector<split>> found(used.size());
    // Calling a helper costs as much as weighing some 10,000 buckets.
    const index_t worthwhile = 1 + (std::ssize(used) * table.bounds->dimensions * buckets / 20'000);
    const auto search_partitions = [&](index_t from, index_t to) {
      split_search search = *this;
      for (std::size_t i = to_size(from); i < to_size(to); ++i) {
        const double* cells = table.cells_of(used[i]);
        for (std::int32_t dimension = 0; dimension < table.bounds->dimensions; ++dimension, cells += buckets * width) {
          search.check_and_consider(used[i], dimension, boundaries_of, [&](const auto& visit) {
            for (index_t bucket = 0; bucket < buckets; ++bucket) {
              if (is_used(cells + (bucket * width))) visit(bucket, cells + (bucket * width));
            }
          });
        }
        search.finish(used[i], found[i], boundaries_of);
      }
    };
    parallel_for(used.size(), search_partitions, {.threads = std::min(threads_, worthwhile)});
    std::vector<split> splits;
    for (const std::vector<split>& part : found) splits.insert(splits.end(), part.begin(), part.end());
    return splits;
  }

  std::vector<split> run_keyed(const stats_table<layout>& table, index_t first, const auto& boundaries_of) {
    std::vector<split> splits;
    const auto all = table.entries(first);
    for (auto from = all.begin(), to = from; from != all.end(); from = to) {
      const stats_key key = from->key;
      to = std::find_if(from, all.end(), [&](const auto& each) {
        return each.key.partition != key.partition || each.key.dimension != key.dimension;
      });
      check_and_consider(key.partition, key.dimension, boundaries_of, [&](const auto& visit) {
        std::for_each(from, to, [&](const auto& each) { visit(each.key.feature, each.sums); });
      });
      if (to == all.end() || to->key.partition != key.partition) finish(key.partition, splits, boundaries_of);
    }
    return splits;
  }

  SLUICE_INLINE static void add(sums& to, const double* cell) {
    for (std::size_t i = 0; i < to.size(); ++i) to[i] += cell[i];
  }

  leaf_solver<Gradient, Hessian> solver_;
  double scale_;
  double complexity_;
  std::optional<index_t> missing_;
  index_t threads_;
  bool updated_;
  sums zero_{};
  std::optional<candidate> best_;
};

}  // namespace detail

/// TensorFlow's split of one dense feature, for each partition of a flush whose feature ids are buckets with these
/// thresholds. The earliest wins a tie, and a split is reported even if it gains nothing.
template <class Gradient, class Hessian, tensor_like Boundaries = tensor<float, dyn>>
  requires detail::passes<detail::input_check<Boundaries, float, shape<dyn>>>
[[nodiscard]] auto best_splits(const flushed_stats<Gradient, Hessian>& sums, const Boundaries& boundaries,
                               const best_split_options& options = {}) {
  auto thresholds = detail::readable_as<float, shape<dyn>>("best_splits", boundaries);
  const detail::stats_layout<Gradient, Hessian> layout{Gradient::rank == 0 ? 1
                                                                           : sums.gradients.shape().extents().back()};
  detail::stats_table table(layout, std::nullopt);
  const detail::stats_rows<Gradient, Hessian, float> rows("best_splits", table, sums.partition_ids, sums.feature_ids,
                                                          sums.gradients, sums.hessians);
  for (index_t row = 1; row < rows.size(); ++row) {
    if (rows.key(row).dimension != rows.key(0).dimension) {
      detail::fail("best_splits: row ", row, ": expected one dimension, got ", rows.key(0).dimension, " and ",
                   rows.key(row).dimension);
    }
  }
  rows.add_to(table);
  return detail::split_search(layout, sums.num_updates, options, options.average.value_or(true), options.missing_bucket)
      .run(table, options.first_partition.value_or(INT32_MIN), [&](index_t) { return thresholds; });
}

/// The same over all dimensions, which are the bucketizer's columns, straight from an accumulator's sums.
template <class Gradient, class Hessian, class Bin>
[[nodiscard]] auto best_splits(const stats_accumulator<Gradient, Hessian>& stats, const bucketizer<Bin>& buckets,
                               const best_split_options& options = {}) {
  if (options.missing_bucket.value_or(buckets.missing_bucket) != buckets.missing_bucket) {
    detail::fail("best_splits: the bucketizer's missing bucket is ", +buckets.missing_bucket, ", not ",
                 options.missing_bucket.value_or(0));
  }
  auto& state = detail::stats_access::state(stats);
  const auto held = state.lock("best_splits");
  return detail::split_search(state.table.layout, state.num_updates, options, options.average.value_or(false),
                              buckets.missing_bucket)
      .run(state.table, options.first_partition.value_or(INT32_MIN), [&](index_t dimension) {
        if (dimension < 0 || dimension >= buckets.columns())
          detail::fail("best_splits: expected dimensions below the bucketizer's ", buckets.columns(), " columns, got ",
                       dimension);
        return buckets.boundaries(dimension);
      });
}

}  // namespace sluice::inline SLUICE_ABI
