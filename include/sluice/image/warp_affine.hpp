#pragma once
#include <sluice/image/crop.hpp>
#include <sluice/image/taps.hpp>

#include <numbers>

// `warp_affine`, which rotates, shears, scales and moves an image, and the matrices for it.
namespace sluice::inline SLUICE_ABI {

struct warp_options {
  resampling filter = resampling::nearest;
  /// What lies outside the image.
  double fill = 0;
};

struct affine_options {
  /// In degrees, clockwise.
  double angle = 0;
  /// In pixels, right and down.
  std::array<double, 2> translate{};
  double scale = 1;
  /// In degrees, along the rows and along the columns.
  std::array<double, 2> shear{};
};

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// A parameter that takes a tensor of 2 by 3 numbers, or the same in braces, with or without its rows.
struct affine_map {
  using row = std::array<double, 3>;

  affine_map(const row& first, const row& second) : to_x(first), to_y(second) {}
  affine_map(double a, double b, double c, double d, double e, double f) : to_x{a, b, c}, to_y{d, e, f} {}
  template <typed_input Matrix>
    requires arithmetic<input_value<Matrix>> &&
             (may_be_same_shape<input_shape<Matrix>, shape<2, 3>> || may_be_same_shape<input_shape<Matrix>, shape<6>>)
  affine_map(const Matrix& matrix) {
    using wanted = std::conditional_t<input_shape<Matrix>::rank == 2, shape<2, 3>, shape<6>>;
    const auto values = readable_as<input_value<Matrix>, wanted>("warp_affine", matrix);
    for (std::size_t i = 0; i < 6; ++i) (i < 3 ? to_x : to_y)[i % 3] = static_cast<double>(values.data()[i]);
  }

  /// The row and the column in the input of the centre of a pixel of the result. No product is fused, so that the
  /// corners of a region bound all that lies between them.
  [[nodiscard]] SLUICE_INLINE std::array<double, 2> source_of(index_t y, index_t x) const {
    const auto along = [&](const row& of) SLUICE_INLINE_LAMBDA {
      return rounded(of[0] * (static_cast<double>(x) + 0.5)) + rounded(of[1] * (static_cast<double>(y) + 0.5)) + of[2];
    };
    return {along(to_y), along(to_x)};
  }

  row to_x{};
  row to_y{};
};

struct warp_op : pixel_kernel {
  affine_map map;
  warp_options options;

  template <class T, class Shape>
  SLUICE_NOINLINE void write(const region<Shape::rank>& part, T* out, const Shape& shape, const auto& x) const {
    const region<3> wanted{{part.start[0], part.start[1], 0}, {part.count[0], part.count[1], channels_of(part.count)}};
    const extents<2> size{shape[0], shape[1]};
    const region<2> held = source_region(wanted, size);
    region<Shape::rank> source = part;
    std::copy_n(held.start.begin(), 2, source.start.begin());
    std::copy_n(held.count.begin(), 2, source.count.begin());
    scratch_space space;
    T* const input = space.take<T>(product_of(source.count) + 4);
    write_pixels(x, source, input);
    if constexpr (std::same_as<T, std::uint8_t>) {
      if (wanted.count[2] == 3 && options.filter == resampling::nearest)
        return sample_bytes<1, 3>(wanted, size, held, input, out);
      if (wanted.count[2] == 3 && options.filter == resampling::bilinear)
        return sample_bytes<2, 3>(wanted, size, held, input, out);
      if (wanted.count[2] == 1 && options.filter == resampling::bilinear)
        return sample_bytes<2, 1>(wanted, size, held, input, out);
    }
    if (options.filter == resampling::nearest) return sample<1>(wanted, size, held, input, out);
    if (options.filter == resampling::bilinear) return sample<2>(wanted, size, held, input, out);
    sample<4>(wanted, size, held, input, out);
  }

private:
  /// What the wanted pixels are made from, and at least one pixel.
  [[nodiscard]] region<2> source_region(const region<3>& wanted, const extents<2>& size) const {
    constexpr double reach = 2;
    region<2> held{};
    for (const std::size_t axis : {0U, 1U}) {
      const auto corner = [&](index_t down, index_t right) {
        return map.source_of(wanted.start[0] + (down * (wanted.count[0] - 1)),
                             wanted.start[1] + (right * (wanted.count[1] - 1)))[axis];
      };
      const auto [least, most] = std::minmax({corner(0, 0), corner(0, 1), corner(1, 0), corner(1, 1)});
      const auto last = static_cast<double>(size[axis] - 1);
      held.start[axis] = static_cast<index_t>(std::clamp(least - reach, 0.0, last));
      held.count[axis] = static_cast<index_t>(std::clamp(most + reach, 0.0, last)) + 1 - held.start[axis];
    }
    return held;
  }

  /// The pixels around a place on one axis. Those past the edge repeat it.
  template <std::size_t Taps, class Real>
  struct neighbours {
    SLUICE_INLINE neighbours(double place, index_t extent, index_t first_held, index_t stride) {
      const index_t first = static_cast<index_t>(place + (Taps == 1 ? 0 : 0.5)) - (index_t{Taps} / 2);
      SLUICE_UNROLL
      for (std::size_t tap = 0; tap < Taps; ++tap) {
        const index_t at = first + static_cast<index_t>(tap);
        const double distance = static_cast<double>(at) + 0.5 - place;
        offsets[tap] = (std::clamp<index_t>(at, 0, extent - 1) - first_held) * stride;
        weights[tap] = static_cast<Real>(Taps == 4 ? cubic_weight(distance, -1) : linear_weight(distance));
      }
    }
    std::array<index_t, Taps> offsets;
    std::array<Real, Taps> weights;
  };

  template <std::size_t Taps, class T>
  void sample(const region<3>& wanted, const extents<2>& size, const region<2>& held, const T* input, T* out) const {
    using real = filtered_t<T>;
    const index_t channels = wanted.count[2];
    const T fill = to_pixel<T>(options.fill);
    for (index_t y = wanted.start[0]; y < wanted.start[0] + wanted.count[0]; ++y) {
      for (index_t x = wanted.start[1]; x < wanted.start[1] + wanted.count[1]; ++x, out += channels) {
        const auto [down, right] = map.source_of(y, x);
        if (down < 0 || right < 0 || down >= static_cast<double>(size[0]) || right >= static_cast<double>(size[1])) {
          std::fill_n(out, channels, fill);
          continue;
        }
        const neighbours<Taps, real> rows(down, size[0], held.start[0], held.count[1] * channels);
        const neighbours<Taps, real> columns(right, size[1], held.start[1], channels);
        for (index_t channel = 0; channel < channels; ++channel) out[channel] = weigh(rows, columns, input + channel);
      }
    }
  }

  /// The same in packets: of several pixels for the places, and of a pixel's channels for the blending.
  /// It reads four bytes for each pixel.
  template <std::size_t Taps, index_t Channels>
  SLUICE_NOINLINE void sample_bytes(const region<3>& wanted, const extents<2>& size, const region<2>& held,
                                    const std::uint8_t* input, std::uint8_t* out) const {
    constexpr index_t lanes = max_lanes<double>;
    using doubles = packet<double, lanes>;
    using floats = packet<float, 4>;
    struct taps {
      /// The offsets of the two neighbours, and the second's weight.
      doubles first, second, weight;
    };
    const auto taps_on = [&](std::size_t axis, doubles place, index_t stride) SLUICE_INLINE_LAMBDA {
      const auto offset = [&](doubles at) SLUICE_INLINE_LAMBDA {
        const auto last = static_cast<double>(size[axis] - 1);
        const doubles capped = at > last ? doubles{} + last : at;
        return ((capped < 0 ? doubles{} : capped) - static_cast<double>(held.start[axis])) *
               static_cast<double>(stride);
      };
      const doubles before = Taps == 1 ? place : place - 0.5;
      const doubles nearest = (before + 0x1.8p52) - 0x1.8p52;
      const doubles whole = nearest > before ? nearest - 1 : nearest;
      return taps{offset(whole), offset(whole + 1), before - whole};
    };
    const auto load = [&](double offset) SLUICE_INLINE_LAMBDA {
      return convert_lanes<float>(load_packet(input + static_cast<index_t>(offset), all_lanes<4>{}));
    };
    const auto fill = to_pixel<std::uint8_t>(options.fill);
    const affine_map own = map;  // Or each store of bytes would make it read the members again.
    const index_t end = wanted.start[1] + wanted.count[1];
    for (index_t y = wanted.start[0]; y < wanted.start[0] + wanted.count[0]; ++y) {
      for (index_t x = wanted.start[1]; x < end; x += lanes) {
        const doubles centres =
            convert_lanes<double>(lane_numbers<std::int64_t, lanes>()) + (static_cast<double>(x) + 0.5);
        const auto along = [&](const affine_map::row& of) SLUICE_INLINE_LAMBDA {
          return rounded(centres * of[0]) + rounded(of[1] * (static_cast<double>(y) + 0.5)) + of[2];
        };
        const doubles down = along(own.to_y);
        const doubles right = along(own.to_x);
        const auto is_inside =
            (down >= 0) & (right >= 0) & (down < static_cast<double>(size[0])) & (right < static_cast<double>(size[1]));
        const taps rows = taps_on(0, down, held.count[1] * Channels);
        const taps columns = taps_on(1, right, Channels);
        for (index_t i = 0; i < std::min(lanes, end - x); ++i, out += Channels) {
          if (is_inside[i] == 0) {
            std::fill_n(out, Channels, fill);
          } else if constexpr (Taps == 1) {
            std::memcpy(out, input + static_cast<index_t>(rows.first[i] + columns.first[i]), Channels);
          } else {
            const auto blend = [](floats a, floats b, double weight)
                                   SLUICE_INLINE_LAMBDA { return a + rounded((b - a) * static_cast<float>(weight)); };
            const auto line = [&](double row) SLUICE_INLINE_LAMBDA {
              return blend(load(row + columns.first[i]), load(row + columns.second[i]), columns.weight[i]);
            };
            const auto pixel = convert_lanes<std::uint8_t>(
                convert_lanes<std::int32_t>(blend(line(rows.first[i]), line(rows.second[i]), rows.weight[i]) + 0.5f));
            std::memcpy(out, &pixel, Channels);
          }
        }
      }
    }
  }

  template <std::size_t Taps, class Real, class T>
  SLUICE_INLINE static T weigh(const neighbours<Taps, Real>& rows, const neighbours<Taps, Real>& columns, const T* in) {
    if constexpr (Taps == 1) return in[rows.offsets[0] + columns.offsets[0]];
    Real total = 0;
    SLUICE_UNROLL
    for (std::size_t i = 0; i < Taps; ++i) {
      Real line = 0;
      SLUICE_UNROLL
      for (std::size_t j = 0; j < Taps; ++j)
        line += columns.weights[j] * static_cast<Real>(in[rows.offsets[i] + columns.offsets[j]]);
      total += rows.weights[i] * line;
    }
    return to_pixel<T>(total);
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// An image of the same size, whose point `(x, y)` is the input's point `matrix * (x, y, 1)`. As in Pillow, the origin
/// is the top left corner of the first pixel.
template <tensor_like X>
  requires detail::passes<detail::image_check<X>>
[[nodiscard]] auto warp_affine(X&& x, const detail::affine_map& matrix, const warp_options& options = {}) {
  for (const auto& row : {matrix.to_x, matrix.to_y}) {
    for (const double value : row) {
      if (std::isnan(value) || std::abs(value) > 1e100) detail::fail("warp_affine: the matrix holds ", value);
    }
  }
  auto in = detail::operand(std::forward<X>(x));
  const auto same = in.shape();
  return detail::make_expression<detail::input_value<X>>(same, detail::warp_op{{}, matrix, options}, std::move(in));
}
template <tensor_like X>
  requires(!detail::passes<detail::image_check<X>>)
auto warp_affine(X&&, const detail::affine_map&, const warp_options& = {}) -> mistake<detail::image_check<X>>;

/// The matrix with which `warp_affine` does what torchvision's `affine` does, about the centre of this image.
template <tensor_like X>
  requires detail::passes<detail::image_check<X>>
[[nodiscard]] tensor<double, 2, 3> affine_matrix(const X& x, const affine_options& options) {
  if (std::isnan(options.scale) || options.scale <= 0)
    detail::fail("affine_matrix: expected a scale above 0, got ", options.scale);
  constexpr double degree = std::numbers::pi / 180;
  const double angle = options.angle * degree;
  const double tilt = options.shear[1] * degree;
  const double lean = std::tan(options.shear[0] * degree);
  // The forward map without its scale is [[a, b], [c, d]], whose determinant is 1.
  const double a = std::cos(angle - tilt) / std::cos(tilt);
  const double c = std::sin(angle - tilt) / std::cos(tilt);
  const double b = (-a * lean) - std::sin(angle);
  const double d = (-c * lean) + std::cos(angle);
  const auto [height, width] = detail::size_of_image(x);
  const std::array centre{static_cast<double>(width) / 2, static_cast<double>(height) / 2};
  auto matrix = detail::tensor_access::allocate<double>(shape<2, 3>{}, nullptr);
  const auto set_row = [&](std::size_t row, double of_x, double of_y) {
    matrix(row, 0) = of_x;
    matrix(row, 1) = of_y;
    matrix(row, 2) =
        centre[row] - (of_x * (centre[0] + options.translate[0])) - (of_y * (centre[1] + options.translate[1]));
  };
  set_row(0, d / options.scale, -b / options.scale);
  set_row(1, -c / options.scale, a / options.scale);
  return matrix;
}
template <tensor_like X>
  requires(!detail::passes<detail::image_check<X>>)
auto affine_matrix(const X&, const affine_options&) -> mistake<detail::image_check<X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
