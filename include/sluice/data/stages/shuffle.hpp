#pragma once
#include <sluice/data/engine/epochs.hpp>
#include <sluice/data/stage.hpp>
#include <sluice/data/stages/shuffle_queue.hpp>

// `shuffle`, in TensorFlow's order.
namespace sluice::inline SLUICE_ABI {

struct shuffle_options {
  /// With none, the order differs from run to run.
  std::optional<std::int64_t> seed{};
  /// Whether each pass has its own order.
  bool reshuffle = true;
};

/// A shuffle buffer that holds the whole input.
inline constexpr index_t everything = detail::max_index;

namespace detail {

template <class Input>
struct shuffle_node : adaptor_node<Input> {
  using token = token_t<Input>;
  static constexpr bool replayable = false;
  static constexpr bool shares_state = true;
  static constexpr bool resumable = saves_tokens<Input>;

  index_t buffer;
  bool reshuffle;
  std::shared_ptr<epoch_counter> epochs;

  void describe(summary& out) const {
    this->input.describe(out);
    out.stage("shuffle", buffer, epochs->seed_text(), reshuffle);
    out.add_order(epochs, reshuffle);
  }

  class cursor {
  public:
    cursor(const shuffle_node& node, const context& where)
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
      write_section(out, [&] {
        out.write(ended_);
        write_tokens<token>(out, queue_.length, [&](std::size_t i) -> const token& {
          return queue_.ring[(queue_.front + i) % queue_.ring.size()];
        });
        input_.save(out);
      });
    }
    void restore(state_reader& in) {
      in.read(words_.seeds);
      const auto drawn = in.read<std::uint64_t>();
      bool has_queue = false;
      if (!in.read<bool>()) {
        const auto read = [&] { has_queue = read_queue(in); };
        state_access::format(in) == 1 ? read() : read_section(in, read);
      }
      has_queue ? words_.seek(drawn) : void(state_access::postponed(in).emplace_back([this, drawn] { replay(drawn); }));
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
    /// False if its tokens are of another form, and the input can be read again instead.
    bool read_queue(state_reader& in) {
      const auto ended = in.read<bool>();
      queue_.length = try_read_tokens(in, queue_.ring);
      if (queue_.length != queue_.ring.size()) {
        if (!summarize(node_.input).states.empty()) refuse_form("shuffle");
        queue_.length = 0;
        state_access::bytes(in) = {};
        return false;
      }
      expect_state(std::cmp_less(queue_.length, node_.buffer));
      ended_ = ended;
      input_.restore(in);
      return true;
    }
    void replay(std::uint64_t drawn) {
      std::vector<token> passed(Input::positional ? 256 : 1);
      while (words_.drawn() < drawn) {
        const std::size_t wanted = std::min<std::uint64_t>(passed.size(), drawn - words_.drawn());
        expect_state(places(fill(std::span(passed).first(wanted))) > 0);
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
              {std::move(held)}, size, options.reshuffle, std::make_shared<detail::epoch_counter>(options.seed)};
        };
        if constexpr (Input::positional) {
          return make(input);
        } else {
          return make(detail::settle(input));
        }
      });
}

}  // namespace sluice::inline SLUICE_ABI
