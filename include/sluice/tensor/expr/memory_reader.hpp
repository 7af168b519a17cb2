#pragma once
#include <sluice/tensor/expr/divisor.hpp>

// Reads one run of values from memory, as packets, in the few patterns that short trailing axes give.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <class T>
inline constexpr std::size_t lane_width = moves_in_packets<T> ? sizeof(T) : 1;

/// Where value `i` of a run lies.
enum class run_pattern : std::uint8_t {
  /// At `i`.
  contiguous,
  /// At 0: an operand that is stretched along the run.
  constant,
  /// At `i * stride`: one channel of interleaved ones.
  strided,
  /// At `i % period`: a per-channel operand. The values go on for a packet beyond the period.
  periodic,
};

/// The patterns beside `contiguous` that static extents make likely. Only these are compiled.
struct likely_patterns {
  bool constant = false;
  index_t stride = 1;
  index_t period = 0;
};

/// Whether the processor can pick every few values of a register.
template <class T>
inline constexpr bool picks_lanes =
#if defined(__SSSE3__) || defined(__aarch64__)
    packable<T> && !std::same_as<T, bool>;
#else
    packable<T> && sizeof(T) >= 4;
#endif

/// Every `Stride`-th value, for a stride of 2 to 4. Nothing is read beyond the last one.
template <index_t Stride, class T, std::size_t... I>
SLUICE_INLINE auto load_strided(const T* values, std::index_sequence<I...>) {
  constexpr index_t count = index_t{sizeof...(I)};
  constexpr index_t window = Stride == 2 ? count : 2 * count;
  if constexpr (count == 2 && window > max_lanes<T>) {
    return packet<T, 2>{static_cast<lane_of<packet<T, 2>>>(values[I * Stride])...};
  } else if constexpr (window > max_lanes<T>) {
    constexpr std::make_index_sequence<sizeof...(I) / 2> half;
    return __builtin_shufflevector(load_strided<Stride>(values, half),
                                   load_strided<Stride>(values + (Stride * count / 2), half), I...);
  } else {
    // Two windows, the second of which ends with the last value.
    constexpr index_t second = (Stride * (count - 1)) + 1 - window;
    constexpr auto lane = [](index_t offset) { return offset < window ? offset : window + offset - second; };
    return __builtin_shufflevector(load_packet(values, all_lanes<window>{}),
                                   load_packet(values + second, all_lanes<window>{}), lane(index_t{I} * Stride)...);
  }
}

template <class T, likely_patterns Likely = likely_patterns{}>
struct memory_reader {
  using value_type = T;
  static constexpr std::size_t width = lane_width<T>;
  static constexpr bool is_pure = true;
  static constexpr bool needs_all_lanes = Likely.stride > 1;

  [[nodiscard]] SLUICE_INLINE const T& value(index_t i) const { return values[offset(i)]; }

  template <class Lanes>
  [[nodiscard]] SLUICE_INLINE auto packet_at(index_t i, Lanes lanes) const {
    if constexpr (Likely.constant && std::same_as<T, bool>) {
      if (pattern == run_pattern::constant) return mask{splat<Lanes::size>(static_cast<std::int8_t>(-*values))};
    } else if constexpr (Likely.constant) {
      if (pattern == run_pattern::constant) return splat<Lanes::size>(*values);
    }
    if constexpr (Likely.stride > 1) {
      if (pattern == run_pattern::strided)
        return load_strided<Likely.stride>(values + offset(i), std::make_index_sequence<to_size(Lanes::size)>{});
    }
    return load_packet(values + offset(i), lanes);
  }

  [[nodiscard]] SLUICE_INLINE index_t offset(index_t i) const {
    if constexpr (Likely.period > 0) {
      if (pattern == run_pattern::periodic) return remainder_by<Likely.period>(i);
    }
    if (Likely.stride > 1 && pattern == run_pattern::strided) return i * Likely.stride;
    return Likely.constant && pattern == run_pattern::constant ? 0 : i;
  }

  const T* values;
  run_pattern pattern = run_pattern::contiguous;
};

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
