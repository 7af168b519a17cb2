#pragma once
#include <sluice/core/fingerprint.hpp>
#include <sluice/core/meta.hpp>

#include <boost/container_hash/hash.hpp>

// Hashes for placing keys in a table. Nothing that is saved depends on them.
namespace sluice::detail {

/// Text of up to 16 bytes as two words, which with its length identify it. From 4 bytes on there is no branch on
/// the length, which would be mispredicted.
struct short_text {
  std::uint64_t front = 0;
  std::uint64_t back = 0;

  SLUICE_INLINE short_text(const char* s, std::size_t n) {
    if (n >= 4) [[likely]] {
      const std::size_t step = (n >> 3U) << 2U;
      front = (farmhash::half_word(s) << 32U) | farmhash::half_word(s + step);
      back = (farmhash::half_word(s + n - 4) << 32U) | farmhash::half_word(s + n - 4 - step);
    } else if (n > 0) {
      front = (farmhash::byte(s) << 16U) | (farmhash::byte(s + (n / 2)) << 8U) | farmhash::byte(s + n - 1);
    }
  }
  SLUICE_INLINE bool operator==(const short_text& other) const {
    return ((front ^ other.front) | (back ^ other.back)) == 0;
  }
};

SLUICE_INLINE std::uint64_t hash_text(std::string_view text) {
  if (text.size() > 16) return fingerprint64(text);
  const short_text words(text.data(), text.size());
  return hash_word(folded_product(words.front ^ farmhash::k1, words.back ^ farmhash::k2) + text.size());
}

/// For Boost's maps. It takes any kind of text without a copy, and a user's key that has `std::hash` or `hash_value`.
struct key_hash {
  using is_transparent = void;
  using is_avalanching = void;

  template <class Key>
  std::size_t operator()(const Key& key) const {
    if constexpr (text<Key>) {
      return hash_text(key);
    } else if constexpr (std::default_initializable<std::hash<Key>>) {
      return folded_product(hash_word(std::hash<Key>()(key)), farmhash::k1);
    } else {
      return folded_product(hash_word(boost::hash<Key>()(key)), farmhash::k1);
    }
  }
};

}  // namespace sluice::detail
