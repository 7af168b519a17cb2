#pragma once
#include <sluice/tensor/expr/broadcasting.hpp>

// Repeats a tensor to fill a larger shape.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// As `repeat_op`, and an axis of extent 1 stretches.
template <auto Places>
struct broadcast_op : repeating_op {
  template <class X>
  SLUICE_INLINE static auto redirect(const auto& wanted, const X& x) {
    constexpr auto known = shape_of<X>::static_extents;
    constexpr bool may_stretch =
        std::any_of(known.begin(), known.end(), [](index_t extent) { return may_equal(extent, 1); });
    auto inner = wanted.template on_axes<Places, may_stretch>();
    for_each_axis<X::rank>([&](std::size_t axis) SLUICE_INLINE_LAMBDA {
      if (x.shape().extents()[axis] == 1) inner.start[axis] = inner.step[axis] = 0;
    });
    return inner;
  }
};

template <std::size_t From, std::size_t To>
constexpr bool stretches_to(extents<From> from, const extents<To>& to) {
  std::replace(from.begin(), from.end(), index_t{1}, dyn);
  return From <= To && trailing_axes_agree(from, to);
}

template <class X, class To, class From = lined_up_shape<input_shape<X>, To>>
using stretch_check =
    check_all<typed_check<X>, lining_check<input_shape<X>, To>,
              check<stretches_to(From::axes, To::axes), diagnostic::shapes_differ<From, To>>, order_check<From, To>>;

template <class X, class To, class... Sizes>
using stretch_extents_check = check_all<extent_count_check<To, Sizes...>, stretch_check<X, To>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// Stretches axes of extent 1, and adds the axes that are missing, to make a shape: `broadcast(mask, image.shape())`.
template <tensor_like X, index_t... Extents>
  requires detail::passes<detail::stretch_check<X, shape<Extents...>>>
[[nodiscard]] SLUICE_INLINE auto broadcast(X&& x, const shape<Extents...>& to) {
  auto in = detail::operand(std::forward<X>(x));
  constexpr auto places = detail::places_in<detail::input_shape<X>, shape<Extents...>>();
  if (!detail::stretches_to(in.shape().extents(), detail::pick_axes<places>(to.extents()))) {
    detail::fail("broadcast: the shape ", in.shape(), " does not stretch to ", to);
  }
  return detail::make_expression<detail::input_value<X>>(to, detail::broadcast_op<places>{}, std::move(in));
}
template <tensor_like X, index_t... Extents>
  requires(!detail::passes<detail::stretch_check<X, shape<Extents...>>>)
auto broadcast(X&&, const shape<Extents...>&) -> mistake<detail::stretch_check<X, shape<Extents...>>>;

/// With the shape spelled out: `broadcast<dyn, 28, 3>(x, rows)`.
template <index_t... Extents, tensor_like X, detail::whole_number... Sizes>
  requires detail::passes<detail::stretch_extents_check<X, shape<Extents...>, Sizes...>>
[[nodiscard]] SLUICE_INLINE auto broadcast(X&& x, Sizes... sizes) {
  return broadcast(std::forward<X>(x), shape<Extents...>(sizes...));
}
template <index_t... Extents, tensor_like X, detail::whole_number... Sizes>
  requires(!detail::passes<detail::stretch_extents_check<X, shape<Extents...>, Sizes...>>)
auto broadcast(X&&, Sizes...) -> mistake<detail::stretch_extents_check<X, shape<Extents...>, Sizes...>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
