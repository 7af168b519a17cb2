#pragma once
#include <sluice/tensor/ops/product.hpp>

// The matrix product, over any leading axes.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <class Shape>
using batch_shape = decltype(pick_shape<axes_from<(Shape::rank > 2 ? Shape::rank - 2 : 0)>(0)>(Shape{}));

/// The labels of `a[..., m, k] * b[..., k, n]`.
template <class A, class B>
struct matmul_labels {
  using batch = longest_shape<batch_shape<A>, batch_shape<B>>;
  static constexpr axis_labels all = leading_labels(batch::rank);
  static constexpr axis_labels depth{{'k'}, 1};
  static constexpr axis_labels rows = A::rank > 1 ? axis_labels{{'m'}, 1} : axis_labels{};
  static constexpr axis_labels columns = B::rank > 1 ? axis_labels{{'n'}, 1} : axis_labels{};

  static constexpr axis_labels left = all.at(places_in<batch_shape<A>, batch>()) + rows + depth;
  static constexpr axis_labels right = all.at(places_in<batch_shape<B>, batch>()) + depth + columns;
  static constexpr axis_labels result = all + rows + columns;
};

/// The extent that is summed over, of the left operand or the right.
template <std::size_t Rank>
constexpr index_t inner_extent(const extents<Rank>& all, bool is_left) {
  return Rank == 0 ? dyn : all[is_left || Rank == 1 ? Rank - 1 : Rank - 2];
}

template <class Shape>
using has_axes_check = check<(Shape::rank > 0), diagnostic::wrong_rank<Shape, diagnostic::rank_at_least<1>>>;

template <class X, class Y, class A = input_shape<X>, class B = input_shape<Y>>
using matmul_check = check_all<
    typed_check<X, Y>, has_axes_check<A>, has_axes_check<B>, same_type_check<input_value<X>, input_value<Y>>,
    number_domain<input_value<X>>, names_check<inner_extent(A::axes, true), inner_extent(B::axes, false)>,
    check<may_equal(inner_extent(A::axes, true), inner_extent(B::axes, false)), diagnostic::inner_extents_differ<A, B>>,
    typename broadcast_rule<batch_shape<A>, batch_shape<B>>::verdict>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// The matrix product of the last two axes. Those before them broadcast. As in NumPy a vector is a row on the left and
/// a column on the right, and its axis is left out of the result.
template <tensor_like A, tensor_like B>
  requires detail::passes<detail::matmul_check<A, B>>
[[nodiscard]] auto matmul(A&& a, B&& b) {
  using labels = detail::matmul_labels<detail::input_shape<A>, detail::input_shape<B>>;
  auto left = detail::operand(std::forward<A>(a));
  auto right = detail::operand(std::forward<B>(b));
  if (detail::inner_extent(left.shape().extents(), true) != detail::inner_extent(right.shape().extents(), false))
    detail::fail("matmul: the inner extents of ", left.shape(), " and ", right.shape(), " differ");
  if constexpr (labels::batch::rank > 0) {
    if (detail::find_mismatch(labels::left + labels::right, detail::join_shapes(left.shape(), right.shape()).extents()))
      detail::fail("matmul: the leading axes of ", left.shape(), " and ", right.shape(), " differ");
  }
  return detail::make_product<labels::left, labels::right, labels::result>(std::move(left), std::move(right));
}
template <tensor_like A, tensor_like B>
  requires(!detail::passes<detail::matmul_check<A, B>>)
auto matmul(A&&, B&&) -> mistake<detail::matmul_check<A, B>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
