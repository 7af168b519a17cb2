#pragma once
#include <sluice/core/structure.hpp>
#include <sluice/tensor/expr/evaluate.hpp>

// Contracts on shapes, and the operations on the names of axes.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <class X, class T, class Shape>
using contract_check = check_all<
    typed_check<X>,
    check<std::same_as<input_value<X>, std::remove_const_t<T>> && widens_to<input_shape<X>, Shape>,
          diagnostic::argument_breaks_its_contract<diagnostic::has<input_value<X>, shown_shape<input_shape<X>>>,
                                                   diagnostic::wants<T, shown_shape<Shape>>>>>;

/// A function, since compilers would print an alias spelled out.
template <class X, class T, class Shape>
auto try_contract() -> mistake<contract_check<X, T, Shape>>*;
template <class Cause>
std::conditional_t<passes<Cause>, char, mistake<Cause>>& outcome_of(mistake<Cause>*);

template <class Shape, class T, class Old, class Op, class... Operands>
SLUICE_INLINE auto with_shape_type(const expression<T, Old, Op, Operands...>& x) {
  return x.with_operands([&](const Operands&... operands) SLUICE_INLINE_LAMBDA {
    return expression<T, Shape, Op, Operands...>(Shape(unchecked{}, x.shape().extents()), x.op, operands...);
  });
}
template <class Shape, in_memory X>
SLUICE_INLINE auto with_shape_type(X&& x) {
  const Shape shape(unchecked{}, x.shape().extents());
  return alias(std::forward<X>(x), 0, shape);
}

/// The shapes of all the tensors in an element, end to end.
template <class X>
SLUICE_INLINE auto joined_shape_of(const X& x);

SLUICE_INLINE shape<> joined_shapes() { return {}; }
SLUICE_INLINE auto joined_shapes(const auto& first, const auto&... rest) {
  return join_shapes(joined_shape_of(first), joined_shapes(rest...));
}

template <class X>
SLUICE_INLINE auto joined_shape_of([[maybe_unused]] const X& x) {
  if constexpr (structure<X>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) { return joined_shapes(member<I>(x)...); }(members_of<X>{});
  } else if constexpr (typed_input<X> && input_shape<X>::has_names) {
    return measure(x);
  } else {
    return shape<>{};
  }
}

template <class... Xs>
[[noreturn]] SLUICE_COLD void refuse_axes(index_t name, index_t first, index_t other, const Xs&... xs) {
  std::string shapes;
  const auto list = [&]<class Leaf>(const Leaf& leaf) {
    if constexpr (typed_input<Leaf> && input_shape<Leaf>::has_names)
      shapes += join(shapes.empty() ? "" : " and ", measure(leaf));
  };
  (for_each_leaf(list, xs), ...);
  fail("check_axes: the axis \"", std::string(decode_name(name).chars), "\" is both ", first, " and ", other, ", in ",
       shapes);
}

/// The name of axis 0 in the first tensor of an element that has one, or `dyn`.
template <class X>
consteval index_t leading_name() {
  if constexpr (structure<X>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      index_t name = dyn;
      ((name = merge_axes(leading_name<member_t<I, X>>(), name)), ...);
      return name;
    }(members_of<X>{});
  } else if constexpr (input_shape<X>::has_names) {
    return resized_axis(input_shape<X>::axes[0], dyn);
  } else {
    return dyn;
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// A function's contract on an argument: anything tensor-like of `T` that has these names and static extents, and any
/// extent where it says `dyn`. `void f(const shaped<float, B, 8> auto& x);`
template <class X, class T, index_t... Extents>
#ifdef __clang__  // Each compiler gets the form whose failure it explains with the axes' names.
concept shaped = sizeof(detail::outcome_of(detail::try_contract<X, T, shape<Extents...>>())) == sizeof(char);
#else
concept shaped = __is_same(decltype(detail::try_contract<X, T, shape<Extents...>>()), mistake<void>*);
#endif

/// Throws `invalid_argument` unless each name has one extent in all of these tensors, or structures of them.
template <class... Xs>
SLUICE_INLINE void check_axes(const Xs&... xs) {
  const auto all = detail::joined_shapes(xs...);
  constexpr auto axes = decltype(all)::axes;
  detail::for_each_axis<axes.size()>([&](std::size_t axis) SLUICE_INLINE_LAMBDA {
    detail::for_each_axis<axes.size()>([&](std::size_t earlier) SLUICE_INLINE_LAMBDA {
      if (earlier < axis && detail::is_name(axes[axis]) && axes[earlier] == axes[axis] && all[earlier] != all[axis])
        detail::refuse_axes(axes[axis], all[earlier], all[axis], xs...);
    });
  });
}

/// `x.extent<Axis>()`, for anything tensor-like and with no need of the keyword `template`.
template <index_t Axis, tensor_like X>
  requires detail::passes<detail::input_axis_check<Axis, X>>
[[nodiscard]] SLUICE_INLINE index_t extent(const X& x) {
  return detail::measure(x).extents()[detail::axis_in<Axis, detail::input_shape<X>>];
}
template <index_t Axis, tensor_like X>
  requires(!detail::passes<detail::input_axis_check<Axis, X>>)
auto extent(const X&) -> mistake<detail::input_axis_check<Axis, X>>;

/// Gives an axis another name, or with `dyn` none. Nothing is copied or computed.
template <index_t Axis, index_t Name, tensor_like X>
  requires(detail::dyn_or_named<Name> && detail::passes<detail::input_axis_check<Axis, X>>)
[[nodiscard]] SLUICE_INLINE auto rename(X&& x) {
  using old = detail::input_shape<X>;
  using renamed = detail::shape_with<detail::replace_extent(old::axes, detail::axis_in<Axis, old>, Name)>;
  return detail::with_shape_type<renamed>(detail::as_dense(std::forward<X>(x)));
}
template <index_t Axis, index_t Name, tensor_like X>
  requires(!detail::passes<detail::input_axis_check<Axis, X>>)
auto rename(X&&) -> mistake<detail::input_axis_check<Axis, X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
