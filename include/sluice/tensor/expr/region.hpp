#pragma once
#include <sluice/tensor/shape.hpp>

// Regions of a tensor, and values laid out by strides.
//
// The loops of an evaluation are planned at run time, in code that folds away where extents are static. GCC folds
// it only if loops over axes are expanded by templates, and if local arrays and structs are not declared `const`.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <class Visit, std::size_t... Axes>
SLUICE_INLINE constexpr void for_each_axis(std::index_sequence<Axes...>, [[maybe_unused]] const Visit& visit) {
  (visit(Axes), ...);
}
template <std::size_t Rank, class Visit>
SLUICE_INLINE constexpr void for_each_axis(const Visit& visit) {
  for_each_axis(std::make_index_sequence<Rank>{}, visit);
}
/// From the last to the first.
template <std::size_t Rank, class Visit>
SLUICE_INLINE constexpr void for_each_axis_outwards(const Visit& visit) {
  for_each_axis<Rank>([&](std::size_t back) SLUICE_INLINE_LAMBDA { visit(Rank - 1 - back); });
}

/// `count` positions from `start` on each axis.
template <std::size_t Rank>
struct region {
  extents<Rank> start;
  extents<Rank> count;
};

template <std::size_t Rank>
SLUICE_INLINE constexpr index_t product_of(const extents<Rank>& all) {
  index_t product = 1;
  for_each_axis<Rank>([&](std::size_t axis) SLUICE_INLINE_LAMBDA { product *= all[axis]; });
  return product;
}

/// The strides of row-major values.
template <std::size_t Rank>
SLUICE_INLINE constexpr extents<Rank> strides_of(const extents<Rank>& all) {
  extents<Rank> strides{};
  index_t stride = 1;
  for_each_axis_outwards<Rank>([&](std::size_t axis)
                                   SLUICE_INLINE_LAMBDA { strides[axis] = std::exchange(stride, stride * all[axis]); });
  return strides;
}

template <std::size_t Rank>
SLUICE_INLINE constexpr index_t offset_by(const extents<Rank>& index, const extents<Rank>& strides) {
  index_t offset = 0;
  for_each_axis<Rank>([&](std::size_t axis) SLUICE_INLINE_LAMBDA { offset += index[axis] * strides[axis]; });
  return offset;
}

/// Values in memory. A stride may be negative, or 0 where values repeat.
template <class T, std::size_t Rank>
struct strided {
  T* data;
  extents<Rank> strides;

  /// The same, with `index` as its origin.
  [[nodiscard]] SLUICE_INLINE strided from(const extents<Rank>& index) const {
    return {data + offset_by(index, strides), strides};
  }
  [[nodiscard]] SLUICE_INLINE strided from(std::size_t axis, index_t position) const {
    return {data + (position * strides[axis]), strides};
  }

  /// Whether the axes from `first` on, with these counts, are row-major with `step` between neighbours.
  [[nodiscard]] SLUICE_INLINE bool is_run(const extents<Rank>& count, std::size_t first, index_t step = 1) const {
    bool even = true;
    for_each_axis_outwards<Rank>([&](std::size_t axis) SLUICE_INLINE_LAMBDA {
      even &= axis < first || count[axis] == 1 || strides[axis] == step;
      step *= count[axis];
    });
    return even;
  }
};

/// Calls `visit(index)` for each index below `count` that is a multiple of `step`, in row-major order.
template <std::size_t Axis = 0, std::size_t Rank, class Visit>
SLUICE_INLINE void for_each_index(const extents<Rank>& count, const extents<Rank>& step, const Visit& visit,
                                  extents<Rank> index = {}) {
  if constexpr (Axis == Rank) {
    visit(index);
  } else {
    do {  // No count is 0, and saying so spares each loop a test.
      for_each_index<Axis + 1>(count, step, visit, index);
    } while ((index[Axis] += step[Axis]) < count[Axis]);
  }
}

/// A region's counts, parted into outer axes and one run of the axes from `first` on.
template <std::size_t Rank>
struct runs {
  extents<Rank> outer;
  index_t length = 1;

  SLUICE_INLINE runs(const extents<Rank>& count, std::size_t first) : outer(count) {
    for_each_axis<Rank>([&](std::size_t axis) SLUICE_INLINE_LAMBDA {
      if (axis >= first) length *= std::exchange(outer[axis], 1);
    });
  }

  /// Calls `visit(index)` with the start of each run.
  template <class Visit>
  SLUICE_INLINE void for_each(const Visit& visit) const {
    for_each_index(outer, filled_extents<Rank>(1), visit);
  }
};

/// The first axis of the longest run that `allows(first)`, which must hold for every shorter run too.
template <std::size_t Rank, class Allows>
SLUICE_INLINE std::size_t longest_run(const Allows& allows) {
  std::size_t first = Rank;
  for_each_axis_outwards<Rank>([&](std::size_t axis)
                                   SLUICE_INLINE_LAMBDA { first = first == axis + 1 && allows(axis) ? axis : first; });
  return first;
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
