#pragma once
#include <sluice/core/error.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <array>
#include <queue>
#include <vector>

// Byte-pair encoding of one word: the pair of the lowest rank merges first, and of equal ones the leftmost.
namespace sluice::inline SLUICE_ABI::detail {

class merge_table {
public:
  merge_table() { id_of_byte_.fill(none); }

  void add_byte(char byte, std::int32_t id) { id_of_byte_[static_cast<unsigned char>(byte)] = id; }
  /// In the order of their ranks.
  void add_merge(std::int32_t left, std::int32_t right, std::int32_t merged) {
    merges_[key(left, right)] = {ranks_++, merged};
  }

  /// Writes at most one id for each byte, and returns their end.
  std::int32_t* encode(std::string_view word, std::int32_t* ids) const {
    for (std::size_t i = 0; i < word.size(); ++i) {
      ids[i] = id_of_byte_[static_cast<unsigned char>(word[i])];
      if (ids[i] == none) fail("bpe_tokenizer: its vocabulary has no token for the byte ", word[i] & 0xFF);
    }
    return ids + (word.size() <= short_word ? merge_by_scanning(ids, word.size()) : merge_by_queue(ids, word.size()));
  }

private:
  static constexpr std::int32_t none = -1;
  static constexpr std::size_t short_word = 64;

  struct merge {
    std::uint32_t rank = UINT32_MAX;
    std::int32_t merged = none;
  };

  static std::uint64_t key(std::int32_t left, std::int32_t right) {
    return std::uint64_t{static_cast<std::uint32_t>(left)} << 32U | static_cast<std::uint32_t>(right);
  }
  [[nodiscard]] SLUICE_INLINE merge find(std::int32_t left, std::int32_t right) const {
    const auto found = merges_.find(key(left, right));
    return found != merges_.end() ? found->second : merge{};
  }

  std::size_t merge_by_scanning(std::int32_t* ids, std::size_t count) const {
    std::array<merge, short_word> pairs;
    for (std::size_t i = 0; i + 1 < count; ++i) pairs[i] = find(ids[i], ids[i + 1]);
    while (count > 1) {
      std::uint64_t least = UINT64_MAX;
      for (std::size_t i = 0; i + 1 < count; ++i) least = std::min(least, std::uint64_t{pairs[i].rank} << 32U | i);
      const std::size_t at = least & UINT32_MAX;
      if (pairs[at].merged == none) break;
      ids[at] = pairs[at].merged;
      --count;
      for (std::size_t i = at + 1; i < count; ++i) {
        ids[i] = ids[i + 1];
        pairs[i] = pairs[i + 1];
      }
      if (at > 0) pairs[at - 1] = find(ids[at - 1], ids[at]);
      if (at + 1 < count) pairs[at] = find(ids[at], ids[at + 1]);
    }
    return count;
  }

  /// In n log n time, for a count below 2^31. The tokens are a linked list, and the queue holds ranks and places.
  std::size_t merge_by_queue(std::int32_t* ids, std::size_t count) const {
    struct link {
      std::uint32_t previous;
      std::uint32_t next;
    };
    std::vector<link> links(count + 1);
    for (std::uint32_t i = 0; i < count; ++i) links[i] = {i - 1, i + 1};
    const auto pair_at = [&](std::uint32_t at) {
      return at < count && links[at].next < count ? find(ids[at], ids[links[at].next]) : merge{};
    };
    std::priority_queue<std::uint64_t, std::vector<std::uint64_t>, std::greater<>> queue;
    const auto offer = [&](std::uint32_t at) {
      if (const merge pair = pair_at(at); pair.merged != none) queue.push(std::uint64_t{pair.rank} << 32U | at);
    };
    for (std::uint32_t i = 0; i < count; ++i) offer(i);
    while (!queue.empty()) {
      const auto at = static_cast<std::uint32_t>(queue.top());
      const merge pair = pair_at(at);
      const bool is_current = pair.rank == queue.top() >> 32U;
      queue.pop();
      if (!is_current) continue;
      ids[at] = pair.merged;
      ids[links[at].next] = none;
      links[at].next = links[links[at].next].next;
      links[links[at].next].previous = at;
      offer(links[at].previous);
      offer(at);
    }
    return static_cast<std::size_t>(std::remove(ids, ids + count, none) - ids);
  }

  std::array<std::int32_t, 256> id_of_byte_{};
  boost::unordered_flat_map<std::uint64_t, merge> merges_;
  std::uint32_t ranks_ = 0;
};

}  // namespace sluice::inline SLUICE_ABI::detail
