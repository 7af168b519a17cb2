#pragma once
#include <sluice/tensor/expr/evaluate.hpp>

// Puts a tensor's axes in another order.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <std::size_t Rank>
constexpr extents<Rank> inverse_of(const extents<Rank>& order) {
  extents<Rank> places{};
  for (std::size_t axis = 0; axis != Rank; ++axis) places[to_size(order[axis])] = static_cast<index_t>(axis);
  return places;
}

/// Axis `i` of the result is axis `Order[i]` of the operand.
template <auto Order>
struct transpose_op : index_op {
  /// The same from the operand's side.
  static constexpr auto places = inverse_of(Order);

  SLUICE_INLINE static auto redirect(const auto& wanted, const auto&) { return wanted.template on_axes<places>(); }
};

template <class X>
concept transposed = std::same_as<typename X::op_type, transpose_op<inverse_of(X::op_type::places)>>;

template <auto Order, class X>
SLUICE_INLINE auto make_transpose(X in) {
  const auto shape = pick_shape<Order>(in.shape());
  return make_expression<value_of<X>>(shape, transpose_op<Order>{}, std::move(in));
}

/// As `make_transpose`, but an operand that is in order already stays as it is.
template <auto Order, class X>
SLUICE_INLINE auto reorder_axes(X in) {
  if constexpr (Order == axes_from<X::rank>(0)) {
    return in;
  } else {
    return make_transpose<Order>(std::move(in));
  }
}

template <class Shape, index_t... Axes>
consteval auto order_of() {
  if constexpr (sizeof...(Axes) == 0) {
    auto reversed = axes_from<Shape::rank>(0);
    std::reverse(reversed.begin(), reversed.end());
    return reversed;
  } else {
    return extents<sizeof...(Axes)>{static_cast<index_t>(axis_in<Axes, Shape>)...};
  }
}

template <class Shape, index_t... Axes>
consteval bool is_permutation() {
  const auto order = order_of<Shape, Axes...>();
  for (const index_t axis : axes_from<Shape::rank>(0)) {
    if (count_of(axis, order) != 1) return false;
  }
  return order.size() == Shape::rank;
}

template <class X, index_t... Axes>
using transpose_check = check_all<typed_check<X>, axis_check<Axes, input_shape<X>>...,
                                  check<is_permutation<input_shape<X>, Axes...>(),
                                        diagnostic::not_a_permutation_of_axes<input_shape<X>, shown_axes<Axes...>>>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// Reverses the order of the axes, or with `transpose<2, 0, 1>(x)` puts them in the order given.
template <index_t... Axes, tensor_like X>
  requires detail::passes<detail::transpose_check<X, Axes...>>
[[nodiscard]] SLUICE_INLINE auto transpose(X&& x) {
  return detail::make_transpose<detail::order_of<detail::input_shape<X>, Axes...>()>(
      detail::operand(std::forward<X>(x)));
}
template <index_t... Axes, tensor_like X>
  requires(!detail::passes<detail::transpose_check<X, Axes...>>)
auto transpose(X&&) -> mistake<detail::transpose_check<X, Axes...>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
