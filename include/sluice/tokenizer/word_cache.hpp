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

/// The rest of an id's bits serve the cache.
inline constexpr std::int32_t id_limit = 1 << 24;

/// For words of under `KeyBytes` bytes and at most `Ids` ids. A word has one place, and takes it from any other.
template <std::size_t KeyBytes, std::size_t Ids, unsigned PlaceBits>
class word_cache {
public:
  static constexpr std::size_t longest_word = KeyBytes - 1;
  static constexpr std::size_t most_ids = Ids;

  /// The bytes, zeros, and in the last byte their count.
  using key = std::array<std::uint64_t, KeyBytes / 8>;

  struct alignas(32) entry {
    key word;
    /// The last has their count in its top byte.
    std::array<std::int32_t, Ids> ids;

    [[nodiscard]] SLUICE_INLINE bool holds(const key& wanted) const {
      std::uint64_t difference = 0;
      SLUICE_UNROLL
      for (std::size_t i = 0; i < wanted.size(); ++i) difference |= word[i] ^ wanted[i];
      return difference == 0;
    }
    /// Returns the end of the ids, but writes `Ids` values.
    SLUICE_INLINE std::int32_t* copy_to(std::int32_t* out) const {
      const std::int32_t last = ids.back();
      std::memcpy(out, ids.data(), sizeof ids);
      out[Ids - 1] = last & (id_limit - 1);
      return out + (last >> 24);
    }
    /// It reads `Ids` values.
    SLUICE_INLINE void keep(const key& its, const std::int32_t* first, const std::int32_t* end) {
      if (end > first + Ids) return;
      word = its;
      std::memcpy(ids.data(), first, sizeof ids);
      ids.back() = (ids.back() & (id_limit - 1)) | (static_cast<std::int32_t>(end - first) * id_limit);
    }
  };

  /// The word's text goes on up to `text_end`. One that is too long gets a key that is never kept. Keys with and
  /// without `is_part` differ.
  SLUICE_INLINE static key key_of(std::string_view word, const char* text_end, bool is_part = false) {
    std::array<char, KeyBytes> padded;
    const char* bytes = word.data();
    const std::size_t size = std::min(word.size(), KeyBytes);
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
      std::memcpy(&kept, &ones_then_zeros[KeyBytes - size + (8 * i)], 8);
      made[i] &= kept;
    }
    made.back() |= std::uint64_t{size | (is_part ? 128U : 0U)} << 56U;
    return made;
  }

  SLUICE_INLINE entry& place_of(const key& word) {
    std::uint64_t hash = 0;
    SLUICE_UNROLL
    for (const std::uint64_t part : word) hash = (hash ^ (hash >> 32U) ^ part) * 0x9E3779B97F4A7C15;
    return entries_[hash >> (64 - PlaceBits)];
  }

  /// Writes the ids of a word that is not too long, from `encode()` if need be, and returns their end.
  SLUICE_INLINE std::int32_t* lookup(const key& word, std::int32_t* out, const auto& encode) {
    entry& found = place_of(word);
    if (found.holds(word)) return found.copy_to(out);
    std::int32_t* const end = encode();
    found.keep(word, out, end);
    return end;
  }

  void clear() { std::fill(entries_.begin(), entries_.end(), entry{}); }

private:
  static constexpr std::array<unsigned char, 2 * KeyBytes> ones_then_zeros = [] {
    std::array<unsigned char, 2 * KeyBytes> bytes{};
    std::fill_n(bytes.begin(), KeyBytes, 0xFF);
    return bytes;
  }();

  std::vector<entry> entries_ = std::vector<entry>(std::size_t{1} << PlaceBits);
};

}  // namespace sluice::inline SLUICE_ABI::detail
