#pragma once
#include <sluice/core/attributes.hpp>

#include <array>
#include <cstdint>
#include <string_view>

// The split patterns of GPT-2, Llama 3 and Qwen on ASCII, which is several times as fast as a regular expression.
namespace sluice::inline SLUICE_ABI::detail {

enum class known_pattern : std::uint8_t { none, gpt2, llama3, qwen };

inline constexpr std::string_view gpt2_pattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

constexpr known_pattern recognise_pattern(std::string_view pattern) {
  constexpr std::string_view start = R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N})";
  constexpr std::string_view end = R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
  if (pattern == gpt2_pattern) return known_pattern::gpt2;
  if (!pattern.starts_with(start)) return known_pattern::none;
  pattern.remove_prefix(start.size());
  if (pattern == end) return known_pattern::qwen;
  return pattern.starts_with("{1,3}") && pattern.substr(5) == end ? known_pattern::llama3 : known_pattern::none;
}

template <known_pattern Pattern>
class ascii_words {
public:
  explicit ascii_words(const char* end) : end_(end) {}

  /// The end of the word that starts at `first`, or null if that depends on a character outside ASCII.
  [[nodiscard]] SLUICE_INLINE const char* word_end(const char* first) const {
    const std::uint8_t own = kind_at(first);
    if (own == letter) return run_end(first + 1, letter);
    const std::uint8_t next = kind_at(first + 1);
    if (((own | next) & not_ascii) != 0) return nullptr;
    if (*first == '\'') {
      if (const char* last = contraction_end(first + 1)) return last;
    }
    if constexpr (Pattern == known_pattern::gpt2) {
      const std::uint8_t kind = *first == ' ' ? next : own;
      return (kind & (letter | digit | symbol)) != 0 ? run_end(first + 1, kind) : spaces_end(first);
    } else {
      if (own == digit) return digits_end(first);
      if (next == letter && own != line_end) return run_end(first + 2, letter);
      if (own != symbol && (*first != ' ' || next != symbol)) return spaces_end(first);
      const char* last = run_end(first + 1, symbol);
      while (last != nullptr && kind_at(last) == line_end) ++last;
      return last;
    }
  }

private:
  /// Past the end of the text, it is 0.
  enum kind_bits : std::uint8_t { letter = 1, digit = 2, symbol = 4, space = 8, line_end = 16, not_ascii = 32 };

  static constexpr std::array<std::uint8_t, 256> kinds = [] {
    std::array<std::uint8_t, 256> all{};
    for (unsigned c = 0; c < 256; ++c) {
      all[c] = c < 128 ? symbol : not_ascii;
      if ((c | 32U) >= 'a' && (c | 32U) <= 'z') all[c] = letter;
      if (c >= '0' && c <= '9') all[c] = digit;
      if (c == ' ' || (c >= '\t' && c <= '\r')) all[c] = c == '\n' || c == '\r' ? line_end : space;
    }
    return all;
  }();

  [[nodiscard]] SLUICE_INLINE std::uint8_t kind_at(const char* at) const {
    return at < end_ ? kinds[static_cast<unsigned char>(*at)] : 0;
  }

  [[nodiscard]] SLUICE_INLINE const char* run_end(const char* at, unsigned wanted) const {
    while ((kind_at(at) & wanted) != 0) ++at;
    return kind_at(at) == not_ascii ? nullptr : at;
  }

  [[nodiscard]] SLUICE_INLINE const char* digits_end(const char* first) const {
    if (Pattern == known_pattern::qwen || kind_at(first + 1) != digit) return first + 1;
    if (kind_at(first + 2) == not_ascii) return nullptr;
    return first + (kind_at(first + 2) == digit ? 3 : 2);
  }

  /// White space ends with its last line end. With none, its last character belongs to the word that follows.
  [[nodiscard]] SLUICE_INLINE const char* spaces_end(const char* first) const {
    const char* const last = run_end(first, space | line_end);
    if (last == nullptr) return nullptr;
    for (const char* at = last; Pattern != known_pattern::gpt2 && at > first; --at) {
      if (kind_at(at - 1) == line_end) return at;
    }
    return last == end_ || last == first + 1 ? last : last - 1;
  }

  /// After an apostrophe: s, t, m, d, re, ve or ll.
  [[nodiscard]] const char* contraction_end(const char* at) const {
    const auto letter_at = [&](const char* place) {
      return kind_at(place) != letter ? 0 : *place | (Pattern == known_pattern::gpt2 ? 0 : 32);
    };
    const int first = letter_at(at);
    if (first == 's' || first == 't' || first == 'm' || first == 'd') return at + 1;
    if (first != 'r' && first != 'v' && first != 'l') return nullptr;
    return letter_at(at + 1) == (first == 'l' ? 'l' : 'e') ? at + 2 : nullptr;
  }

  const char* end_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
