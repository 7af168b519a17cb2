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

/// Writes the position along `Axis`, which has at least one, for a request on the other axes of `x`.
template <class Beats, std::size_t Axis, class X, class Request, std::size_t Rank>
void find_extremes(const X& x, const Request& wanted, const strided<index_t, Rank>& out) {
  using T = value_of<X>;
  const index_t length = x.shape().extents()[Axis];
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
