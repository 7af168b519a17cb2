#pragma once
#include <sluice/core/fingerprint.hpp>
#include <sluice/core/meta.hpp>

#include <functional>
#include <tuple>

// Hashes for placing keys in a table. Nothing that is saved depends on them.
namespace sluice::inline SLUICE_ABI::detail {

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

template <class Key>
concept has_hash_value = requires(const Key& key) { hash_value(key); };

/// Takes any kind of text without a copy, a key that has `std::hash` or `hash_value`, and tuples and ranges of these.
struct key_hash {
  template <class Key>
  SLUICE_INLINE std::uint64_t operator()(const Key& key) const {
    if constexpr (text<Key>) {
      return hash_text(key);
    } else {
      return folded_product(hash_word(word_of(key)), farmhash::k1);
    }
  }

private:
  template <class Key>
  static std::uint64_t word_of(const Key& key) {
    std::uint64_t word = 0;
    const auto add = [&](const auto& part) { word = hash_word(word) + word_of(part); };
    if constexpr (std::default_initializable<std::hash<Key>>) {
      word = std::hash<Key>()(key);
    } else if constexpr (has_hash_value<Key>) {
      word = hash_value(key);
    } else if constexpr (requires { key.hash_function(); }) {
      for (const auto& part : key) word += hash_word(word_of(part));  // Equal sets may differ in order.
    } else if constexpr (requires { key.begin(); }) {
      for (const auto& part : key) add(part);
    } else {
      static_assert(requires { std::tuple_size<Key>::value; }, "a key needs std::hash or hash_value");
      std::apply([&](const auto&... parts) { (add(parts), ...); }, key);
    }
    return word;
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
