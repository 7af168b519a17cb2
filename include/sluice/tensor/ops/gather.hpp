#pragma once
#include <sluice/tensor/expr/elementwise.hpp>

// Picks positions of an axis by a tensor of indices.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// A negative index is refused, since it usually stands for something missing.
struct index_checker {
  const char* operation;
  index_t length;

  template <class Index>
  SLUICE_INLINE index_t operator()(Index index) const {
    if (static_cast<std::uint64_t>(+index) >= static_cast<std::uint64_t>(length))
      fail<out_of_range>(operation, ": expected an index in [0, ", length, "), got ", +index);
    return static_cast<index_t>(+index);
  }
};

/// The counts without the axes along which the values repeat.
template <class T, std::size_t Rank>
SLUICE_INLINE extents<Rank> distinct_counts(const strided<T, Rank>& values, extents<Rank> count) {
  for_each_axis<Rank>([&](std::size_t axis)
                          SLUICE_INLINE_LAMBDA { count[axis] = values.strides[axis] == 0 ? 1 : count[axis]; });
  return count;
}

/// Each once, so that the loop that copies has no branch.
template <class Index, std::size_t Rank>
SLUICE_INLINE void check_indices(const strided<const Index, Rank>& given, const extents<Rank>& count,
                                 index_checker checked) {
  if (std::is_unsigned_v<Index> && std::cmp_greater(checked.length, +std::numeric_limits<Index>::max())) return;
  extents<Rank> distinct = distinct_counts(given, count);
  runs<Rank> lines(distinct, longest_run<Rank>([&](std::size_t first)
                                                   SLUICE_INLINE_LAMBDA { return given.is_run(distinct, first); }));
  lines.for_each([&](const extents<Rank>& index) SLUICE_INLINE_LAMBDA {
    const Index* const run = given.from(index).data;
    auto most = unsigned_of<sizeof(Index)>{0};  // In which a negative index is a large one.
    for (index_t i = 0; i < lines.length; ++i) most = std::max(most, static_cast<decltype(most)>(run[i]));
    if (std::cmp_less(most, checked.length) && std::cmp_less_equal(most, +std::numeric_limits<Index>::max())) return;
    for (index_t i = 0; i < lines.length; ++i) (void)checked(run[i]);
  });
}

/// The indices have been checked.
template <class T, class Index>
SLUICE_INLINE void look_up(const T* __restrict table, [[maybe_unused]] index_t length, const Index* __restrict indices,
                           T* __restrict out, index_t count) {
  index_t i = 0;
#ifdef __AVX512VBMI__
  // NOLINTBEGIN(portability-simd-intrinsics): the vector types have no shuffle by a variable
  if constexpr (sizeof(T) == 1 && std::is_trivially_copyable_v<T> && std::same_as<Index, std::uint8_t>) {
    const auto part = [&](index_t first) SLUICE_INLINE_LAMBDA { return _mm512_loadu_si512(table + first); };
    for (; length >= 256 && i + 64 <= count; i += 64) {
      const __m512i at = _mm512_loadu_si512(indices + i);
      _mm512_storeu_si512(
          out + i, _mm512_mask_blend_epi8(_mm512_movepi8_mask(at), _mm512_permutex2var_epi8(part(0), at, part(64)),
                                          _mm512_permutex2var_epi8(part(128), at, part(192))));
    }
  }
  // NOLINTEND(portability-simd-intrinsics)
#endif
  SLUICE_UNROLL
  for (; i < count; ++i) out[i] = table[indices[i]];
}

/// Writes, for each place, the value of `x` whose position on `Axis` is `given` for that place. `others` is the
/// request on the other axes.
template <std::size_t Axis, class X, class Request, class Index, class T, std::size_t Rank>
SLUICE_INLINE void copy_indexed(const X& x, const Request& others, const strided<const Index, Rank>& given,
                                index_checker checked, const strided<T, Rank>& out, scratch_space& space) {
  check_indices(given, others.count, checked);
  auto all = read_stored(x, others.template with_axis<Axis, Rank>(checked.length), space);
  strided<const T, Rank> values{all.data, drop_axis(all.strides, Rank)};
  const index_t step = all.strides[Rank];
  runs<Rank> lines(others.count, longest_run<Rank>([&](std::size_t first) SLUICE_INLINE_LAMBDA {
                     return given.is_run(others.count, first, 0) && values.is_run(others.count, first) &&
                            out.is_run(others.count, first);
                   }));
  if (lines.length == 1 && step == 1 && values.is_run(others.count, 0, 0)) {
    runs<Rank> rows(others.count, longest_run<Rank>([&](std::size_t first) SLUICE_INLINE_LAMBDA {
                      return given.is_run(others.count, first) && out.is_run(others.count, first);
                    }));
    if (rows.length >= others.count.back()) {
      return rows.for_each([&](const extents<Rank>& index) SLUICE_INLINE_LAMBDA {
        look_up(values.data, checked.length, given.from(index).data, out.from(index).data, rows.length);
      });
    }
  }
  if (lines.length == 1) {
    runs<Rank> rows(others.count, Rank - 1);
    rows.for_each([&](const extents<Rank>& index) SLUICE_INLINE_LAMBDA {
      const T* from = values.from(index).data;
      const Index* const at = given.from(index).data;
      T* const to = out.from(index).data;
      SLUICE_UNROLL
      for (index_t i = 0; i < rows.length; ++i, from += values.strides.back())
        to[i * out.strides.back()] = from[static_cast<index_t>(at[i * given.strides.back()]) * step];
    });
    return;
  }
  // Rows come from anywhere in a table, so each is asked for a few indices ahead.
  constexpr index_t lead = 8;
  extents<Rank> distinct = distinct_counts(given, others.count);
  const index_t fetched = given.is_run(distinct, 0) ? product_of(distinct) - lead : 0;
  lines.for_each([&](const extents<Rank>& index) SLUICE_INLINE_LAMBDA {
    const T* const from = values.from(index).data;
    const Index* const at = given.from(index).data;
    if (at - given.data < fetched) __builtin_prefetch(from + (static_cast<index_t>(at[lead]) * step));
    write_run(memory_reader<T>{from + (static_cast<index_t>(*at) * step)}, out.from(index).data, lines.length);
  });
}

template <std::size_t Axis>
struct gather_op : writing_op {
  template <class Request, class T, std::size_t Rank, class X, class Indices>
  SLUICE_INLINE static void write(const Request& wanted, const strided<T, Rank>& out, const X& x,
                                  const Indices& indices) {
    constexpr auto other_axes = followed_by(axes_from<Axis>(0), axes_from<X::rank - 1 - Axis>(Axis + Indices::rank));
    scratch_space space;
    auto given = read_stored(indices, wanted.template on_axes<axes_from<Indices::rank>(Axis)>(), space);
    auto others = wanted.template on_axes<other_axes>();
    index_checker checked{"gather", x.shape().extents()[Axis]};
    if constexpr (tree_facts<X>::is_stored || tree_facts<X>::shares_work) {
      copy_indexed<Axis>(x, others, given, checked, out, space);
    } else {
      // Each index is a request of its own, so that only what is picked is computed.
      auto places = filled_extents<Rank>(1);
      [&]<std::size_t... I>(std::index_sequence<I...>) SLUICE_INLINE_LAMBDA {
        (std::swap(places[Request::template walker<Axis + I>], others.count[Request::template walker<Axis + I>]), ...);
      }(std::make_index_sequence<Indices::rank>{});
      auto one = others.template with_axis<Axis, 0>(1);
      for_each_index(places, filled_extents<Rank>(1), [&](const extents<Rank>& index) SLUICE_INLINE_LAMBDA {
        one.start[Axis] = checked(*given.from(index).data);
        write_request(x, one, strided<T, Rank + 1>{out.from(index).data, insert_axis(out.strides, 0, 0)});
      });
    }
  }
};

template <std::size_t Axis>
struct take_along_op : writing_op {
  template <class X>
  SLUICE_INLINE static void write(const auto& wanted, const auto& out, const X& x, const auto& indices) {
    scratch_space space;
    auto given = read_stored(indices, wanted, space);
    copy_indexed<Axis>(x, wanted.template on_axes<drop_axis(axes_from<X::rank>(0), Axis)>(), given,
                       {"take_along", x.shape().extents()[Axis]}, out, space);
  }
};

template <index_t Axis, class X, class Indices>
using gather_check = check_all<input_axis_check<Axis, X>, typed_check<Indices>, integer_domain<input_value<Indices>>>;

/// With `dyn` in the place of an axis, if there is one there.
template <std::size_t Rank>
constexpr extents<Rank> any_extent_on(std::size_t axis, const extents<Rank>& all) {
  return axis < Rank ? replace_extent(all, axis, dyn) : all;
}

template <index_t Axis, class X, class Indices, class Shape = input_shape<X>>
using take_along_check =
    check_all<gather_check<Axis, X, Indices>,
              same_shape_check<shape_with<any_extent_on(axis_in<Axis, Shape>, Shape::axes)>, input_shape<Indices>>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// The positions `indices` of an axis, whose place the axes of `indices` take: `gather(table, ids)`. It is NumPy's
/// `take`, but an index outside [0, extent) throws `out_of_range`.
template <index_t Axis = 0, tensor_like X, tensor_like Indices = tensor<index_t, dyn>>
  requires detail::passes<detail::gather_check<Axis, X, Indices>>
[[nodiscard]] SLUICE_INLINE auto gather(X&& x, Indices&& indices) {
  constexpr std::size_t place = detail::axis_in<Axis, detail::input_shape<X>>;
  auto in = detail::operand(std::forward<X>(x));
  auto at = detail::operand(std::forward<Indices>(indices));
  const auto before = detail::pick_shape<detail::axes_from<place>(0)>(in.shape());
  const auto after = detail::pick_shape<detail::axes_from<decltype(in)::rank - 1 - place>(place + 1)>(in.shape());
  const auto gathered = detail::join_shapes(detail::join_shapes(before, at.shape()), after);
  return detail::make_expression<detail::input_value<X>>(gathered, detail::gather_op<place>{}, std::move(in),
                                                         std::move(at));
}
template <index_t Axis = 0, tensor_like X, tensor_like Indices = tensor<index_t, dyn>>
  requires(!detail::passes<detail::gather_check<Axis, X, Indices>>)
auto gather(X&&, Indices&&) -> mistake<detail::gather_check<Axis, X, Indices>>;

/// For each line along an axis, the positions that the same line of `indices` gives. Their other extents are equal.
template <index_t Axis = -1, tensor_like X, tensor_like Indices>
  requires detail::passes<detail::take_along_check<Axis, X, Indices>>
[[nodiscard]] SLUICE_INLINE auto take_along(X&& x, Indices&& indices) {
  constexpr std::size_t place = detail::axis_in<Axis, detail::input_shape<X>>;
  auto in = detail::operand(std::forward<X>(x));
  auto at = detail::operand(std::forward<Indices>(indices));
  if (!detail::trailing_axes_agree(detail::any_extent_on(place, in.shape().extents()), at.shape().extents()))
    detail::fail("take_along: the shapes ", in.shape(), " and ", at.shape(), " differ on another axis than ", place);
  using taken = detail::shape_with<detail::merge_trailing(detail::any_extent_on(place, detail::input_shape<X>::axes),
                                                          detail::input_shape<Indices>::axes)>;
  const taken result(detail::unchecked{}, at.shape().extents());
  return detail::make_expression<detail::input_value<X>>(result, detail::take_along_op<place>{}, std::move(in),
                                                         std::move(at));
}
template <index_t Axis = -1, tensor_like X, tensor_like Indices>
  requires(!detail::passes<detail::take_along_check<Axis, X, Indices>>)
auto take_along(X&&, Indices&&) -> mistake<detail::take_along_check<Axis, X, Indices>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
