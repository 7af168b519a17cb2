#pragma once
#include <sluice/tensor/expr/elementwise.hpp>

// Surrounds a tensor with a constant.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <std::size_t Axis, class T>
struct pad_op : writing_op {
  index_t before;
  T value;

  template <class Request>
  SLUICE_INLINE void write(const Request& wanted, const auto& out, const auto& x) const {
    constexpr std::size_t along = Request::template walker<Axis>;
    auto [first, last] = write_placed<Axis>(x, before, wanted, out);
    const index_t after = wanted.count[along] - last;
    if (first > 0) fill_strided(out, replace_extent(wanted.count, along, first), value);
    if (after > 0) fill_strided(out.from(along, last), replace_extent(wanted.count, along, after), value);
  }
};

template <index_t Axis, index_t Added, class X, class Value>
SLUICE_INLINE auto make_pad(X x, index_t before, index_t after, const Value& value) {
  using T = value_of<X>;
  constexpr std::size_t axis = axis_in<Axis, shape_of<X>>;
  constexpr index_t known = shape_of<X>::static_extents[axis];
  auto all = x.shape().extents();
  if (before < 0 || after < 0 || before > max_index - all[axis] - after) {
    fail("pad: cannot add ", before, " values before and ", after, " after on axis ", axis, " of ", x.shape());
  }
  all[axis] += before + after;
  if constexpr (Added == dyn) (void)checked_size("pad", all);
  const auto padded = resize_shape<axis, (known == dyn || Added == dyn ? dyn : known + Added)>(x.shape(), all[axis]);
  return make_expression<T>(padded, pad_op<axis, T>{{}, before, scalar_as<T>("pad", value)}, std::move(x));
}

template <index_t Axis, class X, class Value>
using pad_check = check_all<input_axis_check<Axis, X>, mixing_check<input_value<X>, Value>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// Adds `before` and `after` positions along an axis, holding `value`: by default 0 or the empty string.
template <index_t Axis, tensor_like X, detail::scalar Value = detail::input_value<X>>
  requires detail::passes<detail::pad_check<Axis, X, Value>>
[[nodiscard]] SLUICE_INLINE auto pad(X&& x, detail::integer before, detail::integer after, const Value& value = {}) {
  return detail::make_pad<Axis, dyn>(detail::operand(std::forward<X>(x)), before, after, value);
}
template <index_t Axis, tensor_like X, detail::scalar Value = detail::input_value<X>>
  requires(!detail::passes<detail::pad_check<Axis, X, Value>>)
auto pad(X&&, detail::integer, detail::integer, const Value& = {}) -> mistake<detail::pad_check<Axis, X, Value>>;

/// With static amounts, so that a static extent stays one: `pad<0, 2, 2>(image)`.
template <index_t Axis, index_t Before, index_t After, tensor_like X, detail::scalar Value = detail::input_value<X>>
  requires(Before >= 0 && After >= 0 && detail::passes<detail::pad_check<Axis, X, Value>>)
[[nodiscard]] SLUICE_INLINE auto pad(X&& x, const Value& value = {}) {
  return detail::make_pad<Axis, Before + After>(detail::operand(std::forward<X>(x)), Before, After, value);
}
template <index_t Axis, index_t Before, index_t After, tensor_like X, detail::scalar Value = detail::input_value<X>>
  requires(!detail::passes<detail::pad_check<Axis, X, Value>>)
auto pad(X&&, const Value& = {}) -> mistake<detail::pad_check<Axis, X, Value>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
