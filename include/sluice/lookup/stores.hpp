#pragma once
#include <sluice/core/hash_map.hpp>
#include <sluice/lookup/hash.hpp>
#include <sluice/tensor/tensor.hpp>

// Maps that are filled once, from keys to small payloads. Each is made from all its keys, and has:
//
//   `insert(key, payload)`, which returns the payload that was already there, or null;
//   `find_all(keys, found)`, which calls `found(i, payload or null)` in order; `prefetch(key)`; and `for_each(visit)`.
namespace sluice::inline SLUICE_ABI::detail {

/// Open addressing over whole cache lines of words and payloads. A word of 0 marks a free slot.
template <class Word, class Payload>
class bucket_array {
public:
  static constexpr std::size_t slots = std::bit_floor(cache_line / (sizeof(Word) + sizeof(Payload)));

  struct alignas(slots * (sizeof(Word) + sizeof(Payload)) <= cache_line / 2 ? cache_line / 2 : cache_line) bucket {
    std::array<Word, slots> words;
    std::array<Payload, slots> payloads;

    /// A bit for each slot that holds `word`.
    [[nodiscard]] SLUICE_INLINE unsigned match(Word word) const {
#ifdef __SSE2__
      // NOLINTBEGIN(portability-simd-intrinsics)
      const __m128i wanted =
          sizeof(Word) == 4 ? _mm_set1_epi32(static_cast<int>(word)) : _mm_set1_epi64x(static_cast<long long>(word));
      const auto equal = [&](std::size_t at) {
        return _mm_castsi128_ps(_mm_cmpeq_epi32(_mm_load_si128(reinterpret_cast<const __m128i*>(&words[at])), wanted));
      };
      unsigned bits = 0;
#pragma GCC unroll 2
      for (std::size_t at = 0; at < slots; at += 4) {
        __m128 four = equal(at);
        if constexpr (sizeof(Word) == 8)
          four = _mm_and_ps(_mm_shuffle_ps(four, equal(at + 2), 0x88), _mm_shuffle_ps(four, equal(at + 2), 0xDD));
        bits |= static_cast<unsigned>(_mm_movemask_ps(four)) << at;
      }
      // NOLINTEND(portability-simd-intrinsics)
#else
      unsigned bits = 0;
      for (std::size_t at = 0; at < slots; ++at) bits |= unsigned{words[at] == word} << at;
#endif
      return bits;
    }
    [[nodiscard]] SLUICE_INLINE bool full() const { return words.back() != 0; }
  };

  /// Half full, unless that would pass the power of two at which Boost's map stops; then up to 82%.
  explicit bucket_array(std::size_t count)
      : buckets_(zeros<bucket, dyn>((std::min(2 * count, std::bit_ceil(count + (count * 23 / 105))) + slots) / slots)) {
  }

  [[nodiscard]] SLUICE_INLINE bucket* home(std::uint64_t hash) const {
    return buckets_.data() + static_cast<std::size_t>((uint128{hash} * to_size(buckets_.size())) >> 64U);
  }
  [[nodiscard]] SLUICE_INLINE bucket* after(const bucket* from) const {
    return from + 1 == buckets_.end() ? buckets_.data() : buckets_.data() + (from + 1 - buckets_.data());
  }

  void add(bucket* from, Word word, const Payload& payload) {
    while (from->full()) from = after(from);
    const auto slot = to_size(std::countr_zero(from->match(0)));
    from->words[slot] = word;
    from->payloads[slot] = payload;
  }

  [[nodiscard]] std::span<const bucket> all() const { return {buckets_.data(), to_size(buckets_.size())}; }

private:
  tensor<bucket, dyn> buckets_;
};

/// How many keys ahead a bucket is asked for: about the misses that a core can have under way.
inline constexpr std::size_t key_lead = 32;

/// For integer keys: one cache miss a key.
template <class Key, class Payload>
class word_store {
  using word = std::conditional_t<sizeof(Key) <= 4, std::uint32_t, std::uint64_t>;
  using table = bucket_array<word, Payload>;
  using bucket = typename table::bucket;

public:
  explicit word_store(std::span<const Key> keys) : table_(keys.size()) {}

  SLUICE_INLINE void prefetch(Key key) const { prefetch_line(home(key)); }

  const Payload* insert(Key key, const Payload& payload) {
    if (const Payload* found = find(home(key), key)) return found;
    if (word_of(key) == 0) {
      zero_ = payload;
    } else {
      table_.add(home(key), word_of(key), payload);
    }
    return nullptr;
  }

  template <class Found>
  SLUICE_FLATTEN void find_all(std::span<const Key> keys, const Found& found) const {
    std::array<const bucket*, key_lead> homes;
    const auto ask = [&](std::size_t i) { prefetch_line(homes[i % key_lead] = home(keys[i])); };
    for (std::size_t i = 0; i < std::min(key_lead, keys.size()); ++i) ask(i);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const bucket* first = homes[i % key_lead];
      if (i + key_lead < keys.size()) ask(i + key_lead);
      found(i, find(first, keys[i]));
    }
  }

  void for_each(const auto& visit) const {
    if (zero_) visit(Key{}, *zero_);
    for (const bucket& each : table_.all()) {
      for (std::size_t slot = 0; slot < table::slots && each.words[slot] != 0; ++slot)
        visit(static_cast<Key>(each.words[slot]), each.payloads[slot]);
    }
  }

private:
  SLUICE_INLINE static word word_of(Key key) { return static_cast<word>(key); }  // NOLINT(bugprone-signed-char-misuse)
  [[nodiscard]] SLUICE_INLINE bucket* home(Key key) const { return table_.home(hash_word(word_of(key))); }

  [[nodiscard]] SLUICE_INLINE const Payload* find(const bucket* at, Key key) const {
    if (word_of(key) == 0) [[unlikely]]
      return zero_ ? &*zero_ : nullptr;
    unsigned bits = at->match(word_of(key));
    // One branch, and a rare one: a hit and a plain miss leave alike.
    for (; (bits | unsigned{!at->full()}) == 0; bits = at->match(word_of(key))) at = table_.after(at);
    const auto address =
        reinterpret_cast<std::uintptr_t>(at->payloads.data() + std::countr_zero(bits | (1U << table::slots)));
    return reinterpret_cast<const Payload*>(address & -std::uintptr_t{bits != 0});  // NOLINT(performance-no-int-to-ptr)
  }

  table table_;
  std::optional<Payload> zero_;
};

/// For strings: buckets of 32-bit tags lead to packed records of payload, length and bytes. That is two cache
/// misses a key, both hidden by prefetching, and less than half the memory of a table of `std::string`s.
template <class Payload>
class text_store {
  using table = bucket_array<std::uint32_t, std::uint32_t>;
  using bucket = typename table::bucket;

  struct head {
    Payload payload;
    std::uint32_t length;
  };
  static constexpr std::size_t unit = alignof(head);
  static constexpr std::size_t text_offset = offsetof(head, length) + sizeof(std::uint32_t);

public:
  explicit text_store(std::span<const std::string> keys) : table_(keys.size()) {
    std::size_t units = 0;
    for (const std::string& key : keys) units += key.size() <= UINT32_MAX ? units_for(key.size()) : UINT32_MAX;
    if (units >= UINT32_MAX) fail("hash_table: the keys take more than ", (unit * UINT32_MAX) >> 30U, " GiB");
    records_ = tensor_access::allocate<char>(shape<dyn>((units * unit) + sizeof(head)));
  }

  SLUICE_INLINE void prefetch(std::string_view key) const { prefetch_line(table_.home(hash_text(key))); }

  const Payload* insert(std::string_view key, const Payload& payload) {
    const std::uint64_t hash = hash_text(key);
    if (const Payload* found = find(hash, key)) return found;
    char* const place = records_.data() + (used_ * unit);
    new (place) head{payload, static_cast<std::uint32_t>(key.size())};
    key.copy(place + text_offset, key.size());
    table_.add(table_.home(hash), tag_of(hash),
               static_cast<std::uint32_t>(std::exchange(used_, used_ + units_for(key.size()))));
    return nullptr;
  }

  template <class Text, class Found>
  SLUICE_INLINE void find_all(std::span<const Text> keys, const Found& found) const {
    keys.size() == 1 ? found(0, find(hash_text(keys[0]), keys[0])) : find_in_steps(keys, found);
  }

  /// Three steps run a few keys apart: hash and ask for the bucket, ask for the record, compare.
  template <class Text, class Found>
  SLUICE_FLATTEN void find_in_steps(std::span<const Text> keys, const Found& found) const {
    constexpr std::size_t lead = key_lead / 2;
    std::array<std::uint64_t, 4 * lead> hashes;
    std::array<const head*, 4 * lead> likely;
    const std::size_t gap = std::min(lead, keys.size());
    for (std::size_t step = 0; step < keys.size() + (2 * gap); ++step) {
      if (step + key_lead < keys.size()) prefetch_line(std::string_view(keys[step + key_lead]).data());
      if (step < keys.size()) prefetch_line(table_.home(hashes[step % hashes.size()] = hash_text(keys[step])));
      if (const std::size_t i = step - gap; i < keys.size())
        likely[i % likely.size()] = first_candidate(hashes[i % hashes.size()]);
      if (const std::size_t i = step - (2 * gap); i < keys.size()) {
        const head* record = likely[i % likely.size()];
        if (record == nullptr) {
          found(i, static_cast<const Payload*>(nullptr));
        } else {
          found(i, holds(record, keys[i]) ? &record->payload : find(hashes[i % hashes.size()], keys[i]));
        }
      }
    }
  }

  void for_each(const auto& visit) const {
    for (std::size_t at = 0; at < used_; at += units_for(record_at(at)->length))
      visit(text_of(record_at(at)), record_at(at)->payload);
  }

private:
  static std::size_t units_for(std::size_t length) { return (text_offset + length + unit - 1) / unit; }
  SLUICE_INLINE static std::uint32_t tag_of(std::uint64_t hash) { return static_cast<std::uint32_t>(hash) | 1U; }
  [[nodiscard]] SLUICE_INLINE const head* record_at(std::size_t units) const {
    return reinterpret_cast<const head*>(records_.data() + (units * unit));
  }
  SLUICE_INLINE static std::string_view text_of(const head* record) {
    return {reinterpret_cast<const char*>(record) + text_offset, record->length};
  }

  SLUICE_INLINE static bool holds(const head* record, std::string_view key) {
    if (record->length != key.size()) return false;
    return key.size() <= 16 ? short_text(text_of(record).data(), key.size()) == short_text(key.data(), key.size())
                            : text_of(record) == key;
  }

  /// The first record with this hash's tag, on its way into cache.
  [[nodiscard]] SLUICE_INLINE const head* first_candidate(std::uint64_t hash) const {
    const bucket* at = table_.home(hash);
    unsigned bits = at->match(tag_of(hash));
    for (; (bits | unsigned{!at->full()}) == 0; bits = at->match(tag_of(hash))) at = table_.after(at);
    const head* record = record_at(at->payloads[to_size(std::countr_zero(bits)) % table::slots]);
    prefetch_line(record);
    prefetch_line(reinterpret_cast<const char*>(record) + text_offset + 15);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<const head*>(reinterpret_cast<std::uintptr_t>(record) &
                                         -std::uintptr_t{bits != 0});  // NOLINT(performance-no-int-to-ptr)
  }

  [[nodiscard]] SLUICE_NOINLINE const Payload* find(std::uint64_t hash, std::string_view key) const {
    for (const bucket* at = table_.home(hash);; at = table_.after(at)) {
      for (unsigned bits = at->match(tag_of(hash)); bits != 0; bits &= bits - 1) {
        const head* record = record_at(at->payloads[to_size(std::countr_zero(bits))]);
        if (holds(record, key)) return &record->payload;
      }
      if (!at->full()) return nullptr;
    }
  }

  table table_;
  tensor<char, dyn> records_;
  std::size_t used_ = 0;
};

template <class Key, class Value>
using key_map = hash_map<Key, Value, key_hash>;

/// For any other key.
template <class Key, class Payload>
class general_store {
public:
  explicit general_store(std::span<const Key> keys) : map_(keys.size()) {}

  static void prefetch(const Key&) {}
  const Payload* insert(const Key& key, const Payload& payload) {
    if (const auto* const place = map_.find(key)) return &place->second;
    map_.add(key, payload);
    return nullptr;
  }
  void find_all(std::span<const Key> keys, const auto& found) const {
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const auto* const place = map_.find(keys[i]);
      found(i, place == nullptr ? nullptr : &place->second);
    }
  }
  void for_each(const auto& visit) const {
    for (const auto& [key, payload] : map_) visit(key, payload);
  }

private:
  key_map<Key, Payload> map_;
};

template <class Key, class Payload>
using store_for = std::conditional_t<
    std::same_as<Key, std::string>, text_store<Payload>,
    std::conditional_t<std::integral<Key> && sizeof(Key) <= 8, word_store<Key, Payload>, general_store<Key, Payload>>>;

}  // namespace sluice::inline SLUICE_ABI::detail
