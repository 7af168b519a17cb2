#pragma once
#include <sluice/data/runtime/epochs.hpp>
#include <sluice/data/stage.hpp>
#include <sluice/data/stages/shuffle_history.hpp>

// `shuffle`, in TensorFlow's order.
namespace sluice::inline SLUICE_ABI {

struct shuffle_options {
  /// With none, the order differs from run to run.
  std::optional<std::int64_t> seed{};
  /// Whether each pass has its own order. It has, unless this is false.
  detail::stated_bool<true> reshuffle{};
};

/// A shuffle buffer that holds the whole input.
inline constexpr index_t everything = detail::max_index;

namespace detail {

template <class Input>
struct shuffle_node : adaptor_node<Input> {
  using token = token_t<Input>;
  static constexpr bool replayable = false;
  static constexpr bool carries_over = true;
  static constexpr bool resumable = saves_tokens<Input>;

  index_t buffer;
  stated_bool<true> reshuffle;
  std::shared_ptr<carryover> carries;

  using held = token;

  void describe(stage_info& out) const {
    out.set("shuffle", {buffer});
    out.add_seed(carries, random_use::order, reshuffle, ".reshuffle");
    out.arguments.emplace_back(reshuffle.value);
  }
  /// After a map of windows, formats 1 and 2 held elements.
  static void copy_element(state_reader& in, state_writer& out)
    requires(Input::deferred && encodable<element_of<Input>>)
  {
    out.write(in.read<std::optional<element_of<Input>>>());
  }

  class cursor {
    static constexpr bool may_be_large = resumable && !Input::positional;

  public:
    cursor(const shuffle_node& node, const context& where)
        : node_(node),
          where_(where),
          input_(std::in_place, node.input, where),
          words_(take_seeds(*node.carries, where, node.reshuffle, order_kind::shuffle)) {}
    cursor(const cursor&) = delete;
    cursor& operator=(const cursor&) = delete;
    ~cursor() {
      if constexpr (may_be_large) history_ ? history_->take_over_queue() : void();
    }

    filled fill(std::span<token> out) {
      filled got;
      if (!ended_ && !is_primed()) got.error = prime();
      if (!ended_ && !got.error) {
        queue_.ring.resize(queue_.length + 1);
        got = pull(*input_, out);
        draw(out, true, [&] {
          queue_.exchange(out.first(to_size(got.count)), words_, warmer{warms_ ? &node_ : nullptr});
          return to_size(got.count);
        });
        ended_ = to_size(got.count) < out.size() && !got.error;
      }
      const std::span<token> rest = out.subspan(to_size(got.count));
      if (ended_) got.count += static_cast<index_t>(draw(rest, false, [&] { return queue_.drain(rest, words_); }));
      return got;
    }

    /// Where the input can be read again, the draws are the whole state. The queue is saved instead once
    /// that is quicker to restore.
    void save(stage_state& out) const {
      const bool replays = Input::replayable && words_.drawn() / 64 <= queue_.ring.size() && words_.drawn() > 0;
      out.write(words_.seeds, words_.drawn(), replays);
      if (replays) return;
      out.write(ended_);
      out.add_input(input_);
      if constexpr (may_be_large) {
        if (!history_ && is_too_large_to_copy()) history_ = std::make_shared<shuffle_history<token>>(queue_, words_);
        if (history_) {
          out.large_values = [history = history_, then = history_->keep()](state_writer& to) {
            history->write(to, *then);
          };
          return;
        }
      }
      write_tokens<token>(out, queue_.length, [&](std::size_t i) -> const token& { return queue_.at(i); });
    }
    void restore(stage_reader& in) {
      in.read(words_.seeds);
      const auto drawn = in.read<std::uint64_t>();
      if (!in.read<bool>() && read_queue(in)) return words_.seek(drawn);
      // A cursor that was made to be restored has taken no epoch.
      if constexpr (Input::carries_over) in.postponed.emplace_back([this] { input_.emplace(node_.input, where_); });
      in.postponed.emplace_back([this, drawn] { replay(drawn); });
    }

  private:
    /// Fetches rows between the draws, so that the two overlap.
    struct warmer {
      const shuffle_node* node;
      SLUICE_INLINE void operator()(const token& arrived) const {
        if (node != nullptr) node->prefetch(arrived, prefetch_target::second_level);
      }
    };

    [[nodiscard]] bool is_primed() const { return std::cmp_greater_equal(queue_.length + 1, node_.buffer); }
    /// Threads that read ahead save this cursor often.
    [[nodiscard]] bool is_too_large_to_copy() const {
      return where_.stop != nullptr && (ended_ || is_primed()) && queue_.length > 0 &&
             queue_.length * (sizeof(token) + bytes_held(queue_.at(0))) > (std::size_t{16} << 20U);
    }
    /// `make_draws()` puts tokens at the front of `out`, and says how many.
    SLUICE_INLINE std::size_t draw([[maybe_unused]] std::span<token> out, [[maybe_unused]] bool has_arrivals,
                                   const auto& make_draws) {
      if constexpr (may_be_large) {
        if (history_) [[unlikely]] {
          const std::lock_guard lock(history_->mutex);
          const std::size_t count = make_draws();
          history_->note_drawn(out.first(count), has_arrivals);
          return count;
        }
      }
      return make_draws();
    }

    /// Fills the queue but for one place.
    SLUICE_NOINLINE std::exception_ptr prime() {
      const index_t size = node_.input.size();
      const index_t wanted = std::min(node_.buffer - 1, is_known(size) && size < max_index ? size + 1 : max_index);
      try {
        if (is_known(size)) queue_.ring.resize(to_size(wanted) + 1);
        filled got = pull_growing(*input_, queue_.ring, static_cast<index_t>(queue_.length), wanted);
        if (got.count == wanted) got = pull_growing(*input_, queue_.ring, got.count, node_.buffer - 1);
        queue_.length = to_size(got.count);
        ended_ = got.count < node_.buffer - 1 && !got.error;
        return got.error;
      } catch (...) {
        return std::current_exception();
      }
    }
    /// False if its tokens are of another form, and the input can be read again instead.
    bool read_queue(stage_reader& in) {
      const auto ended = in.read<bool>();
      queue_.length = try_read_tokens(in, queue_.ring);
      if (queue_.length != queue_.ring.size()) {
        if (!uses_of(outline_of(node_.input)).empty()) refuse_form("shuffle");
        queue_.length = 0;
        return false;
      }
      expect_state(std::cmp_less(queue_.length, node_.buffer));
      ended_ = ended;
      in.restore_input(*input_);
      return true;
    }
    void replay(std::uint64_t drawn) {
      std::vector<token> passed(Input::positional ? 256 : 1);
      while (words_.drawn() < drawn) {
        const std::size_t wanted = std::min<std::uint64_t>(passed.size(), drawn - words_.drawn());
        filled got = fill(std::span(passed).first(wanted));
        if (got.error && is_system_fault(got.error)) hand_over(got.error);
        expect_state(!got.is_empty());
      }
    }

    const shuffle_node& node_;
    context where_;
    std::optional<cursor_t<Input>> input_;
    word_stream words_;
    mutable shuffle_queue<token> queue_;
    mutable std::conditional_t<may_be_large, std::shared_ptr<shuffle_history<token>>, std::nullptr_t> history_{};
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
              {std::move(held)}, size, options.reshuffle, detail::make_carryover(options.seed)};
        };
        if constexpr (Input::positional) {
          return make(input);
        } else {
          return make(detail::settle(input));
        }
      });
}

}  // namespace sluice::inline SLUICE_ABI
