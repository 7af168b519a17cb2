#pragma once
#include <sluice/data/batching/indexed_window.hpp>

// `window`, which stacks sliding runs of elements.
namespace sluice::inline SLUICE_ABI {

struct window_options {
  /// From one window's start to the next. By default the size, so that windows do not overlap.
  std::optional<index_t> shift{};
  /// From one member of a window to the next.
  detail::integer stride = 1;
  /// Whether all short windows are left out.
  bool drop_remainder = false;
};

namespace detail {

/// Windows over a stream, each stacked as it is read.
template <class Input, index_t Rows>
struct window_node : producer_node<with_row_axis_t<Rows, batch_t<element_of<Input>>>, Input> {
  using held = token_t<Input>;
  static constexpr bool resumable = saves_tokens<Input>;

  Input input;
  window_rule rule;

  [[nodiscard]] index_t size() const { return rule.size(input.size()); }
  void describe(stage_info& out) const { rule.describe(out); }

  class cursor {
  public:
    cursor(const window_node& node, const context& where) : node_(node), where_(where), input_(node.input, where) {}

    bool next(token_t<window_node>& out) {
      for (held passed{}; gap_ > 0;) {
        where_.check_wanted();
        filled skipped = pull(input_, std::span(&passed, 1));
        gap_ = skipped.is_empty() ? 0 : gap_ - places(skipped);
        if (skipped.error) hand_over(skipped.error);
      }
      const filled got = pull_growing(input_, tokens_, held_, node_.rule.reach());
      held_ = got.count;
      if (got.error) std::rethrow_exception(got.error);
      if (held_ == 0 || (node_.rule.drop && held_ < node_.rule.reach())) return false;
      try {
        stack(out);
      } catch (...) {
        slide();
        throw;
      }
      slide();
      return true;
    }
    void save(stage_state& out) const {
      write_count(out, gap_);
      write_tokens(out, std::span(tokens_).first(to_size(held_)));
      out.add_input(input_);
    }
    void restore(stage_reader& in) {
      gap_ = read_at_most(in, node_.rule.shift);
      tokens_ = read_tokens<held>(in, "window");
      held_ = std::ssize(tokens_);
      in.restore_input(input_);
    }

  private:
    void stack(token_t<window_node>& out) const {
      out.reset();
      out = with_row_axis<Rows>(
          stack_window(node_.input, ceil_div(held_, node_.rule.stride), where_.buffers(),
                       [&](index_t row) -> auto& { return tokens_[to_size(row * node_.rule.stride)]; }));
    }
    void slide() {
      const index_t passed = std::min(held_, node_.rule.shift);
      std::move(tokens_.begin() + passed, tokens_.begin() + held_, tokens_.begin());
      held_ -= passed;
      gap_ = node_.rule.shift - passed;
    }

    const window_node& node_;
    context where_;
    cursor_t<Input> input_;
    std::vector<token_t<Input>> tokens_;
    index_t held_ = 0;
    /// Elements to pass over before the next window.
    index_t gap_ = 0;
  };
};

template <index_t Rows>
auto window_stage(index_t size, const window_options& options) {
  const index_t length = positive("window", "a size", size);
  const index_t shift = positive("window", "a shift", options.shift.value_or(length));
  const index_t stride = positive("window", "a stride", options.stride);
  return node_stage(
      [rule = window_rule{length, shift, stride, options.drop_remainder}]<class Input>(const Input& input) {
        if constexpr (Input::indexable && !Input::deferred && jumps<Input>) {
          return indexed_window_node<Input, Rows>{{}, input, rule};
        } else {
          return window_node<settled_t<Input>, Rows>{{}, settle(input), rule};
        }
      });
}

}  // namespace detail

/// Sliding windows of up to `size` elements, each stacked like a batch. Over an indexable input a window is only
/// a position until its values are needed, and over rows that lie together it is then a view of them.
[[nodiscard]] inline auto window(detail::integer size, const window_options& options = {}) {
  return detail::window_stage<dyn>(size, options);
}

/// With a name for the new axis: `window<T>(50)`.
template <index_t Name>
  requires detail::named<Name>
[[nodiscard]] auto window(detail::integer size, const window_options& options = {}) {
  return detail::window_stage<Name>(size, options);
}

void window(detail::uncalled);

}  // namespace sluice::inline SLUICE_ABI
