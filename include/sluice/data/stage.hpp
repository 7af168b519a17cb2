#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/data/node/direct_call.hpp>

// What stands on the right of `|`.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class F, class D>
using applied_t = decltype(std::declval<const F&>()(std::declval<const D&>()));

}  // namespace detail

/// A function from a dataset to a dataset that can stand on the right of `|`. Stages join with `|` too.
template <class F>
struct stage {
  F function;

  template <dataset D>
  [[nodiscard]] auto operator()(const D& input) const {
    return input | *this;
  }
};

template <class F>
stage(F) -> stage<F>;

namespace detail {

template <class First, class Second>
struct joined_stages {
  First first;
  Second second;

  template <dataset D>
  auto operator()(const D& input) const {
    if constexpr (instance_of<applied_t<First, D>, refusal>) {
      return applied_t<First, D>{};
    } else {
      return second(first(input));
    }
  }
};

/// Says that a stage calls `F` with each item, computed first if it `Settles`.
template <class F, bool Settles>
struct calls;

template <class Node, bool Settles>
using stage_argument_t =
    const read_only_t<std::conditional_t<Settles && Node::deferred, element_of<Node>, item_t<Node>>>&;

struct uncalled;

/// Stages put after such a node go through it, so that it can time them.
template <class Node>
concept profiled = Node::is_profiled;

/// A stage from `make(node)`, which returns a node or a refusal.
template <class Make, class Calls>
struct node_maker {
  Make make;

  template <class Node>
  auto operator()(const pipeline<Node>& input) const {
    if constexpr (instance_of<decltype(make(node_of(input))), refusal>) {
      return make(node_of(input));
    } else if constexpr (profiled<Node>) {
      return make_dataset(node_of(input).followed_by(make));
    } else {
      return make_dataset(make(node_of(input)));
    }
  }
};

template <class Calls = void, class Make>
stage<node_maker<Make, Calls>> node_stage(Make make) {
  return {{std::move(make)}};
}

/// The call that a stage makes of a user's generic function, or `void`.
template <class D, class F>
struct generic_call : std::type_identity<void> {};
template <dataset D, class Make, class F, bool Settles>
  requires is_generic_call<direct_call_on<F, stage_argument_t<node_t<D>, Settles>>>
struct generic_call<D, node_maker<Make, calls<F, Settles>>> : call_on<F, plain<stage_argument_t<node_t<D>, Settles>>> {
};

template <class D, class F>
using generic_call_t = typename generic_call<D, F>::type;

// An error inside a generic function should have a short trace and come once. So the function is first compiled by an
// overload of `|`, and not many templates deep. Clang falls silent after it only if that is the overload that it chose.
// GCC can choose it afterwards, which keeps the stage's own refusals on the user's line.
#ifdef __clang__
template <class D, class F>
concept calls_directly = !std::is_void_v<generic_call_t<D, F>>;
#else
template <class D, class F>
concept calls_directly =
    !std::is_void_v<generic_call_t<D, F>> && !requires { detail::make_call(generic_call_t<D, F>{}); };
#endif

/// Not a requires-clause: Clang would look at a return type first, and so compile the user's function.
template <class D, class F>
using unless_direct = std::enable_if_t<!calls_directly<D, F>, int>;

/// `Result` is only there to be compiled first.
template <class Result, class D, class F>
  requires(!instance_of<applied_t<F, D>, refusal>)
auto apply_stage(const D& input, const F& function) {
  return function(input);
}
template <class Result, class D, class F>
auto apply_stage(const D&, const F&) -> mistake<typename applied_t<F, D>::type>&&;  // Its user gets the error.

}  // namespace detail

template <dataset D, class F, detail::unless_direct<D, F> = 0>
  requires(!detail::instance_of<detail::applied_t<F, D>, detail::refusal>)
[[nodiscard]] auto operator|(const D& input, const stage<F>& next) {
  return next.function(input);
}
template <dataset D, class F, detail::unless_direct<D, F> = 0>
auto operator|(const D&, const stage<F>&) -> mistake<typename detail::applied_t<F, D>::type>;
template <class Cause, class F>
auto operator|(mistake<Cause>&&, const stage<F>&) -> mistake<Cause>&&;
template <detail::dense X, class F>
auto operator|(const X&, const stage<F>&) -> mistake<diagnostic::tensor_is_no_dataset_use_from_tensor_slices>;

template <dataset D, class F>
  requires detail::calls_directly<D, F>
[[nodiscard]] decltype(auto) operator|(const D& input, const stage<F>& next) {
  using call = detail::generic_call_t<D, F>;
  using f = typename call::function;
  using detail::nth_argument, detail::apply_stage, std::declval;
  if constexpr (call::arity == 1) {
    return apply_stage<decltype(declval<f>()(nth_argument<call, 0>()))>(input, next.function);
  } else if constexpr (call::arity == 2) {
    return apply_stage<decltype(declval<f>()(nth_argument<call, 0>(), nth_argument<call, 1>()))>(input, next.function);
  } else {
    return apply_stage<decltype(declval<f>()(nth_argument<call, 0>(), nth_argument<call, 1>(),
                                             nth_argument<call, 2>()))>(input, next.function);
  }
}

// A stage's function, not called. The common ones that have overloads also declare one that takes `uncalled`.
template <class Node, class F, class... Parameters>
auto operator|(const pipeline<Node>&, stage<F> (*)(Parameters...)) -> mistake<diagnostic::stage_needs_parentheses>;
template <class Node>
auto operator|(const pipeline<Node>&, void (*)(detail::uncalled)) -> mistake<diagnostic::stage_needs_parentheses>;

template <class First, class Second>
[[nodiscard]] stage<detail::joined_stages<First, Second>> operator|(stage<First> first, stage<Second> second) {
  return {{std::move(first.function), std::move(second.function)}};
}

}  // namespace sluice::inline SLUICE_ABI
