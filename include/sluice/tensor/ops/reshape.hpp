#pragma once
#include <sluice/tensor/expr/evaluate.hpp>

// The same elements under another shape.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// Only asked when its operand is not flat. Each run of a region is a stretch of the operand's values.
struct reshape_op : region_op {
  template <class Shape, class X>
  SLUICE_INLINE static region<Shape::rank> cover(const region<Shape::rank>& part, const Shape& shape, const X&) {
    return tree_facts<X>::shares_work ? whole_region(shape) : part;
  }

  template <class Shape, class X>
  SLUICE_INLINE static void write(const region<Shape::rank>& part, value_of<X>* out, const Shape& shape, const X& x) {
    if (product_of(part.count) == shape.size()) return write_region(x, whole_region(x.shape()), out);
    if constexpr (!tree_facts<X>::shares_work && Shape::rank > 0 && X::rank > 0) {
      strided<const char, Shape::rank> whole{nullptr, strides_of(shape.extents())};
      runs<Shape::rank> lines(
          part.count, longest_run<Shape::rank>([&](std::size_t first) { return whole.is_run(part.count, first); }));
      lines.for_each([&](const extents<Shape::rank>& index) {
        write_stretch(x, offset_by(part.start, whole.strides) + offset_by(index, whole.strides), lines.length, out);
        out += lines.length;
      });
    }
  }

private:
  /// `count` row-major values from `first` on, as the fewest regions.
  template <class X>
  SLUICE_FLATTEN SLUICE_NOINLINE static void write_stretch(const X& x, index_t first, index_t count, value_of<X>* out) {
    auto all = x.shape().extents();
    auto strides = strides_of(all);
    while (count > 0) {
      region<X::rank> part{{}, all};
      index_t rest = first;
      for (std::size_t axis = 0;; ++axis) {
        part.start[axis] = rest / strides[axis];
        rest %= strides[axis];
        const index_t whole = rest == 0 ? std::min(count / strides[axis], all[axis] - part.start[axis]) : 0;
        part.count[axis] = std::max<index_t>(whole, 1);
        if (whole > 0) break;
      }
      write_region(x, part, out);
      const index_t written = product_of(part.count);
      first += written;
      count -= written;
      out += written;
    }
  }
};

template <class Shape>
inline constexpr index_t static_part = [] {
  index_t product = 1;
  for (const index_t extent : Shape::static_extents) product *= extent == dyn ? 1 : extent;
  return product;
}();

template <class From, class To>
consteval bool sizes_may_agree() {
  constexpr index_t from = static_part<From>;
  constexpr index_t to = static_part<To>;
  if (From::dynamic_rank == 0 && To::dynamic_rank == 0) return from == to;
  if (From::dynamic_rank == 0) return to == 0 ? from == 0 : from % to == 0;
  if (To::dynamic_rank == 0) return from == 0 ? to == 0 : to % from == 0;
  return true;
}

/// The static extents of `To`, and those of the names that it shares with `From`.
template <class To, class From>
SLUICE_INLINE constexpr extents<To::rank> shared_extents([[maybe_unused]] const extents<From::rank>& from) {
  auto all = To::static_extents;
  if constexpr (To::has_names && From::has_names) {
    for_each_axis<To::rank>([&](std::size_t axis) SLUICE_INLINE_LAMBDA {
      const std::size_t place = is_name(To::axes[axis]) ? place_of(To::axes[axis], From::axes) : From::rank;
      if (place < From::rank) all[axis] = from[place];
    });
  }
  return all;
}

template <class To, class From, class... Sizes>
concept inferable = To::dynamic_rank > 0 && sizeof...(Sizes) == 0 && static_part<To> > 0 &&
                    count_of(dyn, shared_extents<To, From>({})) <= 1;

/// Reshaping moves no value, so it cannot put names in another order.
template <class From, class To>
consteval bool keeps_order_of_names() {
  std::size_t reached = 0;
  for (const index_t axis : To::axes) {
    const std::size_t place = is_name(axis) ? place_of(axis, From::axes) : From::rank;
    if (place < From::rank && std::exchange(reached, place) > place) return false;
  }
  return true;
}

template <class X, class To, class From = input_shape<X>>
using reshape_to_check =
    check_all<typed_check<X>, check<sizes_may_agree<From, To>(), diagnostic::sizes_differ<From, To>>,
              check<keeps_order_of_names<From, To>(), diagnostic::axes_are_in_another_order<From, To>>>;

template <class X, class To, class... Sizes>
using reshape_check =
    check_all<typed_check<X>,
              std::conditional_t<inferable<To, input_shape<X>, Sizes...>, void, extent_count_check<To, Sizes...>>,
              reshape_to_check<X, To>>;

template <class To, class From, class... Sizes>
SLUICE_INLINE To reshaped(const From& from, Sizes... sizes) {
  if constexpr (inferable<To, From, Sizes...>) {
    auto all = shared_extents<To, From>(from.extents());
    index_t known = 1;
    for_each_axis<To::rank>([&](std::size_t axis) SLUICE_INLINE_LAMBDA { known *= all[axis] == dyn ? 1 : all[axis]; });
    for_each_axis<To::rank>([&](std::size_t axis) SLUICE_INLINE_LAMBDA {
      if (all[axis] == dyn) all[axis] = known == 0 ? 0 : from.size() / known;
    });
    if (product_of(all) != from.size())
      fail("reshape: the ", from.size(), " values of ", from, " do not make ", axes_text(To::axes));
    return To(unchecked{}, all);
  } else {
    return To(sizes...);
  }
}

/// `to` has as many values as `x`.
template <dense X, class Shape>
SLUICE_INLINE auto make_reshape(X&& x, const Shape& to) {
  if constexpr (in_memory<X> && !instance_of<X, held>) {
    return alias(std::forward<X>(x), 0, to);
  } else {
    return make_expression<value_of<X>>(to, reshape_op{}, std::forward<X>(x));
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// The same values in another shape: `reshape(x, y.shape())`. A tensor or view gives one on the same storage.
template <tensor_like X, index_t... Extents>
  requires detail::passes<detail::reshape_to_check<X, shape<Extents...>>>
[[nodiscard]] SLUICE_INLINE auto reshape(X&& x, const shape<Extents...>& to) {
  auto&& in = detail::as_dense(std::forward<X>(x));
  if (to.size() != in.size()) detail::fail("reshape: the ", in.size(), " values of ", in.shape(), " do not make ", to);
  return detail::make_reshape(std::forward<decltype(in)>(in), to);
}
template <tensor_like X, index_t... Extents>
  requires(!detail::passes<detail::reshape_to_check<X, shape<Extents...>>>)
auto reshape(X&&, const shape<Extents...>&) -> mistake<detail::reshape_to_check<X, shape<Extents...>>>;

/// With the shape spelled out, and its run-time extents as arguments. With none, a name that `x` has keeps its extent,
/// and one more extent is worked out.
template <index_t... Extents, tensor_like X, detail::whole_number... Sizes>
  requires detail::passes<detail::reshape_check<X, shape<Extents...>, Sizes...>>
[[nodiscard]] SLUICE_INLINE auto reshape(X&& x, Sizes... sizes) {
  auto&& in = detail::as_dense(std::forward<X>(x));
  auto to = detail::reshaped<shape<Extents...>>(in.shape(), sizes...);
  return reshape(std::forward<decltype(in)>(in), to);
}
template <index_t... Extents, tensor_like X, detail::whole_number... Sizes>
  requires(!detail::passes<detail::reshape_check<X, shape<Extents...>, Sizes...>>)
auto reshape(X&&, Sizes...) -> mistake<detail::reshape_check<X, shape<Extents...>, Sizes...>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
