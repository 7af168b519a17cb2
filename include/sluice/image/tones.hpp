#pragma once
#include <sluice/image/color_jitter.hpp>

// Operations on the levels of an image, with torchvision's meanings. Bytes go up to 255, and floats up to 1.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <class T>
inline constexpr T white_level = std::integral<T> ? 255 : 1;

template <class T>
struct solarize_op : vectorized_op {
  explicit solarize_op(double threshold)
      : is_idle(std::integral<T> && threshold > 255),
        least(static_cast<T>(std::integral<T> ? std::clamp(std::ceil(threshold), 0.0, 255.0) : threshold)) {}

  SLUICE_INLINE T operator()(T x) const { return x >= least && !is_idle ? static_cast<T>(white_level<T> - x) : x; }
  [[nodiscard]] SLUICE_INLINE auto packets(auto x) const {
    if (is_idle) return x;
    return x >= least ? white_level<T> - x : x;
  }

  bool is_idle;
  T least;
};

template <class T>
struct posterize_op : vectorized_op {
  template <class...>
  static constexpr bool vectorizes = std::integral<T>;

  index_t bits;

  SLUICE_INLINE T operator()(T x) const {
    if constexpr (std::integral<T>) {
      return static_cast<T>(x & kept());
    } else {
      const auto levels = static_cast<T>(index_t{1} << bits);
      return std::clamp(std::floor(x * levels), T{0}, levels - 1) / levels;
    }
  }
  [[nodiscard]] SLUICE_INLINE auto packets(auto x) const { return x & kept(); }
  [[nodiscard]] SLUICE_INLINE std::uint8_t kept() const { return static_cast<std::uint8_t>(0xFF00U >> bits); }
};

struct grayscale_op : pixel_kernel {
  template <class T>
  SLUICE_NOINLINE static void write(region<3> part, T* out, const auto&, const auto& x) {
    part.count[2] = x.shape()[2];
    if (part.count[2] == 1) return write_pixels(x, part, out);
    scratch_space space;
    T* in = space.take<T>(product_of(part.count));
    write_pixels(x, part, in);
    const auto share = [&](index_t channel, double weight) SLUICE_INLINE_LAMBDA {
      return rounded(static_cast<filtered_t<T>>(in[channel]) * static_cast<filtered_t<T>>(weight));
    };
    for (index_t i = 0; i < part.count[0] * part.count[1]; ++i, in += 3)
      out[i] = static_cast<T>(share(0, 0.2989) + share(1, 0.587) + share(2, 0.114));
  }
};

using level_table = std::array<std::uint8_t, 256>;

/// In place, for 1 or 3 channels. `table_for(histogram)` says what becomes of the levels of one.
template <class TableFor>
SLUICE_NOINLINE void remap_levels(std::uint8_t* pixels, const extents<3>& count, const TableFor& table_for) {
  // A grey image is taken three pixels at a time too, so that no count waits for the one before.
  std::array<std::array<index_t, 256>, 3> histograms{};
  const auto for_each_value = [&, end = pixels + product_of(count)](const auto& visit) SLUICE_INLINE_LAMBDA {
    std::uint8_t* at = pixels;
    for (; end - at >= 3; at += 3) visit(at[0], 0U), visit(at[1], 1U), visit(at[2], 2U);
    for (; at < end; ++at) visit(*at, 0U);
  };
  for_each_value([&](std::uint8_t level, std::size_t channel) { ++histograms[channel][level]; });
  for (std::size_t level = 0; count[2] == 1 && level < 256; ++level)
    histograms[2][level] = histograms[1][level] = histograms[0][level] += histograms[1][level] + histograms[2][level];
  const std::array<level_table, 3> tables{table_for(histograms[0]), table_for(histograms[1]), table_for(histograms[2])};
  for_each_value([&](std::uint8_t& level, std::size_t channel) { level = tables[channel][level]; });
}

inline level_table equalizing_table(const std::array<index_t, 256>& histogram) {
  index_t total = 0;
  index_t last = 0;
  for (const index_t count : histogram) total += count, last = count > 0 ? count : last;
  const index_t step = (total - last) / 255;
  level_table table{};
  for (index_t level = 0, below = 0; level < 256; below += histogram[to_size(level++)])
    table[to_size(level)] =
        static_cast<std::uint8_t>(step == 0 ? level : std::min<index_t>((below + (step / 2)) / step, 255));
  return table;
}

template <class T>
T stretched(T level, T least, T most) {
  using real = filtered_t<T>;
  constexpr auto white = static_cast<real>(white_level<T>);
  if (least >= most) return level;
  const real step = static_cast<real>(most - least) * (1 / white);
  return static_cast<T>(std::clamp(static_cast<real>(level - least) / step, real{0}, white));
}

template <class T>
SLUICE_NOINLINE void equalize_pixels(T* pixels, const extents<3>& count) {
  if constexpr (std::integral<T>) {
    remap_levels(pixels, count, equalizing_table);
  } else {
    scratch_space space;
    const std::span bytes(space.take<std::uint8_t>(product_of(count)), to_size(product_of(count)));
    std::transform(pixels, pixels + bytes.size(), bytes.begin(), [](T x) {
      return static_cast<std::uint8_t>(x > 0 ? std::min(x, T{1}) * static_cast<T>(255.999) : 0);
    });
    equalize_pixels(bytes.data(), count);
    std::transform(bytes.begin(), bytes.end(), pixels, [](T level) { return level / 255; });
  }
}

template <class T>
SLUICE_NOINLINE void stretch_pixels(T* pixels, const extents<3>& count) {
  if constexpr (std::integral<T>) {
    remap_levels(pixels, count, [](const std::array<index_t, 256>& histogram) {
      T least = 0;
      T most = 255;
      while (least < most && histogram[least] == 0) ++least;
      while (least < most && histogram[most] == 0) --most;
      level_table table{};
      for (std::size_t level = 0; level < 256; ++level) table[level] = stretched(static_cast<T>(level), least, most);
      return table;
    });
  } else {
    const index_t size = product_of(count);
    for (index_t channel = 0; channel < std::min(count[2], size); ++channel) {
      T least = pixels[channel];
      T most = least;
      for (index_t i = channel; i < size; i += count[2])
        least = std::min(least, pixels[i]), most = std::max(most, pixels[i]);
      for (index_t i = channel; i < size; i += count[2]) pixels[i] = stretched(pixels[i], least, most);
    }
  }
}

/// Computes its operand into the result, and calls `change(pixels, extents)` there.
template <class Change>
struct in_place_op : kernel {
  Change change;

  template <class T>
  void write(const region<3>& part, T* out, const auto&, const auto& x) const {
    write_pixels(x, part, out);
    if (product_of(part.count) > 0) change(out, part.count);
  }
};

template <class X>
auto color_operand(const char* operation, X&& x) {
  auto in = operand(std::forward<X>(x));
  if (in.shape()[2] != 1 && in.shape()[2] != 3)
    fail(operation, ": expected 1 or 3 channels last, got the shape ", in.shape());
  return in;
}

template <class X, class Change>
auto change_in_place(const char* operation, X&& x, Change change) {
  auto in = color_operand(operation, std::forward<X>(x));
  const auto same = in.shape();
  return make_expression<input_value<X>>(same, in_place_op<Change>{{}, std::move(change)}, std::move(in));
}

/// For an operation on each value alone, which takes any shape.
template <class X>
using level_check =
    check_all<typed_check<X>, check<color_value<input_value<X>>,
                                    diagnostic::wrong_element_type<input_value<X>, diagnostic::uint8_or_float>>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// The brightness, as one channel.
template <tensor_like X>
  requires detail::passes<detail::color_check<X>>
[[nodiscard]] auto grayscale(X&& x) {
  auto in = detail::color_operand("grayscale", std::forward<X>(x));
  const auto grey = detail::resize_shape<2, 1>(in.shape(), 1);
  return detail::make_expression<detail::input_value<X>>(grey, detail::grayscale_op{}, std::move(in));
}
template <tensor_like X>
  requires(!detail::passes<detail::color_check<X>>)
auto grayscale(X&&) -> mistake<detail::color_check<X>>;

/// Inverts the values from `threshold` up.
template <tensor_like X>
  requires detail::passes<detail::level_check<X>>
[[nodiscard]] SLUICE_INLINE auto solarize(X&& x, double threshold) {
  using T = detail::input_value<X>;
  if (std::isnan(threshold) || (std::floating_point<T> && threshold > 1))
    detail::fail("solarize: expected a threshold of at most ", +detail::white_level<T>, ", got ", threshold);
  auto in = detail::operand(std::forward<X>(x));
  const auto same = in.shape();
  return detail::make_expression<T>(same, detail::solarize_op<T>(threshold), std::move(in));
}
template <tensor_like X>
  requires(!detail::passes<detail::level_check<X>>)
auto solarize(X&&, double) -> mistake<detail::level_check<X>>;

/// Keeps so many of the highest bits of each value.
template <tensor_like X>
  requires detail::passes<detail::level_check<X>>
[[nodiscard]] SLUICE_INLINE auto posterize(X&& x, detail::integer bits) {
  using T = detail::input_value<X>;
  if (bits < 0 || bits > 8) detail::fail("posterize: expected 0 to 8 bits, got ", bits.value);
  auto in = detail::operand(std::forward<X>(x));
  const auto same = in.shape();
  return detail::make_expression<T>(same, detail::posterize_op<T>{{}, bits}, std::move(in));
}
template <tensor_like X>
  requires(!detail::passes<detail::level_check<X>>)
auto posterize(X&&, detail::integer) -> mistake<detail::level_check<X>>;

/// Spreads each channel's levels so that all are about equally common.
template <tensor_like X>
  requires detail::passes<detail::color_check<X>>
[[nodiscard]] auto equalize(X&& x) {
  return detail::change_in_place("equalize", std::forward<X>(x), [](auto* pixels, const auto& count) {
    detail::check_levels("equalize", pixels, count);
    detail::equalize_pixels(pixels, count);
  });
}
template <tensor_like X>
  requires(!detail::passes<detail::color_check<X>>)
auto equalize(X&&) -> mistake<detail::color_check<X>>;

/// Stretches each channel so that it runs from black to white.
template <tensor_like X>
  requires detail::passes<detail::color_check<X>>
[[nodiscard]] auto autocontrast(X&& x) {
  return detail::change_in_place("autocontrast", std::forward<X>(x), detail::stretch_pixels<detail::input_value<X>>);
}
template <tensor_like X>
  requires(!detail::passes<detail::color_check<X>>)
auto autocontrast(X&&) -> mistake<detail::color_check<X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
