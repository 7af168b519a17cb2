#pragma once
#include <sluice/data/dataset.hpp>

// What stands on the right of `|`.
namespace sluice {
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
using seen_t = const lent_t<std::conditional_t<Settles && Node::deferred, element_of<Node>, item_t<Node>>>&;

template <class T>
using never = std::enable_if_t<!std::is_same_v<T, T>>;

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

}  // namespace detail

// Never chosen. It has the compiler meet a user's function here, before the real overload does many
// templates deep, so that an error inside the function comes with a short trace.
template <class Node, class Make, class F, bool Settles>
auto operator|(const pipeline<Node>&, const stage<detail::node_maker<Make, detail::calls<F, Settles>>>&)
    -> detail::never<decltype(detail::call(std::declval<const F&>(), std::declval<detail::seen_t<Node, Settles>>()))>;

template <dataset D, class F>
  requires(!detail::instance_of<detail::applied_t<F, D>, detail::refusal>)
[[nodiscard]] auto operator|(const D& input, const stage<F>& next) {
  return next.function(input);
}
template <dataset D, class F>
auto operator|(const D&, const stage<F>&) -> typename detail::applied_t<F, D>::type;

// The same again, since compilers differ in which end of the overloads they start from.
template <class Node, class F, class Make, bool Settles>
auto operator|(const pipeline<Node>&, const stage<detail::node_maker<Make, detail::calls<F, Settles>>>&)
    -> detail::never<decltype(detail::call(std::declval<const F&>(), std::declval<detail::seen_t<Node, Settles>>()))>;

template <class First, class Second>
[[nodiscard]] stage<detail::joined_stages<First, Second>> operator|(stage<First> first, stage<Second> second) {
  return {{std::move(first.function), std::move(second.function)}};
}

}  // namespace sluice
