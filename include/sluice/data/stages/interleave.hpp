#pragma once
#include <sluice/data/stage.hpp>
#include <sluice/data/stages/interleave/cycle.hpp>

// `interleave` and `flat_map`, which read a dataset made of each element.
namespace sluice::inline SLUICE_ABI {

struct interleave_options {
  /// Above 1, the datasets are made and read on that many threads. The output is the same.
  detail::integer threads = 1;
};

namespace detail {

template <class Input, class F, bool Threaded, class Cycle = cycle_node<Input, F, Threaded>>
struct interleave_node : producer_node<item_t<Cycle>, Input> {
  static constexpr bool resumable = Cycle::resumable;
  static constexpr bool shares_state = true;
  /// The cycle's is the only one.
  static constexpr int state_version = no_state;

  Input input;
  Cycle cycle;

  [[nodiscard]] index_t size() const { return input.size() == 0 ? 0 : unknown; }
  [[nodiscard]] index_t own_threads() const { return cycle.rule.threads; }
  void describe(summary& out) const {
    // Strings that come here are most often the names of files.
    const bool guesses = out.digests == digest_kind::full || out.digests == digest_kind::brief;
    const int outer = std::exchange(out.file_guesses, guesses ? 8 : 0);
    input.describe(out);
    out.file_guesses = outer;
    out.stage(cycle.maker->name, type_name<item_t<Cycle>>(), cycle.rule.length, cycle.rule.block);
    out.identities.push_back(cycle.maker->function.identity());
    // First, so that a captured state that another stage uses too is restored by that one last.
    out.states.emplace(out.states.begin(), cycle.maker, out.lane, true, 2);
  }

  struct cursor : element_reader<Cycle> {
    cursor(const interleave_node& node, const context& where)
        : element_reader<Cycle>(node.cycle, where, {.borrows = node.own_threads() == 1}) {}
    void restore(state_reader& in) { this->input_cursor().restore(in); }
  };
};

template <bool Threaded, class F>
auto interleave_stage(const char* name, F f, index_t length, index_t block, index_t threads) {
  const cycle_rule rule{positive(name, "a cycle length", length), positive(name, "a block length", block),
                        thread_count(name, threads), -1};
  return node_stage<calls<F, true>>([=, function = box<F>(std::move(f))]<class Input>(const Input& input) {
    using held = settled_t<Input>;
    using result = result_t<F, item_t<held>>;
    using verdict = check_all<call_check<F, item_t<held>>,
                              check<dataset<result>, diagnostic::function_returns<result, diagnostic::a_dataset>>>;
    if constexpr (passes<verdict>) {
      interleave_node<held, F, Threaded> node{
          {}, settle(input), {{}, std::make_shared<part_maker<held, F>>(name, settle(input), function), rule}};
      if constexpr (node_t<result>::shares_state) node.cycle.rule.share = summarize(input).random.share;
      return node;
    } else {
      return refusal<verdict>{};
    }
  });
}

}  // namespace detail

/// Reads `cycle` of the datasets `f(element)` in turn, `block` elements at a time, in TensorFlow's order. A random
/// stage that `f` makes draws differently for each dataset and in each pass.
template <class F>
[[nodiscard]] auto interleave(F f, detail::integer cycle, detail::integer block = 1) {
  return detail::interleave_stage<false>("interleave", std::move(f), cycle, block, 1);
}
template <class F>
[[nodiscard]] auto interleave(F f, detail::integer cycle, detail::integer block, const interleave_options& options) {
  return detail::interleave_stage<true>("interleave", std::move(f), cycle, block, options.threads);
}

/// The datasets `f(element)`, end to end.
template <class F>
[[nodiscard]] auto flat_map(F f) {
  return detail::interleave_stage<false>("flat_map", std::move(f), 1, 1, 1);
}

}  // namespace sluice::inline SLUICE_ABI
