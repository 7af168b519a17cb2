#pragma once
#include <sluice/data/engine/digest.hpp>
#include <sluice/data/stage.hpp>

namespace sluice {
namespace detail {

template <class F, class State>
using with_state = bound_first<F, State>;

/// A state that holds no view or expression. Containers stay what they are.
template <class State>
using kept_state = std::conditional_t<foreign<State>, plain<State>, owned_t<State>>;

template <class State, class X>
State keep_state(X&& x, pool* from) {
  if constexpr (foreign<State> || !std::same_as<owned_t<State>, State>) {
    return std::forward<X>(x);
  } else {
    return own(std::forward<X>(x), from);
  }
}

/// A number given as the initial state takes the type that the function returns, so `0` can start a sum of int64s.
template <class Initial, class Returned>
using widened_state =
    typename std::conditional_t<arithmetic<Initial> && arithmetic<Returned>, std::common_type<Initial, plain<Returned>>,
                                std::type_identity<kept_state<Initial>>>::type;

template <class Result>
concept state_and_output = tuple_like<Result> && std::tuple_size_v<Result> == 2;

template <class Input, class F, class State,
          class Output = owned_t<member_t<1, result_t<with_state<F, const State&>, item_t<Input>>>>>
struct scan_node : producer_node<Output> {
  static constexpr bool resumable = Input::resumable && saveable<State>;

  Input input;
  box<F> function;
  box<State> initial;

  [[nodiscard]] index_t size() const { return input.size(); }
  void describe(outline& out) const {
    input.describe(out);
    out.stage("scan", type_name<State>(), type_name<Output>());
    out.identities.push_back(function.identity());
    digest(out, *initial);
  }

  class cursor {
  public:
    cursor(const scan_node& node, context where)
        : node_(node), buffers_(where.buffers()), input_(node.input, where), state_(*node.initial) {}

    bool next(std::optional<Output>& out) {
      if (!pull_one(input_, held_)) return false;
      node_.input.visit(std::as_const(held_), [&](const auto& item) {
        call_into(with_state<F, const State&>{*node_.function, state_}, item, [&]<class Result>(Result&& result) {
          out = own(std::get<1>(std::forward<Result>(result)), buffers_);  // First: it may read the old state.
          // NOLINTNEXTLINE(bugprone-use-after-move): each use takes another member
          state_ = keep_state<State>(std::get<0>(std::forward<Result>(result)), buffers_);
        });
      });
      return true;
    }
    void save(state_writer& out) const { out.write(state_, input_); }
    void restore(state_reader& in) { in.read(state_, input_); }

  private:
    const scan_node& node_;
    pool* buffers_;
    cursor_t<Input> input_;
    token_t<Input> held_{};
    State state_;
  };
};

}  // namespace detail

/// `f(state, element)` returns a pair of the next state and the output. Each pass starts from `initial`.
template <class Initial, class F>
[[nodiscard]] auto scan(Initial initial, F f) {
  using first_state = detail::kept_state<Initial>;
  using step = detail::with_state<F, const first_state&>;
  return detail::node_stage<detail::calls<step, true>>([start = detail::keep_state<first_state>(std::move(initial),
                                                                                                nullptr),
                                                        function = detail::box<F>(std::move(f))]<class Input>(
                                                           const Input& input) {
    using held = detail::settled_t<Input>;
    using result = detail::result_t<step, detail::item_t<held>>;
    using verdict =
        detail::check_all<detail::call_check<step, detail::item_t<held>, F>,
                          detail::check<detail::state_and_output<result>,
                                        diagnostic::function_returns<result, diagnostic::pair_of_state_and_output>>>;
    if constexpr (detail::passes<verdict>) {
      using state = detail::widened_state<first_state, detail::member_t<0, result>>;
      return detail::scan_node<held, F, state>{
          {}, detail::settle(input), function, detail::box<state>(static_cast<state>(start))};
    } else {
      return detail::refusal<verdict>{};
    }
  });
}

namespace detail {
template <class D, class Initial, class F>
using reduce_dataset_check = call_check<with_state<F, kept_state<Initial>>, element_t<D>, F>;
}

/// Folds one pass: `state = f(std::move(state), element)`, from `initial`.
template <dataset D, class Initial, class F>
  requires detail::passes<detail::reduce_dataset_check<D, Initial, F>>
[[nodiscard]] auto reduce(const D& input, Initial initial, const F& f) {
  using state_t =
      detail::widened_state<Initial,
                            detail::result_t<detail::with_state<F, detail::kept_state<Initial>>, element_t<D>>>;
  auto state = static_cast<state_t>(detail::keep_state<detail::kept_state<Initial>>(std::move(initial), nullptr));
  for (const auto& element : input) {
    detail::call_into(detail::with_state<F, state_t>{f, std::move(state)}, element,
                      [&]<class Result>(Result&& result) {  // NOLINT(bugprone-use-after-move): assigned at once
                        state = detail::keep_state<state_t>(std::forward<Result>(result), detail::scratch());
                      });
  }
  return state;
}
template <dataset D, class Initial, class F>
  requires(!detail::passes<detail::reduce_dataset_check<D, Initial, F>>)
auto reduce(const D&, Initial, const F&) -> detail::reduce_dataset_check<D, Initial, F>;

/// The number of elements: `size()` if that is known, and otherwise found by reading epoch 0.
template <dataset D>
[[nodiscard]] index_t count(const D& input) {
  if (input.is_endless()) detail::fail("count: the input is endless");
  const std::optional<index_t> known = input.size();
  return known ? *known : std::ranges::distance(input.pass({.epoch = 0}));
}

}  // namespace sluice
