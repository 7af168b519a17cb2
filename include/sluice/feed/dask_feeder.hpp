#pragma once
#include <sluice/feed/data_feeder.hpp>
#include <sluice/feed/partitions.hpp>

// Batches drawn from a table that is held in partitions.
namespace sluice::inline SLUICE_ABI {

struct dask_feeder_options {
  detail::integer batch_size = 1;
  detail::stated_bool<true> shuffle{};
  /// By default, endless.
  std::optional<index_t> epochs{};
  std::int64_t seed = 42;
  /// How many partitions have their rows shuffled together. Twice as many are in memory at once.
  detail::integer mix = 2;
  /// Partition `i` belongs to worker `i % workers`.
  detail::integer workers = 1;
  detail::integer worker = 0;
};

namespace detail {
struct labels_in_rows_t {};
}  // namespace detail

/// Stands for `y` when each row of `x` is a pair, or a record of two fields, of inputs and labels.
inline constexpr detail::labels_in_rows_t labels_in_rows;

namespace detail {

template <class X, class Y>
auto partition_list(const X& x, [[maybe_unused]] const Y& y) {
  if constexpr (partitioned<Y>) {
    if (std::size(x) != std::size(y))
      fail("dask_data_feeder: x has ", std::size(x), " partitions, but y has ", std::size(y));
    constexpr const char* mismatch = "dask_data_feeder: partitions of x and y differ in length";
    std::vector<decltype(paired(*std::begin(x), *std::begin(y), mismatch))> both;
    both.reserve(std::size(x));
    for (auto labels = std::begin(y); const auto& inputs : x) both.push_back(paired(inputs, *labels++, mismatch));
    return both;
  } else {
    return std::vector<pipeline<node_t<std::ranges::range_value_t<X>>>>(std::begin(x), std::end(x));
  }
}

template <class Input, class Rule>
partitions_node<Input, Rule> make_partitions(const std::vector<pipeline<Input>>& all, const Rule& rule,
                                             const dask_feeder_options& options) {
  const shard_rule mine("dask_data_feeder", options.workers, options.worker);
  if (mine.count > std::max<index_t>(std::ssize(all), 1))
    fail("dask_data_feeder: ", mine.count, " workers cannot share ", all.size(), " partitions");
  typename partitions_node<Input, Rule>::description given{
      {}, {rule}, options.shuffle, to_size(positive("dask_data_feeder", "a mix", options.mix))};
  for (index_t i = mine.index; i < std::ssize(all); i += mine.count) {
    if (all[to_size(i)].is_endless()) fail("dask_data_feeder: partition ", i, " is endless");
    given.partitions.emplace_back(all[to_size(i)], i);
  }
  if (!options.shuffle) given.mix = 1;
  return {{}, std::make_shared<const decltype(given)>(std::move(given)), make_carryover(options.seed)};
}

template <class Input, class Rule>
auto feed_partitions(const partitions_node<Input, Rule>& rows, const dask_feeder_options& options) {
  return make_dataset(rows) | map(rows.given->feed) |
         batch(positive("dask_data_feeder", "a batch size", options.batch_size)) |
         repeat(repeat_count("dask_data_feeder", options.epochs));
}

template <class Input, class Rule>
using partition_feeder_base = decltype(feed_partitions(std::declval<partitions_node<Input, Rule>>(), {}));

}  // namespace detail

/// Batches from partitions, which are datasets that each fit in memory. An epoch has every row once, and only its
/// last batch may be short. Each partition must give the same rows whenever it is read.
template <class Input, class Rule>
class dask_data_feeder : public detail::partition_feeder_base<Input, Rule> {
  using source = detail::partitions_node<Input, Rule>;

public:
  dask_data_feeder() = default;
  /// `y` is as many partitions of labels, or `labels_in_rows`, or `no_labels`.
  template <detail::partitioned X, class Y, class Classes>
  dask_data_feeder(const X& x, const Y& y, const Classes& n_classes, const dask_feeder_options& options = {})
      : dask_data_feeder(detail::make_partitions(detail::partition_list(x, y), detail::rule_of<Y>(n_classes), options),
                         options) {}

  /// The only feed param.
  [[nodiscard]] index_t batch_size() const { return batch_size_; }
  /// As `data_feeder`'s. These read a row.
  [[nodiscard]] auto input_shape() const { return given_->feed.template shapes<0>(first_example(), batch_size_); }
  [[nodiscard]] auto output_shape() const
    requires detail::example_feeder<Rule>::labelled
  {
    return given_->feed.template shapes<1>(first_example(), batch_size_);
  }

private:
  dask_data_feeder(const source& rows, const dask_feeder_options& options)
      : detail::partition_feeder_base<Input, Rule>(
            detail::feed_partitions(rows, options).with_name("dask_data_feeder")),
        given_(rows.given),
        batch_size_(options.batch_size) {}

  [[nodiscard]] detail::element_of<Input> first_example() const {
    for (const auto& each : given_->partitions) {
      if (auto first = each.first.pass({.epoch = 0}).next()) return *std::move(first);
    }
    return {};
  }

  std::shared_ptr<const typename source::description> given_;
  index_t batch_size_ = 1;
};

template <detail::partitioned X, class Y, class Classes>
dask_data_feeder(const X& x, const Y& y, const Classes&, const dask_feeder_options& = {})
    -> dask_data_feeder<detail::node_t<typename decltype(detail::partition_list(x, y))::value_type>,
                        detail::rule_for_labels<Y, Classes>>;

}  // namespace sluice::inline SLUICE_ABI
