#pragma once
#include <sluice/tensor/axis.hpp>

#include <algorithm>
#include <array>

// The rules that shapes follow. They run twice: in the compiler, on axes that may be `dyn` or named, and again on the
// real extents.
namespace sluice::inline SLUICE_ABI::detail {

template <std::size_t Rank>
using extents = std::array<index_t, Rank>;

/// The number of values, for extents that came from outside.
SLUICE_ON_DEMAND
[[nodiscard]] inline index_t checked_size(const char* operation, std::span<const index_t> all) {
  index_t size = 1;
  bool empty = false;
  for (const index_t extent : all) {
    if (extent < 0) fail(operation, ": expected extents of 0 or more, got ", all);
    if (extent > 0 && __builtin_mul_overflow(size, extent, &size))
      fail(operation, ": the shape ", all, " is too large");
    empty = empty || extent == 0;
  }
  return empty ? 0 : size;
}

template <std::size_t Rank>
SLUICE_INLINE constexpr extents<Rank> filled_extents(index_t value) {
  extents<Rank> all{};
  SLUICE_UNROLL
  for (index_t& extent : all) extent = value;
  return all;
}

/// Whether the shorter shape can be the trailing axes of the longer.
template <std::size_t A, std::size_t B>
SLUICE_INLINE constexpr bool trailing_axes_agree(const extents<A>& a, const extents<B>& b) {
  bool agree = true;
  SLUICE_UNROLL
  for (std::size_t back = 1; back <= (A < B ? A : B); ++back) agree = agree && may_equal(a[A - back], b[B - back]);
  return agree;
}

/// The last two different names that lining up by trailing axes would pair, if there are any.
template <std::size_t A, std::size_t B>
constexpr std::optional<std::pair<index_t, index_t>> clashing_names(const extents<A>& a, const extents<B>& b) {
  for (std::size_t back = 1; back <= (A < B ? A : B); ++back) {
    if (names_clash(a[A - back], b[B - back])) return std::pair(a[A - back], b[B - back]);
  }
  return std::nullopt;
}

/// The longer shape, with what the shorter one says of its trailing axes.
template <std::size_t A, std::size_t B>
SLUICE_INLINE constexpr auto merge_trailing(extents<A> a, const extents<B>& b) {
  if constexpr (A < B) {
    return merge_trailing(b, a);
  } else {
    SLUICE_UNROLL
    for (std::size_t back = 1; back <= B; ++back) a[A - back] = merge_axes(a[A - back], b[B - back]);
    return a;
  }
}

/// The shape that covers both: `dyn` wherever they differ.
template <std::size_t Rank>
constexpr extents<Rank> relax(extents<Rank> a, const extents<Rank>& b) {
  for (std::size_t axis = 0; axis != Rank; ++axis) a[axis] = a[axis] == b[axis] ? a[axis] : dyn;
  return a;
}

template <std::size_t Rank>
SLUICE_INLINE constexpr extents<Rank - 1> drop_axis(const extents<Rank>& all, std::size_t axis) {
  extents<Rank - 1> rest{};
  SLUICE_UNROLL
  for (std::size_t i = 0; i + 1 < Rank; ++i) rest[i] = all[i < axis ? i : i + 1];
  return rest;
}

template <std::size_t Rank>
SLUICE_INLINE constexpr extents<Rank + 1> insert_axis(const extents<Rank>& all, std::size_t axis, index_t extent) {
  extents<Rank + 1> more{};
  SLUICE_UNROLL
  for (std::size_t i = 0; i != Rank; ++i) more[i < axis ? i : i + 1] = all[i];
  more[axis] = extent;
  return more;
}

template <std::size_t Rank>
SLUICE_INLINE constexpr extents<Rank> replace_extent(extents<Rank> all, std::size_t axis, index_t extent) {
  all[axis] = extent;
  return all;
}

template <std::size_t A, std::size_t B>
SLUICE_INLINE constexpr extents<A + B> followed_by(const extents<A>& a, const extents<B>& b) {
  extents<A + B> both{};
  std::copy(b.begin(), b.end(), std::copy(a.begin(), a.end(), both.begin()));
  return both;
}

template <std::size_t Count>
constexpr extents<Count> axes_from(std::size_t first) {
  extents<Count> axes{};
  for (index_t& axis : axes) axis = static_cast<index_t>(first++);
  return axes;
}

template <auto Axes, std::size_t Rank, std::size_t... I>
SLUICE_INLINE constexpr extents<Axes.size()> pick_axes([[maybe_unused]] const extents<Rank>& all,
                                                       std::index_sequence<I...>) {
  return {all[to_size(Axes[I])]...};
}
/// The extents of these axes, in this order.
template <auto Axes, std::size_t Rank>
SLUICE_INLINE constexpr extents<Axes.size()> pick_axes(const extents<Rank>& all) {
  return pick_axes<Axes>(all, std::make_index_sequence<Axes.size()>{});
}

template <std::size_t Rank>
constexpr std::size_t count_of(index_t axis, const extents<Rank>& all) {
  std::size_t count = 0;
  for (const index_t each : all) count += each == axis ? 1 : 0;
  return count;
}

/// The place of an axis that is given by number, from the end if negative, or by name. `Rank` if there is not just one.
template <std::size_t Rank>
constexpr std::size_t place_of(index_t axis, const extents<Rank>& all) {
  if (!is_name(axis)) return std::min(to_size(axis < 0 ? axis + index_t{Rank} : axis), Rank);
  return count_of(axis, all) == 1 ? to_size(std::find(all.begin(), all.end(), axis) - all.begin()) : Rank;
}

/// Any shape seen as [outer, length, inner] around one axis.
struct axis_split {
  index_t outer = 1;
  index_t length = 1;
  index_t inner = 1;

  template <std::size_t Rank>
  SLUICE_INLINE constexpr axis_split(const extents<Rank>& all, std::size_t axis) : length(all[axis]) {
    SLUICE_UNROLL
    for (std::size_t i = 0; i != Rank; ++i) {
      if (i != axis) (i < axis ? outer : inner) *= all[i];
    }
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
