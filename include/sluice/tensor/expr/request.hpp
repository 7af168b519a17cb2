#pragma once
#include <sluice/tensor/expr/memory_reader.hpp>
#include <sluice/tensor/expr/region.hpp>

// What an expression is asked for: which of its values go to each place of a destination.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// A request in which positions are offsets into row-major values.
template <std::size_t Rank, likely_patterns Likely>
struct offset_request {
  index_t offset;
  extents<Rank> strides;
};

/// In place of a walker: the axis stays at one position.
inline constexpr index_t not_walked = -1;

/// Place `i` of a destination of `Rank` axes wants, on the expression's axis `a`, the position
/// `start[a] + step[a] * i[Walker[a]]`. A step is 1 or -1, or 0 if the axis may be `Stretched`. No count is 0.
template <std::size_t Rank, auto Walker, bool Stretched = false>
struct request {
  static constexpr std::size_t rank = Rank;
  static constexpr std::size_t operand_rank = Walker.size();

  /// The destination's axis that walks the expression's `Axis`.
  template <std::size_t Axis>
  static constexpr std::size_t walker = to_size(Walker[Axis]);

  extents<Rank> count;
  extents<operand_rank> start;
  extents<operand_rank> step;

  /// The request on an operand whose axes are these of the expression.
  template <auto Axes, bool Stretches = false>
  [[nodiscard]] SLUICE_INLINE auto on_axes() const {
    return request<Rank, pick_axes<Axes>(Walker), Stretched || Stretches>{count, pick_axes<Axes>(start),
                                                                          pick_axes<Axes>(step)};
  }
  /// The request on an operand that has only the last `Count` axes.
  template <std::size_t Count, bool Stretches = false>
  [[nodiscard]] SLUICE_INLINE auto on_last_axes() const {
    return on_axes<axes_from<Count>(operand_rank - Count), Stretches>();
  }
  /// The request on an operand with one more axis, `Axis`, all of which a new axis `Place` of the destination walks.
  template <std::size_t Axis, std::size_t Place>
  [[nodiscard]] SLUICE_INLINE auto with_axis(index_t extent) const {
    constexpr auto walkers = [] {
      auto moved = Walker;
      for (index_t& axis : moved) axis += axis >= index_t{Place} ? 1 : 0;
      return insert_axis(moved, Axis, Place);
    }();
    return request<Rank + 1, walkers, Stretched>{insert_axis(count, Place, extent), insert_axis(start, Axis, 0),
                                                 insert_axis(step, Axis, 1)};
  }

  /// The request on an operand with one more axis, `Axis`, of which one position is wanted.
  template <std::size_t Axis>
  [[nodiscard]] SLUICE_INLINE auto with_position(index_t position) const {
    return request<Rank, insert_axis(Walker, Axis, not_walked), Stretched>{count, insert_axis(start, Axis, position),
                                                                           insert_axis(step, Axis, 0)};
  }

  /// What a part of the destination wants.
  [[nodiscard]] SLUICE_INLINE request part(const region<Rank>& places) const {
    request less{places.count, start, step};
    for_each_axis<operand_rank>([&](std::size_t axis) SLUICE_INLINE_LAMBDA {
      if (Walker[axis] != not_walked) less.start[axis] += step[axis] * places.start[to_size(Walker[axis])];
    });
    return less;
  }

  /// The same for the places from `first` up to `last` along `walker<Axis>`.
  template <std::size_t Axis>
  [[nodiscard]] SLUICE_INLINE request part_along(index_t first, index_t last) const {
    return part(
        {replace_extent(extents<Rank>{}, walker<Axis>, first), replace_extent(count, walker<Axis>, last - first)});
  }

  /// The places along `walker<Axis>` that want positions in [first, first + length) of `Axis`: from one, up to another.
  template <std::size_t Axis>
  [[nodiscard]] SLUICE_INLINE std::pair<index_t, index_t> places_within(index_t first, index_t length) const {
    const index_t from = step[Axis] > 0 ? first - start[Axis] : start[Axis] - (first + length - 1);
    const auto clamped = [&](index_t place) { return std::min(std::max<index_t>(place, 0), count[walker<Axis>]); };
    return {clamped(from), clamped(from + length)};
  }

  /// The smallest region of the expression that holds all that is wanted.
  [[nodiscard]] SLUICE_INLINE region<operand_rank> bounds() const {
    region<operand_rank> wanted{start, {}};
    for_each_axis<operand_rank>([&](std::size_t axis) SLUICE_INLINE_LAMBDA {
      wanted.count[axis] = Walker[axis] == not_walked || step[axis] == 0 ? 1 : count[to_size(Walker[axis])];
      if (step[axis] < 0) wanted.start[axis] -= wanted.count[axis] - 1;
    });
    return wanted;
  }

  /// The request on row-major values that hold this region of an expression of `Shape`.
  template <class Shape>
  [[nodiscard]] SLUICE_INLINE auto within(const region<operand_rank>& held) const {
    auto strides = strides_of(held.count);
    offset_request<Rank, patterns_in(Shape::static_extents)> found{0, {}};
    for_each_axis<operand_rank>([&](std::size_t axis) SLUICE_INLINE_LAMBDA {
      found.offset += (start[axis] - held.start[axis]) * strides[axis];
      if (Walker[axis] != not_walked) found.strides[to_size(Walker[axis])] += step[axis] * strides[axis];
    });
    return found;
  }

  /// The destination's axis along which the expression's values are neighbours.
  static constexpr std::size_t inner_walker = operand_rank == 0 ? Rank - 1 : to_size(Walker.back());

private:
  /// How a run along the destination's last axes is likely to lie in values of these static extents.
  static constexpr likely_patterns patterns_in(const extents<operand_rank>& known) {
    const auto walked_by = [](std::size_t place) {
      return std::find(Walker.begin(), Walker.end(), static_cast<index_t>(place)) - Walker.begin();
    };
    const std::size_t axis = to_size(walked_by(Rank - 1));
    likely_patterns likely{.constant = Stretched || axis == operand_rank};
    if (axis + 2 == operand_rank && known[axis + 1] >= 2 && known[axis + 1] <= 4) likely.stride = known[axis + 1];
    if (axis + 1 == operand_rank && Rank > 1 && to_size(walked_by(Rank - 2)) == operand_rank && known[axis] > 1 &&
        known[axis] < 64 && known[axis] % 16 != 0) {
      likely.period = known[axis];
    }
    return likely;
  }
};

/// A region in its own order. With no axes, the destination is a vector of one.
template <std::size_t Rank>
SLUICE_INLINE auto request_for(const region<Rank>& wanted) {
  if constexpr (Rank == 0) {
    return request<1, extents<0>{}>{{1}, {}, {}};
  } else {
    return request<Rank, axes_from<Rank>(0)>{wanted.count, wanted.start, filled_extents<Rank>(1)};
  }
}

template <class Shape>
SLUICE_INLINE region<Shape::rank> whole_region(const Shape& shape) {
  return {{}, shape.extents()};
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
