#pragma once
#include <sluice/tokenizer/characters.hpp>

#include <bitset>

// Finds places in a word that no merge can join. The parts between them are short and often met again, so the cache
// serves Chinese, which has no spaces, and models that take a whole text for one word.
namespace sluice::inline SLUICE_ABI::detail {

/// It may take a seam for a place that can be joined, but never the reverse.
class seam_finder {
public:
  /// The bytes of two tokens that merge. Either may hold only part of the character at the joint.
  void add_merge(std::string_view left, std::string_view right) {
    if (is_continuation(right[0])) return;
    std::size_t start = left.size() - 1;
    while (start > 0 && is_continuation(left[start])) --start;
    const utf8_character before = first_character(left.substr(start));
    const utf8_character after = first_character(right);
    if (before.length == left.size() - start && after.length > 0) {
      whole_.set(place_of(before.code, after.code));
    } else if (right.size() == 1 || after.length == 1) {
      by_bytes_.set(pair_of(left.back(), right[0]));
    } else {
      has_longer_.set(pair_of(left.back(), right[0]));
      whole_.set(place_of_bytes(left.back(), right.data()));
    }
  }

  /// Calls `visit(part)` for each part of some valid UTF-8.
  SLUICE_INLINE void split(std::string_view word, const auto& visit) const {
    const char* const end = word.data() + word.size();
    const char* first = word.data();
    utf8_character before = valid_character(first);
    for (const char* at = first + before.length; at < end; at += before.length) {
      const utf8_character after = valid_character(at);
      const std::size_t bytes = pair_of(at[-1], at[0]);
      const bool may_join = whole_[place_of(before.code, after.code)] || by_bytes_[bytes] ||
                            (has_longer_[bytes] && whole_[place_of_bytes(at[-1], at)]);
      if (!may_join) visit(std::string_view(std::exchange(first, at), at));
      before = after;
    }
    visit(std::string_view(first, end));
  }

private:
  static constexpr unsigned place_bits = 20;

  static std::size_t place_of(char32_t before, char32_t after) {
    return (((std::uint64_t{before} << 32U) | after) * 0x9E3779B97F4A7C15) >> (64 - place_bits);
  }
  static std::size_t pair_of(char a, char b) {
    return (std::size_t{static_cast<unsigned char>(a)} << 8U) | static_cast<unsigned char>(b);
  }
  /// Beyond the code points.
  static std::size_t place_of_bytes(char before, const char* after) {
    return place_of(0x200000U + static_cast<unsigned char>(before), static_cast<char32_t>(pair_of(after[0], after[1])));
  }

  /// Hashes of the two characters at a joint, or where one is not whole, of one byte before it and two after.
  std::bitset<std::size_t{1} << place_bits> whole_;
  /// By one byte on each side.
  std::bitset<65536> by_bytes_;
  std::bitset<65536> has_longer_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
