#pragma once
#include <sluice/data/batching/batcher.hpp>
#include <sluice/data/stage.hpp>

// `batch`, which stacks neighbours and is where a fused pipeline computes its values.
namespace sluice::inline SLUICE_ABI {

struct batch_options {
  /// Whether a short last batch is left out.
  bool drop_remainder = false;
  /// Above 1, batches, and the maps that come before them, are computed on that many threads.
  detail::integer threads = 1;
  /// Where the batches' values go, such as pinned memory. It must outlive them. By default, the heap.
  std::pmr::memory_resource* memory = nullptr;
  /// What the batches that threads make ahead may take, if they are more than two.
  detail::integer read_ahead_bytes = detail::default_read_ahead_bytes;
};

namespace detail {

struct drop_remainder_t {
  template <class Options>
    requires requires(Options options) { options.drop_remainder = true; }
  constexpr operator Options() const {
    Options options;
    options.drop_remainder = true;
    return options;
  }
};

/// The base of the stages that make batches.
template <class Input, class Plan, index_t Rows, bool Threaded>
struct batching_node : producer_node<typename batcher<Input, Plan, Rows, Threaded>::batch, Input> {
  static constexpr bool resumable = Input::resumable && encodable<batch_t<element_of<Input>>>;

  Input input;
  Plan plan;
  batching rule;

  [[nodiscard]] index_t own_threads() const { return rule.threads; }
  [[nodiscard]] index_t size() const { return rule.size(input.size()); }

  struct cursor : batcher<Input, Plan, Rows, Threaded> {
    cursor(const batching_node& node, const context& where)
        : batcher<Input, Plan, Rows, Threaded>(node.input, node.plan, node.rule, where) {}
  };
};

template <class Input, index_t Rows, bool Threaded>
struct batch_node : batching_node<Input, stacking, Rows, Threaded> {
  using held = batch_t<element_of<Input>>;

  /// The rows of all batches together.
  [[nodiscard]] index_t row_total() const {
    const index_t count = this->input.size();
    return is_known(count) && this->rule.drops_remainder ? count - (count % this->rule.rows) : count;
  }
  void describe(stage_info& out) const {
    out.set("batch", {this->rule.rows, this->rule.drops_remainder});
    out.rows = this->rule.rows;
  }
};

template <index_t Rows, bool Threaded>
auto batch_stage(index_t rows, const batch_options& options) {
  const batching rule =
      batching::of("batch", positive("batch", "a size", rows), options.drop_remainder || Rows > 0, options);
  return node_stage(
      [rule]<class Input>(const Input& input) { return batch_node<Input, Rows, Threaded>{{{}, input, {}, rule}}; });
}

}  // namespace detail

/// Stands for `{.drop_remainder = true}` wherever options have that field.
inline constexpr detail::drop_remainder_t drop_remainder;

/// Stacks `size` neighbours on a new axis 0. This is where a fused pipeline computes its values. A row that
/// throws, or whose shape differs from the first, is reported and left out; the others are still batched.
[[nodiscard]] inline auto batch(detail::integer size) { return detail::batch_stage<dyn, false>(size, {}); }
[[nodiscard]] inline auto batch(detail::integer size, const batch_options& options) {
  return detail::batch_stage<dyn, true>(size, options);
}

/// With a name for the new axis: `batch<B>(32)`.
template <index_t Name>
  requires detail::named<Name>
[[nodiscard]] auto batch(detail::integer size) {
  return detail::batch_stage<Name, false>(size, {});
}
template <index_t Name>
  requires detail::named<Name>
[[nodiscard]] auto batch(detail::integer size, const batch_options& options) {
  return detail::batch_stage<Name, true>(size, options);
}

/// With a static size, which only full batches can have: `batch<256>(drop_remainder)`.
template <index_t Size>
  requires(Size > 0)
[[nodiscard]] auto batch(detail::drop_remainder_t) {
  return detail::batch_stage<Size, false>(Size, {});
}
template <index_t Size>
  requires(Size > 0)
[[nodiscard]] auto batch(detail::drop_remainder_t, const batch_options& options) {
  return detail::batch_stage<Size, true>(Size, options);
}

void batch(detail::uncalled);

}  // namespace sluice::inline SLUICE_ABI
