#pragma once
#include <sluice/data/stage.hpp>

// `take`, which keeps the first elements.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class Input>
struct take_node : prefix_node<Input> {
  /// Negative for all.
  index_t count;
  bool is_part_of_skip = false;

  [[nodiscard]] index_t size() const {
    const index_t available = this->input.size();
    if (count == 0 || (count > 0 && available == endless)) return count;
    return count > 0 && is_known(available) ? std::min(count, available) : available;
  }
  void describe(summary& out) const {
    this->input.describe(out);
    if (count >= 0) return out.place_keeping_stage("take", count);
    if (!is_part_of_skip) out.add_identity("take(-1)");
  }

  class cursor {
  public:
    cursor(const take_node& node, const context& where)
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

}  // namespace detail

/// The first `count` elements, or all if `count` is negative. Never reads past them.
[[nodiscard]] inline auto take(detail::integer count) {
  return detail::node_stage(
      [count]<class Input>(const Input& input) { return detail::take_node<Input>{{{input}}, count}; });
}

}  // namespace sluice::inline SLUICE_ABI
