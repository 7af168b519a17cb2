#pragma once
#include <sluice/data/node/function.hpp>

// A call of a user's function with no template between, so that an error inside the function is short and comes once.
namespace sluice::inline SLUICE_ABI::detail {

template <class F, class... Arguments>
struct direct_call {
  using function = const F&;
  static constexpr std::size_t arity = sizeof...(Arguments);
  template <std::size_t I>
  using argument = std::tuple_element_t<I, std::tuple<Arguments...>>;
};

template <class F, class... Arguments>
auto make_call(direct_call<F, Arguments...>) -> decltype(std::declval<const F&>()(std::declval<Arguments>()...));

template <class Call, std::size_t I>
auto nth_argument() -> typename Call::template argument<I>;

template <class F, class... Arguments>
struct unbound_call : std::type_identity<direct_call<F, Arguments...>> {};
template <class F, class Extra, class... Arguments>
struct unbound_call<bound_first<F, Extra>, Arguments...> : unbound_call<F, Extra, Arguments...> {};
template <class F, class Extra, class... Arguments>
struct unbound_call<bound_last<F, Extra>, Arguments...> : unbound_call<F, Arguments..., Extra&> {};

struct has_call_operator {
  void operator()();
};
template <class F>
struct beside_call_operator : F, has_call_operator {};

/// Its `operator()` is a template or is overloaded.
template <class F>
concept generic_function = std::is_class_v<F> && !std::is_final_v<F> && !fixed_signature<F> &&
                           !requires { &beside_call_operator<F>::operator(); };

/// The rival suits the object better and the arguments worse. So a call is ambiguous just if `F`'s parameters take the
/// arguments, and finding that out compiles no code of the user's.
template <class F>
struct with_rival : F {
  using F::operator();
  void operator()(...);
};

template <class Call>
inline constexpr bool is_generic_call = false;
template <generic_function F, class... Arguments>
inline constexpr bool is_generic_call<direct_call<F, Arguments...>> =
    // NOLINTNEXTLINE(readability-implicit-bool-conversion): it is a bool
    sizeof...(Arguments) <= 3 && !requires(with_rival<F>& f) { f(std::declval<Arguments>()...); };

template <class F, class X>
struct call_on : unbound_call<F, const X&> {};
template <class F, class A, class B, class... Rest>
  requires is_generic_call<typename unbound_call<F, const A&, const B&, const Rest&...>::type>
struct call_on<F, std::tuple<A, B, Rest...>> : unbound_call<F, const A&, const B&, const Rest&...> {};

/// As `call` would make it.
template <class F, class X>
using direct_call_on = typename call_on<F, plain<X>>::type;

}  // namespace sluice::inline SLUICE_ABI::detail
