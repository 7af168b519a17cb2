#pragma once
#include <sluice/data/dataset.hpp>

// `reduce`, which folds a pass into one value.
namespace sluice::inline SLUICE_ABI {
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

template <class D, class Initial, class F>
using reduce_dataset_check = call_check<with_state<F, kept_state<Initial>>, element_t<D>, F>;

}  // namespace detail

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
auto reduce(const D&, Initial, const F&) -> mistake<detail::reduce_dataset_check<D, Initial, F>>;

}  // namespace sluice::inline SLUICE_ABI
