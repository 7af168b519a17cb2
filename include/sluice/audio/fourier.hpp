#pragma once
#include <sluice/tensor/expr/packet.hpp>

#include <complex>
#include <numbers>
#include <span>
#include <vector>

// The power spectra of several frames at once, a frame in each lane of a packet. Eigen's FFT takes one frame at a time,
// and so leaves most lanes idle.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

using float_lanes = packet<float>;

struct complex_lanes {
  float_lanes real;
  float_lanes imag;

  SLUICE_INLINE complex_lanes operator+(const complex_lanes& b) const { return {real + b.real, imag + b.imag}; }
  SLUICE_INLINE complex_lanes operator-(const complex_lanes& b) const { return {real - b.real, imag - b.imag}; }
  SLUICE_INLINE complex_lanes operator*(float b) const { return {real * b, imag * b}; }
  SLUICE_INLINE complex_lanes operator*(std::complex<float> b) const {
    return {(real * b.real()) - (imag * b.imag()), (real * b.imag()) + (imag * b.real())};
  }
  [[nodiscard]] SLUICE_INLINE complex_lanes times_minus_i() const { return {imag, -real}; }
  [[nodiscard]] SLUICE_INLINE complex_lanes conjugate() const { return {real, -imag}; }
  [[nodiscard]] SLUICE_INLINE float_lanes squared_length() const { return (real * real) + (imag * imag); }
};

/// `exp(-2 pi i k / size)` for each `k` below `size`.
inline std::vector<std::complex<float>> roots_of_unity(index_t size) {
  std::vector<std::complex<float>> roots(to_size(size));
  for (std::size_t k = 0; k < roots.size(); ++k)
    roots[k] = std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(size));
  return roots;
}

/// Stockham's algorithm, which needs no reordering: each round splits off one factor of the size.
class fourier_transform {
public:
  fourier_transform(std::span<const std::complex<float>> roots, index_t size)
      : roots_(roots), size_(size), root_step_(std::ssize(roots) / size) {}

  /// Transforms `values`, with as much room in `spare`. Returns whichever of the two holds the result.
  const complex_lanes* operator()(complex_lanes* values, complex_lanes* spare) const {
    for (index_t done = 1, radix = 0; done < size_; done *= radix, std::swap(values, spare)) {
      const index_t left = size_ / done;
      for (radix = left % 4 == 0 ? 4 : 2; left % radix != 0;) ++radix;
      switch (radix) {
        case 2: round<2>(values, spare, done); break;
        case 3: round<3>(values, spare, done); break;
        case 4: round<4>(values, spare, done); break;
        case 5: round<5>(values, spare, done); break;
        default: round_of_any(values, spare, done, radix);
      }
    }
    return values;
  }

private:
  template <std::size_t Radix>
  using group = std::array<complex_lanes, Radix>;

  [[nodiscard]] std::complex<float> root(index_t k) const { return roots_[to_size(k * root_step_)]; }

  SLUICE_INLINE static group<2> butterfly(const group<2>& x) { return {x[0] + x[1], x[0] - x[1]}; }
  SLUICE_INLINE static group<3> butterfly(const group<3>& x) {
    const complex_lanes middle = x[0] - ((x[1] + x[2]) * 0.5f);
    const complex_lanes turned = (x[1] - x[2]).times_minus_i() * (std::numbers::sqrt3_v<float> / 2);
    return {x[0] + (x[1] + x[2]), middle + turned, middle - turned};
  }
  SLUICE_INLINE static group<4> butterfly(const group<4>& x) {
    const auto [even_sum, even_difference] = butterfly(group<2>{x[0], x[2]});
    const auto [odd_sum, odd_difference] = butterfly(group<2>{x[1], x[3]});
    const complex_lanes turned = odd_difference.times_minus_i();
    return {even_sum + odd_sum, even_difference + turned, even_sum - odd_sum, even_difference - turned};
  }
  SLUICE_INLINE static group<5> butterfly(const group<5>& x) {
    constexpr float cos_72 = 0.30901699437f;
    constexpr float cos_144 = -0.80901699437f;
    constexpr float sin_72 = 0.95105651630f;
    constexpr float sin_144 = 0.58778525229f;
    const auto [outer_sum, outer_difference] = butterfly(group<2>{x[1], x[4]});
    const auto [inner_sum, inner_difference] = butterfly(group<2>{x[2], x[3]});
    const complex_lanes first = x[0] + (outer_sum * cos_72) + (inner_sum * cos_144);
    const complex_lanes second = x[0] + (outer_sum * cos_144) + (inner_sum * cos_72);
    const complex_lanes first_turn = ((outer_difference * sin_72) + (inner_difference * sin_144)).times_minus_i();
    const complex_lanes second_turn = ((outer_difference * sin_144) - (inner_difference * sin_72)).times_minus_i();
    return {x[0] + outer_sum + inner_sum, first + first_turn, second + second_turn, second - second_turn,
            first - first_turn};
  }

  /// `done` is the product of the factors that earlier rounds took.
  template <index_t Radix>
  void round(const complex_lanes* in, complex_lanes* out, index_t done) const {
    [&]<index_t... J>(std::integer_sequence<index_t, J...>) SLUICE_INLINE_LAMBDA {
      const index_t apart = size_ / Radix;
      for (index_t first = 0; first < apart; first += done) {
        const std::array turns{root(first * J)...};
        for (index_t k = 0; k < done; ++k) {
          const auto mixed = butterfly(group<to_size(Radix)>{in[first + k + (J * apart)]...});
          ((out[(Radix * first) + k + (J * done)] = J == 0 ? mixed[0] : mixed[J] * turns[J]), ...);
        }
      }
    }(std::make_integer_sequence<index_t, Radix>{});
  }

  void round_of_any(const complex_lanes* in, complex_lanes* out, index_t done, index_t radix) const {
    const index_t apart = size_ / radix;
    for (index_t place = 0; place < apart; ++place) {
      const index_t first = place / done * done;
      for (index_t j = 0; j < radix; ++j) {
        complex_lanes sum = in[place];
        for (index_t i = 1; i < radix; ++i) sum = sum + (in[place + (i * apart)] * root(i * j % radix * apart));
        out[(radix * first) + (place - first) + (j * done)] = sum * root(first * j);
      }
    }
  }

  std::span<const std::complex<float>> roots_;
  index_t size_;
  index_t root_step_;
};

/// Replaces the first `size / 2 + 1` values of a frame with its power spectrum. `roots` are those of its size, and
/// `room` has space for twice as many.
inline void power_spectrum(float_lanes* frame, std::span<const float> window,
                           std::span<const std::complex<float>> roots, complex_lanes* room) {
  const std::size_t size = roots.size();
  const std::size_t half = size / 2;
  if (size % 2 != 0) {
    for (std::size_t i = 0; i < size; ++i) room[i] = {frame[i] * window[i], float_lanes{}};
    const complex_lanes* const spectrum = fourier_transform(roots, std::ssize(roots))(room, room + size);
    for (std::size_t k = 0; k <= half; ++k) frame[k] = spectrum[k].squared_length();
    return;
  }
  // The even and the odd samples go through one transform of half the size, and its symmetry parts them again.
  for (std::size_t i = 0; i < half; ++i)
    room[i] = {frame[2 * i] * window[2 * i], frame[(2 * i) + 1] * window[(2 * i) + 1]};
  const complex_lanes* const both = fourier_transform(roots, std::ssize(roots) / 2)(room, room + half);
  for (std::size_t k = 0; k <= half / 2; ++k) {
    const complex_lanes mirrored = both[k == 0 ? 0 : half - k].conjugate();
    const complex_lanes even = both[k] + mirrored;
    const complex_lanes odd = (both[k] - mirrored).times_minus_i() * roots[k];
    frame[half - k] = (even - odd).squared_length() * 0.25f;
    frame[k] = (even + odd).squared_length() * 0.25f;
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
