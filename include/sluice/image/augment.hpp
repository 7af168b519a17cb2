#pragma once
#include <sluice/image/blur.hpp>
#include <sluice/image/warp_affine.hpp>

// TrivialAugment and RandAugment, which draw from fourteen operations, with torchvision's strengths.
namespace sluice::inline SLUICE_ABI {

struct trivial_augment_options {
  resampling filter = resampling::nearest;
  /// What a shear, a move or a turn uncovers.
  double fill = 0;
};

struct rand_augment_options {
  detail::integer operations = 2;
  /// From 0 to 30.
  detail::integer magnitude = 9;
  resampling filter = resampling::nearest;
  double fill = 0;
};

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

struct augmentation {
  enum kind : std::uint8_t {
    identity,
    shear_x,
    shear_y,
    move_x,
    move_y,
    rotate,
    brightness,
    saturation,
    contrast,
    sharpness,
    posterize,
    solarize,
    autocontrast,
    equalize
  };
  static constexpr int kinds = 14;
  static constexpr index_t strongest = 30;

  kind does;
  double amount;
};

/// What the strongest magnitude does.
struct augment_limits {
  double shear;
  std::array<double, 2> move;
  double degrees;
  double color;
  double bits_lost;
};

augmentation draw_augmentation(random_bits auto& random, index_t magnitude, const augment_limits& most) {
  using enum augmentation::kind;
  const auto does = static_cast<augmentation::kind>(sluice::uniform(random, 0, augmentation::kinds));
  const double share = static_cast<double>(magnitude) / augmentation::strongest;
  const double sign = sluice::bernoulli(random, 0.5) ? -1 : 1;
  if (does == shear_x || does == shear_y) return {does, sign * share * most.shear};
  if (does == move_x || does == move_y) return {does, sign * std::floor(share * most.move[does == move_x ? 0 : 1])};
  if (does == rotate) return {does, sign * share * most.degrees};
  if (does == posterize) return {does, std::nearbyint(8 - (share * most.bits_lost))};
  return {does, does == solarize ? 1 - share : 1 + (sign * share * most.color)};
}

/// From the result's points to the input's. A shear keeps the top left corner, and a turn the centre.
inline affine_map map_of(const augmentation& step, const extents<3>& count) {
  using enum augmentation::kind;
  const auto if_it = [&](augmentation::kind does) { return step.does == does ? step.amount : 0; };
  if (step.does != rotate) return {1, if_it(shear_x), -if_it(move_x), if_it(shear_y), 1, -if_it(move_y)};
  const double cosine = std::cos(step.amount * std::numbers::pi / 180);
  const double sine = std::sin(step.amount * std::numbers::pi / 180);
  const double x = static_cast<double>(count[1]) / 2;
  const double y = static_cast<double>(count[0]) / 2;
  return {cosine, -sine, x - (cosine * x) + (sine * y), sine, cosine, y - (sine * x) - (cosine * y)};
}

template <class T>
SLUICE_NOINLINE void augment_pixels(T* pixels, const extents<3>& count, const augmentation& step,
                                    const warp_options& options) {
  using enum augmentation::kind;
  const index_t size = product_of(count);
  const auto change_each = [&](const auto& op) {
    write_run(make_formula<T>(op, read_in_order{}, pixels), pixels, size);
  };
  if (step.does >= shear_x && step.does <= rotate) {
    const auto given = borrow<dyn, dyn, dyn>(static_cast<const T*>(pixels), count[0], count[1], count[2]);
    // A warp copies what it reads before it writes.
    warp_op{{}, map_of(step, count), options}.write(whole_region(given.shape()), pixels, given.shape(), given);
  } else if (step.does >= brightness && step.does <= contrast) {
    change_planes(pixels, count, [&](color_planes<T>& planes) {
      if (step.does == brightness) planes.scale_brightness(step.amount);
      if (step.does == saturation) planes.scale_saturation(step.amount);
      if (step.does == contrast) planes.scale_contrast(step.amount);
    });
  }
  if (step.does == sharpness) sharpen_pixels(pixels, count, step.amount);
  if (step.does == posterize) change_each(posterize_op<T>{{}, static_cast<index_t>(step.amount)});
  if (step.does == solarize) change_each(solarize_op<T>(step.amount * white_level<T>));
  if (step.does == autocontrast) stretch_pixels(pixels, count);
  if (step.does == equalize) equalize_pixels(pixels, count);
}

struct augment_steps {
  const char* operation;
  std::vector<augmentation> steps;
  warp_options options;

  void operator()(auto* pixels, const extents<3>& count) const {
    check_levels(operation, pixels, count);
    for (const augmentation& each : steps) augment_pixels(pixels, count, each, options);
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// One operation at a random strength, as torchvision's `TrivialAugmentWide`.
template <tensor_like X>
  requires detail::passes<detail::color_check<X>>
[[nodiscard]] auto trivial_augment(X&& x, detail::random_bits auto& random,
                                   const trivial_augment_options& options = {}) {
  const index_t magnitude = uniform(random, 0, detail::augmentation::strongest + 1);
  const detail::augmentation step = detail::draw_augmentation(random, magnitude, {0.99, {32, 32}, 135, 0.99, 6});
  return detail::change_in_place("trivial_augment", std::forward<X>(x),
                                 detail::augment_steps{"trivial_augment", {step}, {options.filter, options.fill}});
}
template <tensor_like X>
  requires(!detail::passes<detail::color_check<X>>)
auto trivial_augment(X&&, detail::random_bits auto&, const trivial_augment_options& = {})
    -> mistake<detail::color_check<X>>;

/// Several operations at one strength, as torchvision's `RandAugment`.
template <tensor_like X>
  requires detail::passes<detail::color_check<X>>
[[nodiscard]] auto rand_augment(X&& x, detail::random_bits auto& random, const rand_augment_options& options = {}) {
  if (options.operations < 0 || options.operations > 1000 || options.magnitude < 0 ||
      options.magnitude > detail::augmentation::strongest) {
    detail::fail("rand_augment: expected 0 to 1000 operations and a magnitude from 0 to 30, got ",
                 options.operations.value, " and ", options.magnitude.value);
  }
  const auto [height, width] = detail::size_of_image(x);
  const std::array move{static_cast<double>(width) * 150 / 331, static_cast<double>(height) * 150 / 331};
  detail::augment_steps drawn{"rand_augment", {}, {options.filter, options.fill}};
  while (std::ssize(drawn.steps) < options.operations)
    drawn.steps.push_back(detail::draw_augmentation(random, options.magnitude, {0.3, move, 30, 0.9, 4}));
  return detail::change_in_place("rand_augment", std::forward<X>(x), std::move(drawn));
}
template <tensor_like X>
  requires(!detail::passes<detail::color_check<X>>)
auto rand_augment(X&&, detail::random_bits auto&, const rand_augment_options& = {}) -> mistake<detail::color_check<X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
