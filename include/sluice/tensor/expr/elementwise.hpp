#pragma once
#include <sluice/tensor/expr/broadcasting.hpp>

// The typing rules that all element-wise operations share.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <class T, class Op, class... Operands>
SLUICE_INLINE auto make_elementwise(Op op, Operands&&... operands) {
  if constexpr (some_line_up_by_name<shape_of<Operands>...>) {
    using longest = longest_shape<shape_of<Operands>...>;
    const auto whole = broadcast_shape(Op::name, if_of_rank<longest::rank>(operands.shape())...);
    return make_elementwise<T>(std::move(op), line_up(Op::name, std::forward<Operands>(operands), whole)...);
  } else {
    const auto shape = broadcast_shape(Op::name, operands.shape()...);
    return make_expression<T>(shape, std::move(op), std::forward<Operands>(operands)...);
  }
}

/// The element type that the arguments share: that of the first tensor, which plain scalars adopt.
template <class First, class... Rest>
consteval auto find_shared_type() {
  if constexpr (!scalar<First> || sizeof...(Rest) == 0) {
    return type<input_value<First>>;
  } else if constexpr (arithmetic<First> && (arithmetic<Rest> && ...)) {
    return type<std::common_type_t<plain<First>, plain<Rest>...>>;
  } else {
    return find_shared_type<Rest...>();
  }
}
template <class... Xs>
using shared_type = typename decltype(find_shared_type<Xs...>())::type;

/// An integer can stand for any number, and a floating-point value for any floating-point type.
template <class X, class T>
concept scalar_of = scalar<X> && (std::same_as<input_value<X>, T> || (whole_number<X> && whole_number<T>) ||
                                  (arithmetic<X> && std::floating_point<T>));

template <class T, class... Xs>
using mixing_check = check_all<std::conditional_t<scalar_of<Xs, T>, void, same_type_check<T, input_value<Xs>>>...>;

template <class T, scalar_of<T> X>
SLUICE_INLINE T scalar_as(const char* operation, const X& x) {
  if constexpr (whole_number<X> && whole_number<T>) {
    if (!fits<T>(x)) fail(operation, ": the scalar ", +x, " does not fit in ", type_name<T>());
  }
  return static_cast<T>(x);
}

template <class T, class X>
SLUICE_INLINE auto operand_of(const char* operation, X&& x) {
  if constexpr (scalar<X>) {
    return constant<T>(scalar_as<T>(operation, x));
  } else {
    return operand(std::forward<X>(x));
  }
}

// An operation's `domain<T>` is the check on its element type.
template <class T>
using any_domain = void;
template <class T>
using number_domain =
    check<arithmetic<T> && !std::same_as<T, bool>, diagnostic::wrong_element_type<T, diagnostic::number>>;
template <class T>
using integer_domain = check<whole_number<T>, diagnostic::wrong_element_type<T, diagnostic::integer>>;
template <class T>
using floating_domain = check<std::floating_point<T>, diagnostic::wrong_element_type<T, diagnostic::floating_point>>;
template <class T>
using boolean_domain = check<std::same_as<T, bool>, diagnostic::wrong_element_type<T, bool>>;

template <class Op, class... Xs>
using elementwise_check = check_all<typed_check<Xs...>, mixing_check<shared_type<Xs...>, Xs...>,
                                    typename Op::template domain<shared_type<Xs...>>, broadcast_check<Xs...>>;

/// Applies `Op` to arguments of one element type.
template <class Op, class... Xs>
SLUICE_INLINE auto apply_op(Xs&&... xs) {
  using T = shared_type<Xs...>;
  using result = decltype(Op{}(std::declval<std::conditional_t<true, const T&, Xs>>()...));
  return make_elementwise<result>(Op{}, operand_of<T>(Op::name, std::forward<Xs>(xs))...);
}

/// A public element-wise function. Being an object, it can be passed to `map`.
template <class Op, std::size_t Arity>
struct elementwise_function {
  template <tensor_like... Xs>
    requires(sizeof...(Xs) == Arity && passes<elementwise_check<Op, Xs...>>)
  [[nodiscard]] SLUICE_INLINE auto operator()(Xs&&... xs) const {
    return apply_op<Op>(std::forward<Xs>(xs)...);
  }
  template <tensor_like... Xs>
    requires(sizeof...(Xs) == Arity && !passes<elementwise_check<Op, Xs...>>)
  auto operator()(Xs&&...) const -> mistake<elementwise_check<Op, Xs...>>;
};

/// The base of operations that have a packet form for every type.
struct vectorized_op {
  template <class...>
  static constexpr bool vectorizes = true;
};

struct numeric_op : vectorized_op {
  template <class T>
  using domain = number_domain<T>;
};

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
