#pragma once
#include <sluice/tensor/expr/evaluate.hpp>

// The same elements under another shape.
namespace sluice {
namespace detail {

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

template <class To, class... Sizes>
concept inferable = To::dynamic_rank == 1 && sizeof...(Sizes) == 0 && static_part<To> > 0;

template <class X, class To, class... Sizes>
using reshape_check =
    check_all<typed_check<X>, std::conditional_t<inferable<To, Sizes...>, void, extent_count_check<To, Sizes...>>,
              check<sizes_may_agree<input_shape<X>, To>(), diagnostic::sizes_differ<input_shape<X>, To>>>;

template <class To, class From, class... Sizes>
SLUICE_INLINE To reshaped(const From& from, Sizes... sizes) {
  To to;
  if constexpr (inferable<To, Sizes...>) {
    to = To(unchecked{}, filled_extents<To::rank>(from.size() / static_part<To>));
  } else {
    to = To(sizes...);
  }
  if (to.size() != from.size()) {
    auto wanted = sizeof...(Sizes) == 0 ? To::static_extents : to.extents();
    fail("reshape: the ", from.size(), " values of ", from, " do not make ", shape_text(wanted));
  }
  return to;
}

}  // namespace detail

/// The same values in another shape. The arguments are the `dyn` extents; a single one may be left to be
/// worked out. A tensor or view gives one on the same storage.
template <index_t... Extents, tensor_like X, detail::whole_number... Sizes>
  requires detail::passes<detail::reshape_check<X, shape<Extents...>, Sizes...>>
[[nodiscard]] SLUICE_INLINE auto reshape(X&& x, Sizes... sizes) {
  if constexpr (detail::dense<X>) {
    auto to = detail::reshaped<shape<Extents...>>(x.shape(), sizes...);
    if constexpr (detail::in_memory<X>) {
      return detail::alias(std::forward<X>(x), 0, to);
    } else {
      return detail::make_expression<detail::value_of<X>>(to, detail::reshape_op{}, std::forward<X>(x));
    }
  } else {
    return reshape<Extents...>(to_tensor(std::forward<X>(x)), sizes...);
  }
}
template <index_t... Extents, tensor_like X, detail::whole_number... Sizes>
  requires(!detail::passes<detail::reshape_check<X, shape<Extents...>, Sizes...>>)
auto reshape(X&&, Sizes...) -> detail::reshape_check<X, shape<Extents...>, Sizes...>;

}  // namespace sluice
