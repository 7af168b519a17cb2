#pragma once
#include <sluice/tensor/expr/fold.hpp>
#include <sluice/tensor/ops/math.hpp>

// The loops behind `argmin` and `argmax`: the first position of the extreme value, or of the first NaN.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// The first position from `at` on whose value does not lose to `bar`, or `count`. NaN loses to nothing.
template <class Beats, class T>
SLUICE_INLINE index_t next_unbeaten(const T* values, index_t at, index_t count, T bar) {
  if constexpr (packable<T>) {
    constexpr all_lanes<max_lanes<T>> lanes;
    const auto holds = [&](index_t i) SLUICE_INLINE_LAMBDA {
      return not_op::packets(Beats::packets(splat<lanes.size>(bar), load_packet(values + i, lanes)));
    };
    while (at + (2 * lanes.size) <= count && !any_lane(or_op::packets(holds(at), holds(at + lanes.size))))
      at += 2 * lanes.size;
  }
  while (at < count && Beats{}(bar, values[at])) ++at;
  return at;
}

template <class Beats, class T>
struct extreme_so_far {
  T value;
  index_t position = -1;

  SLUICE_INLINE void offer(T other, index_t at) {
    if (position < 0 || (equal_op{}(value, value) && (Beats{}(other, value) || not_equal_op{}(other, other))))
      *this = {other, at};
  }
  /// `count` values that lie `stride` apart, the first of which is at position `first`.
  void offer(const T* values, index_t stride, index_t first, index_t count) {
    if (stride == 1 && count >= partial_results) {
      const T best = fold_run<extreme_op<Beats>>(memory_reader<T>{values}, count);
      if (equal_op{}(best, best)) {
        const index_t at = next_unbeaten<Beats>(values, 0, count, best);
        return offer(values[at], first + at);
      }
    }
    for (index_t i = 0; i < count; ++i) offer(values[i * stride], first + i);
  }
};

/// With no branch on a value but for NaN, since those would be mispredicted.
template <class Beats, class T>
SLUICE_INLINE index_t extreme_of_few(const T* values, index_t count) {
  T best = values[0];
  bool has_nan = not_equal_op{}(best, best);
#pragma GCC unroll 16
  for (index_t i = 1; i < count; ++i) {
    best = Beats{}(values[i], best) ? values[i] : best;
    has_nan |= not_equal_op{}(values[i], values[i]);
  }
  if (has_nan) [[unlikely]]
    return std::find_if(values, values + count, [](T each) { return not_equal_op{}(each, each); }) - values;
  unsigned places = 0;
#pragma GCC unroll 16
  for (index_t i = 0; i < count; ++i) places |= unsigned{!Beats{}(best, values[i])} << i;
  return std::countr_zero(places);
}

/// Along an axis that is not the last, with a packet of lines at a time. False if the lines are not neighbours.
template <class Beats, std::size_t Axis, class X, class Request, std::size_t Rank>
bool find_across(const X& x, const Request& wanted, const strided<index_t, Rank>& out) {
  using T = value_of<X>;
  using place = signed_of<sizeof(T)>;
  constexpr all_lanes<max_lanes<T>> lanes;
  const index_t length = x.shape().extents()[Axis];
  const index_t width = wanted.count.back();
  constexpr index_t most_computed = 16 * tile_size;
  if (width < lanes.size || !fits<place>(length) || (!tree_facts<X>::is_stored && length * lanes.size > most_computed))
    return false;
  if (Request::inner_walker + 1 != Rank || wanted.step.back() != 1) return false;
  const index_t band = tree_facts<X>::is_stored ? width : std::min(width, most_computed / length);
  bool is_contiguous = true;
  for_each_index(wanted.count, replace_extent(filled_extents<Rank>(1), Rank - 1, band), [&](extents<Rank> start) {
    start.back() = std::min(start.back(), width - band);
    scratch_space space;
    const auto part = wanted.part({start, replace_extent(filled_extents<Rank>(1), Rank - 1, band)});
    const auto values = read_stored(x, part.template with_axis<Axis, 0>(length), space);
    is_contiguous = values.strides.back() == 1;
    for (index_t next = 0; is_contiguous && next < band; next += lanes.size) {
      const index_t first = std::min(next, band - lanes.size);
      auto best = load_packet(values.data + first, lanes);
      packet<place, lanes.size> found{};
      for (index_t i = 1; i < length; ++i) {
        const auto other = load_packet(values.data + (i * values.strides[0]) + first, lanes);
        // NOLINTNEXTLINE(misc-redundant-expression): NaN beats all, and nothing beats it
        const mask wins{Beats::of(other, best) | ((other != other) & (best == best))};
        best = select_lanes(wins, other, best);
        found = select_lanes(wins, splat<lanes.size>(static_cast<place>(i)), found);
      }
      std::array<place, to_size(lanes.size)> places;
      store_lanes(places.data(), found, lanes);
      for (index_t lane = 0; lane < lanes.size; ++lane)
        *out.from(start).from(Rank - 1, first + lane).data = +places[to_size(lane)];
    }
  });
  return is_contiguous;
}

/// Writes the position along `Axis`, which has at least one, for a request on the other axes of `x`.
template <class Beats, std::size_t Axis, class X, class Request, std::size_t Rank>
void find_extremes(const X& x, const Request& wanted, const strided<index_t, Rank>& out) {
  using T = value_of<X>;
  const index_t length = x.shape().extents()[Axis];
  const auto find_in_lines = [&](const T* values, index_t rows, index_t* to) SLUICE_INLINE_LAMBDA {
    for (index_t row = 0; row < rows; ++row) to[row] = extreme_of_few<Beats>(values + (row * length), length);
  };
  if (visit_short_lines<Axis>(x, wanted, out, find_in_lines)) return;
  if constexpr (Axis + 1 < X::rank && packable<T> && !tree_facts<X>::shares_work) {
    if (find_across<Beats, Axis>(x, wanted, out)) return;
  }
  const auto all = wanted.template with_axis<Axis, Rank>(length);
  // Tiles are small enough to stay in cache, unless parts of the operand would repeat each other's work.
  constexpr bool is_split = !tree_facts<X>::shares_work;
  extents<Rank + 1> tile = all.count;
  index_t room = 4 * tile_size;
  for (std::size_t axis = Rank + 1; is_split && axis-- > 0; room = std::max<index_t>(room / tile[axis], 1)) {
    tile[axis] = std::min(tile[axis], axis == Rank && Axis + 1 < X::rank ? 256 : room);
  }
  scratch_space kept;
  auto* const extremes = kept.take<extreme_so_far<Beats, T>>(product_of(drop_axis(tile, Rank)));
  for_each_index(all.count, tile, [&](const extents<Rank + 1>& start) {
    region<Rank + 1> part{start, {}};
    for (std::size_t axis = 0; axis <= Rank; ++axis)
      part.count[axis] = std::min(tile[axis], all.count[axis] - start[axis]);
    scratch_space space;
    const auto values = read_stored(x, all.part(part), space);
    auto* extreme = extremes;
    for_each_index(drop_axis(part.count, Rank), filled_extents<Rank>(1), [&](const extents<Rank>& index) {
      if (start[Rank] == 0) *extreme = {};
      extreme->offer(values.from(insert_axis(index, Rank, 0)).data, values.strides[Rank], start[Rank],
                     part.count[Rank]);
      *out.from(drop_axis(start, Rank)).from(index).data = extreme++->position;
    });
  });
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
