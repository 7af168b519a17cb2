#pragma once
#include <sluice/tensor/ops/reshape.hpp>

// Adds and removes axes of extent 1.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <index_t Axis, class Shape>
inline constexpr std::size_t new_axis_in = place_of(Axis, insert_axis(Shape::axes, Shape::rank, 1));

template <index_t Axis, class X, class Shape = input_shape<X>>
using expand_check =
    check_all<typed_check<X>, check<(new_axis_in<Axis, Shape> <= Shape::rank), diagnostic::no_such_axis<Axis, Shape>>>;

template <index_t Axis, class X, class Shape = input_shape<X>>
using squeeze_check = check_all<input_axis_check<Axis, X>,
                                check<may_equal(insert_axis(Shape::axes, Shape::rank, 1)[axis_in<Axis, Shape>], 1),
                                      diagnostic::extent_is_not_1<shown_axis<Axis>, shown_shape<Shape>>>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// Adds an axis of extent 1, whose number in the result is `Axis`. Given a name, it goes before that axis.
template <index_t Axis, tensor_like X>
  requires detail::passes<detail::expand_check<Axis, X>>
[[nodiscard]] SLUICE_INLINE auto expand_dims(X&& x) {
  constexpr std::size_t place = detail::new_axis_in<Axis, detail::input_shape<X>>;
  using expanded = detail::shape_with<detail::insert_axis(detail::input_shape<X>::axes, place, 1)>;
  if constexpr (detail::scalar<X>) {
    return detail::make_reshape(detail::operand(std::forward<X>(x)), expanded{});
  } else {
    auto&& in = detail::as_dense(std::forward<X>(x));
    const expanded to(detail::unchecked{}, detail::insert_axis(in.shape().extents(), place, 1));
    return detail::make_reshape(std::forward<decltype(in)>(in), to);
  }
}
template <index_t Axis, tensor_like X>
  requires(!detail::passes<detail::expand_check<Axis, X>>)
auto expand_dims(X&&) -> mistake<detail::expand_check<Axis, X>>;

/// Removes an axis. Throws `invalid_argument` if its extent is not 1.
template <index_t Axis, tensor_like X>
  requires detail::passes<detail::squeeze_check<Axis, X>>
[[nodiscard]] SLUICE_INLINE auto squeeze(X&& x) {
  constexpr std::size_t place = detail::axis_in<Axis, detail::input_shape<X>>;
  auto&& in = detail::as_dense(std::forward<X>(x));
  if (in.extent(place) != 1) detail::fail("squeeze: expected the extent 1 on axis ", place, " of ", in.shape());
  const detail::shape_with<detail::drop_axis(detail::input_shape<X>::axes, place)> to(
      detail::unchecked{}, detail::drop_axis(in.shape().extents(), place));
  return detail::make_reshape(std::forward<decltype(in)>(in), to);
}
template <index_t Axis, tensor_like X>
  requires(!detail::passes<detail::squeeze_check<Axis, X>>)
auto squeeze(X&&) -> mistake<detail::squeeze_check<Axis, X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
