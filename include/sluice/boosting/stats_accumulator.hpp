#pragma once
#include <sluice/boosting/binned.hpp>

#include <functional>
#include <mutex>

// Gathers the gradients and hessians from which a tree's splits are chosen.
namespace sluice::inline SLUICE_ABI {

struct stats_options {
  /// Needed if the shapes are `dyn`.
  std::optional<index_t> classes{};
  /// If given, storage is dense, `add_binned` can be used, and other keys are refused.
  std::optional<stats_bounds> bounds{};
  std::string name = "stats_accumulator";
  /// If false, it cannot be used until its `initializer()` has been called, or it has been restored.
  bool initialized = true;
};

/// An add that waits for a stamp. Calling it says whether that was current.
using scheduled_add = std::function<bool(detail::stamp_argument)>;

/// Runs a list of scheduled adds, or a list of such lists, each by itself, and says which were applied.
template <std::ranges::input_range Adds = std::vector<scheduled_add>>
std::vector<bool> run_handler_scheduled_ops(const Adds& adds, detail::stamp_argument stamp) {
  std::vector<bool> applied;
  for (const auto& each : adds) {
    if constexpr (std::ranges::input_range<decltype(each)>) {
      for (const bool one : run_handler_scheduled_ops(each, stamp)) applied.push_back(one);
    } else {
      applied.push_back(each(stamp));
    }
  }
  return applied;
}

namespace detail {

template <class Layout>
struct stats_state {
  stats_state(std::int64_t first, Layout layout, const stats_options& options)
      : name(options.name),
        blank(layout, options.bounds),
        table(blank),
        stamp(first),
        initialized(options.initialized) {}

  [[nodiscard]] std::unique_lock<std::mutex> lock(const char* operation) {
    std::unique_lock held(mutex);
    if (!initialized) fail<failed_precondition>(operation, ": ", name, " is not initialized");
    return held;
  }

  /// Applies `change` and counts an update, if the stamp is current.
  bool update(const char* operation, std::int64_t given, const auto& change) {
    const auto held = lock(operation);
    if (given != stamp) return false;
    change();
    ++num_updates;
    return true;
  }

  void expect_stamp(const char* operation, std::int64_t given) const {
    if (given != stamp) fail<failed_precondition>(operation, ": the stamp of ", name, " is ", stamp, ", not ", given);
  }

  void replace(std::int64_t new_stamp, index_t updates, stats_table<Layout>&& sums) {
    const std::lock_guard held(mutex);
    table = std::move(sums);
    stamp = new_stamp;
    num_updates = updates;
    initialized = true;
  }

  const std::string name;
  /// Never changes, so arguments are checked against it without the lock.
  const stats_table<Layout> blank;
  std::mutex mutex;
  stats_table<Layout> table;
  std::int64_t stamp;
  index_t num_updates = 0;
  bool initialized;
};

struct stats_access {
  static auto& state(const auto& stats) { return *stats.state_; }
};

}  // namespace detail

/// Sums gradients and hessians by partition, feature id and dimension, in double. The shapes are one row's: `[]`
/// and `[]`, `[c]` and `[c]`, or `[c]` and `[c, c]`. It is a shared handle that any thread may use, and a call that
/// throws changes nothing.
template <class Gradient = shape<>, class Hessian = Gradient>
  requires detail::scalar_diagonal_or_full<Gradient, Hessian>
class stats_accumulator {
  using layout = detail::stats_layout<Gradient, Hessian>;
  using table = detail::stats_table<layout>;
  using stamp_argument = detail::stamp_argument;

  template <class G, class H>
  using rows = detail::stats_rows<Gradient, Hessian, detail::stats_value<G, H>>;
  template <class Shape>
  using column = detail::tensor_of<float, detail::stacked_shape<dyn, Shape>>;

  template <class P, class F, class G, class H>
  using columns_check = detail::check_all<detail::ids_check<P, shape<dyn>>, detail::ids_check<F, shape<dyn, 2>>,
                                          detail::stats_check<Gradient, Hessian, G, H>>;
  template <class B, class P, class G, class H>
  using binned_check = detail::check_all<
      detail::typed_check<B, P>,
      detail::input_check<B, std::conditional_t<sizeof(detail::input_value<B>) == 2, std::uint16_t, std::uint8_t>,
                          shape<dyn, dyn>>,
      detail::ids_check<P, shape<dyn>>, detail::stats_check<Gradient, Hessian, G, H>>;

public:
  explicit stats_accumulator(stamp_argument stamp_token, const stats_options& options = {})
      : state_(std::make_shared<detail::stats_state<layout>>(stamp_token.value, checked_layout(options), options)) {}

  /// Adds the rows and returns true if the stamp is current; otherwise drops them. `feature_ids` is `[n, 2]`:
  /// feature ids and dimensions. An integer in the place of either ids stands for every row's.
  template <tensor_like P = tensor<std::int32_t, dyn>, tensor_like F = tensor<std::int64_t, dyn, 2>,
            tensor_like G = column<Gradient>, tensor_like H = column<Hessian>>
    requires detail::passes<columns_check<P, F, G, H>>
  bool add(stamp_argument stamp, const P& partition_ids, const F& feature_ids, const G& gradients, const H& hessians) {
    const rows<G, H> given("add", state_->blank, partition_ids, feature_ids, gradients, hessians);
    return state_->update("add", stamp.value, [&] { given.add_to(state_->table); });
  }
  template <tensor_like P, tensor_like F, tensor_like G, tensor_like H>
    requires(!detail::passes<columns_check<P, F, G, H>>)
  auto add(stamp_argument, const P&, const F&, const G&, const H&) -> mistake<columns_check<P, F, G, H>>;

  /// Checks and copies the columns now, and adds them when run.
  template <tensor_like P = tensor<std::int32_t, dyn>, tensor_like F = tensor<std::int64_t, dyn, 2>,
            tensor_like G = column<Gradient>, tensor_like H = column<Hessian>>
    requires detail::passes<columns_check<P, F, G, H>>
  [[nodiscard]] scheduled_add schedule_add(const P& partition_ids, const F& feature_ids, const G& gradients,
                                           const H& hessians) {
    rows<G, H> given("schedule_add", state_->blank, partition_ids, feature_ids, gradients, hessians);
    given.own();
    return [to = state_, given](stamp_argument stamp) {
      return to->update("add", stamp.value, [&] { given.add_to(to->table); });
    };
  }
  template <tensor_like P, tensor_like F, tensor_like G, tensor_like H>
    requires(!detail::passes<columns_check<P, F, G, H>>)
  auto schedule_add(const P&, const F&, const G&, const H&) -> mistake<columns_check<P, F, G, H>>;

  /// As one `add` of every cell of `bins`, a `[n, dimensions]` matrix of uint8 or uint16: the bucket is the feature
  /// id, and the column the dimension. The other arguments have a row for each of its rows, even with `.rows`.
  template <tensor_like B, tensor_like P, tensor_like G, tensor_like H>
    requires detail::passes<binned_check<B, P, G, H>>
  bool add_binned(stamp_argument stamp, const B& bins, const P& partition_ids, const G& gradients, const H& hessians,
                  const binned_options& options = {}) {
    const table& blank = state_->blank;
    if (!blank.bounds) detail::fail<failed_precondition>("add_binned: ", name(), " has no .bounds");
    const index_t threads = detail::thread_count("add_binned", options.threads);
    const detail::stats_values<Gradient, Hessian, detail::stats_value<G, H>> values("add_binned", blank.layout,
                                                                                    gradients, hessians);
    const auto matrix = detail::readable(bins);
    values.expect_rows("add_binned", "bins", matrix.extent(0));
    if (matrix.extent(1) != blank.bounds->dimensions)
      detail::fail("add_binned: expected ", blank.bounds->dimensions.value, " columns, got ", matrix.extent(1));
    const auto groups = [&] {
      if constexpr (detail::whole_number<P>) {
        return detail::row_groups(partition_ids, values.size(), options, blank.bounds->partitions);
      } else {
        const auto ids = detail::readable(partition_ids);
        values.expect_rows("add_binned", "partition ids", ids.size());
        return detail::row_groups(ids.data(), values.size(), options, blank.bounds->partitions);
      }
    }();
    const detail::binned_adder<layout, detail::input_value<B>, detail::stats_value<G, H>> adder{
        blank.layout,           matrix.data(), matrix.extent(1), blank.bounds->buckets, values.gradients.data(),
        values.hessians.data(), groups};
    adder.check_bins();
    return state_->update("add_binned", stamp.value, [&] { detail::add_groups(state_->table, adder, threads); });
  }
  template <tensor_like B, tensor_like P, tensor_like G, tensor_like H>
    requires(!detail::passes<binned_check<B, P, G, H>>)
  auto add_binned(stamp_argument, const B&, const P&, const G&, const H&, const binned_options& = {})
      -> mistake<binned_check<B, P, G, H>>;

  /// Returns the sums, empties the accumulator and moves to `next_stamp`.
  flushed_stats<Gradient, Hessian> flush(stamp_argument stamp, stamp_argument next_stamp) {
    flushed_stats<Gradient, Hessian> sums;
    move_on("flush", stamp.value, next_stamp.value, [&] {
      sums.num_updates = state_->num_updates;
      std::tie(sums.partition_ids, sums.feature_ids, sums.gradients, sums.hessians) =
          detail::columns_of<float>(state_->table);
    });
    return sums;
  }
  /// `flush` without its result.
  void clear(stamp_argument stamp, stamp_argument next_stamp) {
    move_on("clear", stamp.value, next_stamp.value, [] {});
  }

  /// Histogram subtraction: partition `rest` becomes `whole` less `part`, which spares adding its rows.
  void subtract(stamp_argument stamp, std::int32_t whole, std::int32_t part, std::int32_t rest) {
    const auto held = state_->lock("subtract");
    state_->expect_stamp("subtract", stamp.value);
    for (const std::int32_t partition : {whole, part, rest}) {
      if (!state_->blank.admits({partition, 0, 0}))
        detail::fail("subtract: the partition ", partition, " is outside the bounds");
    }
    if (whole == part || whole == rest || part == rest)
      detail::fail("subtract: expected three different partitions, got ", whole, ", ", part, " and ", rest);
    state_->table.subtract(whole, part, rest);
  }

  /// Adds the sums and updates of another accumulator, which has the same stamp and is left as it is.
  void merge(const stats_accumulator& other) {
    if (other == *this) detail::fail("merge: an accumulator cannot be merged into itself");
    const auto [stamp, updates, columns] = other.snapshot("merge");
    const auto given = read_columns("merge", columns);
    const auto held = state_->lock("merge");
    state_->expect_stamp("merge", stamp);
    given.add_to(state_->table);
    state_->num_updates += updates;
  }

  [[nodiscard]] serialized_stats<Gradient, Hessian> serialize() const {
    const auto [stamp, updates, columns] = snapshot<float>("serialize");
    return {stamp, updates, std::get<0>(columns), std::get<1>(columns), std::get<2>(columns), std::get<3>(columns)};
  }

  /// Replaces the whole state, whatever the stamp is. Rows may come in any order, and repeat.
  template <tensor_like P = tensor<std::int32_t, dyn>, tensor_like F = tensor<std::int64_t, dyn, 2>,
            tensor_like G = column<Gradient>, tensor_like H = column<Hessian>>
    requires detail::passes<columns_check<P, F, G, H>>
  void deserialize(stamp_argument stamp, detail::integer num_updates, const P& partition_ids, const F& feature_ids,
                   const G& gradients, const H& hessians) {
    if (num_updates < 0) detail::fail("deserialize: expected num_updates of 0 or more, got ", num_updates.value);
    table sums = state_->blank;
    rows<G, H>("deserialize", sums, partition_ids, feature_ids, gradients, hessians).add_to(sums);
    state_->replace(stamp.value, num_updates, std::move(sums));
  }
  void deserialize(const serialized_stats<Gradient, Hessian>& from) {
    deserialize(from.stamp, from.num_updates, from.partition_ids, from.feature_ids, from.gradients, from.hessians);
  }

  /// As `serialize` and `deserialize`, but the sums stay double, so a resumed run is exact.
  void save(state_writer& out) const { out.write(label(), snapshot("save")); }
  void restore(state_reader& in) {
    detail::expect_label(in, label());
    const auto [stamp, updates, columns] = in.read<decltype(snapshot(""))>();
    const auto sums = std::make_shared<table>(state_->blank);
    read_columns("restore", columns).add_to(*sums);
    detail::state_access::defer(
        in, [to = state_, at = stamp, count = updates, sums] { to->replace(at, count, std::move(*sums)); });
  }

  /// A function that makes the accumulator usable. Calling it again changes nothing.
  [[nodiscard]] auto initializer() const {
    return [to = state_] {
      const std::lock_guard held(to->mutex);
      to->initialized = true;
    };
  }
  /// Handles to this same state.
  [[nodiscard]] stats_accumulator resource_handle() const { return *this; }
  [[nodiscard]] stats_accumulator saveable() const { return *this; }

  [[nodiscard]] const std::string& name() const { return state_->name; }
  [[nodiscard]] std::int64_t stamp() const {
    const auto held = state_->lock("stamp");
    return state_->stamp;
  }
  /// Whether they are handles to one state.
  friend bool operator==(const stats_accumulator& a, const stats_accumulator& b) {
    return a.state_.get() == b.state_.get();
  }

private:
  friend detail::stats_access;

  static layout checked_layout(const stats_options& options) {
    const index_t known = Gradient::dynamic_rank == 0 ? Gradient{}.size() : dyn;
    if (known == dyn && !options.classes) detail::fail("stats_accumulator: with dyn shapes, give .classes");
    const layout made{detail::positive("stats_accumulator", "a number of classes", options.classes.value_or(known))};
    if (known != dyn && made.classes != known)
      detail::fail("stats_accumulator: the shapes have ", known, " classes, not ", made.classes);
    const stats_bounds bounds = options.bounds.value_or(stats_bounds{});
    for (const index_t bound : {bounds.partitions, bounds.dimensions, bounds.buckets}) {
      if (bound < 1 || bound > INT32_MAX)
        detail::fail("stats_accumulator: expected bounds from 1 to 2^31 - 1, got ", bound);
    }
    (void)detail::checked_size("stats_accumulator",
                               detail::extents<5>{bounds.dimensions, bounds.buckets, made.classes, made.classes, 16});
    return made;
  }

  [[nodiscard]] std::string label() const {
    return detail::join("stats_accumulator of ", state_->blank.layout.gradient().extents(), " and ",
                        state_->blank.layout.hessian().extents());
  }

  template <class T = double>
  [[nodiscard]] auto snapshot(const char* operation) const {
    const auto held = state_->lock(operation);
    return std::tuple(state_->stamp, state_->num_updates, detail::columns_of<T>(state_->table));
  }

  [[nodiscard]] detail::stats_rows<Gradient, Hessian, double> read_columns(const char* operation,
                                                                           const auto& columns) const {
    return {operation,           state_->blank, std::get<0>(columns), std::get<1>(columns), std::get<2>(columns),
            std::get<3>(columns)};
  }

  void move_on(const char* operation, std::int64_t stamp, std::int64_t next, const auto& first) {
    const auto held = state_->lock(operation);
    state_->expect_stamp(operation, stamp);
    if (next == stamp) detail::fail(operation, ": the next stamp must differ from ", stamp);
    first();
    state_->table.clear();
    state_->num_updates = 0;
    state_->stamp = next;
  }

  std::shared_ptr<detail::stats_state<layout>> state_;
};

template <class Gradient, class Hessian>
inline constexpr bool detail::defers_restore<stats_accumulator<Gradient, Hessian>> = true;

}  // namespace sluice::inline SLUICE_ABI
