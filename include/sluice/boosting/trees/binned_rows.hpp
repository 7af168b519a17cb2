#pragma once
#include <sluice/boosting/bucketizer.hpp>
#include <sluice/boosting/trees/categories.hpp>
#include <sluice/boosting/trees/options.hpp>

// A table in the form that trees are grown from: up to 255 buckets for each numeric column, and codes for categories.
namespace sluice::inline SLUICE_ABI {
namespace detail {

struct binned_column {
  /// Of a numeric column.
  tensor<const float, dyn> thresholds;
  std::optional<category_codes> categories;
  /// Where its sums start in a histogram.
  index_t first = 0;
  /// Each row's bucket, or its code. They lie together, for sending rows down a tree.
  tensor<std::uint8_t, dyn> buckets;
  tensor<std::uint32_t, dyn> codes;

  /// Its codes do not fit in `bins`, so they are added up separately.
  [[nodiscard]] bool is_wide() const { return categories && categories->size() > 256; }
};

struct binned_table {
  std::vector<binned_column> columns;
  tensor<std::uint8_t, dyn, dyn> bins;
  index_t histogram_size = 0;
};

/// The different values of a column, unless they are more than its buckets.
class few_values {
public:
  few_values() { recent_.fill(std::bit_cast<std::uint32_t>(std::numeric_limits<float>::quiet_NaN())); }

  [[nodiscard]] bool are_many() const { return values_.size() > 255; }
  [[nodiscard]] const std::vector<float>& values() const { return values_; }

  SLUICE_ON_DEMAND
  SLUICE_INLINE void add(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    if (std::exchange(recent_[(bits * 0x9E3779B1U) >> 22U], bits) == bits || std::isnan(value)) return;
    const auto place = std::lower_bound(values_.begin(), values_.end(), value);
    if (place == values_.end() || *place != value) values_.insert(place, value);
  }

private:
  std::vector<float> values_;
  /// Most values are found here, without a search.
  std::array<std::uint32_t, 1024> recent_{};
};

/// A template, so that only its users compile it.
template <class Table>
class table_binner {
  using bucket_matrix = deferred<tensor<std::uint8_t, dyn, dyn>, Table>;

public:
  table_binner(const Table& x, const tree_options& options)
      : x_(x), options_(options), columns_(to_size(x.extent(1))) {}

  binned_table bin() && {
    options_.ranks.together([&] { check(); });
    auto sketches = sketch();
    if (options_.ranks.add_sketches) options_.ranks.add_sketches(sketches);
    std::vector<deferred<tensor<float, dyn>, Table>> boundaries(columns_.size());
    in_parallel(x_.extent(1), [&](index_t first, index_t end) {
      for (std::size_t c = to_size(first); c < to_size(end); ++c)
        columns_[c].thresholds = boundaries[c] = sketches[c].boundaries(255);
    });
    if (!options_.categorical.empty()) count_categories();
    auto buckets = deferred<bucketizer<>, Table>(boundaries)(x_, {.threads = options_.threads});
    in_parallel(x_.extent(1), [&](index_t first, index_t end) { gather_columns(buckets, first, end); });
    const index_t histogram_size = place_categories(buckets);
    return {std::move(columns_), std::move(buckets), histogram_size};
  }

private:
  void in_parallel(index_t count, const auto& work) const { parallel_for(count, work, {.threads = options_.threads}); }
  [[nodiscard]] float at(index_t row, index_t column) const { return x_.data()[(row * x_.extent(1)) + column]; }

  /// Rows of weight 0 have no say in the buckets.
  [[nodiscard]] index_t counted_rows() const {
    return options_.weights.values ? std::ssize(weighted_rows_) : x_.extent(0);
  }
  [[nodiscard]] index_t counted_row(index_t i) const {
    return options_.weights.values ? weighted_rows_[to_size(i)] : i;
  }

  void check() {
    (void)thread_count("train_trees", options_.threads);
    if (x_.extent(1) == 0 || !fits<std::int32_t>(x_.extent(0)))
      fail("train_trees: expected at least one column and fewer than 2^31 rows, got the shape ", x_.shape());
    if (const auto& weights = options_.weights.values) {
      if (weights->size() != x_.extent(0))
        fail("train_trees: expected ", x_.extent(0), " weights, got ", weights->size());
      for (index_t row = 0; row < x_.extent(0); ++row) {
        if (weights->data()[row] != 0) weighted_rows_.push_back(static_cast<std::int32_t>(row));
      }
    }
    for (const index_t column : options_.categorical) {
      if (column < 0 || column >= x_.extent(1) || columns_[to_size(column)].categories)
        fail("train_trees: expected different .categorical columns in [0, ", x_.extent(1), "), got ", column);
      columns_[to_size(column)].categories.emplace();
      for (index_t row = 0; row < x_.extent(0); ++row) {
        const float value = at(row, column);
        if (value >= 0 && !category_codes::is_id(value))
          fail("train_trees: row ", row, ", column ", column,
               ": expected a category's id, a whole number below 2^24, got ", value);
      }
    }
  }

  /// From 200,000 rows, each drawn from its own stretch so that no period in the data is missed.
  [[nodiscard]] auto sketch() const {
    const index_t step = 1 + (counted_rows() / 200'001);
    std::vector<deferred<quantile_sketch, Table>> sketches(columns_.size());
    in_parallel(x_.extent(1), [&](index_t first, index_t end) {
      philox random(1);
      for (index_t start = 0; start < counted_rows(); start += step) {
        const index_t row = counted_row(std::min(start + uniform(random, 0, step), counted_rows() - 1));
        for (index_t c = first; c < end; ++c) {
          if (!columns_[to_size(c)].categories) sketches[to_size(c)].add(at(row, c), step);
        }
      }
      if (step > 1) add_rare_values(sketches, first, end);
    });
    return sketches;
  }

  /// A sample misses a flag that few rows have. So where each value can have a bucket, all rows are searched for them.
  void add_rare_values(auto& sketches, index_t first, index_t end) const {
    std::vector<std::pair<index_t, deferred<few_values, Table>>> open;
    for (index_t c = first; c < end; ++c) {
      if (!columns_[to_size(c)].categories) open.emplace_back().first = c;
    }
    constexpr index_t block = 256;
    for (index_t start = 0; start < counted_rows() && !open.empty(); start += block) {
      for (auto& [column, found] : open) {
        for (index_t i = start; i < std::min(start + block, counted_rows()); ++i) found.add(at(counted_row(i), column));
      }
      std::erase_if(open, [](const auto& each) { return each.second.are_many(); });
    }
    for (const auto& [column, found] : open) {
      for (const float value : found.values()) sketches[to_size(column)].add(value, 1);
    }
  }

  void count_categories() {
    deferred<stats_accumulator<>, Table> counts(0);
    auto& table = stats_access::state(counts).table;
    for (const index_t column : options_.categorical) {
      const auto key = [&](index_t i) {
        const float value = at(counted_row(i), column);
        return stats_key{0, static_cast<std::int32_t>(column), value >= 0 ? static_cast<index_t>(value) : -1};
      };
      table.update(counted_rows(), key, [](index_t, double* sums) { ++sums[0]; });
    }
    if (options_.ranks.add_stats) options_.ranks.add_stats(counts);
    std::vector<std::vector<deferred<float, Table>>> ids(columns_.size());
    table.for_each([&](const stats_key& key, const double*) {
      if (key.feature >= 0) ids[to_size(key.dimension)].push_back(static_cast<float>(key.feature));
    });
    for (const index_t column : options_.categorical) {
      std::sort(ids[to_size(column)].begin(), ids[to_size(column)].end());
      columns_[to_size(column)].categories.emplace(std::move(ids[to_size(column)]));
    }
  }

  void gather_columns(const bucket_matrix& buckets, index_t first, index_t end) {
    const index_t rows = x_.extent(0);
    const bucket_matrix turned = transpose(slice<1>(buckets, first, end - first));
    for (index_t c = first; c < end; ++c) {
      binned_column& column = columns_[to_size(c)];
      column.first = 256 * c;
      column.buckets = slice<0>(reshape<dyn>(turned), (c - first) * rows, rows);
      if (!column.categories) continue;
      column.codes = zeros<std::uint32_t, dyn>(rows);
      for (index_t row = 0; row < rows; ++row) column.codes.data()[row] = (*column.categories)(at(row, c));
    }
  }

  /// Writes the codes that fit into `bins`, and gives the others room in the histogram. Returns its size.
  index_t place_categories(const bucket_matrix& bins) {
    index_t size = 256 * x_.extent(1);
    for (const index_t c : options_.categorical) {
      binned_column& column = columns_[to_size(c)];
      if (column.is_wide()) {
        column.first = std::exchange(size, size + integer(column.categories.value().size()));
        continue;
      }
      for (index_t row = 0; row < x_.extent(0); ++row)
        bins.data()[(row * x_.extent(1)) + c] = static_cast<std::uint8_t>(column.codes.data()[row]);
    }
    return size;
  }

  const Table& x_;
  const tree_options& options_;
  std::vector<binned_column> columns_;
  std::vector<std::int32_t> weighted_rows_;
};

template <std::same_as<tensor<const float, dyn, dyn>> Table = tensor<const float, dyn, dyn>>
std::shared_ptr<const binned_table> bin_table(const Table& x, const tree_options& options) {
  return std::make_shared<const binned_table>(table_binner(x, options).bin());
}
SLUICE_PRECOMPILE(bin_table);

struct tree_access;

}  // namespace detail

/// Features that are ready for `train_trees`, so that several models can be trained without binning them again. It is
/// a shared handle.
class binned_rows {
public:
  /// Of the options it uses `.categorical`, `.weights`, `.threads` and `.ranks`.
  template <tensor_like X>
    requires detail::passes<detail::numbers_check<X, 2>>
  explicit binned_rows(const X& x, const tree_options& options = {})
      : table_(detail::bin_table(detail::as_floats(x), options)) {}

  [[nodiscard]] index_t rows() const { return table_->bins.extent(0); }
  [[nodiscard]] index_t columns() const { return std::ssize(table_->columns); }

  /// Each row's bucket in a numeric column. A missing value is in bucket 255.
  SLUICE_ON_DEMAND
  [[nodiscard]] tensor<const std::uint8_t, dyn> buckets(detail::integer column) const {
    detail::check_index(column, columns(), 1);
    const detail::binned_column& found = table_->columns[detail::to_size(column)];
    if (found.categories) detail::fail("buckets: column ", column.value, " is categorical");
    return found.buckets;
  }

private:
  friend detail::tree_access;

  std::shared_ptr<const detail::binned_table> table_;
};

}  // namespace sluice::inline SLUICE_ABI
