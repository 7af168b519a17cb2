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
  static constexpr bool carries_over = true;
  /// The cycle's is the only one.
  static constexpr int state_version = no_state;

  using held = token_t<Input>;
  using inner = typename Cycle::inner;

  Input input;
  Cycle cycle;
  std::shared_ptr<carryover> carries = cycle.carries;

  [[nodiscard]] index_t size() const { return input.size() == 0 ? 0 : unknown; }
  [[nodiscard]] index_t own_threads() const { return cycle.rule.threads; }
  void describe(stage_info& out) const {
    out.set(cycle.maker->name, {its_element_type, cycle.rule.length, cycle.rule.block});
    out.addresses.push_back(cycle.maker->function.identity());
    out.carries = carries;
    out.draws = random_use::inner_datasets;
  }
  stage_info describe_part(state_reader& in, std::shared_ptr<const void>& owner) const {
    const auto made = std::make_shared<std::pair<held, shared_dataset>>(in.read<held>(), nullptr);
    if constexpr (instance_of<held, std::optional>) expect_state(made->first.has_value());
    made->second = cycle.maker->make(made->first);
    owner = made;
    return description_of(node_in<inner>(made->second));
  }
  [[nodiscard]] bool opens_file(const std::string& name) const
    requires inner::carries_over && std::constructible_from<element_of<Input>, std::string> &&
             std::invocable<const F&, const element_of<Input>&>
  {
    try {
      const element_of<Input> element(name);  // NOLINT(performance-unnecessary-copy-initialization): or a path
      return any_stage(outline_of(node_of((*cycle.maker->function)(element))),
                       [](const stage_info& each) { return each.reads_files; });
    } catch (const io_error&) {
      throw;
    } catch (const std::exception&) {
      return file_exists(name);  // A reader throws of a damaged file.
    }
  }

  struct cursor : element_reader<Cycle> {
    cursor(const interleave_node& node, const context& where)
        : element_reader<Cycle>(node.cycle, where, {.borrows = node.own_threads() == 1}) {}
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
          {},
          settle(input),
          {{},
           std::make_shared<const part_maker<held, F>>(part_maker<held, F>{name, settle(input), function}),
           rule,
           make_carryover(std::nullopt)}};
      if constexpr (node_t<result>::carries_over) node.cycle.rule.share = share_of(outline_of(input));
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
