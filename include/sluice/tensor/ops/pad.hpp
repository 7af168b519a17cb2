#pragma once
#include <sluice/tensor/expr/elementwise.hpp>

namespace sluice {
namespace detail {

template <std::size_t Axis, class T>
struct pad_op : kernel {
  index_t before;
  T value;

  void write(T* out, const auto& shape, const auto& x) const {
    const auto in = readable(x);
    const axis_split split(in.shape().extents(), Axis);
    const index_t after = shape.extents()[Axis] - split.length - before;
    for (index_t i = 0; i < split.outer; ++i) {
      out = std::fill_n(out, before * split.inner, value);
      out = std::copy_n(in.data() + (i * split.length * split.inner), split.length * split.inner, out);
      out = std::fill_n(out, after * split.inner, value);
    }
  }
};

template <int Axis, index_t Added, class X, class Value>
SLUICE_INLINE auto make_pad(X x, index_t before, index_t after, const Value& value) {
  using T = value_of<X>;
  constexpr std::size_t axis = axis_in<Axis, shape_of<X>>;
  constexpr index_t known = shape_of<X>::static_extents[axis];
  using result =
      shape_with<replace_extent(shape_of<X>::static_extents, axis, known == dyn || Added == dyn ? dyn : known + Added)>;
  auto all = x.shape().extents();
  if (before < 0 || after < 0 || before > max_index - all[axis] - after) {
    fail("pad: cannot add ", before, " values before and ", after, " after on axis ", axis, " of ", all);
  }
  all[axis] += before + after;
  if constexpr (Added == dyn) (void)checked_size("pad", all);
  return make_expression<T>(result(unchecked{}, all), pad_op<axis, T>{{}, before, scalar_as<T>("pad", value)},
                            std::move(x));
}

template <int Axis, class X, class Value>
using pad_check = check_all<input_axis_check<Axis, X>, mixing_check<input_value<X>, Value>>;

}  // namespace detail

/// Adds `before` and `after` positions along an axis, holding `value`: by default 0 or the empty string.
template <int Axis, tensor_like X, detail::scalar Value = detail::input_value<X>>
  requires detail::passes<detail::pad_check<Axis, X, Value>>
[[nodiscard]] auto pad(X&& x, detail::integer before, detail::integer after, const Value& value = {}) {
  return detail::make_pad<Axis, dyn>(detail::operand(std::forward<X>(x)), before, after, value);
}
template <int Axis, tensor_like X, detail::scalar Value = detail::input_value<X>>
  requires(!detail::passes<detail::pad_check<Axis, X, Value>>)
auto pad(X&&, detail::integer, detail::integer, const Value& = {}) -> detail::pad_check<Axis, X, Value>;

/// With static amounts, so that a static extent stays one: `pad<0, 2, 2>(image)`.
template <int Axis, index_t Before, index_t After, tensor_like X, detail::scalar Value = detail::input_value<X>>
  requires(Before >= 0 && After >= 0 && detail::passes<detail::pad_check<Axis, X, Value>>)
[[nodiscard]] auto pad(X&& x, const Value& value = {}) {
  return detail::make_pad<Axis, Before + After>(detail::operand(std::forward<X>(x)), Before, After, value);
}
template <int Axis, index_t Before, index_t After, tensor_like X, detail::scalar Value = detail::input_value<X>>
  requires(!detail::passes<detail::pad_check<Axis, X, Value>>)
auto pad(X&&, const Value& = {}) -> detail::pad_check<Axis, X, Value>;

}  // namespace sluice
