#pragma once
#include <sluice/data/engine/epochs.hpp>
#include <sluice/data/stage.hpp>

namespace sluice {

struct shuffle_options {
  /// With none, the order differs from run to run.
  std::optional<std::int64_t> seed{};
  /// Whether each pass has its own order.
  bool reshuffle = true;
};

/// A shuffle buffer that holds the whole input.
inline constexpr index_t everything = detail::max_index;

namespace detail {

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

template <class Input>
struct shuffle_node : adaptor_node<Input> {
  using token = token_t<Input>;
  static constexpr bool replayable = false;
  static constexpr bool resumable = saves_tokens<Input>;

  index_t buffer;
  bool reshuffle;
  shared<epoch_counter> epochs;

  void describe(outline& out) const {
    this->input.describe(out);
    out.stage("shuffle", buffer, epochs->seed_text(), reshuffle);
    out.states.emplace_back(epochs);
    out.unseeded = out.unseeded || !epochs->seeded();
    out.reorders = out.reorders || reshuffle;
  }

  class cursor {
  public:
    cursor(const shuffle_node& node, context where)
        : node_(node), input_(node.input, where), words_(node.epochs->take_seeds(where, node.reshuffle)) {}

    filled fill(std::span<token> out) {
      filled got;
      if (!ended_ && std::cmp_less(queue_.length + 1, node_.buffer)) got.error = prime();
      if (!ended_ && !got.error) {
        queue_.ring.resize(queue_.length + 1);
        got = pull(input_, out);
        queue_.exchange(out.first(to_size(got.count)), words_, warmer{warms_ ? &node_ : nullptr});
        ended_ = to_size(got.count) < out.size() && !got.error;
      }
      if (ended_) got.count += static_cast<index_t>(queue_.drain(out.subspan(to_size(got.count)), words_));
      return got;
    }

    /// Where the input can be read again, the draws are the whole state. The queue is saved instead once
    /// that is quicker to restore.
    void save(state_writer& out) const {
      const bool replay = Input::replayable && words_.drawn() / 64 <= queue_.ring.size() && words_.drawn() > 0;
      out.write(words_.seeds, words_.drawn(), replay);
      if (replay) return;
      out.write(ended_);
      write_count(out, queue_.length);
      for (std::size_t i = 0; i < queue_.length; ++i) out.write(queue_.ring[(queue_.front + i) % queue_.ring.size()]);
      input_.save(out);
    }
    void restore(state_reader& in) {
      in.read(words_.seeds);
      const auto drawn = in.read<std::uint64_t>();
      if (in.read<bool>()) return replay(drawn);
      words_.seek(drawn);
      in.read(ended_, queue_.ring);
      queue_.length = queue_.ring.size();
      expect_state(std::cmp_less(queue_.length, node_.buffer));
      input_.restore(in);
    }

  private:
    /// Fetches rows between the draws, so that the two overlap.
    struct warmer {
      const shuffle_node* node;
      SLUICE_INLINE void operator()(const token& arrived) const {
        if (node != nullptr) node->prefetch(arrived);
      }
    };

    /// Fills the queue but for one place.
    SLUICE_NOINLINE std::exception_ptr prime() {
      const index_t size = node_.input.size();
      const index_t wanted = std::min(node_.buffer - 1, is_known(size) && size < max_index ? size + 1 : max_index);
      try {
        if (is_known(size)) queue_.ring.resize(to_size(wanted) + 1);
        filled got = pull_growing(input_, queue_.ring, static_cast<index_t>(queue_.length), wanted);
        if (got.count == wanted) got = pull_growing(input_, queue_.ring, got.count, node_.buffer - 1);
        queue_.length = to_size(got.count);
        ended_ = got.count < node_.buffer - 1 && !got.error;
        return got.error;
      } catch (...) {
        return std::current_exception();
      }
    }
    void replay(std::uint64_t drawn) {
      expect_state(Input::replayable);
      std::vector<token> passed(256);
      while (words_.drawn() < drawn) {
        const std::size_t wanted = std::min<std::uint64_t>(passed.size(), drawn - words_.drawn());
        expect_state(to_size(fill(std::span(passed).first(wanted)).count) == wanted);
      }
    }

    const shuffle_node& node_;
    cursor_t<Input> input_;
    word_stream words_;
    shuffle_queue<token> queue_;
    bool ended_ = false;
    /// If the buffer's rows fit in cache, they are fetched as they arrive: in order, which memory serves faster.
    bool warms_ = Input::positional && to_size(node_.buffer) <= (std::size_t{2} << 20U) / (node_.footprint() + 1);
  };
};

}  // namespace detail

/// TensorFlow's shuffle, order for order: each output is drawn from the next `buffer` elements. Over an
/// indexable source the buffer holds positions, 8 bytes each; over a stream, elements.
[[nodiscard]] inline auto shuffle(detail::integer buffer, const shuffle_options& options = {}) {
  return detail::node_stage(
      [size = detail::positive("shuffle", "a buffer size", buffer), options]<class Input>(const Input& input) {
        if (size == everything && input.size() == detail::endless)
          detail::fail("shuffle: an endless input cannot be shuffled whole");
        const auto make = [&]<class Held>(Held held) {
          return detail::shuffle_node<Held>{
              {std::move(held)}, size, options.reshuffle, detail::shared<detail::epoch_counter>::make(options.seed)};
        };
        if constexpr (Input::positional) {
          return make(input);
        } else {
          return make(detail::settle(input));
        }
      });
}

}  // namespace sluice
