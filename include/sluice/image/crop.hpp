#pragma once
#include <sluice/image/pixels.hpp>
#include <sluice/tensor/ops/pad.hpp>
#include <sluice/tensor/ops/random.hpp>
#include <sluice/tensor/ops/slice.hpp>

// Crops. They are slices, so the pixels outside them are never computed.
namespace sluice::inline SLUICE_ABI {

struct crop_box {
  index_t top = 0;
  index_t left = 0;
  index_t height = 0;
  index_t width = 0;

  friend bool operator==(const crop_box&, const crop_box&) = default;
};

struct random_crop_options {
  /// Pixels added on every side first.
  detail::integer padding = 0;
  /// Pads an image that is smaller than the crop, instead of throwing.
  bool pad_if_needed = false;
  double fill = 0;
};

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// The height and the width.
template <class X>
extents<2> size_of_image(const X& x) {
  const auto all = measure(x).extents();
  return {all[0], all[1]};
}

template <index_t Height, index_t Width, class X>
SLUICE_INLINE auto make_crop(X x, const crop_box& part) {
  const auto [height, width] = size_of_image(x);
  if (std::min({part.top, part.left, part.height, part.width}) < 0 || part.height > height - part.top ||
      part.width > width - part.left) {
    fail<out_of_range>("crop: ", part.height, " rows from ", part.top, " and ", part.width, " columns from ", part.left,
                       " do not lie in ", x.shape());
  }
  return make_slice<1, Width>(make_slice<0, Height>(std::move(x), part.top, part.height), part.left, part.width);
}

/// The box may reach past the image.
template <index_t Height, index_t Width, class X>
SLUICE_INLINE auto make_padded_crop(X x, const crop_box& part, value_of<X> fill) {
  const auto [height, width] = size_of_image(x);
  const index_t above = std::max<index_t>(-part.top, 0);
  const index_t before = std::max<index_t>(-part.left, 0);
  auto taller = make_pad<0, dyn>(std::move(x), above, std::max<index_t>(part.top + part.height - height, 0), fill);
  auto wider = make_pad<1, dyn>(std::move(taller), before, std::max<index_t>(part.left + part.width - width, 0), fill);
  return make_crop<Height, Width>(std::move(wider), {part.top + above, part.left + before, part.height, part.width});
}

template <index_t Height, index_t Width, class X>
SLUICE_INLINE auto make_center_crop(X x, index_t height, index_t width) {
  // As torchvision does: halves round to even, and an odd pixel of padding goes after the image.
  const auto start = [](index_t spare) { return (spare / 2) + (spare % 4 == 3 ? 1 : 0); };
  (void)image_shape<Height, Width>("center_crop", x.shape(), height, width);
  const auto [rows, columns] = size_of_image(x);
  return make_padded_crop<Height, Width>(std::move(x), {start(rows - height), start(columns - width), height, width},
                                         {});
}

inline crop_box draw_crop(const extents<2>& image, const extents<2>& size, random_bits auto& random,
                          const random_crop_options& options) {
  constexpr index_t most = index_t{1} << 40U;
  if (std::min({size[0] - 1, size[1] - 1, options.padding.value}) < 0 ||
      std::max({size[0], size[1], options.padding.value}) > most) {
    fail("random_crop: cannot crop ", size[0], " by ", size[1], " with a padding of ", options.padding.value);
  }
  const auto start = [&](std::size_t axis) {
    const index_t lacking = std::max<index_t>(size[axis] - image[axis] - (2 * options.padding), 0);
    if (lacking > 0 && !options.pad_if_needed) {
      fail("random_crop: ", size[0], " by ", size[1], " is larger than the image, which is ", image[0], " by ",
           image[1], ": resize it, or set .pad_if_needed");
    }
    const index_t added = options.padding + lacking;
    return sluice::uniform(random, -added, image[axis] + added - size[axis] + 1);
  };
  return {start(0), start(1), size[0], size[1]};
}

template <index_t Height, index_t Width, class X>
SLUICE_INLINE auto make_random_crop(X x, const extents<2>& size, random_bits auto& random,
                                    const random_crop_options& options) {
  const crop_box part = draw_crop(size_of_image(x), size, random, options);
  return make_padded_crop<Height, Width>(std::move(x), part, to_pixel<value_of<X>>(options.fill));
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// A box that lies in the image.
template <tensor_like X>
  requires detail::passes<detail::image_check<X>>
[[nodiscard]] SLUICE_INLINE auto crop(X&& x, const crop_box& part) {
  return detail::make_crop<dyn, dyn>(detail::operand(std::forward<X>(x)), part);
}
template <tensor_like X>
  requires(!detail::passes<detail::image_check<X>>)
auto crop(X&&, const crop_box&) -> mistake<detail::image_check<X>>;

/// The same, for a box whose size the result's type keeps.
template <index_t Height, index_t Width, tensor_like X>
  requires detail::passes<detail::sized_image_check<Height, Width, X>>
[[nodiscard]] SLUICE_INLINE auto crop(X&& x, const crop_box& part) {
  if (part.height != Height || part.width != Width)
    detail::fail("crop: expected a box of ", Height, " by ", Width, ", got ", part.height, " by ", part.width);
  return detail::make_crop<Height, Width>(detail::operand(std::forward<X>(x)), part);
}
template <index_t Height, index_t Width, tensor_like X>
  requires(!detail::passes<detail::sized_image_check<Height, Width, X>>)
auto crop(X&&, const crop_box&) -> mistake<detail::sized_image_check<Height, Width, X>>;

/// The middle of an image. A smaller image is padded with zeros.
template <index_t Height, index_t Width, tensor_like X>
  requires detail::passes<detail::sized_image_check<Height, Width, X>>
[[nodiscard]] SLUICE_INLINE auto center_crop(X&& x) {
  return detail::make_center_crop<Height, Width>(detail::operand(std::forward<X>(x)), Height, Width);
}
template <index_t Height, index_t Width, tensor_like X>
  requires(!detail::passes<detail::sized_image_check<Height, Width, X>>)
auto center_crop(X&&) -> mistake<detail::sized_image_check<Height, Width, X>>;

template <tensor_like X>
  requires detail::passes<detail::image_check<X>>
[[nodiscard]] SLUICE_INLINE auto center_crop(X&& x, detail::integer height, detail::integer width) {
  return detail::make_center_crop<dyn, dyn>(detail::operand(std::forward<X>(x)), height, width);
}
template <tensor_like X>
  requires(!detail::passes<detail::image_check<X>>)
auto center_crop(X&&, detail::integer, detail::integer) -> mistake<detail::image_check<X>>;

/// A crop of this size, at any place with the same probability.
template <index_t Height, index_t Width, tensor_like X>
  requires detail::passes<detail::sized_image_check<Height, Width, X>>
[[nodiscard]] SLUICE_INLINE auto random_crop(X&& x, detail::random_bits auto& random,
                                             const random_crop_options& options = {}) {
  return detail::make_random_crop<Height, Width>(detail::operand(std::forward<X>(x)), {Height, Width}, random, options);
}
template <index_t Height, index_t Width, tensor_like X>
  requires(!detail::passes<detail::sized_image_check<Height, Width, X>>)
auto random_crop(X&&, detail::random_bits auto&, const random_crop_options& = {})
    -> mistake<detail::sized_image_check<Height, Width, X>>;

template <tensor_like X>
  requires detail::passes<detail::image_check<X>>
[[nodiscard]] SLUICE_INLINE auto random_crop(X&& x, detail::integer height, detail::integer width,
                                             detail::random_bits auto& random,
                                             const random_crop_options& options = {}) {
  return detail::make_random_crop<dyn, dyn>(detail::operand(std::forward<X>(x)), {height, width}, random, options);
}
template <tensor_like X>
  requires(!detail::passes<detail::image_check<X>>)
auto random_crop(X&&, detail::integer, detail::integer, detail::random_bits auto&, const random_crop_options& = {})
    -> mistake<detail::image_check<X>>;

/// The box that `random_crop` would take without padding, so that `crop` can take it from a mask too.
template <tensor_like X>
  requires detail::passes<detail::image_check<X>>
[[nodiscard]] crop_box random_crop_box(const X& x, detail::integer height, detail::integer width,
                                       detail::random_bits auto& random) {
  return detail::draw_crop(detail::size_of_image(x), {height, width}, random, {});
}
template <tensor_like X>
  requires(!detail::passes<detail::image_check<X>>)
auto random_crop_box(const X&, detail::integer, detail::integer, detail::random_bits auto&)
    -> mistake<detail::image_check<X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
