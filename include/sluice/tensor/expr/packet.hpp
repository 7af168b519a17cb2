#pragma once
#include <sluice/core/integer.hpp>
#include <sluice/tensor/dtype.hpp>
#include <sluice/tensor/expr/eigen_internal.hpp>

#include <bit>
#include <cstdint>
#include <cstring>

// Packets: several values in one register. They are the compilers' vector types, which Eigen's own packets
// convert to, and which unlike Eigen 3.4's cover every integer type and any number of lanes.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

inline constexpr std::size_t packet_bytes = sizeof(eigen::packet<float>) < 16 ? 16 : sizeof(eigen::packet<float>);

template <class T>
concept packable = (std::integral<T> && sizeof(T) <= 8) || std::same_as<T, float> || std::same_as<T, double>;

/// 16-bit floats are only moved and converted in packets.
template <class T>
concept moves_in_packets = packable<T> || short_float<T>;

/// The most values of `T` that a packet holds.
template <class T>
inline constexpr index_t max_lanes = packet_bytes / sizeof(T);

template <std::size_t Bytes>
using signed_of = std::conditional_t<(Bytes < 4), std::conditional_t<Bytes == 1, std::int8_t, std::int16_t>,
                                     std::conditional_t<Bytes == 4, std::int32_t, std::int64_t>>;
template <std::size_t Bytes>
using unsigned_of = std::make_unsigned_t<signed_of<Bytes>>;

template <class T, index_t Lanes>
struct packet_type {
  using lane =
      std::conditional_t<std::floating_point<T>, T,
                         std::conditional_t<std::is_signed_v<T>, signed_of<sizeof(T)>, unsigned_of<sizeof(T)>>>;
  using type [[gnu::vector_size(to_size(Lanes) * sizeof(T))]] = lane;
};

template <class T, index_t Lanes = max_lanes<T>>
using packet = typename packet_type<T, Lanes>::type;

template <class P>
concept number_packet = !std::is_class_v<P> && !std::is_pointer_v<P> && requires(P x) { x[0]; };

template <class P>
using lane_of = plain<decltype(std::declval<P>()[0])>;
template <class P>
inline constexpr index_t lanes_in = sizeof(P) / sizeof(lane_of<P>);

/// A packet of booleans. Each lane has all bits set or none, and is as wide as whatever was compared.
template <class Bits>
struct mask {
  Bits bits;
};
template <class Bits>
mask(Bits) -> mask<Bits>;

/// A packet of `float16` or `bfloat16`.
template <class T, index_t Lanes>
struct short_floats {
  packet<std::uint16_t, Lanes> bits;
};

/// All lanes of a packet are wanted.
template <index_t Size>
struct all_lanes {
  static constexpr index_t size = Size;
  static constexpr index_t count = Size;
};

/// Only the first `count` lanes, at least one, are wanted. The others repeat lane 0, so they raise no error.
template <index_t Size>
struct first_lanes {
  static constexpr index_t size = Size;
  index_t count;
};

template <std::size_t First, class P, std::size_t... I>
SLUICE_INLINE auto pick_lanes(P x, std::index_sequence<I...>) {
  return __builtin_shufflevector(x, x, (First + I) % to_size(lanes_in<P>)...);
}

/// `Count` lanes from `First` on. Past the end they start again at lane 0.
template <index_t Count, index_t First = 0, number_packet P>
SLUICE_INLINE packet<lane_of<P>, Count> lanes_from(P x) {
  return pick_lanes<to_size(First)>(x, std::make_index_sequence<to_size(Count)>{});
}

template <index_t Lanes, moves_in_packets T>
SLUICE_INLINE auto splat(T value) {
  if constexpr (short_float<T>) {
    return short_floats<T, Lanes>{splat<Lanes>(std::bit_cast<std::uint16_t>(value))};
  } else if constexpr (std::same_as<T, bool>) {
    return mask{splat<Lanes>(static_cast<signed_of<packet_bytes / to_size(Lanes)>>(value ? -1 : 0))};
  } else {
    return static_cast<lane_of<packet<T, Lanes>>>(value) - packet<T, Lanes>{};  // Adding would lose the sign of 0.
  }
}

/// 0, 1, 2 and so on.
template <class T, index_t Lanes>
SLUICE_INLINE packet<T, Lanes> lane_numbers() {
  return []<std::size_t... I>(std::index_sequence<I...>)
             SLUICE_INLINE_LAMBDA { return packet<T, Lanes>{I...}; }(std::make_index_sequence<to_size(Lanes)>{});
}

template <class P, index_t Size>
SLUICE_INLINE P load_lanes(const void* memory, all_lanes<Size>) {
  P x;
  std::memcpy(&x, memory, sizeof x);
  return x;
}
template <class P, index_t Size>
SLUICE_INLINE void store_lanes(void* memory, P x, all_lanes<Size>) {
  // Not `memcpy`, after which the compiler would read every pointer and constant again.
  using unaligned [[gnu::aligned(1), gnu::may_alias]] = P;
  *static_cast<unaligned*>(memory) = x;
}

// NOLINTBEGIN(portability-simd-intrinsics): the vector types have no form of these
#if defined(EIGEN_VECTORIZE_AVX512) && defined(__AVX512BW__) && defined(__AVX512VL__)
inline constexpr bool has_partial_packets = true;

/// A bit for each of the first `count` bytes, from 1 to 64.
SLUICE_INLINE std::uint64_t first_bytes(std::size_t count) { return ~std::uint64_t{0} >> (64 - count); }

template <class P, index_t Size>
SLUICE_INLINE P load_lanes(const void* memory, first_lanes<Size> wanted) {
  using lane = lane_of<P>;
  const std::uint64_t bytes = first_bytes(to_size(wanted.count) * sizeof(lane));
  lane first;
  std::memcpy(&first, memory, sizeof first);
  if constexpr (sizeof(P) == 64) {
    return P(_mm512_mask_loadu_epi8(__m512i(splat<Size>(first)), bytes, memory));
  } else if constexpr (sizeof(P) == 32) {
    return P(_mm256_mask_loadu_epi8(__m256i(splat<Size>(first)), static_cast<__mmask32>(bytes), memory));
  } else {
    const auto filler = splat<16 / index_t{sizeof(lane)}>(first);
    return lanes_from<Size>(
        decltype(filler)(_mm_mask_loadu_epi8(__m128i(filler), static_cast<__mmask16>(bytes), memory)));
  }
}
template <class P, index_t Size>
SLUICE_INLINE void store_lanes(void* memory, P x, first_lanes<Size> wanted) {
  const std::uint64_t bytes = first_bytes(to_size(wanted.count) * sizeof(lane_of<P>));
  if constexpr (sizeof(P) == 64) {
    _mm512_mask_storeu_epi8(memory, bytes, __m512i(x));
  } else if constexpr (sizeof(P) == 32) {
    _mm256_mask_storeu_epi8(memory, static_cast<__mmask32>(bytes), __m256i(x));
  } else {
    _mm_mask_storeu_epi8(memory, static_cast<__mmask16>(bytes),
                         __m128i(lanes_from<16 / index_t{sizeof(lane_of<P>)}>(x)));
  }
}
#else
inline constexpr bool has_partial_packets = false;
#endif

template <class Bits>
SLUICE_INLINE bool any_lane(mask<Bits> x) {
  if constexpr (sizeof(Bits) > 16) {
    constexpr index_t half = lanes_in<Bits> / 2;
    return any_lane(mask{lanes_from<half>(x.bits) | lanes_from<half, half>(x.bits)});
  } else if constexpr (sizeof(Bits) == 16) {
#ifdef __SSE2__
    return _mm_movemask_epi8(__m128i(x.bits)) != 0;
#else
    return (packet<std::uint64_t, 2>(x.bits)[0] | packet<std::uint64_t, 2>(x.bits)[1]) != 0;
#endif
  } else {
    return std::bit_cast<unsigned_of<sizeof(Bits)>>(x.bits) != 0;
  }
}

/// Eigen 3.4's float square root is an approximation.
template <number_packet P>
SLUICE_INLINE P exact_sqrt(P x) {
#ifdef __SSE2__
  constexpr bool single = std::same_as<lane_of<P>, float>;
  if constexpr (sizeof(P) == 16) return single ? P(_mm_sqrt_ps(__m128(x))) : P(_mm_sqrt_pd(__m128d(x)));
#ifdef __AVX__
  if constexpr (sizeof(P) == 32) return single ? P(_mm256_sqrt_ps(__m256(x))) : P(_mm256_sqrt_pd(__m256d(x)));
#endif
#ifdef __AVX512F__
  if constexpr (sizeof(P) == 64) return single ? P(_mm512_sqrt_ps(__m512(x))) : P(_mm512_sqrt_pd(__m512d(x)));
#endif
#endif
  for (index_t lane = 0; lane < lanes_in<P>; ++lane) x[lane] = std::sqrt(x[lane]);
  return x;
}
// NOLINTEND(portability-simd-intrinsics)

/// Keeps a product from being fused into a following add. The compiler would do so in some inlining
/// contexts and not others, and the bits would then depend on how a pipeline was put together.
template <class T>
SLUICE_INLINE T rounded(T product) {
  // Only `prod` multiplies half a register, which Clang has no constraint for, and it adds nothing.
  if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double> || (number_packet<T> && sizeof(T) >= 16)) {
#if defined(__FMA__)
    asm("" : "+v"(product));
#elif defined(__aarch64__)
    asm("" : "+w"(product));
#endif
  }
  return product;
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
