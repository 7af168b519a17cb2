#pragma once
#include <sluice/core/error.hpp>
#include <sluice/tokenizer/characters.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <queue>
#include <vector>

// Byte-pair encoding of one word: the pair of the lowest rank merges first, and of equal ones the leftmost.
namespace sluice::inline SLUICE_ABI::detail {

class merge_table {
public:
  merge_table() { id_of_byte_.fill(none); }

  void add_byte(char byte, std::int32_t id) { id_of_byte_[static_cast<unsigned char>(byte)] = id; }
  /// Once there are any, a word starts as characters, and only one that has no token as its bytes.
  void add_character(char32_t code, std::int32_t id) {
    if (code >= id_of_character_.size()) id_of_character_.resize(std::size_t{code} + 1, none);
    id_of_character_[code] = id;
  }
  /// In the order of their ranks.
  void add_merge(std::int32_t left, std::int32_t right, std::int32_t merged) {
    if (ranks_ >= 1U << 25U) fail<data_loss>("it has over 2^25 merges");
    merges_[key(left, right)] = {ranks_++, merged};
  }
  /// Call after the last of those.
  void finish() {
    for (std::size_t i = 0; id_of_character_.empty() && i < 65536; ++i)
      byte_pairs_.push_back(find(id_of_byte_[i >> 8U], id_of_byte_[i & 255U]));
  }

  /// Writes at most one id for each byte, and returns their end.
  std::int32_t* encode(std::string_view word, std::int32_t* ids) const {
    const std::size_t count = byte_pairs_.empty() ? write_characters(word, ids) : write_bytes(word, ids);
    if (count > short_word) return ids + merge_by_queue(ids, count);
    std::array<merge, short_word> pairs;
    for (std::size_t i = 0; i + 1 < count; ++i)
      pairs[i] =
          byte_pairs_.empty() ? find(ids[i], ids[i + 1]) : byte_pairs_[(byte_at(word, i) << 8U) | byte_at(word, i + 1)];
    return ids + merge_by_scanning(ids, pairs.data(), count);
  }

private:
  static constexpr std::int32_t none = -1;
  static constexpr std::size_t short_word = 64;

  struct merge {
    std::uint32_t rank;
    std::int32_t merged;
  };
  static constexpr merge no_merge{UINT32_MAX, none};

  static std::size_t byte_at(std::string_view word, std::size_t i) { return static_cast<unsigned char>(word[i]); }

  std::size_t write_bytes(std::string_view word, std::int32_t* ids) const {
    for (std::size_t i = 0; i < word.size(); ++i) {
      ids[i] = id_of_byte_[byte_at(word, i)];
      if (ids[i] == none) fail("bpe_tokenizer: its vocabulary has no token for the byte ", byte_at(word, i));
    }
    return word.size();
  }
  std::size_t write_characters(std::string_view word, std::int32_t* ids) const {
    std::size_t count = 0;
    while (!word.empty()) {
      const auto [code, length] = valid_character(word.data());
      ids[count] = code < id_of_character_.size() ? id_of_character_[code] : none;
      count += ids[count] != none ? 1 : write_bytes(word.substr(0, length), ids + count);
      word.remove_prefix(length);
    }
    return count;
  }

  static std::uint64_t key(std::int32_t left, std::int32_t right) {
    return std::uint64_t{static_cast<std::uint32_t>(left)} << 32U | static_cast<std::uint32_t>(right);
  }
  [[nodiscard]] SLUICE_INLINE merge find(std::int32_t left, std::int32_t right) const {
    const auto found = merges_.find(key(left, right));
    return found != merges_.end() ? found->second : no_merge;
  }

  /// `pairs` has the merge of each token with the next. A token that has merged stays in place, and its bit goes.
  std::size_t merge_by_scanning(std::int32_t* ids, merge* pairs, std::size_t count) const {
    std::array<std::uint32_t, short_word> order;
    const auto note = [&](std::size_t i, merge found) {
      pairs[i] = found;
      order[i] = (found.rank << 6U) | static_cast<std::uint32_t>(i);
    };
    const std::size_t scanned = (count + 15) / 16 * 16;
    std::fill_n(order.begin(), scanned, UINT32_MAX);
    for (std::size_t i = 0; i + 1 < count; ++i) note(i, pairs[i]);
    std::uint64_t alive = ~std::uint64_t{0} >> (short_word - count);
    for (std::uint32_t least = 0; (least = least_of(order.data(), scanned)) < no_merge.rank << 6U;) {
      const std::size_t at = least & 63U;
      ids[at] = pairs[at].merged;
      std::uint64_t after = alive & (~std::uint64_t{1} << at);
      order[to_size(std::countr_zero(after)) & 63U] = UINT32_MAX;
      alive ^= after & -after;
      after &= after - 1;
      note(at, after != 0 ? find(ids[at], ids[std::countr_zero(after)]) : no_merge);
      if (at == 0) continue;
      const auto before = to_size(63 - std::countl_zero(alive & ((std::uint64_t{1} << at) - 1)));
      note(before, find(ids[before], ids[at]));
    }
    for (count = 0; alive != 0; alive &= alive - 1) ids[count++] = ids[std::countr_zero(alive)];
    return count;
  }

  /// In blocks of a fixed length, which are vectorised at -O2 too.
  SLUICE_INLINE static std::uint32_t least_of(const std::uint32_t* values, std::size_t count) {
    std::uint32_t least = UINT32_MAX;
    for (std::size_t first = 0; first < count; first += 16) {
      for (std::size_t i = 0; i < 16; ++i) least = std::min(least, values[first + i]);
    }
    return least;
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
      return at < count && links[at].next < count ? find(ids[at], ids[links[at].next]) : no_merge;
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
  std::vector<std::int32_t> id_of_character_;
  /// The merge of each two bytes, if words start as bytes.
  std::vector<merge> byte_pairs_;
  boost::unordered_flat_map<std::uint64_t, merge> merges_;
  std::uint32_t ranks_ = 0;
};

}  // namespace sluice::inline SLUICE_ABI::detail
