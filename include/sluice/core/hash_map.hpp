#pragma once
#include <sluice/core/deferred.hpp>
#include <sluice/core/intrinsics.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

// A hash map laid out as Boost's `unordered_flat_map` is, whose headers every program would otherwise have to read.
namespace sluice::inline SLUICE_ABI::detail {

inline constexpr auto tag_words = [] {
  std::array<std::uint32_t, 256> words{0x0808'0808};
  for (std::uint32_t tag = 1; tag < words.size(); ++tag) words[tag] = tag * 0x0101'0101U;
  return words;
}();

/// A byte of each of 15 keys' hashes, where 0 marks a free slot, and then 8 bits for the hashes that found it full.
class alignas(16) tag_group {
public:
  static constexpr std::size_t slots = 15;

  /// A hash's tag, in each of four bytes. Looking it up takes fewer instructions than working it out.
  SLUICE_INLINE static std::uint32_t tag_of(std::uint64_t hash) { return tag_words[hash % tag_words.size()]; }

  /// A bit for each slot that holds `tag`.
  [[nodiscard]] SLUICE_INLINE unsigned match(std::uint32_t tag) const {
#ifdef __SSE2__
    // NOLINTBEGIN(portability-simd-intrinsics)
    const __m128i all = _mm_load_si128(reinterpret_cast<const __m128i*>(bytes_.data()));
    const __m128i wanted = _mm_set1_epi32(static_cast<int>(tag));
    return static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(all, wanted))) & 0x7FFFU;
    // NOLINTEND(portability-simd-intrinsics)
#else
    using bytes = std::uint8_t __attribute__((vector_size(16)));
    const auto equal =
        std::bit_cast<std::array<std::uint64_t, 2>>(std::bit_cast<bytes>(bytes_) == static_cast<std::uint8_t>(tag));
    // Each byte keeps a bit of its own, and the product sums them in the top byte.
    const auto bits = [](std::uint64_t word) {
      return ((word & 0x8040'2010'0804'0201U) * 0x0101'0101'0101'0101U) >> 56U;
    };
    return static_cast<unsigned>(bits(equal[0]) | (bits(equal[1]) << 8U)) & 0x7FFFU;
#endif
  }

  [[nodiscard]] SLUICE_INLINE bool is_used(std::size_t slot) const { return bytes_[slot] != 0; }
  SLUICE_INLINE void set(std::size_t slot, std::uint32_t tag) { bytes_[slot] = static_cast<std::uint8_t>(tag); }

  SLUICE_INLINE void note_overflow(std::uint64_t hash) { bytes_[slots] |= static_cast<std::uint8_t>(1U << (hash % 8)); }
  [[nodiscard]] SLUICE_INLINE bool overflowed(std::uint64_t hash) const {
    return (bytes_[slots] & (1U << (hash % 8))) != 0;
  }
  [[nodiscard]] bool ever_overflowed() const { return bytes_[slots] != 0; }

private:
  std::array<std::uint8_t, slots + 1> bytes_{};
};

inline constexpr std::array<tag_group, 2> no_groups{};

/// `Hash` must mix all its bits. A key may be looked for as any type that hashes and compares like it.
template <class Key, class Value, class Hash>
class hash_map {
  static constexpr std::size_t slots = tag_group::slots;

public:
  using entry = std::pair<Key, Value>;

  class iterator {
  public:
    using value_type = entry;
    using difference_type = std::ptrdiff_t;

    iterator() = default;
    iterator(const hash_map& map, std::size_t from) : map_(&map), place_(from) {
      while (place_ < map.places() && !map.groups_[place_ / slots].is_used(place_ % slots)) ++place_;
    }
    const entry& operator*() const { return map_->entries_[place_]; }
    const entry* operator->() const { return &**this; }
    iterator& operator++() { return *this = iterator(*map_, place_ + 1); }
    iterator operator++(int) { return std::exchange(*this, iterator(*map_, place_ + 1)); }
    bool operator==(const iterator&) const = default;

  private:
    const hash_map* map_ = nullptr;
    std::size_t place_ = 0;
  };

  hash_map() = default;
  /// With room for so many entries.
  explicit hash_map(std::size_t count) : hash_map() {
    owned_.resize(std::bit_ceil(std::max<std::size_t>(2, ((count + (count / 7)) / slots) + 1)));
    entries_ = std::allocator<entry>().allocate(places());
    groups_ = owned_.data();
    shift_ = 64 - std::countr_zero(owned_.size());
    room_ = places() * 7 / 8;
  }
  hash_map(const hash_map& other) : hash_map(other.size_ > 0 ? hash_map(other.size_) : hash_map()) {
    for (const entry& each : other) place(Hash()(each.first), each);
  }
  hash_map(hash_map&& other) noexcept { swap(other); }
  hash_map& operator=(hash_map other) noexcept {
    swap(other);
    return *this;
  }
  ~hash_map() {
    destroy_entries();
    if (entries_ != nullptr) std::allocator<entry>().deallocate(entries_, places());
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] iterator begin() const { return {*this, 0}; }
  [[nodiscard]] iterator end() const { return {*this, places()}; }

  /// Null if it is absent.
  [[nodiscard]] SLUICE_INLINE const entry* find(const auto& key) const { return search(key); }
  [[nodiscard]] SLUICE_INLINE entry* find(const auto& key) { return search(key); }

  /// The key must be absent, and neither argument may lie in the map. If this throws, the entries are as they were.
  entry* add(const auto& key, const Value& value) {
    if (room_ == 0) [[unlikely]]
      grow();
    return place(Hash()(key), key, value);
  }

  void erase(entry* found) {
    const auto at = static_cast<std::size_t>(found - entries_);
    std::destroy_at(found);
    owned_[at / slots].set(at % slots, 0);
    --size_;
    // Searches still go on past such a group, so in time the map must be built anew.
    if (!groups_[at / slots].ever_overflowed()) ++room_;
  }

  /// Keeps the memory.
  void clear() {
    destroy_entries();
    std::fill(owned_.begin(), owned_.end(), tag_group());
    size_ = 0;
    room_ = places() * 7 / 8;
  }

private:
  [[nodiscard]] std::size_t places() const { return owned_.size() * slots; }

  [[nodiscard]] SLUICE_INLINE entry* search(const auto& key) const {
    const std::uint64_t hash = Hash()(key);
    for (std::size_t at = hash >> shift_, step = 1;; at = (at + step++) & (owned_.size() - 1)) {
      if (unsigned bits = groups_[at].match(tag_group::tag_of(hash)); bits != 0) {
        entry* const first = entries_ + (at * slots);
        __builtin_prefetch(first);
        do {
          entry* const found = first + static_cast<unsigned>(__builtin_ctz(bits));
          if (found == nullptr) __builtin_unreachable();  // Spares the caller's test.
          if (found->first == key) [[likely]]
            return found;
        } while ((bits &= bits - 1) != 0);
      }
      if (!groups_[at].overflowed(hash) || step == owned_.size()) [[likely]]
        return nullptr;
    }
  }

  template <class... Parts>
  SLUICE_INLINE entry* place(std::uint64_t hash, Parts&&... parts) {
    std::size_t at = hash >> shift_;
    unsigned free = 0;
    for (std::size_t step = 1; (free = groups_[at].match(0)) == 0; at = (at + step++) & (owned_.size() - 1))
      owned_[at].note_overflow(hash);
    const auto slot = static_cast<std::size_t>(std::countr_zero(free));
    entry* const made = std::construct_at(entries_ + (at * slots) + slot, std::forward<Parts>(parts)...);
    owned_[at].set(slot, tag_group::tag_of(hash));
    ++size_;
    --room_;
    return made;
  }

  SLUICE_NOINLINE void grow() {
    hash_map larger(size_ + (size_ / 32) + 1);
    for_each([&](entry& each) { larger.place(Hash()(each.first), std::move_if_noexcept(each)); });
    swap(larger);
  }

  void for_each(const auto& visit) {
    for (std::size_t at = 0; at < owned_.size(); ++at) {
      for (unsigned bits = groups_[at].match(0) ^ 0x7FFFU; bits != 0; bits &= bits - 1)
        visit(entries_[(at * slots) + static_cast<std::size_t>(std::countr_zero(bits))]);
    }
  }
  void destroy_entries() {
    if constexpr (!std::is_trivially_destructible_v<entry>) for_each([](entry& each) { std::destroy_at(&each); });
  }

  void swap(hash_map& other) noexcept {
    owned_.swap(other.owned_);
    std::swap(groups_, other.groups_);
    std::swap(entries_, other.entries_);
    std::swap(shift_, other.shift_);
    std::swap(size_, other.size_);
    std::swap(room_, other.room_);
  }

  std::vector<deferred<tag_group, Key>> owned_;
  /// Those or, so that a search needs no test for it, `no_groups`.
  const tag_group* groups_ = no_groups.data();
  entry* entries_ = nullptr;
  /// Takes a hash to its first group.
  int shift_ = 63;
  std::size_t size_ = 0;
  /// How many more entries fit before it is built anew.
  std::size_t room_ = 0;
};

}  // namespace sluice::inline SLUICE_ABI::detail
