#pragma once
#include <sluice/core/attributes.hpp>

#include <cstddef>
#include <cstdint>

// GCC 12's intrinsics fill unused lanes from a variable that is never set, and it warns wherever one is inlined. A
// pragma would not outlive a precompiled header. So while its header is read, a call for such lanes gives zeros, which
// the optimiser drops, and the definition, which is spelled with `(void)`, stays as it is.
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ == 12 && defined(__SSE4_2__)
#define SLUICE_UNSET_(type, name) (type{})
#define SLUICE_UNSET_void(type, name) name(void)
#define _mm_undefined_ps(x) SLUICE_UNSET_##x(__m128, _mm_undefined_ps)
#define _mm_undefined_pd(x) SLUICE_UNSET_##x(__m128d, _mm_undefined_pd)
#define _mm_undefined_si128(x) SLUICE_UNSET_##x(__m128i, _mm_undefined_si128)
#define _mm256_undefined_ps(x) SLUICE_UNSET_##x(__m256, _mm256_undefined_ps)
#define _mm256_undefined_pd(x) SLUICE_UNSET_##x(__m256d, _mm256_undefined_pd)
#define _mm256_undefined_si256(x) SLUICE_UNSET_##x(__m256i, _mm256_undefined_si256)
#define _mm512_undefined_ps(x) SLUICE_UNSET_##x(__m512, _mm512_undefined_ps)
#define _mm512_undefined_pd(x) SLUICE_UNSET_##x(__m512d, _mm512_undefined_pd)
#define _mm512_undefined_epi32(x) SLUICE_UNSET_##x(__m512i, _mm512_undefined_epi32)
#include <immintrin.h>
#undef _mm_undefined_ps
#undef _mm_undefined_pd
#undef _mm_undefined_si128
#undef _mm256_undefined_ps
#undef _mm256_undefined_pd
#undef _mm256_undefined_si256
#undef _mm512_undefined_ps
#undef _mm512_undefined_pd
#undef _mm512_undefined_epi32
#elif defined(__SSE4_2__)
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace sluice::inline SLUICE_ABI::detail {

inline constexpr std::size_t cache_line = 64;

/// Into the second-level cache, which can have several times as many misses under way as the first.
SLUICE_INLINE void prefetch_line(const void* memory) { __builtin_prefetch(memory, 0, 2); }

/// `first` unless it is null, chosen without a branch.
template <class T>
SLUICE_INLINE T* either(T* first, T* second) {
  T* chosen = first != nullptr ? first : second;
  asm("" : "+r"(chosen));  // Or the compiler moves the load into two branches.
  return chosen;
}

template <int Locality>
SLUICE_INLINE void prefetch_lines(const char* first, std::size_t bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += cache_line) __builtin_prefetch(first + offset, 0, Locality);
  if (bytes > 0) __builtin_prefetch(first + bytes - 1, 0, Locality);
}

/// Which is fastest depends on the processor, on how much of a row is read, and on whether it is in cache already.
enum class prefetch_target : std::uint8_t { second_level, first_level, none };

struct prefetch_plan {
  prefetch_target target = prefetch_target::second_level;
  /// How far ahead, in multiples of what a core can have in flight.
  std::uint8_t reach = 1;
};

/// Asks for an array, or for the start of a long one. The processor's own prefetcher catches up only after some pages.
SLUICE_INLINE void prefetch_bytes(const void* memory, std::size_t bytes,
                                  prefetch_target target = prefetch_target::second_level) {
  constexpr std::size_t most = 16384;
  const std::size_t length = bytes < most ? bytes : most;
  if (target == prefetch_target::first_level) return prefetch_lines<3>(static_cast<const char*>(memory), length);
  prefetch_lines<2>(static_cast<const char*>(memory), length);
}

}  // namespace sluice::inline SLUICE_ABI::detail
