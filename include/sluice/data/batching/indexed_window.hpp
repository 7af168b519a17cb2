#pragma once
#include <sluice/data/batching/batch_columns.hpp>
#include <sluice/data/stage.hpp>

// Windows over an indexable input, which later stages move as positions.
namespace sluice::inline SLUICE_ABI::detail {

struct window_rule {
  index_t length;
  index_t shift;
  index_t stride;
  bool drop;

  /// From a full window's first member to its last.
  [[nodiscard]] index_t reach() const {
    return length - 1 > (max_index - 1) / stride ? max_index : ((length - 1) * stride) + 1;
  }
  [[nodiscard]] index_t size(index_t input) const {
    return is_known(input) ? ceil_div(drop ? std::max<index_t>(input - reach() + 1, 0) : input, shift) : input;
  }
  SLUICE_ON_DEMAND
  void describe(stage_info& out) const { out.set("window", {length, shift, stride, drop}); }
};

/// Stacks the items of `token_of(0)`, `token_of(1)`, ...
template <class Input>
batch_t<element_of<Input>> stack_window(const Input& input, index_t rows, pool* buffers, const auto& token_of) {
  return stack_items<element_of<Input>>("window", rows, buffers,
                                        [&](index_t row, const auto& sink) { input.visit(token_of(row), sink); });
}

/// Where a window starts in the input.
template <class Window>
struct window_token {
  index_t first = 0;
};

/// Format 1 saved an optional `Window`, which begins with 0 or 1.
template <encodable Window>
struct codec<window_token<Window>> {
  static constexpr index_t is_position = 2;

  static std::string name() { return "window"; }
  static void write(state_writer& out, const window_token<Window>& token) {
    write_count(out, is_position);
    write_count(out, token.first);
  }
  static window_token<Window> read(state_reader& in) {
    const index_t form = read_at_most(in, is_position);
    if (form != 1) return {form == is_position ? read_at_most(in, max_index) : 0};
    expect_state(state_access::find_window(in) != nullptr);
    const std::string_view values = state_access::bytes(in);
    (void)in.read<Window>();
    return {(*state_access::find_window(in))(values.substr(0, values.size() - state_access::bytes(in).size()))};
  }
};

template <class Input, index_t Rows>
struct indexed_window_node : root_node {
  using stacked_rows = batch_t<element_of<Input>>;
  using item = with_row_axis_t<Rows, stacked_rows>;
  using token = window_token<stacked_rows>;
  static constexpr stage_role role = stage_role::mover;
  static constexpr input_count input_kind = input_count::one;
  using held = token_t<Input>;
  static constexpr bool positional = true;
  static constexpr bool carries_over = Input::carries_over;
  static constexpr bool replayable = Input::replayable;
  static constexpr bool indexable = true;
  static constexpr bool resumable = saves_tokens<Input>;

  Input input;
  window_rule rule;
  index_t input_size = input.size();

  [[nodiscard]] index_t size() const { return rule.size(input_size); }
  [[nodiscard]] token token_at(index_t position) const { return {position * rule.shift}; }
  void describe(stage_info& out) const { rule.describe(out); }
  index_t write_window(index_t position, state_writer& out) const
    requires encodable<stacked_rows>
  {
    out.write(stack(token_at(position)));
    return token_at(position).first;
  }

  [[nodiscard]] std::size_t footprint() const {
    return input.footprint() * to_size(std::min<index_t>(rule.length, 1 << 20));
  }
  SLUICE_INLINE void prefetch([[maybe_unused]] const token& start, [[maybe_unused]] prefetch_target target) const {
    if constexpr (contiguous_rows<Input>) {
      if (rule.stride > 1) return;
      for_each_leaf(
          [target](const auto& leaf) SLUICE_INLINE_LAMBDA {
            prefetch_bytes(leaf.data(), to_size(leaf.size()) * sizeof(*leaf.data()), target);
          },
          input.rows(start.first, std::min(rule.length, input_size - start.first)));
    }
  }

  SLUICE_INLINE void visit(const token& start, const auto& sink) const {
    if constexpr (contiguous_rows<Input>) {
      const bool is_view = rule.stride == 1;
      const stacked_rows stacked = is_view ? stacked_rows() : stack(start);
      sink(with_row_axis<Rows>(!is_view ? read_only_item(stacked)
                                        : input.rows(start.first, std::min(rule.length, input_size - start.first))));
    } else {
      sink(with_row_axis<Rows>(stack(start)));
    }
  }

  /// Keeps the input's cursor at the next window, and so saves what a stream's window would.
  class cursor {
  public:
    cursor(const indexed_window_node& node, const context& where)
        : node_(node), where_(where), input_(node.input, where) {}

    filled fill(std::span<token> out) {
      const index_t first = next_;
      const index_t count = jump(std::ssize(out));
      for (index_t i = 0; i < count; ++i) out[to_size(i)] = node_.token_at(first + i);
      return {count};
    }
    index_t jump(index_t wanted) {
      const index_t count = std::min(wanted, size_ - next_);
      next_ += count;
      input_.jump(next_ == size_ ? max_index : count * node_.rule.shift);
      return count;
    }
    void save(stage_state& out) const {
      write_count(out, 0);
      write_count(out, 0);
      out.add_input(input_);
    }
    void restore(stage_reader& in) {
      const index_t gap = read_at_most(in, node_.rule.shift);
      std::vector<token_t<Input>> tokens;
      const auto count = static_cast<index_t>(try_read_tokens(in, tokens));
      cursor_t<Input> saved(node_.input, where_);
      in.restore_input(saved);
      const index_t left = saved.jump(max_index) + count;
      jump(ceil_div(node_.input_size - left + std::min(gap, left), node_.rule.shift));
    }

  private:
    const indexed_window_node& node_;
    context where_;
    cursor_t<Input> input_;
    index_t size_ = node_.size();
    index_t next_ = 0;
  };

private:
  [[nodiscard]] stacked_rows stack(const token& start) const {
    const index_t rows = ceil_div(std::min(rule.reach(), input_size - start.first), rule.stride);
    return stack_window(input, rows, scratch(),
                        [&](index_t row) { return input.token_at(start.first + (row * rule.stride)); });
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
