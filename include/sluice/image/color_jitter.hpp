#pragma once
#include <sluice/image/color_planes.hpp>
#include <sluice/tensor/ops/random.hpp>

// `color_jitter`: random changes of brightness, contrast, saturation and hue.
namespace sluice::inline SLUICE_ABI::detail {

/// A parameter that takes how far a value may stray from the one that changes nothing, or its least and its most.
struct jitter_range {
  jitter_range(double amount = 0) : least(-amount), most(amount), is_relative(true) {}
  jitter_range(double from, double to) : least(from), most(to), is_relative(false) {}

  double least;
  double most;
  bool is_relative;
};

}  // namespace sluice::inline SLUICE_ABI::detail

namespace sluice::inline SLUICE_ABI {

/// `.brightness = 0.4` draws a factor from 0.6 to 1.4, and `.brightness = {1, 2}` one from 1 to 2.
struct color_jitter_options {
  detail::jitter_range brightness{};
  detail::jitter_range contrast{};
  detail::jitter_range saturation{};
  /// A shift, as a share of the colour circle, of at most 0.5 either way.
  detail::jitter_range hue{};
};

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// Takes the channels apart for `change(planes)`, and puts them back.
template <class T>
void change_planes(T* pixels, const extents<3>& count, const auto& change) {
  scratch_space space;
  color_planes<T> planes(count[0] * count[1], count[2], space);
  const strided<T, 3> apart = planes.layout(count[1]);
  // With the channels as the outermost axis, each plane is written in order.
  copy_strided<T, 2>({pixels, {1, count[2]}}, {apart.data, {apart.strides[2], 1}}, {count[2], count[0] * count[1]});
  change(planes);
  copy_strided<T, 3>({apart.data, apart.strides}, {pixels, strides_of(count)}, count);
}

class color_jitter_op : public kernel {
public:
  color_jitter_op(random_bits auto& random, const color_jitter_options& options)
      : steps_{draw(random, "brightness", brightness, options.brightness),
               draw(random, "contrast", contrast, options.contrast),
               draw(random, "saturation", saturation, options.saturation), draw(random, "hue", hue, options.hue)} {
    for (std::size_t i = 1; i < steps_.size(); ++i) std::swap(steps_[i], steps_[sluice::uniform(random, 0U, i + 1)]);
  }

  /// Contrast depends on the mean of the whole image.
  template <class Shape>
  [[nodiscard]] region<3> cover(const region<3>& part, const Shape& shape, const auto&) const {
    const bool needs_mean = std::any_of(steps_.begin(), steps_.end(), [](step each) { return each.kind == contrast; });
    return needs_mean ? whole_region(shape) : pixel_kernel::cover(part, shape);
  }

  template <class T>
  SLUICE_NOINLINE void write(const region<3>& part, T* out, const auto&, const auto& x) const {
    write_pixels(x, part, out);
    apply(out, part.count);
  }

private:
  enum property : std::uint8_t { none, brightness, contrast, saturation, hue };
  struct step {
    property kind;
    double amount;
  };

  static step draw(random_bits auto& random, const char* name, property kind, const jitter_range& given) {
    const double neutral = kind == hue ? 0 : 1;
    const bool is_around_1 = given.is_relative && kind != hue;
    const double least = is_around_1 ? std::max(1 + given.least, 0.0) : given.least;
    const double most = is_around_1 ? 1 + given.most : given.most;
    if (!std::isfinite(least + most) || least > most || (kind == hue ? least < -0.5 || most > 0.5 : least < 0)) {
      fail("color_jitter: expected .", name, " to be a rising range within ", kind == hue ? "[-0.5, 0.5]" : "[0, inf)",
           ", got ", least, " to ", most);
    }
    const double amount = sluice::uniform(random, least, most);
    return {amount == neutral ? none : kind, amount};
  }

  template <class T>
  SLUICE_NOINLINE void apply(T* pixels, const extents<3>& count) const {
    check_levels("color_jitter", pixels, count);
    change_planes(pixels, count, [&](color_planes<T>& planes) {
      for (const auto [kind, amount] : steps_) {
        if (kind == brightness) planes.scale_brightness(amount);
        if (kind == contrast) planes.scale_contrast(amount);
        if (kind == saturation) planes.scale_saturation(amount);
        if (kind == hue) planes.shift_hue(amount);
      }
    });
  }

  std::array<step, 4> steps_;
};

template <class X>
using color_check = check_all<
    image_check<X>,
    check<input_shape<X>::rank == 3, diagnostic::image_needs_height_width_and_channels<shown_shape<input_shape<X>>>>,
    check<color_value<input_value<X>>, diagnostic::wrong_element_type<input_value<X>, diagnostic::uint8_or_float>>,
    channels_check<channels_of(input_shape<X>::static_extents), 1, 3>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// Changes the four in a random order, each by a random amount. Floats must lie from 0 to 1.
template <tensor_like X>
  requires detail::passes<detail::color_check<X>>
[[nodiscard]] auto color_jitter(X&& x, detail::random_bits auto& random, const color_jitter_options& options) {
  auto in = detail::operand(std::forward<X>(x));
  const auto same = in.shape();
  if (same[2] != 1 && same[2] != 3) detail::fail("color_jitter: expected 1 or 3 channels last, got the shape ", same);
  return detail::make_expression<detail::input_value<X>>(same, detail::color_jitter_op(random, options), std::move(in));
}
template <tensor_like X>
  requires(!detail::passes<detail::color_check<X>>)
auto color_jitter(X&&, detail::random_bits auto&, const color_jitter_options&) -> mistake<detail::color_check<X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
