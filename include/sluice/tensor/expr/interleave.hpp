#pragma once
#include <sluice/tensor/expr/reader.hpp>

// Writes a few columns side by side, as a short last axis, without leaving the registers.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

inline constexpr index_t most_interleaved = 4;

/// Whether the processor can put any lanes of two packets together.
template <class T, index_t Count>
inline constexpr bool interleaves_packets = picks_lanes<T> || (packable<T> && !std::same_as<T, bool> && Count == 2);

/// Packet `Place` of the result, of which `so_far` has the lanes of the columns before `Column`.
template <std::size_t Place, std::size_t Column, class P, std::size_t Count, std::size_t... I>
SLUICE_INLINE P merge_columns(P so_far, const std::array<P, Count>& columns, std::index_sequence<I...> lanes) {
  if constexpr (Column == Count) {
    return so_far;
  } else {
    constexpr auto pick = [](std::size_t lane) {
      const std::size_t at = (Place * sizeof...(I)) + lane;
      if (at % Count == Column) return sizeof...(I) + (at / Count);
      return Column == 1 ? at / Count : lane;
    };
    return merge_columns<Place, Column + 1>(P(__builtin_shufflevector(so_far, columns[Column], pick(I)...)), columns,
                                            lanes);
  }
}

template <class T, class... Readers>
SLUICE_INLINE void interleave_runs(T* out, index_t count, const Readers&... columns) {
  constexpr index_t width = sizeof...(Readers);
  // Without AVX-512's VBMI, bytes move freely only within 16 of them.
#ifdef __AVX512VBMI__
  [[maybe_unused]] constexpr index_t most = max_lanes<T>;
#else
  [[maybe_unused]] constexpr index_t most = sizeof(T) < 4 ? 16 / index_t{sizeof(T)} : max_lanes<T>;
#endif
  index_t i = 0;
  if constexpr (interleaves_packets<T, width>) {
    constexpr all_lanes<std::min({most, lanes_of<Readers>...})> lanes;
    using P = packet<T, lanes.size>;
    const auto write_at = [&]<std::size_t... Place>(index_t at, std::index_sequence<Place...>) SLUICE_INLINE_LAMBDA {
      const std::array<P, sizeof...(Place)> values{P(columns.packet_at(at, lanes))...};
      constexpr std::make_index_sequence<to_size(lanes.size)> each_lane;
      (store_lanes(out + (at * width) + (Place * lanes.size), merge_columns<Place, 1>(values[0], values, each_lane),
                   lanes),
       ...);
    };
    if constexpr ((Readers::is_pure && ...)) {
      // The last packets may overlap those before.
      for (; count >= lanes.size && i < count; i += lanes.size)
        write_at(std::min(i, count - lanes.size), std::index_sequence_for<Readers...>{});
    } else {
      for (; i + lanes.size <= count; i += lanes.size) write_at(i, std::index_sequence_for<Readers...>{});
    }
  }
  for (; i < count; ++i) {
    T* to = out + (i * width);
    ((*to++ = columns.value(i)), ...);
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
