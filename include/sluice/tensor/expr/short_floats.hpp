#pragma once
#include <sluice/core/deferred.hpp>
#include <sluice/tensor/expr/convert.hpp>

// Converts packets of floats to and from 16 bits, with the results that Eigen gives for one value.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <index_t Lanes>
inline constexpr bool has_half_instructions = !std::is_void_v<eigen::half_packet> && Lanes == max_lanes<float>;

template <class T, index_t Lanes>
SLUICE_INLINE packet<float, Lanes> to_floats(short_floats<T, Lanes> x) {
  using floats = packet<float, Lanes>;
  using words = packet<std::uint32_t, Lanes>;
  if constexpr (std::same_as<T, bfloat16>) {
    return floats(convert_lanes<std::uint32_t>(x.bits) << 16U);
  } else if constexpr (has_half_instructions<Lanes>) {
    using halves = deferred<eigen::half_packet, T>;
    return floats(
        eigen::pcast<halves, eigen::packet<float>>(eigen::ploadu<halves>(reinterpret_cast<const T*>(&x.bits))));
  } else {
    // Read as a float, the exponent is 112 too small, also that of a subnormal. Infinity and NaN keep the largest.
    const words bits = convert_lanes<std::uint32_t>(x.bits);
    const words magnitude = (bits & 0x7FFFU) << 13U;
    const words not_finite = words(packet<std::int32_t, Lanes>(magnitude) >= (0x7C00 << 13)) & 0x7F80'0000U;
    const words is_subnormal = words(packet<std::int32_t, Lanes>(magnitude) < (0x0400 << 13));
    const words normal = magnitude + (112U << 23U);
    const words subnormal = words(floats(normal + (1U << 23U)) - 0x1p-14f);
    return floats((normal & ~is_subnormal) | (subnormal & is_subnormal) | not_finite | ((bits & 0x8000U) << 16U));
  }
}

template <short_float T, number_packet P, index_t Lanes = lanes_in<P>>
SLUICE_INLINE short_floats<T, Lanes> from_floats(P x) {
  short_floats<T, Lanes> made;
  if constexpr (std::same_as<T, bfloat16>) {
    // Not Eigen's packet cast, which on AVX-512 turns subnormals into 0.
    using words = packet<std::uint32_t, Lanes>;
    const auto bits = words(x);
    const words nearest_even = bits + 0x7FFFU + ((bits >> 16U) & 1U);
    const words quiet_nan = (bits & 0x8000'0000U) | 0x7FC0'0000U;
    const words chosen = select_lanes(mask{x != x}, quiet_nan, nearest_even);  // NOLINT(misc-redundant-expression)
    made.bits = convert_lanes<std::uint16_t>(chosen >> 16U);
  } else if constexpr (has_half_instructions<Lanes>) {
    using halves = deferred<eigen::half_packet, T>;
    eigen::pstoreu(reinterpret_cast<T*>(&made.bits),
                   eigen::pcast<eigen::packet<float>, halves>(eigen::packet<float>(x)));
  } else {
    for (index_t lane = 0; lane < Lanes; ++lane) made.bits[lane] = std::bit_cast<std::uint16_t>(T(x[lane]));
  }
  return made;
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
