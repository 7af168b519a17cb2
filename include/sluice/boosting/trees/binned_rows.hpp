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
  /// Its first column in `bins`. Categories take one for every 255 codes, and are bucket 255 in the others.
  index_t first = 0;
  /// Each row's bucket, or its code. They lie together, for sending rows down a tree.
  tensor<std::uint8_t, dyn> buckets;
  tensor<std::uint16_t, dyn> codes;
};

struct binned_table {
  std::vector<binned_column> columns;
  tensor<std::uint8_t, dyn, dyn> bins;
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
    auto bins = options_.categorical.empty() ? std::move(buckets) : with_categories();
    return {std::move(columns_), std::move(bins)};
  }

private:
  void in_parallel(index_t count, const auto& work) const { parallel_for(count, work, {.threads = options_.threads}); }
  [[nodiscard]] float at(index_t row, index_t column) const { return x_.data()[(row * x_.extent(1)) + column]; }

  void check() {
    (void)thread_count("train_trees", options_.threads);
    if (x_.extent(1) == 0 || !fits<std::int32_t>(x_.extent(0)))
      fail("train_trees: expected at least one column and fewer than 2^31 rows, got the shape ", x_.shape());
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
    const index_t step = 1 + (x_.extent(0) / 200'001);
    std::vector<deferred<quantile_sketch, Table>> sketches(columns_.size());
    in_parallel(x_.extent(1), [&](index_t first, index_t end) {
      philox random(1);
      for (index_t start = 0; start < x_.extent(0); start += step) {
        const index_t row = std::min(start + uniform(random, 0, step), x_.extent(0) - 1);
        for (index_t c = first; c < end; ++c) {
          if (!columns_[to_size(c)].categories) sketches[to_size(c)].add(at(row, c), step);
        }
      }
    });
    return sketches;
  }

  void count_categories() {
    deferred<stats_accumulator<>, Table> counts(0);
    auto& table = stats_access::state(counts).table;
    for (const index_t column : options_.categorical) {
      const auto key = [&](index_t row) {
        const float value = at(row, column);
        return stats_key{0, static_cast<std::int32_t>(column), value >= 0 ? static_cast<index_t>(value) : -1};
      };
      table.update(x_.extent(0), key, [](index_t, double* sums) { ++sums[0]; });
    }
    if (options_.ranks.add_stats) options_.ranks.add_stats(counts);
    std::vector<std::vector<deferred<std::pair<double, float>, Table>>> ranked(columns_.size());
    table.for_each([&](const stats_key& key, const double* sums) {
      if (key.feature >= 0) ranked[to_size(key.dimension)].emplace_back(-sums[0], static_cast<float>(key.feature));
    });
    for (const index_t column : options_.categorical) {
      auto& found = ranked[to_size(column)];
      std::sort(found.begin(), found.end());
      std::vector<float> ids(std::min(found.size(), category_codes::most));
      for (std::size_t i = 0; i < ids.size(); ++i) ids[i] = found[i].second;
      std::sort(ids.begin(), ids.end());
      columns_[to_size(column)].categories.emplace(std::move(ids));
    }
  }

  void gather_columns(const bucket_matrix& buckets, index_t first, index_t end) {
    const index_t rows = x_.extent(0);
    const bucket_matrix turned = transpose(slice<1>(buckets, first, end - first));
    for (index_t c = first; c < end; ++c) {
      binned_column& column = columns_[to_size(c)];
      column.first = c;
      column.buckets = slice<0>(reshape<dyn>(turned), (c - first) * rows, rows);
      if (!column.categories) continue;
      column.codes = zeros<std::uint16_t, dyn>(rows);
      for (index_t row = 0; row < rows; ++row) column.codes.data()[row] = (*column.categories)(at(row, c));
    }
  }

  tensor<std::uint8_t, dyn, dyn> with_categories() {
    index_t width = 0;
    for (binned_column& column : columns_) {
      column.first = width;
      width += column.categories ? ceil_div(integer(column.categories->size()), 255) : 1;
    }
    auto bins = full<std::uint8_t, dyn, dyn>(std::uint8_t{255}, x_.extent(0), width);
    in_parallel(x_.extent(0), [&](index_t first, index_t end) {
      for (index_t row = first; row < end; ++row) {
        for (const binned_column& column : columns_) {
          std::uint8_t* const out = bins.data() + (row * width) + column.first;
          if (column.categories) {
            out[column.codes.data()[row] / 255] = static_cast<std::uint8_t>(column.codes.data()[row] % 255);
          } else {
            *out = column.buckets.data()[row];
          }
        }
      }
    });
    return bins;
  }

  const Table& x_;
  const tree_options& options_;
  std::vector<binned_column> columns_;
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
  /// Of the options it uses `.categorical`, `.threads` and `.ranks`.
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
