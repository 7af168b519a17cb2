#pragma once
#include <sluice/data/stage.hpp>

// `repeat`, which reads its input again and again.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class Input>
struct repeat_node : adaptor_node<Input> {
  static constexpr bool replayable = false;

  /// Negative for ever.
  index_t count;

  [[nodiscard]] index_t size() const {
    const index_t each = this->input.size();
    if (count == 0 || each == 0) return 0;
    if (!is_known(each)) return each;
    if (count < 0) return endless;
    return each > max_index / count ? unknown : each * count;
  }
  void describe(stage_info& out) const { out.set("repeat", {count}); }

  class cursor {
  public:
    cursor(const repeat_node& node, const context& where)
        : node_(node), where_(where), left_(node.size() == 0 ? 0 : node.count) {
      where_.order.is_taken = where_.order.is_skipped = false;
      if (left_ != 0) start();
    }

    /// A further pass starts only when an element is wanted from it, so no epoch is wasted.
    filled fill(std::span<token_t<Input>> out) {
      filled total;
      try {
        while (to_size(total.count) < out.size() && !total.error && (input_ || left_ != 0)) {
          filled got = pull(input_ ? *input_ : start(), out.subspan(to_size(total.count)));
          total = {total.count + got.count, std::move(got.error)};
          yielded_ = yielded_ || got.count > 0;
          if (to_size(total.count) < out.size() && !total.error) finish();
        }
      } catch (...) {
        total.error = std::current_exception();
        left_ = 0;  // The input could not be started.
      }
      return total;
    }

    void save(stage_state& out) const {
      out.write(left_, yielded_);
      out.add_input(input_);
    }
    void restore(stage_reader& in) {
      in.read(left_, yielded_);
      in.restore_input(input_, node_.input, where_);
    }

  private:
    cursor_t<Input>& start() {
      where_.check_wanted();
      if (left_ > 0) --left_;
      yielded_ = false;
      return input_.emplace(node_.input, where_);
    }
    void finish() {
      input_.reset();
      empty_rounds_ = yielded_ ? 0 : empty_rounds_ + 1;
      if (left_ < 0 && empty_rounds_ > 0 && !may_yield_again()) left_ = 0;
    }
    /// A worker that was dealt an empty shard may get a full one in the next epoch.
    [[nodiscard]] bool may_yield_again() const {
      constexpr int max_empty_rounds = 1000;
      if constexpr (Input::carries_over)
        return empty_rounds_ < max_empty_rounds &&
               (empty_rounds_ > 1 || is_dealt_anew(outline_of(node_.input), where_.lane >= 0));
      return false;
    }

    const repeat_node& node_;
    context where_;
    index_t left_;
    bool yielded_ = false;
    index_t empty_rounds_ = 0;
    std::optional<cursor_t<Input>> input_;
  };
};

}  // namespace detail

/// `count` passes over the input, each a new epoch. With none or a negative one, passes go on until one
/// yields nothing.
[[nodiscard]] inline auto repeat(detail::integer count = -1) {
  return detail::node_stage(
      [count]<class Input>(const Input& input) { return detail::repeat_node<Input>{{input}, count}; });
}

}  // namespace sluice::inline SLUICE_ABI
