#pragma once
#include <sluice/core/intrinsics.hpp>
#include <sluice/tokenizer/words.hpp>

#include <bit>
#include <cstring>

// Finds the words of 64 bytes of ASCII at once, with a bit for each byte. A loop over characters would mispredict a
// branch at the end of every word.
namespace sluice::inline SLUICE_ABI::detail {

struct ascii_block {
  static constexpr int size = 64;
  using bits = std::uint64_t;

  SLUICE_INLINE explicit ascii_block(const char* text) {
    SLUICE_UNROLL
    for (unsigned first = 0; first < size; first += sizeof(bytes)) {
      bytes x;
      std::memcpy(&x, text + first, sizeof x);
      const auto add = [&](bits& mask, bytes holds) SLUICE_INLINE_LAMBDA { mask |= top_bits(holds) << first; };
      add(not_ascii, x);
      add(upper, (x >= 'A') & (x <= 'Z'));
      add(lower, (x >= 'a') & (x <= 'z'));
      add(digit, (x >= '0') & (x <= '9'));
      add(blank, x == ' ');
      add(space, (x == ' ') | ((x >= '\t') & (x <= '\r')));
      add(line_end, (x == '\n') | (x == '\r'));
      add(apostrophe, x == '\'');
      add(slash, x == '/');
    }
  }

  bits not_ascii = 0;
  bits upper = 0;
  bits lower = 0;
  bits digit = 0;
  /// The space character, and all white space.
  bits blank = 0;
  bits space = 0;
  bits line_end = 0;
  bits apostrophe = 0;
  bits slash = 0;

private:
  // The narrowest vector, so that one definition serves a program whose files have different flags.
  using bytes = signed char __attribute__((vector_size(16)));

  SLUICE_INLINE static bits top_bits(bytes x) {
#ifdef __SSE2__
    return static_cast<unsigned>(_mm_movemask_epi8(__m128i(x)));  // NOLINT(portability-simd-intrinsics)
#else
    const auto halves = std::bit_cast<std::array<bits, 2>>(x);
    const auto gather = [](bits eight) { return ((eight & 0x8080808080808080) * 0x0002040810204081) >> 56U; };
    return gather(halves[0]) | (gather(halves[1]) << 8U);
#endif
  }
};

/// A mask shifted left says what the byte before is.
template <word_rules::family_name Family>
class block_words {
  using bits = ascii_block::bits;

public:
  /// Where the words after the one at `text` start, as far as this block can tell. 64 bytes can be read there.
  SLUICE_INLINE static bits starts(const char* text, const word_rules& rules, const word_finder<Family>& finder) {
    const ascii_block is(text);
    const bits letter = is.upper | is.lower;
    const bits symbol = ~(letter | is.digit | is.space);
    const bits symbols = run_starts(symbol) & ~(is.blank << 1U);
    bits unclear = is.not_ascii;
    bits found = symbols;
    if constexpr (Family == word_rules::gpt2) {
      found |= ((run_starts(letter) | run_starts(is.digit)) & ~(is.blank << 1U)) | run_starts(is.space) |
               (is.space & ~(is.space >> 1U));
    } else {
      const bits gap = is.space & ~is.line_end;
      const bits after_symbol = is.line_end & ~(is.line_end + (is.line_end & (symbol << 1U)));
      found |= (run_starts(letter) & ~((gap | symbols) << 1U)) | digit_starts(is.digit, rules.digits) |
               run_starts(is.space & ~after_symbol) | (gap & ~(is.space >> 1U)) | indents(gap, is.line_end);
      if constexpr (Family == word_rules::gpt4o) {
        found |= is.upper & (is.lower << 1U);
        unclear |= is.slash & (after_symbol << 1U);
      }
    }
    const bits apostrophes = is.apostrophe & (Family == word_rules::gpt4o ? letter << 1U : symbols);
    if (apostrophes != 0) [[unlikely]]
      found = with_contractions(found, apostrophes, text, finder);
    // Where white space is cut depends on how it ends.
    const bits settled = ~is.space & (unclear - 1) & ~unclear;
    return settled == 0 ? 0 : found & (~bits{0} >> std::countl_zero(settled)) & ~bits{1};
  }

private:
  SLUICE_INLINE static bits run_starts(bits mask) { return mask & ~(mask << 1U); }

  SLUICE_INLINE static bits digit_starts(bits digit, int most) {
    if (most == 1) return digit;
    const bits after_three = digit & (digit << 1U) & (digit << 2U);
    bits found = run_starts(digit);
    for (bits latest = found; (latest = (latest << 3U) & after_three) != 0;) found |= latest;
    return found;
  }

  /// The gaps that follow a line end, but for those that make a blank line. Adding a run's first bit carries to its
  /// end.
  SLUICE_INLINE static bits indents(bits gap, bits line_end) {
    bits found = gap & (line_end << 1U);
    for (bits blank_ends = (gap + found) & line_end; blank_ends != 0; blank_ends &= blank_ends - 1)
      found ^= std::bit_floor(found & (blank_ends - 1) & ~blank_ends);
    return found;
  }

  SLUICE_NOINLINE static bits with_contractions(bits found, bits apostrophes, const char* text,
                                                const word_finder<Family>& finder) {
    const auto below = [](std::ptrdiff_t place) {
      return place < ascii_block::size ? (bits{1} << place) - 1 : ~bits{0};
    };
    for (std::ptrdiff_t last = -1; apostrophes != 0; apostrophes &= apostrophes - 1) {
      const int at = std::countr_zero(apostrophes);
      // For GPT-4o a contraction ends the word before it, so a second does not follow.
      if (Family == word_rules::gpt4o && at == last) continue;
      const std::ptrdiff_t end = finder.contraction_end(text + at) - text;
      if (end == at) continue;
      found = (found & ~(below(end) & ~below(Family == word_rules::gpt4o ? at : at + 1))) | (below(end) + 1);
      last = end;
    }
    return found;
  }
};

/// Calls `visit(word)` for each word of valid UTF-8.
template <word_rules::family_name Family>
SLUICE_INLINE void for_each_word(std::string_view text, const word_rules& rules, const auto& visit) {
  const char* const end = text.data() + text.size();
  const word_finder<Family> finder(rules, end);
  const auto starts_in_ascii = [](const char* at) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, at, sizeof eight);
    return (eight & 0x8080808080808080) == 0;
  };
  for (const char* first = text.data(); first < end;) {
    const char* const block = first;
    const bool may_use_block = end - first >= ascii_block::size && starts_in_ascii(first);
    std::uint64_t starts = may_use_block ? block_words<Family>::starts(block, rules, finder) : 0;
    const char* last = starts != 0 ? block + std::countr_zero(starts) : finder.word_end(first);
    for (;; last = block + std::countr_zero(starts)) {
      visit(std::string_view(std::exchange(first, last), last));
      starts &= starts - 1;
      if (starts == 0) break;
    }
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail
