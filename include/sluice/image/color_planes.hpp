#pragma once
#include <sluice/image/pixels.hpp>

// Changes the colours of an image, a packet of pixels at a time, by torchvision's formulas.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// Bytes go up to 255, and floats up to 1.
template <class T>
concept color_value = std::same_as<T, std::uint8_t> || std::same_as<T, float> || std::same_as<T, double>;

/// For operations that cut floats off at 0 and 1, and would so ruin an image that is normalised or goes up to 255.
/// The margin is for a bicubic filter's overshoot.
template <color_value T>
void check_levels(const char* operation, const T* pixels, const extents<3>& count) {
  if constexpr (std::floating_point<T>) {
    const auto is_stray = [](T level) { return level < T{-0.5} || level > T{1.5}; };
    const std::span levels(pixels, to_size(product_of(count)));
    if (std::count_if(levels.begin(), levels.end(), is_stray) == 0) return;  // Unlike a search, this vectorises.
    fail(operation, ": expected floats from 0 to 1, got ", *std::find_if(levels.begin(), levels.end(), is_stray),
         ". Call it on bytes, or after dividing by 255 and before normalising");
  }
}

/// An image of 1 or 3 channels, each in a plane of its own. As in torchvision, bytes are rounded down at each step.
template <color_value T>
class color_planes {
  using real = filtered_t<T>;
  using reals = packet<real>;
  using rgb = std::array<reals, 3>;
  static constexpr index_t lanes = max_lanes<real>;
  static constexpr real white = std::integral<T> ? 255 : 1;

public:
  color_planes(index_t pixels, index_t channels, scratch_space& space)
      : pixels_(pixels),
        channels_(channels),
        stride_(lanes * ceil_div(pixels, lanes)),
        values_(space.take<T>(channels * stride_)) {
    for (index_t channel = 0; channel < channels; ++channel)
      std::fill(values_ + (channel * stride_) + pixels, values_ + ((channel + 1) * stride_), T{0});
  }

  /// As `[height, width, channels]`.
  [[nodiscard]] strided<T, 3> layout(index_t width) const { return {values_, {width, 1, stride_}}; }

  void scale_brightness(double factor) {
    change([&](const rgb& in) SLUICE_INLINE_LAMBDA { return blend(in, reals{}, factor); });
  }
  void scale_contrast(double factor) {
    const reals mean = splat<lanes>(static_cast<real>(mean_grey()));
    change([&](const rgb& in) SLUICE_INLINE_LAMBDA { return blend(in, mean, factor); });
  }
  void scale_saturation(double factor) {
    if (channels_ == 3) change([&](const rgb& in) SLUICE_INLINE_LAMBDA { return blend(in, grey(in), factor); });
  }
  /// By a share of the colour circle, from -0.5 to 0.5.
  void shift_hue(double shift) {
    if (channels_ == 3)
      change([&](const rgb& in) SLUICE_INLINE_LAMBDA { return turn(in, static_cast<real>(6 * shift)); });
  }

private:
  SLUICE_INLINE static reals lesser(reals a, reals b) { return a < b ? a : b; }
  SLUICE_INLINE static reals greater(reals a, reals b) { return a > b ? a : b; }
  SLUICE_INLINE static reals within(reals x, real most) { return lesser(splat<lanes>(most), greater(reals{}, x)); }
  /// From [0, 12) to [0, 6).
  SLUICE_INLINE static reals on_circle(reals sixths) { return sixths < real{6} ? sixths : sixths - real{6}; }

  SLUICE_INLINE static reals grey(const rgb& in) {
    const reals level =
        (in[0] * static_cast<real>(0.2989)) + (in[1] * static_cast<real>(0.587)) + (in[2] * static_cast<real>(0.114));
    if constexpr (std::integral<T>) return convert_lanes<real>(convert_lanes<std::int32_t>(level));
    return level;
  }

  SLUICE_INLINE static rgb blend(rgb in, reals other, double factor) {
    SLUICE_UNROLL
    for (reals& x : in) x = within((x * static_cast<real>(factor)) + (other * static_cast<real>(1 - factor)), white);
    return in;
  }

  /// Through HSV and back. The hue is in sixths of the circle.
  SLUICE_INLINE static rgb turn(const rgb& in, real shift) {
    const auto& [red, green, blue] = in;
    const reals most = greater(red, greater(green, blue));
    const reals chroma = most - lesser(red, lesser(green, blue));
    const reals others = green == most ? blue - red + (chroma * real{2}) : red - green + (chroma * real{4});
    const reals hue = ((red == most ? green - blue : others) / (chroma > real{0} ? chroma : chroma + real{1})) + shift;
    const auto channel = [&](real offset) SLUICE_INLINE_LAMBDA {
      const reals place = on_circle((hue < real{0} ? hue + real{6} : on_circle(hue)) + offset);
      const reals level = most - (chroma * within(lesser(place, real{4} - place), 1));
      return std::integral<T> ? level * static_cast<real>(255.999 / 255) : level;
    };
    return {channel(5), channel(3), channel(1)};
  }

  /// One channel stands for all three.
  [[nodiscard]] SLUICE_INLINE T* plane(index_t channel) const {
    return values_ + (channels_ == 3 ? channel * stride_ : 0);
  }
  [[nodiscard]] SLUICE_INLINE rgb load(index_t i) const {
    const auto from = [&](index_t channel) SLUICE_INLINE_LAMBDA {
      return convert_lanes<real>(load_packet(plane(channel) + i, all_lanes<lanes>{}));
    };
    return {from(0), from(1), from(2)};
  }

  template <class Formula>
  SLUICE_NOINLINE void change(const Formula& formula) const {
    const color_planes local = *this;  // Or each store of bytes would make it read the members again.
    for (index_t i = 0; i < local.pixels_; i += lanes) {
      const rgb made = formula(local.load(i));
      SLUICE_UNROLL
      for (index_t channel = 0; channel < 3; ++channel)
        store_packet(local.plane(channel) + i, convert_lanes<T>(made[to_size(channel)]), all_lanes<lanes>{});
    }
  }

  [[nodiscard]] double mean_grey() const {
    constexpr index_t block = 1024;  // Few enough that floats add them up well.
    const auto level = [&](index_t i) SLUICE_INLINE_LAMBDA { return channels_ == 3 ? grey(load(i)) : load(i)[0]; };
    const index_t whole = pixels_ / lanes * lanes;
    double total = 0;
    for (index_t first = 0; first < whole; first += block) {
      reals sums{};
      for (index_t i = first; i < std::min(first + block, whole); i += lanes) sums += level(i);
      for (index_t lane = 0; lane < lanes; ++lane) total += static_cast<double>(sums[lane]);
    }
    for (index_t i = whole; i < pixels_; ++i) total += static_cast<double>(level(whole)[i - whole]);
    return total / static_cast<double>(pixels_);
  }

  index_t pixels_;
  index_t channels_;
  index_t stride_;
  T* values_;
};

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
