#pragma once
#include <sluice/core/files/replacement_file.hpp>
#include <sluice/image/color_planes.hpp>

#include <png.h>

// `write_png`, so that people can look at what a pipeline makes.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

inline void write_png_bytes(const path& location, const std::uint8_t* pixels, const extents<3>& size) {
  const auto [height, width, channels] = size;
  if (channels > 4 || std::max(height, width) > PNG_USER_WIDTH_MAX || product_of(size) > INT32_MAX)
    fail("write_png: expected 1 to 4 channels last, sides up to 10^6 and under 2 GiB, got the shape ",
         shape_text(size));
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.height = static_cast<png_uint_32>(height);
  image.width = static_cast<png_uint_32>(width);
  image.format = (channels > 2 ? PNG_FORMAT_FLAG_COLOR : 0U) | (channels % 2 == 0 ? PNG_FORMAT_FLAG_ALPHA : 0U);
  png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string encoded(length, '\0');
  if (png_image_write_to_memory(&image, encoded.data(), &length, 0, pixels, 0, nullptr) == 0)
    fail<io_error>("write_png: ", location.name, ": ", std::string(static_cast<const char*>(image.message)));
  replacement_file out("write_png", location);
  out.write(std::string_view(encoded).substr(0, length));
  out.commit();
}

template <std::floating_point T>
std::vector<std::uint8_t> float_levels(std::span<const T> values) {
  double black = 0;
  double white = 1;
  for (const T value : values) {
    if (!std::isfinite(value)) fail("write_png: the image holds ", value);
    black = std::min<double>(black, value);
    white = std::max<double>(white, value);
  }
  std::vector<std::uint8_t> levels(values.size());
  std::transform(values.begin(), values.end(), levels.begin(), [&](double value) {
    return to_pixel<std::uint8_t>(((value / 2) - (black / 2)) / ((white / 2) - (black / 2)) * 255);  // Cannot overflow.
  });
  return levels;
}

template <class X>
using png_check = check_all<
    image_check<X>,
    check<color_value<input_value<X>>, diagnostic::wrong_element_type<input_value<X>, diagnostic::uint8_or_float>>,
    channels_check<channels_of(input_shape<X>::static_extents), 1, 2, 3, 4>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// Writes an image of bytes as it is. For floats, 0 is black and 1 is white, and that range is widened to hold every
/// value, so that a normalised image can be looked at too.
template <tensor_like X>
  requires detail::passes<detail::png_check<X>>
void write_png(const detail::path& location, const X& image) {
  const auto pixels = detail::readable(image);
  detail::require_pixels("write_png", pixels.shape());
  const detail::extents<3> size{pixels.shape()[0], pixels.shape()[1], detail::channels_of(pixels.shape().extents())};
  if constexpr (std::floating_point<detail::input_value<X>>) {
    detail::write_png_bytes(
        location, detail::float_levels(std::span(pixels.data(), detail::to_size(pixels.size()))).data(), size);
  } else {
    detail::write_png_bytes(location, pixels.data(), size);
  }
}
template <tensor_like X>
  requires(!detail::passes<detail::png_check<X>>)
auto write_png(const detail::path&, const X&) -> mistake<detail::png_check<X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
