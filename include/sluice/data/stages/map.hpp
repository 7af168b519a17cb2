#pragma once
#include <sluice/data/stage.hpp>

// `map`, whose function is called wherever its results are first needed.
namespace sluice::inline SLUICE_ABI {

struct map_options {
  /// Above 1, this function and the maps fused with it run on that many threads. The output is the same.
  detail::integer threads = 1;
};

namespace detail {

template <class Input, class F, bool Threaded>
struct map_node : adaptor_node<Input> {
  using item = result_t<F, item_t<Input>>;
  static constexpr stage_role role = stage_role::function;

  static constexpr bool deferred = true;
  static constexpr bool indexable = Input::indexable;
  static constexpr bool threaded = Threaded || Input::threaded;

  box<F> function;
  index_t workers;

  [[nodiscard]] SLUICE_INLINE token_t<Input> token_at(index_t position) const { return this->input.token_at(position); }
  [[nodiscard]] index_t threads() const { return std::max(workers, this->input.threads()); }
  void describe(stage_info& out) const {
    out.set("map", {its_element_type});
    out.keeps_places = true;
    out.addresses.push_back(function.identity());
  }
  SLUICE_INLINE void visit(const token_t<Input>& held, const auto& sink) const {
    this->input.visit(held, [&](const auto& value) SLUICE_INLINE_LAMBDA { call_into(*function, value, sink); });
  }

  struct cursor : cursor_t<Input> {
    cursor(const map_node& node, const context& where) : cursor_t<Input>(node.input, where) {}

    void save(stage_state& out) const { out.add_input(static_cast<const cursor_t<Input>&>(*this)); }
    void restore(stage_reader& in) { in.restore_input(static_cast<cursor_t<Input>&>(*this)); }
  };
};

template <class F, class Item, class Shown = F>
using map_check = check_all<
    call_check<F, Item, Shown>,
    check<!std::is_void_v<result_t<F, Item>>, diagnostic::function_returns<void, diagnostic::an_element>>,
    check<!surely_dangles<Shown, Item, result_t<F, Item>>, diagnostic::eigen_expression_may_dangle_call_eval<Shown>>>;

template <bool Threaded, class F>
auto map_stage(F f, index_t threads) {
  return node_stage<calls<F, false>>([function = box<F>(std::move(f)), threads]<class Input>(const Input& input) {
    using verdict = map_check<F, item_t<Input>>;
    if constexpr (passes<verdict>) {
      return map_node<Input, F, Threaded>{{input}, function, threads};
    } else {
      return refusal<verdict>{};
    }
  });
}

}  // namespace detail

/// `f(element)`. The function is called as const, at most once per element per pass, and perhaps not at
/// all for one that is discarded. It sees read-only views and may return expressions over them.
template <class F>
[[nodiscard]] auto map(F f) {
  return detail::map_stage<false>(std::move(f), 1);
}
template <class F>
[[nodiscard]] auto map(F f, const map_options& options) {
  return detail::map_stage<true>(std::move(f), detail::thread_count("map", options.threads));
}

void map(detail::uncalled);

}  // namespace sluice::inline SLUICE_ABI
