#pragma once
#include <sluice/data/node/dangling.hpp>
#include <sluice/data/node/read_only.hpp>

// How a user's function is stored and called.
namespace sluice::inline SLUICE_ABI::detail {

/// Makes any function cheap to copy and assignable, as a range-v3 view needs.
template <class F>
class box {
public:
  explicit box(F f) : function_(std::make_shared<const F>(std::move(f))) {}
  SLUICE_INLINE const F& operator*() const { return *function_; }
  [[nodiscard]] const void* identity() const { return static_cast<const void*>(function_.get()); }

private:
  std::shared_ptr<const F> function_;
};
template <class F>
  requires std::is_empty_v<F> && std::semiregular<F>
class box<F> {
public:
  explicit box(F) {}
  SLUICE_INLINE const F& operator*() const { return function_; }
  [[nodiscard]] static const void* identity() { return &function_; }

private:
  static inline const F function_{};
};

/// Its parameter types are spelled out, so asking whether it takes something compiles no code of the user's.
template <class F>
concept fixed_signature = std::is_pointer_v<F> || requires { &F::operator(); } || requires { requires F::is_fixed; };

/// `f` with one more argument in front.
template <class F, class Extra>
struct bound_first {
  static constexpr bool is_fixed = fixed_signature<F>;
  const F& f;
  Extra&& extra;

  template <class... Xs>
  SLUICE_INLINE auto operator()(const Xs&... xs) const -> decltype(f(std::declval<Extra>(), xs...)) {
    return f(std::forward<Extra>(extra), xs...);
  }
};

/// `f` with one more argument behind.
template <class F, class Extra>
struct bound_last {
  static constexpr bool is_fixed = fixed_signature<F>;
  const F& f;
  Extra& extra;

  template <class... Xs>
  SLUICE_INLINE auto operator()(const Xs&... xs) const -> decltype(f(xs..., extra)) {
    return f(xs..., extra);
  }
};

template <class F, class X>
inline constexpr bool takes_members = false;
template <class F, class... Members>
  requires(sizeof...(Members) > 1) && requires(const F& f, const Members&... members) { f(members...); }
inline constexpr bool takes_members<F, std::tuple<Members...>> = true;

/// As in tf.data, a tuple's members become the arguments if the function takes that many.
template <class F, class A, class B, class... Rest>
SLUICE_INLINE auto call(const F& f, const std::tuple<A, B, Rest...>& x)
    -> decltype(f(std::declval<const A&>(), std::declval<const B&>(), std::declval<const Rest&>()...)) {
  return std::apply(f, x);
}
// Not a requires-clause: Clang would look at the return type first, and so compile the function for a tuple.
template <class F, class X, std::enable_if_t<!takes_members<F, X>, int> = 0>  // NOLINT(modernize-use-constraints)
SLUICE_INLINE auto call(const F& f, const X& x) -> decltype(f(x)) {
  return f(x);
}

template <class F, class X>
concept callable = requires(const F& f, const X& x) { detail::call(f, x); };

struct not_callable {};

/// How `F` takes an item. `owned` is for a function that spells out a parameter type to which the read-only
/// item does not convert, such as a view when the item is an expression.
template <class F, class Item, bool Fixed = fixed_signature<F>, class = void>
struct calling {
  using result = not_callable;
};
template <class F, class Item, bool Fixed>
struct calling<
    F, Item, Fixed,
    std::void_t<decltype(detail::call(std::declval<const F&>(), std::declval<const read_only_t<Item>&>()))>> {
  using result = decltype(detail::call(std::declval<const F&>(), std::declval<const read_only_t<Item>&>()));
  static constexpr bool owned = false;
};
template <class F, class Item>
  requires(!callable<F, read_only_t<Item>> && callable<F, owned_t<Item>>)
struct calling<F, Item, true, void> {
  using result = decltype(detail::call(std::declval<const F&>(), std::declval<const owned_t<Item>&>()));
  static constexpr bool owned = true;
};

template <class F, class Item>
using result_t = plain<typename calling<F, plain<Item>>::result>;

template <class Result, class F, class... Parameters>
void changes_its_object(Result (F::*)(Parameters...));

template <class F>
inline constexpr bool is_mutable = requires { detail::changes_its_object(&F::operator()); };

template <class F, class X>
concept only_callable_if_mutable =
    !callable<F, X> && (requires(F& f, const X& x) { f(x); } || takes_members<std::reference_wrapper<F>, X>);

/// Why `F` cannot be called. It is asked only then, so no function is compiled a second time.
template <class F, class Item>
struct cannot_call;

template <class F, class Item>
struct reworded<cannot_call<F, Item>>
    : std::conditional<is_mutable<F> || only_callable_if_mutable<F, read_only_t<Item>>,
                       diagnostic::function_is_called_as_const_use_scan<F>,
                       diagnostic::function_cannot_take<F, owned_t<Item>>> {};

template <class F, class Item, class Shown = F>
using call_check = check<!std::same_as<result_t<F, Item>, not_callable>, cannot_call<Shown, Item>>;

template <class F, class Item>
using predicate_check =
    check_all<call_check<F, Item>, check<std::is_constructible_v<bool, result_t<F, Item>>,
                                         diagnostic::function_returns<owned_t<result_t<F, Item>>, bool>>>;

template <class F, class X, class Sink>
SLUICE_INLINE void pass_on(const F& f, const X& x, const Sink& sink) {
  if constexpr (refers_to_matrix<plain<decltype(detail::call(f, x))>>) {
    pass_on_unless_dangling([&]() -> decltype(auto) { return detail::call(f, x); }, sink);
  } else {
    sink(detail::call(f, x));
  }
}

/// Hands `f(item)` to `sink`. The result may refer to the read-only item, so it is passed on, not returned.
template <class F, class Item, class Sink>
SLUICE_INLINE void call_into(const F& f, const Item& item, const Sink& sink) {
  if constexpr (calling<F, Item>::owned) {
    const auto copy = own(item, scratch());
    pass_on(f, copy, sink);
  } else {
    const auto& seen = read_only_item(item);
    pass_on(f, seen, sink);
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail
