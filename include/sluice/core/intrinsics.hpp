#pragma once
#include <sluice/core/attributes.hpp>

#include <cstddef>

// GCC 12 warns about its own AVX-512 header wherever it is inlined, unless it is first included like this.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#if defined(__SSE4_2__)
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#endif
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif

namespace sluice::detail {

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

/// Asks for an array, or for the start of a long one. The processor's own prefetcher catches up only after some pages.
SLUICE_INLINE void prefetch_bytes(const void* memory, std::size_t bytes) {
  const char* first = static_cast<const char*>(memory);
  constexpr std::size_t most = 16384;
  const std::size_t length = bytes < most ? bytes : most;
  for (std::size_t offset = 0; offset < length; offset += cache_line) prefetch_line(first + offset);
  if (length > 0) prefetch_line(first + length - 1);
}

}  // namespace sluice::detail
