#pragma once
#include <sluice/image/encoded.hpp>
#include <sluice/image/filter.hpp>
#include <sluice/tensor/ops/slice.hpp>

// `resize`, which reads only the rows and columns that the wanted pixels are made from.
namespace sluice::inline SLUICE_ABI {

struct resize_options {
  /// By default bilinear, which like bicubic is antialiased. It must be stated for what may be a mask of classes.
  std::optional<resampling> filter{};
};

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// An image of bytes that is being decoded, or a crop of one.
template <class X>
inline constexpr bool is_from_file = false;
template <class Shape, class Op>
inline constexpr bool is_from_file<expression<std::uint8_t, Shape, Op>> = requires { typename Op::decodes; };
template <class Shape, std::size_t Axis, class X>
inline constexpr bool is_from_file<expression<std::uint8_t, Shape, slice_op<Axis>, X>> = Axis < 2 && is_from_file<X>;

/// The file, and where the crop starts in it.
template <class Shape, class Op>
auto file_behind(const expression<std::uint8_t, Shape, Op>& x) {
  return std::pair(x.op.image.get(), extents<2>{});
}
template <class Shape, std::size_t Axis, class X>
auto file_behind(const expression<std::uint8_t, Shape, slice_op<Axis>, X>& x) {
  auto found = file_behind(hana::at_c<0>(x.operands));
  found.second[Axis] += x.op.start;
  return found;
}

struct resize_op : pixel_kernel {
  resampling filter;

  template <class T, class Shape, class X>
  SLUICE_NOINLINE void write(const region<Shape::rank>& part, T* out, const Shape& shape, const X& x) const {
    if constexpr (is_from_file<X>) {
      const auto [file, corner] = file_behind(x);
      if (filter != resampling::nearest)
        return write_from_file(part, out, {shape[0], shape[1]}, *file, {corner, {x.shape()[0], x.shape()[1]}});
    }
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

private:
  /// The rows are narrowed as they are decoded, so a camera's picture is never in memory whole.
  SLUICE_NOINLINE void write_from_file(const region<3>& part, std::uint8_t* out, const extents<2>& size,
                                       const auto& file, const region<2>& crop) const {
    const index_t reduction = file.reduction_for(std::min(crop.count[0] / size[0], crop.count[1] / size[1]));
    scratch_space space;
    region<3> source = part;
    const auto taps_on = [&](std::size_t axis) {
      const index_t start = crop.start[axis] + file.lead_of(axis, reduction);
      const index_t end = start + crop.count[axis];
      const auto share = [&](index_t pixels) { return static_cast<double>(pixels) / static_cast<double>(reduction); };
      const resized_range range{ceil_div(end, reduction) - (start / reduction),
                                size[axis],
                                part.start[axis],
                                part.count[axis],
                                share(start % reduction),
                                share((ceil_div(end, reduction) * reduction) - end)};
      const filter_taps<std::int16_t> taps(range, filter, space);
      source.start[axis] = (start / reduction) + taps.begin;
      source.count[axis] = taps.used;
      return taps;
    };
    const auto rows = taps_on(0);
    const auto columns = taps_on(1);
    const index_t channels = part.count[2];
    const index_t held = file.has_bands() ? band_rows : rows.used;
    auto* const input = space.take<std::uint8_t>((((held * columns.used) + columns.stride) * channels) + filter_slack);
    const index_t stride = (columns.count * channels) + filter_slack;
    auto* const narrowed = space.take<std::uint8_t>((rows.used + 1) * stride);
    const auto narrow = [&](index_t first, index_t count) {
      filter_across<std::uint8_t>(columns, channels, count, input, narrowed + (first * stride), stride);
    };
    if (file.has_bands()) {
      file.write_bands(source, input, reduction, std::ref(narrow));
    } else {
      file.write(source, input, reduction);
      narrow(0, rows.used);
    }
    filter_down<std::uint8_t>(rows, columns.count * channels, narrowed, stride, out);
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
auto resize(X&&, const resize_options& = {}) -> mistake<detail::sized_image_check<Height, Width, X>>;

template <tensor_like X>
  requires detail::passes<detail::image_check<X>>
[[nodiscard]] auto resize(X&& x, detail::integer height, detail::integer width, const resize_options& options = {}) {
  return detail::make_resize<dyn, dyn>(detail::operand(std::forward<X>(x)), height, width, options.filter);
}
template <tensor_like X>
  requires(!detail::passes<detail::image_check<X>>)
auto resize(X&&, detail::integer, detail::integer, const resize_options& = {}) -> mistake<detail::image_check<X>>;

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
auto resize_shorter(X&&, detail::integer, const resize_options& = {}) -> mistake<detail::image_check<X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
