#pragma once
#include <sluice/image/crop.hpp>
#include <sluice/image/resize.hpp>

// `random_resized_crop`, the usual augmentation for photographs.
namespace sluice::inline SLUICE_ABI {

struct resized_crop_options {
  /// The least and the most of the image's area that the crop takes.
  std::array<double, 2> scale{0.08, 1.0};
  /// The least and the most of its width over its height.
  std::array<double, 2> ratio{3.0 / 4, 4.0 / 3};
  /// As for `resize`.
  std::optional<resampling> filter{};
};

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// torchvision's rule: ten tries, and then the middle of the image at the nearest ratio that is allowed.
crop_box draw_resized_crop(const extents<2>& image, random_bits auto& random, const resized_crop_options& options) {
  for (const auto& [least, most] : {options.scale, options.ratio}) {
    if (!std::isfinite(least + most) || least < 0 || least > most || options.ratio[0] == 0)
      fail("random_resized_crop: expected .scale and .ratio to be rising positive numbers, got ", least, " and ", most);
  }
  require_pixels("random_resized_crop", dynamic_shape<2>(image[0], image[1]));
  const auto height = static_cast<double>(image[0]);
  const auto width = static_cast<double>(image[1]);
  for (int tries = 0; tries < 10; ++tries) {
    const double area = height * width * sluice::uniform(random, options.scale[0], options.scale[1]);
    const double ratio = std::exp(sluice::uniform(random, std::log(options.ratio[0]), std::log(options.ratio[1])));
    const double rows = std::round(std::sqrt(area / ratio));
    const double columns = std::round(std::sqrt(area * ratio));
    if (rows >= 1 && rows <= height && columns >= 1 && columns <= width)
      return draw_crop(image, {static_cast<index_t>(rows), static_cast<index_t>(columns)}, random, {});
  }
  const auto rows = static_cast<index_t>(std::clamp(std::round(width / options.ratio[0]), 1.0, height));
  const auto columns = static_cast<index_t>(std::clamp(std::round(height * options.ratio[1]), 1.0, width));
  return {(image[0] - rows) / 2, (image[1] - columns) / 2, rows, columns};
}

template <index_t Height, index_t Width, class X>
auto make_resized_crop(X x, index_t height, index_t width, random_bits auto& random,
                       const resized_crop_options& options) {
  const crop_box part = draw_resized_crop(size_of_image(x), random, options);
  return make_resize<Height, Width>(make_crop<dyn, dyn>(std::move(x), part), height, width, options.filter);
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// A crop of random area, ratio and place, resized to this height and width.
template <index_t Height, index_t Width, tensor_like X>
  requires detail::passes<detail::sized_image_check<Height, Width, X>>
[[nodiscard]] auto random_resized_crop(X&& x, detail::random_bits auto& random,
                                       const resized_crop_options& options = {}) {
  return detail::make_resized_crop<Height, Width>(detail::operand(std::forward<X>(x)), Height, Width, random, options);
}
template <index_t Height, index_t Width, tensor_like X>
  requires(!detail::passes<detail::sized_image_check<Height, Width, X>>)
auto random_resized_crop(X&&, detail::random_bits auto&, const resized_crop_options& = {})
    -> mistake<detail::sized_image_check<Height, Width, X>>;

template <tensor_like X>
  requires detail::passes<detail::image_check<X>>
[[nodiscard]] auto random_resized_crop(X&& x, detail::integer height, detail::integer width,
                                       detail::random_bits auto& random, const resized_crop_options& options = {}) {
  return detail::make_resized_crop<dyn, dyn>(detail::operand(std::forward<X>(x)), height, width, random, options);
}
template <tensor_like X>
  requires(!detail::passes<detail::image_check<X>>)
auto random_resized_crop(X&&, detail::integer, detail::integer, detail::random_bits auto&,
                         const resized_crop_options& = {}) -> mistake<detail::image_check<X>>;

/// The box that `random_resized_crop` would take, so that `crop` can take it from a mask too.
template <tensor_like X>
  requires detail::passes<detail::image_check<X>>
[[nodiscard]] crop_box random_resized_crop_box(const X& x, detail::random_bits auto& random,
                                               const resized_crop_options& options = {}) {
  return detail::draw_resized_crop(detail::size_of_image(x), random, options);
}
template <tensor_like X>
  requires(!detail::passes<detail::image_check<X>>)
auto random_resized_crop_box(const X&, detail::random_bits auto&, const resized_crop_options& = {})
    -> mistake<detail::image_check<X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
