#pragma once
#include <sluice/data/stage.hpp>

namespace sluice {
namespace detail {

template <class Input>
struct take_node : prefix_node<Input> {
  /// Negative for all.
  index_t count;

  [[nodiscard]] index_t size() const {
    const index_t available = this->input.size();
    if (count == 0 || (count > 0 && available == endless)) return count;
    return count > 0 && is_known(available) ? std::min(count, available) : available;
  }
  void describe(outline& out) const {
    this->input.describe(out);
    if (count >= 0) out.stage("take", count);
  }

  class cursor {
  public:
    cursor(const take_node& node, context where)
        : input_(node.input, where), left_(node.count < 0 ? max_index : node.count) {}

    filled fill(std::span<token_t<Input>> out) {
      if (left_ == 0) return {};  // Tested first: one more read could block on a queue.
      filled got = pull(input_, out.first(std::min(out.size(), to_size(left_))));
      left_ -= places(got);
      return got;
    }
    index_t jump(index_t wanted)
      requires jumps<Input>
    {
      const index_t passed = input_.jump(std::min(wanted, left_));
      left_ -= passed;
      return passed;
    }
    void save(state_writer& out) const {
      write_count(out, left_);
      input_.save(out);
    }
    void restore(state_reader& in) {
      left_ = read_at_most(in, left_);
      input_.restore(in);
    }

  private:
    cursor_t<Input> input_;
    index_t left_;
  };
};

struct skip_rule {
  /// Negative for all, in which case a `take(0)` comes first.
  index_t count;

  [[nodiscard]] bool keeps(index_t ordinal) const { return ordinal >= count; }
  [[nodiscard]] index_t first() const { return std::max<index_t>(count, 0); }
  [[nodiscard]] index_t ordinal_of(index_t kept) const { return first() + kept; }
  [[nodiscard]] index_t gap(index_t ordinal) const { return ordinal < count ? count - ordinal : 0; }
  [[nodiscard]] index_t size(index_t input) const {
    return is_known(input) && count > 0 ? std::max<index_t>(input - count, 0) : input;
  }
  void describe(outline& out) const { out.stage("skip", count); }
};

}  // namespace detail

/// The first `count` elements, or all if `count` is negative. Never reads past them.
[[nodiscard]] inline auto take(detail::integer count) {
  return detail::node_stage(
      [count]<class Input>(const Input& input) { return detail::take_node<Input>{{{input}}, count}; });
}

/// All but the first `count` elements. A negative `count` skips all, and ends at once.
[[nodiscard]] inline auto skip(detail::integer count) {
  return detail::node_stage([count]<class Input>(const Input& input) {
    const detail::take_node<Input> limited{{{input}}, count < 0 ? 0 : -1};
    return detail::selection_node<detail::take_node<Input>, detail::skip_rule>{{limited}, {count}};
  });
}

}  // namespace sluice
