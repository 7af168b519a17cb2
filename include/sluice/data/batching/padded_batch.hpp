#pragma once
#include <sluice/data/batching/batch.hpp>
#include <sluice/data/batching/padding_plan.hpp>

// `padded_batch`, which batches neighbours of different lengths.
namespace sluice::inline SLUICE_ABI {

struct padded_batch_options {
  /// Whether a short last batch is left out.
  bool drop_remainder = false;
  /// These three are as in `batch_options`.
  std::pmr::memory_resource* memory = nullptr;
  detail::integer threads = 1;
  detail::integer read_ahead_bytes = detail::default_read_ahead_bytes;
};

namespace detail {

template <class Input, class Plan, index_t Rows, bool Threaded>
struct padded_batch_node : batching_node<Input, Plan, Rows, Threaded> {
  /// Formats 1 and 2 saved tokens, where rows are saved now.
  using held = token_t<settled_t<Input>>;
  static constexpr bool resumable = batching_node<Input, Plan, Rows, Threaded>::resumable && encodable<held>;

  void describe(stage_info& out) const {
    const batching& by = this->rule;
    out.set("padded_batch",
            {this->plan.text(), std::vector<index_t>(), std::vector{by.rows}, false, by.drops_remainder, max_index});
    out.rows = by.rows;
  }
  void copy_element(state_reader& in, state_writer& out) const {
    const auto write = [&](const auto& item) {
      out.write(
          stack_items<element_of<Input>>("padded_batch", 1, nullptr, [&](index_t, const auto& sink) { sink(item); }));
    };
    const auto token = in.read<held>();
    if constexpr (instance_of<held, std::optional>) expect_state(token.has_value());
    if constexpr (Input::deferred) {
      write(*token);
    } else {
      this->input.visit(token, write);
    }
  }
};

template <index_t Rows, bool Threaded, class Rules>
auto padded_batch_stage(index_t size, Rules rules, const padded_batch_options& options) {
  const batching rule =
      batching::of("padded_batch", positive("padded_batch", "a size", size), options.drop_remainder, options);
  return node_stage([rule, rules = std::move(rules)]<class Input>(const Input& input) {
    using verdict = refused_t<decltype(plan_padding<element_of<Input>>(rules))>;
    if constexpr (passes<verdict>) {
      auto plan = make_padding_plan<element_of<Input>>("padded_batch", rules, !Input::deferred);
      return padded_batch_node<Input, decltype(plan), Rows, Threaded>{{{}, input, std::move(plan), rule}};
    } else {
      return refusal<verdict>{};
    }
  });
}

}  // namespace detail

/// As `batch`, with each tensor padded at its end. `rules` is a `pad_to` or `pad_to_longest` for all fields,
/// or a record or tuple of them. An element that is too long throws `invalid_argument` in its place.
/// `Name` is for the new axis.
template <index_t Name = dyn, detail::padding_rules Rules = detail::default_padding>
  requires detail::dyn_or_named<Name>
[[nodiscard]] auto padded_batch(detail::integer size, Rules rules = detail::no_rule) {
  return detail::padded_batch_stage<Name, false>(size, std::move(rules), {});
}
template <index_t Name = dyn, detail::padding_rules Rules>
  requires detail::dyn_or_named<Name>
[[nodiscard]] auto padded_batch(detail::integer size, Rules rules, const padded_batch_options& options) {
  return detail::padded_batch_stage<Name, true>(size, std::move(rules), options);
}
template <index_t Name = dyn>
  requires detail::dyn_or_named<Name>
[[nodiscard]] auto padded_batch(detail::integer size, const padded_batch_options& options) {
  return padded_batch<Name>(size, detail::no_rule, options);
}

void padded_batch(detail::uncalled);

}  // namespace sluice::inline SLUICE_ABI
