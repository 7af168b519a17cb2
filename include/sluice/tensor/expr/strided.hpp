#pragma once
#include <sluice/tensor/shape.hpp>

#include <algorithm>

// Copies between layouts, for transposing, broadcasting and padding.
namespace sluice::detail {

template <std::size_t Rank>
SLUICE_INLINE constexpr extents<Rank> strides_of(const extents<Rank>& all) {
  extents<Rank> strides{};
  index_t stride = 1;
#pragma GCC unroll 8
  for (std::size_t axis = Rank; axis > 0; --axis) strides[axis - 1] = std::exchange(stride, stride * all[axis - 1]);
  return strides;
}

/// Copies a box of extents `box`. Each side has its own step along each axis.
template <std::size_t Axis = 0, class T, std::size_t Rank>
SLUICE_INLINE void copy_box(const extents<Rank>& box, const T* in, const extents<Rank>& in_strides, T* out,
                            const extents<Rank>& out_strides) {
  if constexpr (Axis == Rank) {
    *out = *in;
  } else if (Axis + 1 == Rank && in_strides[Axis] == 1 && out_strides[Axis] == 1) {
    std::copy_n(in, box[Axis], out);
  } else {
    for (index_t i = 0; i < box[Axis]; ++i) {
      copy_box<Axis + 1>(box, in + (i * in_strides[Axis]), in_strides, out + (i * out_strides[Axis]), out_strides);
    }
  }
}

}  // namespace sluice::detail
