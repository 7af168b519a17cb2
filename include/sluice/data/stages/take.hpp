#pragma once
#include <sluice/data/stage.hpp>

// `take`, which keeps the first elements.
namespace sluice::inline SLUICE_ABI {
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
  void describe(stage_info& out) const {
    out.set("take", {count});
    out.keeps_places = true;
  }

  class cursor {
  public:
    cursor(const take_node& node, const context& where)
        : input_(node.input, node.limit(where)), count_(node.count < 0 ? max_index : node.count) {}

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
    void save(stage_state& out) const {
      out.places = count_ - left_;
      out.add_input(input_);
    }
    void restore(stage_reader& in) {
      left_ = count_ - std::min(in.saved.places, count_);
      in.restore_input(input_);
    }

  private:
    cursor_t<Input> input_;
    index_t count_;
    index_t left_ = count_;
  };

private:
  [[nodiscard]] context limit(const context& where) const {
    if (count < 0 || (is_known(this->input.size()) && this->input.size() <= count)) return where;
    context inner = where.limited_by(to_size(count));
    inner.order.is_taken = true;
    return inner;
  }
};

}  // namespace detail

/// The first `count` elements, or all if `count` is negative. Never reads past them.
[[nodiscard]] inline auto take(detail::integer count) {
  return detail::node_stage(
      [count]<class Input>(const Input& input) { return detail::take_node<Input>{{{input}}, count}; });
}

}  // namespace sluice::inline SLUICE_ABI
