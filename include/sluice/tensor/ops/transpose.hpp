#pragma once
#include <sluice/tensor/expr/evaluate.hpp>

// Puts a tensor's axes in another order.
namespace sluice {
namespace detail {

template <int... Axes>
struct transpose_op : index_op {
  /// Axis `i` of the result is axis `Axes[i]` of the input; with none given, the order is reversed.
  template <std::size_t Rank>
  SLUICE_INLINE static constexpr extents<Rank> permute(extents<Rank> all) {
    if constexpr (sizeof...(Axes) == 0) {
      for_each_axis<Rank / 2>([&](std::size_t axis)
                                  SLUICE_INLINE_LAMBDA { std::swap(all[axis], all[Rank - 1 - axis]); });
      return all;
    } else {
      return {all[static_cast<std::size_t>(Axes)]...};
    }
  }
  template <class X>
  SLUICE_INLINE static auto redirect(const auto& wanted, const X&) {
    constexpr auto inverse = [] {
      const auto order = permute(axes_from<X::rank>(0));
      extents<X::rank> places{};
      for (std::size_t axis = 0; axis != X::rank; ++axis) places[to_size(order[axis])] = static_cast<index_t>(axis);
      return places;
    }();
    return wanted.template on_axes<inverse>();
  }
};

template <std::size_t Rank, int... Axes>
consteval bool is_permutation() {
  std::array<int, sizeof...(Axes)> axes{Axes...};
  std::sort(axes.begin(), axes.end());
  int expected = 0;
  return axes.empty() ||
         (axes.size() == Rank && std::all_of(axes.begin(), axes.end(), [&](int axis) { return axis == expected++; }));
}

template <class X, int... Axes>
using transpose_check =
    check_all<typed_check<X>, check<is_permutation<input_shape<X>::rank, Axes...>(),
                                    diagnostic::not_a_permutation_of_axes<input_shape<X>, Axes...>>>;

}  // namespace detail

/// Reverses the order of the axes, or with `transpose<2, 0, 1>(x)` puts them in the order given.
template <int... Axes, tensor_like X>
  requires detail::passes<detail::transpose_check<X, Axes...>>
[[nodiscard]] SLUICE_INLINE auto transpose(X&& x) {
  using op = detail::transpose_op<Axes...>;
  auto in = detail::operand(std::forward<X>(x));
  const detail::shape_with<op::permute(detail::input_shape<X>::static_extents)> shape(
      detail::unchecked{}, op::permute(in.shape().extents()));
  return detail::make_expression<detail::input_value<X>>(shape, op{}, std::move(in));
}
template <int... Axes, tensor_like X>
  requires(!detail::passes<detail::transpose_check<X, Axes...>>)
auto transpose(X&&) -> detail::transpose_check<X, Axes...>;

}  // namespace sluice
