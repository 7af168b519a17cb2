#pragma once
#include <sluice/core/integer.hpp>
#include <sluice/core/philox.hpp>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

// The buffer of `shuffle`, and its draws.
namespace sluice::inline SLUICE_ABI::detail {

/// The words of a Philox stream, made many at a time.
class word_stream {
public:
  static constexpr std::size_t at_once = 128;

  explicit word_stream(std::pair<std::uint64_t, std::uint64_t> stream_seeds) : seeds(std::move(stream_seeds)) {}

  /// The next words: at least one, at most `wanted`.
  std::span<const std::uint32_t> take(std::size_t wanted) {
    const std::size_t offset = drawn_ % words_.size();
    if (offset == 0) load();
    const std::size_t count = std::min(wanted, words_.size() - offset);
    drawn_ += count;
    return std::span(words_).subspan(offset, count);
  }
  [[nodiscard]] std::uint64_t drawn() const { return drawn_; }
  void seek(std::uint64_t drawn) {
    drawn_ = drawn;
    load();
  }

  std::pair<std::uint64_t, std::uint64_t> seeds;

private:
  SLUICE_NOINLINE void load() {
    philox_fill(seeds.first, seeds.second, (drawn_ - (drawn_ % words_.size())) / 4, words_);
  }

  std::uint64_t drawn_ = 0;
  std::array<std::uint32_t, at_once> words_{};
};

/// TensorFlow's queue, in a ring: a draw yields the token at a random place and puts the front one there.
template <class Token>
struct shuffle_queue {
  std::vector<Token> ring;
  std::size_t front = 0;
  std::size_t length = 0;

  [[nodiscard]] const Token& at(std::size_t place) const { return ring[(front + place) % ring.size()]; }

  /// Replaces each arriving token with a drawn one. The ring has exactly one free slot, before the front.
  void exchange(std::span<Token> tokens, word_stream& words, const auto& on_arrival) {
    Token* const slots = ring.data();
    const std::size_t size = ring.size();
    std::size_t head = front;
    for (Token* token = tokens.data(); token != tokens.data() + tokens.size();) {
      for (const std::uint32_t word : words.take(to_size(tokens.data() + tokens.size() - token))) {
        on_arrival(*token);
        slots[(head == 0 ? size : head) - 1] = std::move(*token);
        draw(slots, size, head, place_of(size, head, word, size), *token++);
      }
    }
    front = head;
  }

  /// Draws with nothing arriving, until `out` is full or the queue empty.
  std::size_t drain(std::span<Token> out, word_stream& words) {
    Token* const slots = ring.data();
    const std::size_t size = ring.size();
    const std::size_t count = std::min(out.size(), length);
    std::size_t head = front;
    std::size_t left = length;
    for (std::size_t done = 0; done < count;) {
      // A whole shuffle's queue outgrows the cache, so its places are found, and fetched, ahead of the draws.
      const auto drawn = words.take(count - done);
      std::array<std::size_t, word_stream::at_once> places;
      for (std::size_t i = 0; i < drawn.size(); ++i) {
        places[i] = place_of(size, std::min(head + i, head + i - size), drawn[i], left--);
        __builtin_prefetch(slots + places[i], 1);
      }
      for (std::size_t i = 0; i < drawn.size(); ++i) draw(slots, size, head, places[i], out[done++]);
    }
    front = head;
    length = left;
    return count;
  }

private:
  SLUICE_INLINE static std::size_t place_of(std::size_t size, std::size_t head, std::uint32_t word, std::size_t among) {
    const std::size_t place = head + (high_half(among) == 0 ? word % low_half(among) : word);
    return std::min(place, place - size);  // Wraps without a branch, which would be mispredicted.
  }
  SLUICE_INLINE static void draw(Token* slots, std::size_t size, std::size_t& head, std::size_t place, Token& out) {
    out = std::move(slots[place]);
    if (std::is_trivially_copyable_v<Token> || place != head) slots[place] = std::move(slots[head]);
    head = head + 1 == size ? 0 : head + 1;
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
