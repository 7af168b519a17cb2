#pragma once
#include <sluice/image/tones.hpp>
#include <sluice/tensor/ops/cast.hpp>

// Filters over a pixel's neighbours, with torchvision's meanings. Each is a formula on shifted rows.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// The pixels at the edge stay as they are.
template <class T>
SLUICE_NOINLINE void sharpen_pixels(T* pixels, const extents<3>& count, double factor) {
  using real = filtered_t<T>;
  const auto [height, width, channels] = count;
  if (height <= 2 || width <= 2) return;
  const index_t stride = width * channels;
  const index_t inner = stride - (2 * channels);
  scratch_space space;
  T* const given = space.take<T>(height * stride);
  std::copy_n(pixels, height * stride, given);
  real* const columns = space.take<real>(stride);
  for (index_t y = 1; y + 1 < height; ++y) {
    const auto row = [&](index_t at, index_t first, index_t length) SLUICE_INLINE_LAMBDA {
      return sluice::cast<real>(borrow<dyn>(given + (at * stride) + first, length));
    };
    write_values(row(y - 1, 0, stride) + row(y, 0, stride) + row(y + 1, 0, stride), columns);
    const auto beside = [&](index_t pixel)
                            SLUICE_INLINE_LAMBDA { return borrow<dyn>(columns + (pixel * channels), inner); };
    const auto own = row(y, channels, inner);
    const auto smooth = (beside(0) + beside(1) + beside(2) + (own * real{4})) * (real{1} / 13);
    const auto write = [&](const auto& blurred) SLUICE_INLINE_LAMBDA {
      const auto sharp = own + ((blurred - own) * static_cast<real>(1 - factor));
      write_values(sluice::cast<T>(sluice::clip(sharp, real{0}, real{white_level<T>})),
                   pixels + (y * stride) + channels);
    };
    if constexpr (std::integral<T>) {
      write(sluice::round(smooth));
    } else {
      write(smooth);
    }
  }
}

/// Past the edge the image is mirrored, without repeating the edge.
template <class T>
SLUICE_NOINLINE void blur_pixels(T* pixels, const extents<3>& count, index_t size, double sigma) {
  using real = filtered_t<T>;
  const auto [height, width, channels] = count;
  const index_t reach = size / 2;
  const index_t stride = width * channels;
  scratch_space space;
  auto* const weights = space.take<double>(size);
  double total = 0;
  for (index_t i = 0; i < size; ++i)
    total += weights[i] = std::exp(-std::pow(static_cast<double>(i - reach) / sigma, 2) / 2);
  const auto mirrored = [](index_t at, index_t length) { return at < length ? std::abs(at) : (2 * (length - 1)) - at; };
  const auto weigh = [&](real* sums, const auto& line_at) SLUICE_INLINE_LAMBDA {
    std::fill_n(sums, stride, real{0});
    for (index_t i = 0; i < size; ++i) {
      const auto line = sluice::cast<real>(borrow<dyn>(line_at(i), stride));
      write_values(borrow<dyn>(sums, stride) + (line * static_cast<real>(weights[i] / total)), sums);
    }
  };
  T* const given = space.take<T>(height * stride);
  std::copy_n(pixels, height * stride, given);
  real* const down = space.take<real>(stride + (2 * reach * channels)) + (reach * channels);
  real* const across = space.take<real>(stride);
  for (index_t y = 0; y < height; ++y) {
    weigh(down, [&](index_t i) { return given + (mirrored(y + i - reach, height) * stride); });
    for (index_t i = 1; i <= reach; ++i) {
      for (const index_t x : {-i, width - 1 + i})
        std::copy_n(down + (mirrored(x, width) * channels), channels, down + (x * channels));
    }
    weigh(across, [&](index_t i) { return down + ((i - reach) * channels); });
    write_values(sluice::cast<T>(borrow<dyn>(across, stride) + real{std::integral<T> ? 0.5 : 0}),
                 pixels + (y * stride));
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// A factor of 0 blurs a little, 1 changes nothing, and 2 sharpens.
template <tensor_like X>
  requires detail::passes<detail::color_check<X>>
[[nodiscard]] auto adjust_sharpness(X&& x, double factor) {
  if (!std::isfinite(factor) || factor < 0)
    detail::fail("adjust_sharpness: expected a factor of 0 or more, got ", factor);
  return detail::change_in_place("adjust_sharpness", std::forward<X>(x), [=](auto* pixels, const auto& count) {
    detail::check_levels("adjust_sharpness", pixels, count);
    detail::sharpen_pixels(pixels, count, factor);
  });
}
template <tensor_like X>
  requires(!detail::passes<detail::color_check<X>>)
auto adjust_sharpness(X&&, double) -> mistake<detail::color_check<X>>;

/// With a kernel of `size` by `size` pixels.
template <tensor_like X>
  requires detail::passes<detail::color_check<X>>
[[nodiscard]] auto gaussian_blur(X&& x, detail::integer size, double sigma) {
  const auto [height, width, channels] = detail::measure(x).extents();
  if (size < 1 || size % 2 == 0 || size / 2 >= std::min(height, width) || std::isnan(sigma) || sigma <= 0) {
    detail::fail("gaussian_blur: expected an odd size below twice the image's ", height, " by ", width,
                 " and a sigma above 0, got ", size.value, " and ", sigma);
  }
  return detail::change_in_place("gaussian_blur", std::forward<X>(x), [=](auto* pixels, const auto& count) {
    detail::blur_pixels(pixels, count, size, sigma);
  });
}
template <tensor_like X>
  requires(!detail::passes<detail::color_check<X>>)
auto gaussian_blur(X&&, detail::integer, double) -> mistake<detail::color_check<X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
