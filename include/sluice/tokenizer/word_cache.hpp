#pragma once
#include <sluice/core/attributes.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

// The ids of the words that one thread has met lately, in a fixed amount of memory.
namespace sluice::inline SLUICE_ABI::detail {

/// For words of under `KeyBytes` bytes and at most `Ids` ids. A word has one place, and takes it from any other.
template <std::size_t KeyBytes, std::size_t Ids, unsigned PlaceBits>
class word_cache {
public:
  static constexpr std::size_t longest_word = KeyBytes - 1;
  static constexpr std::size_t most_ids = Ids;

  /// Writes the word's ids, from `encode(word, out)` if need be, and returns their end. It may write `Ids` values. The
  /// word's text goes on up to `text_end`.
  template <class Encode>
  SLUICE_INLINE std::int32_t* lookup(std::string_view word, const char* text_end, std::int32_t* out,
                                     const Encode& encode) {
    const key wanted = key_of(word, text_end);
    entry& found = entries_[place_of(wanted)];
    std::uint64_t difference = 0;
    SLUICE_UNROLL
    for (std::size_t i = 0; i < wanted.size(); ++i) difference |= found.word[i] ^ wanted[i];
    if (difference == 0) [[likely]] {
      std::memcpy(out, found.ids.data(), sizeof found.ids);
      return out + found.count;
    }
    std::int32_t* const end = encode(word, out);
    if (end <= out + Ids) {
      found.word = wanted;
      found.count = static_cast<std::int32_t>(end - out);
      std::memcpy(found.ids.data(), out, sizeof found.ids);
    }
    return end;
  }

  void clear() { std::fill(entries_.begin(), entries_.end(), entry{}); }

private:
  /// The bytes, zeros, and in the last byte their count.
  using key = std::array<std::uint64_t, KeyBytes / 8>;

  struct alignas(32) entry {
    key word;
    std::array<std::int32_t, Ids> ids;
    std::int32_t count;
  };

  static constexpr std::array<unsigned char, 2 * KeyBytes> ones_then_zeros = [] {
    std::array<unsigned char, 2 * KeyBytes> bytes{};
    std::fill_n(bytes.begin(), KeyBytes, 0xFF);
    return bytes;
  }();

  SLUICE_INLINE static key key_of(std::string_view word, const char* text_end) {
    std::array<char, KeyBytes> padded;
    const char* bytes = word.data();
    if (text_end - bytes < std::ptrdiff_t{KeyBytes}) [[unlikely]] {
      padded.fill(0);
      word.copy(padded.data(), KeyBytes);
      bytes = padded.data();
    }
    key made;
    SLUICE_UNROLL
    for (std::size_t i = 0; i < made.size(); ++i) {
      std::uint64_t kept = 0;
      std::memcpy(&made[i], bytes + (8 * i), 8);
      std::memcpy(&kept, &ones_then_zeros[KeyBytes - word.size() + (8 * i)], 8);
      made[i] &= kept;
    }
    made.back() |= std::uint64_t{word.size()} << 56U;
    return made;
  }

  SLUICE_INLINE static std::size_t place_of(const key& word) {
    std::uint64_t hash = 0;
    SLUICE_UNROLL
    for (const std::uint64_t part : word) hash = (hash ^ (hash >> 32U) ^ part) * 0x9E3779B97F4A7C15;
    return hash >> (64 - PlaceBits);
  }

  std::vector<entry> entries_ = std::vector<entry>(std::size_t{1} << PlaceBits);
};

}  // namespace sluice::inline SLUICE_ABI::detail
