#pragma once
#include <sluice/boosting/trees/forest.hpp>
#include <sluice/boosting/trees/split_finder.hpp>

// Grows one tree, depth first, so that only a few histograms are alive at any depth. Of two siblings, only the lighter
// has its rows added up: the other's histogram is their parent's less that one.
namespace sluice::inline SLUICE_ABI::detail {

/// A template, so that only its users compile it.
template <std::same_as<stats_accumulator<>> Stats>
class tree_grower {
public:
  tree_grower(const binned_table& table, const tree_options& options, forest& model)
      : table_(table),
        options_(options),
        model_(model),
        rows_(to_size(table.bins.extent(0))),
        lefts_(rows_.size()),
        rights_(rows_.size()),
        columns_(table.columns.size()),
        row_draws_(options.seed),
        column_draws_(options.seed) {
    std::iota(columns_.begin(), columns_.end(), 0);
    for (const std::size_t column : columns_) {
      if (table.columns[column].is_wide()) wide_columns_.push_back(column);
    }
    row_draws_.discard(to_size(options.ranks.rank + 1) << 48U);
  }

  /// Adds a tree to the model, and its leaves to `margins`. Each argument has a value for every row.
  void grow(const tensor<float, dyn>& gradients, const tensor<float, dyn>& hessians, float* margins) {
    gradients_ = gradients;
    hessians_ = hessians;
    margins_ = margins;
    draw_columns();
    open_node root{.place = model_.add_leaf(0), .rows = draw_rows(), .l2 = options_.l2};
    model_.roots.push_back(root.place);
    histogram sums = add_up(root.rows[0]);
    root.total = std::accumulate(sums.begin(), sums.begin() + 256, gradient_sums{});
    if (!std::isfinite(root.total.gradient + root.total.hessian))
      fail("train_trees: the gradients have overflowed: scale the labels and weights, or lower the learning_rate");
    model_.covers.back() = static_cast<float>(root.total.hessian);
    all_rows_ = count_rows(root);
    grow_below(root, sums);
  }

private:
  using row_list = std::span<deferred<std::int32_t, Stats>>;

  struct open_node {
    std::int32_t place = 0;
    /// Those that were drawn for this tree, and the others.
    std::array<row_list, 2> rows{};
    gradient_sums total{};
    double l2 = 0;
    index_t depth = 0;
  };

  void draw_columns() {
    const auto wanted =
        static_cast<std::size_t>(std::round(options_.column_share * static_cast<double>(columns_.size())));
    drawn_columns_ = std::max<std::size_t>(wanted, 1);
    for (std::size_t i = 0; i < drawn_columns_ && drawn_columns_ < columns_.size(); ++i)
      std::swap(columns_[i], columns_[uniform(column_draws_, i, columns_.size())]);
  }

  std::array<row_list, 2> draw_rows() {
    const auto number = [rows = rows_.data()](index_t first, index_t end) {
      std::iota(rows + first, rows + end, static_cast<std::int32_t>(first));
    };
    parallel_for(rows_.size(), number, {.threads = threads_for(rows_)});
    const float* const weights = options_.weights.values ? options_.weights.values->data() : nullptr;
    if (options_.row_share == 1 && weights == nullptr) return {rows_, {}};
    const auto limit = static_cast<std::uint64_t>(options_.row_share * 0x1p32);
    // A row of weight 0 takes no draw and is not counted, so the tree is the same without it.
    const std::size_t drawn = partition_share(rows_, [&](std::int32_t row) {
      return (weights != nullptr && weights[row] == 0) || (options_.row_share < 1 && row_draws_() >= limit);
    });
    std::copy_n(rights_.begin(), rows_.size() - drawn, std::copy_n(lefts_.begin(), drawn, rows_.begin()));
    return {row_list(rows_).first(drawn), row_list(rows_).subspan(drawn)};
  }

  /// Only splits of categories need it.
  [[nodiscard]] double count_rows(const open_node& node) const {
    const auto own = static_cast<double>(node.rows[0].size());
    return std::any_of(table_.columns.begin(), table_.columns.end(),
                       [](const auto& each) { return each.categories.has_value(); })
               ? options_.ranks.sum({own})[0]
               : own;
  }

  /// Threads that shared out the columns would each fetch every row. So many rows are cut into stretches, whose number
  /// does not depend on the threads, and the stretches' sums are then added in order.
  histogram add_up(row_list rows) {
    const std::size_t stretches = std::bit_floor(std::clamp<std::size_t>(rows.size() / 16'384, 1, 16));
    while (stats_.size() < stretches)
      stats_.push_back(Stats(0, {.bounds = stats_bounds{.dimensions = table_.bins.extent(1)}}));
    const index_t workers = std::min<index_t>(options_.threads, integer(stretches));
    std::atomic<std::size_t> next = 0;
    const auto add_stretches = [&](index_t, index_t) {
      for (std::size_t i = next++; i < stretches; i = next++) {
        const std::int64_t stamp = stats_[i].stamp();
        stats_[i].clear(stamp, stamp + 1);
        stats_[i].add_binned(
            stamp + 1, table_.bins, 0, gradients_, hessians_,
            {.rows = stretch_of(rows, i, stretches), .threads = stretches == 1 ? options_.threads : integer(1)});
      }
    };
    parallel_for(workers, add_stretches, {.threads = workers});

    const auto binned = to_size(256 * table_.bins.extent(1));
    const auto cells_of = [&](std::size_t i) {
      return borrow<dyn>(stats_access::state(stats_[i]).table.open(0), 2 * binned);
    };
    for (std::size_t i = 1; i < stretches; ++i) cells_of(0) += cells_of(i);
    if (options_.ranks.add_stats) options_.ranks.add_stats(stats_[0]);
    const double* cell = cells_of(0).data();
    histogram sums(to_size(table_.histogram_size));
    for (gradient_sums& each : std::span(sums).first(binned)) each = {cell[0], cell[1]}, cell += 2;
    if (sums.size() > binned) add_up_wide(rows, sums, binned);
    return sums;
  }

  static row_list stretch_of(row_list rows, std::size_t place, std::size_t count) {
    const std::size_t first = rows.size() * place / count;
    return rows.subspan(first, (rows.size() * (place + 1) / count) - first);
  }

  /// The columns with too many categories for `bins`, whose sums start at `first`.
  void add_up_wide(row_list rows, histogram& sums, std::size_t first) const {
    const auto add = [&](index_t place, index_t end) {
      for (; place < end; ++place) {
        const binned_column& column = table_.columns[wide_columns_[to_size(place)]];
        for (const std::int32_t row : rows) {
          gradient_sums& cell = sums[to_size(column.first) + column.codes.data()[row]];
          cell = cell + gradient_sums{gradients_.data()[row], hessians_.data()[row]};
        }
      }
    };
    parallel_for(wide_columns_.size(), add, {.threads = threads_for(rows)});
    if (!options_.ranks.add_stats) return;
    std::vector<double> own;
    for (const gradient_sums& each : std::span(sums).subspan(first))
      own.insert(own.end(), {each.gradient, each.hessian});
    const std::vector<double> all = options_.ranks.sum(std::move(own));
    for (std::size_t i = 0; i < all.size(); i += 2) sums[first + (i / 2)] = {all[i], all[i + 1]};
  }

  /// It calls itself for the lighter child only, so the stack stays shallow.
  void grow_below(open_node node, histogram& sums) {
    for (;;) {
      split_finder<deferred<node_split, Stats>> finder(options_, node.total, count_rows(node), all_rows_);
      for (const std::size_t column : std::span(columns_).first(drawn_columns_))
        finder.consider(column, table_.columns[column], sums);
      const auto split = std::move(finder).best();
      if (!split) return add_to_margins(node, [value = set_leaf(node)](std::int32_t) { return value; });

      std::array<open_node, 2> children;
      for (const std::size_t side : {0U, 1U}) {
        const gradient_sums total = side == 0 ? split->left : node.total - split->left;
        children[side] = {model_.add_leaf(total.hessian), {}, total, split->l2, node.depth + 1};
      }
      model_.gains[to_size(node.place)] = static_cast<float>(split->gain - gain_of(node.total, options_.l2));
      const std::vector<std::uint8_t> goes_right = set_split(node.place, children[0].place, *split);
      const binned_column& column = table_.columns[split->column];
      const auto send_down = [&](const auto* buckets) {
        const auto side_of = [buckets, sides = goes_right.data()](std::int32_t row) { return sides[buckets[row]]; };
        if (node.depth + 1 < options_.depth) {
          for (const std::size_t list : {0U, 1U})
            std::tie(children[0].rows[list], children[1].rows[list]) = partition(node.rows[list], side_of);
        } else {
          const std::array values{set_leaf(children[0]), set_leaf(children[1])};
          add_to_margins(node, [=](std::int32_t row) { return values[side_of(row)]; });
        }
      };
      column.categories ? send_down(column.codes.data()) : send_down(column.buckets.data());
      if (node.depth + 1 == options_.depth) return;

      if (children[1].total.hessian < children[0].total.hessian) std::swap(children[0], children[1]);
      histogram lighter = add_up(children[0].rows[0]);
      std::transform(sums.begin(), sums.end(), lighter.begin(), sums.begin(), std::minus<>());
      grow_below(children[0], lighter);
      node = children[1];
    }
  }

  float set_leaf(const open_node& node) {
    const double weight = node.total.hessian + node.l2;
    const double value = weight > 0 ? -options_.learning_rate * node.total.gradient / weight : 0;
    return model_.values[to_size(node.place)] = static_cast<float>(value);
  }

  /// Returns, for each bucket or code, whether it goes right.
  std::vector<std::uint8_t> set_split(std::int32_t place, std::int32_t left, const node_split& split) {
    const binned_column& column = table_.columns[split.column];
    tree_node& node = model_.nodes[to_size(place)];
    node = {.column = static_cast<std::int32_t>(split.column), .left = left};
    std::vector<std::uint8_t> goes_right(column.categories ? column.categories->size() : 256, 1);
    if (column.categories) {
      for (const std::size_t code : split.left_codes) goes_right[code] = 0;
      node.set = static_cast<std::int32_t>(model_.goes_right.size());
      std::array<std::uint32_t, category_codes::most_left> listed{};
      for (std::size_t i = 0; i < listed.size(); ++i)
        listed[i] = static_cast<std::uint32_t>(split.left_codes[i % split.left_codes.size()]);
      const auto* const set =
          column.categories->has_flags() ? goes_right.data() : reinterpret_cast<const std::uint8_t*>(listed.data());
      model_.goes_right.insert(model_.goes_right.end(), set, set + column.categories->set_bytes());
    } else {
      std::fill_n(goes_right.begin(), split.last_left_bucket + 1, 0);
      goes_right[255] = split.missing_goes_left ? 0 : 1;
      node.threshold = column.thresholds(split.last_left_bucket);
      node.set = split.missing_goes_left ? tree_node::missing_left : tree_node::missing_right;
    }
    return goes_right;
  }

  /// Calling a helper costs as much as some thousands of rows.
  [[nodiscard]] index_t threads_for(row_list rows) const {
    return std::min<index_t>(options_.threads, 1 + (std::ssize(rows) / 8192));
  }

  template <class Value>
  void add_to_margins(const open_node& node, const Value& value_of_row) const {
    for (const row_list rows : node.rows) {
      const auto add = [rows, value_of_row, margins = margins_](index_t first, index_t end) {
        for (const std::int32_t row : rows.subspan(to_size(first), to_size(end - first)))
          margins[row] += value_of_row(row);
      };
      parallel_for(rows.size(), add, {.threads = threads_for(rows)});
    }
  }

  /// Writes each side from the same place on in `lefts_` and in `rights_`. Returns how many are left.
  template <class Side>
  std::size_t partition_share(row_list rows, Side goes_right) {
    const std::ptrdiff_t start = rows.data() - rows_.data();
    std::int32_t* left = lefts_.data() + start;
    std::int32_t* right = rights_.data() + start;
    for (const std::int32_t row : rows) {  // With no branch, which would be mispredicted.
      const std::ptrdiff_t side = goes_right(row);
      *left = *right = row;
      left += 1 - side;
      right += side;
    }
    return to_size(left - lefts_.data() - start);
  }

  /// Both sides keep their order, so that each sum is made in one order on any number of threads.
  template <class Side>
  std::pair<row_list, row_list> partition(row_list rows, const Side& goes_right) {
    if (rows.empty()) return {};
    const index_t shares = threads_for(rows);
    const auto share_of = [&](index_t share) { return stretch_of(rows, to_size(share), to_size(shares)); };
    std::vector<std::size_t> lefts(to_size(shares));
    parallel_for(shares,
                 [&](index_t share, index_t) { lefts[to_size(share)] = partition_share(share_of(share), goes_right); },
                 {.threads = shares});
    const std::size_t placed = std::accumulate(lefts.begin(), lefts.end(), std::size_t{0});
    const auto put_back = [&](index_t share, index_t) {
      const row_list own = share_of(share);
      const std::ptrdiff_t start = own.data() - rows_.data();
      const std::size_t left = lefts[to_size(share)];
      const std::size_t lefts_before = std::accumulate(lefts.begin(), lefts.begin() + share, std::size_t{0});
      std::copy_n(lefts_.data() + start, left, rows.data() + lefts_before);
      std::copy_n(rights_.data() + start, own.size() - left, own.data() + (placed - lefts_before));
    };
    parallel_for(shares, put_back, {.threads = shares});
    return {rows.first(placed), rows.subspan(placed)};
  }

  const binned_table& table_;
  const tree_options& options_;
  forest& model_;
  /// One for each stretch of rows.
  std::vector<Stats> stats_;
  /// Each node's rows lie together.
  std::vector<std::int32_t> rows_;
  /// Where rows wait while they are parted.
  std::vector<std::int32_t> lefts_;
  std::vector<std::int32_t> rights_;
  /// The first `drawn_columns_` are this tree's.
  std::vector<std::size_t> columns_;
  std::size_t drawn_columns_ = 0;
  std::vector<std::size_t> wide_columns_;
  philox row_draws_;
  philox column_draws_;

  tensor<float, dyn> gradients_;
  tensor<float, dyn> hessians_;
  float* margins_ = nullptr;
  double all_rows_ = 0;
};

}  // namespace sluice::inline SLUICE_ABI::detail
