#pragma once
#include <sluice/tensor/expr/elementwise.hpp>

// What counts as an image, and what the operations on one share.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

constexpr bool may_be_channels(index_t extent) { return extent >= 1 && extent <= 4; }

/// Whether a shape is far more likely torchvision's `[channels, height, width]` than ours.
template <std::size_t Rank>
constexpr bool has_channels_first([[maybe_unused]] const extents<Rank>& all) {
  if constexpr (Rank == 3) return may_be_channels(all[0]) && !may_be_channels(all[1]) && !may_be_channels(all[2]);
  return false;
}

/// An image is `[height, width, channels]`, or like a mask `[height, width]`.
template <class X>
using image_check =
    check_all<typed_check<X>,
              check<input_shape<X>::rank == 2 || input_shape<X>::rank == 3,
                    diagnostic::image_needs_height_width_and_channels<shown_shape<input_shape<X>>>>,
              check<!has_channels_first(input_shape<X>::static_extents),
                    diagnostic::image_has_channels_first_transpose_it_last<shown_shape<input_shape<X>>>>,
              check<arithmetic<input_value<X>>, diagnostic::wrong_element_type<input_value<X>, diagnostic::number>>>;

template <index_t Height, index_t Width, class X>
using sized_image_check =
    check_all<image_check<X>, check<(Height > 0 && Width > 0), diagnostic::size_must_be_positive<Height, Width>>>;

template <index_t Channels, index_t... Allowed>
using channels_check = check<((Channels == dyn) || ... || (Channels == Allowed)),
                             diagnostic::wrong_number_of_channels<Channels, Allowed...>>;

template <std::size_t Rank>
constexpr index_t channels_of([[maybe_unused]] const extents<Rank>& all) {
  if constexpr (Rank == 3) return all[2];
  return 1;
}

/// For what the types cannot show. A few rows of an image with many bands are not mistaken, if that count is static.
template <class Shape>
void require_channels_last([[maybe_unused]] const char* operation, [[maybe_unused]] const Shape& shape) {
  if constexpr (Shape::rank == 3) {
    if (Shape::static_extents[2] < 0 && has_channels_first(shape.extents()))
      fail(operation, ": expected [height, width, channels], got ", shape, ": transpose the channels to the end");
  }
}

/// With another height and width. The template arguments are those, or `dyn`.
template <index_t Height, index_t Width, class Shape>
auto image_shape(const char* operation, const Shape& from, index_t height, index_t width) {
  require_channels_last(operation, from);
  const auto made = resize_shape<1, Width>(resize_shape<0, Height>(from, positive(operation, "a height", height)),
                                           positive(operation, "a width", width));
  (void)checked_size(operation, made.extents());
  return made;
}

template <class Shape>
void require_pixels(const char* operation, const Shape& shape) {
  if (shape.size() == 0) fail(operation, ": expected an image with pixels, got the shape ", shape);
}

/// A kernel that writes any rows and columns, but always every channel.
struct pixel_kernel : kernel {
  template <class Shape>
  SLUICE_INLINE static region<Shape::rank> cover(region<Shape::rank> part, const Shape& shape, const auto&...) {
    if constexpr (Shape::rank == 3) {
      part.start[2] = 0;
      part.count[2] = shape.extents()[2];
    }
    return part;
  }
};

/// Writes any region of `x` in row-major order. Out of line, so that each kernel above it holds one copy of its code.
template <class X>
SLUICE_NOINLINE void write_pixels(const X& x, const region<X::rank>& part, value_of<X>* out) {
  write_request(x, request_for(part), strided<value_of<X>, X::rank>{out, strides_of(part.count)});
}

/// What filters compute in.
template <class T>
using filtered_t = std::conditional_t<std::same_as<T, float> || sizeof(T) <= 2, float, double>;

/// The nearest value that `T` has.
template <class T, std::floating_point Real>
SLUICE_INLINE T to_pixel(Real value) {
  if constexpr (std::floating_point<T>) {
    return static_cast<T>(value);
  } else {
    constexpr T least = std::numeric_limits<T>::lowest();
    constexpr T most = std::numeric_limits<T>::max();
    if (value <= static_cast<Real>(least)) return least;
    if (value >= static_cast<Real>(most)) return most;
    return static_cast<T>(
        static_cast<std::conditional_t<std::same_as<T, bool>, int, T>>(value + (value < 0 ? Real{-0.5} : Real{0.5})));
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
