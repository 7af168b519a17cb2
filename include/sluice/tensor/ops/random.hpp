#pragma once
#include <sluice/core/philox.hpp>
#include <sluice/tensor/ops/like.hpp>
#include <sluice/tensor/ops/math.hpp>

// Random draws. They are TensorFlow's, and unlike the standard distributions are the same with any standard library.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// Gives 32 or 64 random bits at a time, as `philox` and `std::mt19937` do.
template <class Random>
concept random_bits = std::unsigned_integral<std::invoke_result_t<Random&>> && Random::min() == 0 &&
                      (Random::max() == UINT32_MAX || Random::max() == UINT64_MAX);

template <class T>
concept drawn_float = std::same_as<T, float> || std::same_as<T, double>;

SLUICE_INLINE std::uint32_t next_word(random_bits auto& random) { return static_cast<std::uint32_t>(random()); }

/// In [0, 1).
template <drawn_float T>
SLUICE_INLINE T draw_unit(random_bits auto& random) {
  const std::uint32_t first = next_word(random);
  if constexpr (std::same_as<T, float>) {
    return unit_float(first);
  } else {
    return unit_double(first, next_word(random));
  }
}

/// In [0, bound). The few words that would favour small results are drawn again.
template <std::unsigned_integral Word>
SLUICE_INLINE Word draw_below(random_bits auto& random, Word bound) {
  for (;;) {
    Word word = next_word(random);
    if constexpr (sizeof(Word) == 8) word |= Word{next_word(random)} << 32U;
    if (word - (word % bound) <= Word{0} - bound) return word % bound;
  }
}

/// Box and Muller's method: a normal draw is this radius times the sine or the cosine of this angle.
template <class T>
SLUICE_INLINE auto normal_radius(const auto& unit) {
  return sluice::sqrt(apply_op<multiply_op>(sluice::log(sluice::maximum(unit, static_cast<T>(1e-7))), T{-2}));
}
template <class T>
SLUICE_INLINE auto normal_angle(const auto& unit) {
  return apply_op<multiply_op>(unit, static_cast<T>(6.283185307179586477));
}

template <class X>
using random_like_check =
    check_all<typed_check<X>, check<drawn_float<input_value<X>>,
                                    diagnostic::wrong_element_type<input_value<X>, diagnostic::floating_point>>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// A number from `low` up to, and not including, `high`. Its type is the one that they have in common.
template <detail::arithmetic Low, detail::arithmetic High, class T = std::common_type_t<Low, High>>
  requires(detail::whole_number<T> || detail::drawn_float<T>)
[[nodiscard]] T uniform(detail::random_bits auto& random, Low low, High high) {
  const auto least = detail::scalar_as<T>("uniform", low);
  const auto limit = detail::scalar_as<T>("uniform", high);
  if constexpr (std::integral<T>) {
    if (least >= limit) detail::fail("uniform: expected low below high, got ", +low, " and ", +high);
    const std::uint64_t count = static_cast<std::uint64_t>(+limit) - static_cast<std::uint64_t>(+least);
    const std::uint64_t offset = count <= UINT32_MAX ? detail::draw_below(random, static_cast<std::uint32_t>(count))
                                                     : detail::draw_below(random, count);
    return static_cast<T>(static_cast<std::uint64_t>(+least) + offset);
  } else {
    if (least > limit || !std::isfinite(limit - least))
      detail::fail("uniform: expected finite bounds with low at most high, got ", low, " and ", high);
    const T drawn = least + detail::rounded(detail::draw_unit<T>(random) * (limit - least));
    return drawn < limit ? drawn : std::nextafter(limit, least);  // Rounding can reach the limit.
  }
}

/// A draw with mean 0 and variance 1.
template <detail::drawn_float T = float>
[[nodiscard]] T normal(detail::random_bits auto& random) {
  const T radius = detail::normal_radius<T>(detail::draw_unit<T>(random));
  return sluice::sin(detail::normal_angle<T>(detail::draw_unit<T>(random))) * radius;
}

/// True with this probability.
[[nodiscard]] bool bernoulli(detail::random_bits auto& random, double probability) {
  if (std::isnan(probability) || probability < 0 || probability > 1)
    detail::fail("bernoulli: expected a probability in [0, 1], got ", probability);
  return static_cast<double>(detail::draw_unit<float>(random)) < probability;
}

/// A draw from the Beta distribution, from 0 to 1.
[[nodiscard]] double beta(detail::random_bits auto& random, double a, double b) {
  if (!std::isfinite(a + b) || std::min(a, b) < 1e-100)
    detail::fail("beta: expected two numbers above 0, got ", a, " and ", b);
  // Marsaglia and Tsang's Gamma draw, as its logarithm, since for a small shape it would underflow.
  const auto log_gamma = [&](double shape) {
    const auto log_uniform = [&] { return std::log1p(-detail::draw_unit<double>(random)); };
    const double d = shape + (shape < 1 ? 2.0 / 3 : -1.0 / 3);
    for (;;) {
      const auto x = normal<double>(random);
      const double v = std::pow(1 + (x / std::sqrt(9 * d)), 3);
      if (v > 0 && log_uniform() < (x * x / 2) + (d * (1 - v + std::log(v))))
        return std::log(d * v) + (shape < 1 ? log_uniform() / shape : 0);
    }
  };
  const double first = log_gamma(a);
  return 1 / (1 + std::exp(log_gamma(b) - first));
}

/// A tensor of draws from [0, 1), with the type and shape of `x`, which is not computed.
template <tensor_like X>
  requires detail::passes<detail::random_like_check<X>>
[[nodiscard]] auto uniform_like(const X& x, detail::random_bits auto& random) {
  auto made = detail::allocate_like(x);
  for (auto& value : made) value = detail::draw_unit<detail::input_value<X>>(random);
  return made;
}
template <tensor_like X>
  requires(!detail::passes<detail::random_like_check<X>>)
auto uniform_like(const X&, detail::random_bits auto&) -> mistake<detail::random_like_check<X>>;

/// The same, of normal draws.
template <tensor_like X>
  requires detail::passes<detail::random_like_check<X>>
[[nodiscard]] auto normal_like(const X& x, detail::random_bits auto& random) {
  using T = detail::input_value<X>;
  auto made = detail::allocate_like(x);
  const index_t pairs = detail::ceil_div(made.size(), 2);
  detail::scratch_space space;
  const auto radii = borrow<dyn>(space.take<T>(pairs), pairs);
  const auto sines = borrow<dyn>(space.take<T>(pairs), pairs);
  const auto cosines = borrow<dyn>(space.take<T>(pairs), pairs);
  for (index_t i = 0; i < pairs; ++i) {
    radii.data()[i] = detail::draw_unit<T>(random);
    cosines.data()[i] = detail::draw_unit<T>(random);
  }
  detail::write_values(detail::normal_radius<T>(radii), radii.data());
  detail::write_values(sluice::sin(detail::normal_angle<T>(cosines)) * radii, sines.data());
  detail::write_values(sluice::cos(detail::normal_angle<T>(cosines)) * radii, cosines.data());
  for (index_t i = 0; i < made.size(); ++i) made.data()[i] = (i % 2 == 0 ? sines : cosines).data()[i / 2];
  return made;
}
template <tensor_like X>
  requires(!detail::passes<detail::random_like_check<X>>)
auto normal_like(const X&, detail::random_bits auto&) -> mistake<detail::random_like_check<X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
