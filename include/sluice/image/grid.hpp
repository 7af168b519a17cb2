#pragma once
#include <sluice/image/pixels.hpp>

// `image_grid`, which lays a batch out as one picture.
namespace sluice::inline SLUICE_ABI {

struct image_grid_options {
  /// Images in each row.
  detail::integer columns = 8;
  /// Pixels around and between them.
  detail::integer padding = 2;
  double fill = 0;
};

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// The axis of a batch that holds the channels: the last if it can, else the one before the height, else none.
constexpr std::size_t channel_axis(const extents<4>& all) {
  if (may_be_channels(all[3])) return 3;
  return may_be_channels(all[1]) ? 1 : 0;
}

template <class Shape>
consteval index_t grid_channels() {
  if constexpr (Shape::rank == 3) {
    return 1;
  } else {
    constexpr std::size_t axis = channel_axis(Shape::static_extents);
    return axis == 0 ? dyn : Shape::static_extents[axis];
  }
}

template <class X>
using grid_check =
    check_all<typed_check<X>,
              check<input_shape<X>::rank == 3 || input_shape<X>::rank == 4,
                    diagnostic::wrong_rank<input_shape<X>, diagnostic::rank<4>>>,
              check<arithmetic<input_value<X>>, diagnostic::wrong_element_type<input_value<X>, diagnostic::number>>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// A batch of images as one `[height, width, channels]`, laid out as by torchvision's `make_grid`. The batch may have
/// its 1 to 4 channels last or first, or be `[images, height, width]`.
template <tensor_like X>
  requires detail::passes<detail::grid_check<X>>
[[nodiscard]] auto image_grid(const X& batch, const image_grid_options& options = {}) {
  using T = detail::input_value<X>;
  using batch_shape = detail::input_shape<X>;
  const auto images = detail::readable(batch);
  detail::require_pixels("image_grid", images.shape());
  detail::extents<4> count{1, 1, 1, 1};
  std::copy_n(images.shape().extents().begin(), batch_shape::rank, count.begin());
  detail::extents<4> strides = detail::strides_of(count);
  if constexpr (batch_shape::rank == 4) {
    constexpr std::size_t known = detail::channel_axis(batch_shape::static_extents);
    const std::size_t axis = known != 0 ? known : detail::channel_axis(count);
    if (axis == 0) detail::fail("image_grid: expected 1 to 4 channels, last or first, got the shape ", images.shape());
    for (auto* each : {&count, &strides}) std::rotate(each->begin() + axis, each->begin() + axis + 1, each->end());
  }

  const auto [size, height, width, channels] = count;
  const index_t gap = options.padding;
  if (gap < 0 || gap > 1 << 20) detail::fail("image_grid: expected a padding in [0, 2^20], got ", gap);
  const index_t columns = std::min(detail::positive("image_grid", "columns", options.columns), size);
  const shape<dyn, dyn, dyn> all((detail::ceil_div(size, columns) * (height + gap)) + gap,
                                 (columns * (width + gap)) + gap, channels);
  auto grid = detail::tensor_access::allocate<T>(
      shape<dyn, dyn, detail::grid_channels<batch_shape>()>(detail::unchecked{}, all.extents()), nullptr);
  std::fill(grid.begin(), grid.end(), detail::to_pixel<T>(options.fill));
  const detail::strided<T, 3> out{grid.data(), detail::strides_of(all.extents())};
  for (index_t i = 0; i < size; ++i) {
    detail::copy_strided<T, 3>({images.data() + (i * strides[0]), detail::drop_axis(strides, 0)},
                               out.from({(i / columns * (height + gap)) + gap, (i % columns * (width + gap)) + gap, 0}),
                               detail::drop_axis(count, 0));
  }
  return grid;
}
template <tensor_like X>
  requires(!detail::passes<detail::grid_check<X>>)
auto image_grid(const X&, const image_grid_options& = {}) -> mistake<detail::grid_check<X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
