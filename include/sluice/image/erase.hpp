#pragma once
#include <sluice/image/crop.hpp>

// `random_erase`, which covers a patch of an image as the image is written.
namespace sluice::inline SLUICE_ABI {

struct random_erase_options {
  double probability = 0.5;
  /// The least and the most of the image's area that the patch takes.
  std::array<double, 2> scale{0.02, 0.33};
  /// The least and the most of its height over its width.
  std::array<double, 2> ratio{0.3, 3.3};
  double fill = 0;
};

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

struct erase_op : writing_op {
  crop_box patch;
  double fill;

  template <class Request, class T, std::size_t Rank, class X>
  SLUICE_INLINE void write(const Request& wanted, const strided<T, Rank>& out, const X& x) const {
    write_request(x, wanted, out);
    const auto [top, bottom] = wanted.template places_within<0>(patch.top, patch.height);
    const auto [left, right] = wanted.template places_within<1>(patch.left, patch.width);
    if (top >= bottom || left >= right) return;
    const Request covered = wanted.template part_along<0>(top, bottom).template part_along<1>(left, right);
    fill_strided(out.from(Request::template walker<0>, top).from(Request::template walker<1>, left), covered.count,
                 to_pixel<T>(fill));
  }
};

/// torchvision's rule: ten tries, and then no patch.
crop_box draw_patch(const extents<2>& image, random_bits auto& random, const random_erase_options& options) {
  for (const auto& [least, most] : {options.scale, options.ratio}) {
    if (!std::isfinite(least + most) || least < 0 || least > most || options.ratio[0] == 0)
      fail("random_erase: expected .scale and .ratio to be rising positive numbers, got ", least, " and ", most);
  }
  const auto height = static_cast<double>(image[0]);
  const auto width = static_cast<double>(image[1]);
  for (int tries = sluice::bernoulli(random, options.probability) ? 10 : 0; tries > 0; --tries) {
    const double area = height * width * sluice::uniform(random, options.scale[0], options.scale[1]);
    const double ratio = std::exp(sluice::uniform(random, std::log(options.ratio[0]), std::log(options.ratio[1])));
    const double rows = std::round(std::sqrt(area * ratio));
    const double columns = std::round(std::sqrt(area / ratio));
    if (rows >= height || columns >= width) continue;
    if (rows < 1 || columns < 1) break;
    return draw_crop(image, {static_cast<index_t>(rows), static_cast<index_t>(columns)}, random, {});
  }
  return {};
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

template <tensor_like X>
  requires detail::passes<detail::image_check<X>>
[[nodiscard]] auto random_erase(X&& x, detail::random_bits auto& random, const random_erase_options& options = {}) {
  auto in = detail::operand(std::forward<X>(x));
  const auto same = in.shape();
  detail::require_channels_last("random_erase", same);
  const crop_box patch = detail::draw_patch(detail::size_of_image(in), random, options);
  return detail::make_expression<detail::input_value<X>>(same, detail::erase_op{{}, patch, options.fill},
                                                         std::move(in));
}
template <tensor_like X>
  requires(!detail::passes<detail::image_check<X>>)
auto random_erase(X&&, detail::random_bits auto&, const random_erase_options& = {}) -> mistake<detail::image_check<X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
