#pragma once
#include <sluice/tensor/expr/evaluate.hpp>

// A range of one axis.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <std::size_t Axis>
struct slice_op : index_op {
  index_t start;

  template <class Request>
  [[nodiscard]] SLUICE_INLINE Request redirect(Request wanted, const auto&) const {
    wanted.start[Axis] += start;
    return wanted;
  }
};

template <index_t Axis, index_t Count, class X>
SLUICE_INLINE auto make_slice(X&& x, index_t start, index_t count) {
  if constexpr (dense<X>) {
    constexpr std::size_t axis = axis_in<Axis, shape_of<X>>;
    const axis_split split(x.shape().extents(), axis);
    if (start < 0 || count < 0 || count > split.length - start) {
      fail<out_of_range>("slice: ", count, " values from ", start, " do not lie on axis ", axis, " of ", x.shape());
    }
    const auto shape = resize_shape<axis, Count>(x.shape(), count);
    if constexpr (axis == 0 && in_memory<X>) {
      return alias(std::forward<X>(x), start * split.inner, shape);
    } else {
      return make_expression<value_of<X>>(shape, slice_op<axis>{{}, start}, operand(std::forward<X>(x)));
    }
  } else {
    return make_slice<Axis, Count>(to_tensor(std::forward<X>(x)), start, count);
  }
}

template <index_t Axis, index_t Count, class Shape>
consteval bool may_hold() {
  if (axis_in<Axis, Shape> >= Shape::rank) return false;
  const index_t extent = Shape::static_extents[axis_in<Axis, Shape>];
  return Count >= 0 && (extent == dyn || Count <= extent);
}

template <index_t Axis, index_t Count, class X>
using slice_check =
    check_all<input_axis_check<Axis, X>,
              check<may_hold<Axis, Count, input_shape<X>>(),
                    diagnostic::slice_is_longer_than_axis<Count, shown_axis<Axis>, shown_shape<input_shape<X>>>>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// `count` positions from `start` along an axis. Along axis 0, a tensor or view gives one on the same storage.
template <index_t Axis, tensor_like X>
  requires detail::passes<detail::input_axis_check<Axis, X>>
[[nodiscard]] SLUICE_INLINE auto slice(X&& x, detail::integer start, detail::integer count) {
  return detail::make_slice<Axis, dyn>(std::forward<X>(x), start, count);
}
template <index_t Axis, tensor_like X>
  requires(!detail::passes<detail::input_axis_check<Axis, X>>)
auto slice(X&&, detail::integer, detail::integer) -> mistake<detail::input_axis_check<Axis, X>>;

/// With a static count, which the result's type keeps: `slice<1, 24>(image, left)`.
template <index_t Axis, index_t Count, tensor_like X>
  requires detail::passes<detail::slice_check<Axis, Count, X>>
[[nodiscard]] SLUICE_INLINE auto slice(X&& x, detail::integer start) {
  return detail::make_slice<Axis, Count>(std::forward<X>(x), start, Count);
}
template <index_t Axis, index_t Count, tensor_like X>
  requires(!detail::passes<detail::slice_check<Axis, Count, X>>)
auto slice(X&&, detail::integer) -> mistake<detail::slice_check<Axis, Count, X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
