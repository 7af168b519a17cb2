#pragma once
#include <sluice/image/filter.hpp>

// `resize`, which reads only the rows and columns that the wanted pixels are made from.
namespace sluice::inline SLUICE_ABI {

struct resize_options {
  /// By default bilinear, which like bicubic is antialiased. It must be stated for what may be a mask of classes.
  std::optional<resampling> filter{};
};

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

struct resize_op : pixel_kernel {
  resampling filter;

  template <class T, class Shape, class X>
  SLUICE_NOINLINE void write(const region<Shape::rank>& part, T* out, const Shape& shape, const X& x) const {
    scratch_space space;
    const auto taps_on = [&](std::size_t axis) {
      const resized_range range{x.shape().extents()[axis], shape.extents()[axis], part.start[axis], part.count[axis]};
      return filter_taps<weight_t<T>>(range, filter, space);
    };
    const auto rows = taps_on(0);
    const auto columns = taps_on(1);
    const index_t channels = channels_of(part.count);

    // A band of the input stays in cache, but a decoder can be asked only once.
    const index_t band = tree_facts<X>::shares_work || filter == resampling::nearest ? rows.used : 16;
    T* const input = space.take<T>((((band * columns.used) + columns.stride) * channels) + filter_slack);
    const auto read = [&](index_t first, index_t count) {
      region<Shape::rank> source = part;
      source.start[0] = rows.begin + first;
      source.count[0] = count;
      source.start[1] = columns.begin;
      source.count[1] = columns.used;
      write_pixels(x, source, input);
    };
    if (filter == resampling::nearest) {
      read(0, rows.used);
      return pick_pixels(rows, columns, channels, input, out);
    }

    const index_t stride = (columns.count * channels) + filter_slack;
    T* const narrowed = space.take<T>((rows.used + 1) * stride);
    for (index_t first = 0; first < rows.used; first += band) {
      const index_t count = std::min(band, rows.used - first);
      read(first, count);
      filter_across<T>(columns, channels, count, input, narrowed + (first * stride), stride);
    }
    filter_down<T>(rows, columns.count * channels, narrowed, stride, out);
  }
};

template <index_t Height, index_t Width, class X>
auto make_resize(X x, index_t height, index_t width, std::optional<resampling> filter) {
  if (!filter && std::integral<value_of<X>> && (sizeof(value_of<X>) >= 4 || std::same_as<value_of<X>, bool>))
    fail("resize: ", type_name<value_of<X>>(),
         " may be ids of classes, and blending would make up others: set .filter to nearest, or else to bilinear");
  require_pixels("resize", x.shape());
  const auto resized = image_shape<Height, Width>("resize", x.shape(), height, width);
  return make_expression<value_of<X>>(resized, resize_op{{}, filter.value_or(resampling::bilinear)}, std::move(x));
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// An image at another height and width. Integers are rounded, and stay within their type.
template <index_t Height, index_t Width, tensor_like X>
  requires detail::passes<detail::sized_image_check<Height, Width, X>>
[[nodiscard]] auto resize(X&& x, const resize_options& options = {}) {
  return detail::make_resize<Height, Width>(detail::operand(std::forward<X>(x)), Height, Width, options.filter);
}
template <index_t Height, index_t Width, tensor_like X>
  requires(!detail::passes<detail::sized_image_check<Height, Width, X>>)
auto resize(X&&, const resize_options& = {}) -> detail::sized_image_check<Height, Width, X>;

template <tensor_like X>
  requires detail::passes<detail::image_check<X>>
[[nodiscard]] auto resize(X&& x, detail::integer height, detail::integer width, const resize_options& options = {}) {
  return detail::make_resize<dyn, dyn>(detail::operand(std::forward<X>(x)), height, width, options.filter);
}
template <tensor_like X>
  requires(!detail::passes<detail::image_check<X>>)
auto resize(X&&, detail::integer, detail::integer, const resize_options& = {}) -> detail::image_check<X>;

/// Makes the shorter side `size`, and keeps the proportions. The longer side is rounded down.
template <tensor_like X>
  requires detail::passes<detail::image_check<X>>
[[nodiscard]] auto resize_shorter(X&& x, detail::integer size, const resize_options& options = {}) {
  auto in = detail::operand(std::forward<X>(x));
  detail::require_pixels("resize_shorter", in.shape());
  const index_t height = in.shape()[0];
  const index_t width = in.shape()[1];
  const index_t shorter = std::min(height, width);
  (void)detail::checked_size("resize_shorter", detail::extents<2>{detail::positive("resize_shorter", "a size", size),
                                                                  std::max(height, width)});
  return detail::make_resize<dyn, dyn>(std::move(in), size * height / shorter, size * width / shorter, options.filter);
}
template <tensor_like X>
  requires(!detail::passes<detail::image_check<X>>)
auto resize_shorter(X&&, detail::integer, const resize_options& = {}) -> detail::image_check<X>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
