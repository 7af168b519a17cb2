#pragma once
#include <sluice/core/intrinsics.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

// Finds where lines end: at LF, CRLF or CR, in any mix.
namespace sluice::inline SLUICE_ABI::detail {

/// The place of the first LF or `other` from `from` on, or the size of `text`. It reads up to 31 bytes past the end.
SLUICE_INLINE std::size_t find_lf_or(std::string_view text, std::size_t from, std::same_as<char> auto... other) {
#ifdef __SSE2__
  // NOLINTBEGIN(portability-simd-intrinsics)
  const auto hits = [&](std::size_t at) SLUICE_INLINE_LAMBDA {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text.data() + at));
    __m128i found = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n'));
    ((found = _mm_or_si128(found, _mm_cmpeq_epi8(bytes, _mm_set1_epi8(other)))), ...);
    return static_cast<std::uint32_t>(_mm_movemask_epi8(found));
  };
  // NOLINTEND(portability-simd-intrinsics)
  for (; from < text.size(); from += 32) {
    if (const std::uint32_t found = hits(from) | (hits(from + 16) << 16U); found != 0)
      return std::min(from + static_cast<std::size_t>(std::countr_zero(found)), text.size());
  }
#else
  for (; from < text.size(); ++from) {
    if (((text[from] == '\n') || ... || (text[from] == other))) return from;
  }
#endif
  return text.size();
}

/// Whether a whole line end is at `end`. A CR that is the last byte may be half of one.
SLUICE_INLINE bool is_line_end(std::string_view text, std::size_t end) {
  return end < text.size() && (text[end] == '\n' || (text[end] == '\r' && end + 1 < text.size()));
}

/// Where the line after the one that ends at `end` begins.
SLUICE_INLINE std::size_t next_line_start(std::string_view text, std::size_t end) {
  if (end + 1 >= text.size()) return text.size();
  return end + (text[end] == '\r' && text[end + 1] == '\n' ? 2 : 1);
}

}  // namespace sluice::inline SLUICE_ABI::detail
