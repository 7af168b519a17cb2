#pragma once
#include <sluice/core/fingerprint.hpp>
#include <sluice/core/hash_map.hpp>
#include <sluice/tensor.hpp>

// Sums of gradients and hessians, found by partition, feature and dimension.
namespace sluice::inline SLUICE_ABI::detail {

/// In the order of a flush.
struct stats_key {
  std::int32_t partition;
  std::int32_t dimension;
  std::int64_t feature;

  friend auto operator<=>(const stats_key&, const stats_key&) = default;
};

/// Sums begin as -0, which no addition gives back.
[[nodiscard]] SLUICE_INLINE bool is_used(const double* sums) {
  return std::bit_cast<std::uint64_t>(*sums) != std::uint64_t{1} << 63U;
}

/// Sums by any key. Feature ids are mostly neighbouring buckets, so `Page` of them share an entry of the hash map,
/// which then stays in cache.
template <index_t Page>
class keyed_sums {
public:
  explicit keyed_sums(index_t width) : width_(width) {}

  /// Calls `add(i, sums)` for `key(i)`. Keys are found a block at a time, so that their cache misses overlap.
  template <class Key, class Add>
  SLUICE_FLATTEN void update(index_t count, const Key& key, const Add& add) {
    std::array<index_t, 128> offsets{};
    for (index_t first = 0; first < count; first += std::ssize(offsets)) {
      const index_t length = std::min<index_t>(std::ssize(offsets), count - first);
      for (index_t i = 0; i < length; ++i) {
        const stats_key each = key(first + i);
        const page_key page{
            from_halves(static_cast<std::uint32_t>(each.partition), static_cast<std::uint32_t>(each.dimension)),
            each.feature & -Page};
        const auto* const found = pages_.find(page);
        offsets[to_size(i)] =
            (found != nullptr ? found->second : insert(page.ids, page.first)) + ((each.feature - page.first) * width_);
        prefetch_line(sums_.data() + offsets[to_size(i)]);
      }
      for (index_t i = 0; i < length; ++i) add(first + i, sums_.data() + offsets[to_size(i)]);
    }
  }

  /// Calls `visit(key, sums)` in order.
  void for_each(const auto& visit) const {
    std::vector<deferred<std::pair<stats_key, index_t>, page_key>> ordered;
    ordered.reserve(pages_.size());
    for (const auto& [page, offset] : pages_)
      ordered.emplace_back(
          stats_key{static_cast<std::int32_t>(page.ids), static_cast<std::int32_t>(page.ids >> 32U), page.first},
          offset);
    std::sort(ordered.begin(), ordered.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
    for (const auto& [key, offset] : ordered) {
      for (index_t i = 0; i < Page; ++i) {
        const double* sums = sums_.data() + offset + (i * width_);
        if (is_used(sums)) visit(stats_key{key.partition, key.dimension, key.feature + i}, sums);
      }
    }
  }

  [[nodiscard]] index_t size() const {
    index_t count = 0;
    for (std::size_t at = 0; at < sums_.size(); at += to_size(width_)) count += is_used(&sums_[at]) ? 1 : 0;
    return count;
  }

  void clear() {
    pages_.clear();
    sums_.clear();
  }

private:
  struct page_key {
    std::uint64_t ids;
    std::int64_t first;

    friend bool operator==(const page_key&, const page_key&) = default;
  };
  struct page_hash {
    SLUICE_INLINE std::size_t operator()(const page_key& key) const {
      return folded_product(key.ids ^ farmhash::k0, static_cast<std::uint64_t>(key.first) ^ farmhash::k1) *
             farmhash::k2;
    }
  };

  SLUICE_NOINLINE index_t insert(std::uint64_t ids, std::int64_t first) {
    const index_t offset = std::ssize(sums_);
    sums_.resize(to_size(offset + (Page * width_)), -0.0);
    pages_.add(page_key{ids, first}, offset);
    return offset;
  }

  index_t width_;
  hash_map<page_key, index_t, page_hash> pages_;
  std::vector<double> sums_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
