#pragma once
#include <sluice/data/stage.hpp>

// `shard` and `shard_evenly`, which keep one worker's share.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class Input>
struct even_shard_node : marking_node<Input, bool> {
  using token = std::tuple<token_t<Input>, bool>;
  using item = std::tuple<item_t<Input>, bool>;
  static constexpr bool resumable = saves_tokens<Input>;

  using held = token_t<Input>;

  shard_rule rule;

  [[nodiscard]] index_t size() const {
    const index_t count = this->input.size();
    return is_known(count) ? ceil_div(count, rule.count) : count;
  }
  void describe(stage_info& out) const { rule.describe(out); }
  template <class Token>
  SLUICE_INLINE void visit(Token&& marked, const auto& sink) const {
    const bool real = std::get<1>(marked);
    this->input.visit(std::get<0>(std::forward<Token>(marked)), [&]<class Item>(Item&& value) SLUICE_INLINE_LAMBDA {
      sink(std::tuple<Item&&, bool>(std::forward<Item>(value), real));
    });
  }

  class cursor {
  public:
    cursor(const even_shard_node& node, const context& where)
        : rule_(node.rule), input_(node.input, node.rule.restrict(where)) {}

    bool next(token& out) {
      auto& [pulled, real] = out;
      for (;;) {
        // NOLINTNEXTLINE(bugprone-use-after-move): it is written here
        filled got = pull(input_, std::span(&pulled, 1));
        if (got.is_empty()) break;
        if (places(got) == 0) hand_over(got.error);
        real = rule_.keeps(seen_++);
        if (real) filler_.reset();
        if (got.error) std::rethrow_exception(got.error);
        if (real) return true;
        if ((seen_ - 1) % rule_.count < rule_.index) filler_ = std::move(pulled);
      }
      if (!filler_) return false;
      out = {*std::exchange(filler_, std::nullopt), false};
      return true;
    }
    void save(stage_state& out) const {
      write_count(out, seen_);
      write_tokens<held>(out, filler_ ? 1 : 0, [&](std::size_t) { return filler_.value(); });
      out.add_input(input_);
    }
    void restore(stage_reader& in) {
      seen_ = read_at_most(in, max_index);
      for (held& each : read_tokens<held>(in, "shard_evenly")) filler_ = std::move(each);
      in.restore_input(input_);
    }

  private:
    shard_rule rule_;
    cursor_t<Input> input_;
    index_t seen_ = 0;
    /// Another worker's element from a round in which this one's has not come yet.
    std::optional<token_t<Input>> filler_;
  };
};

}  // namespace detail

/// Every `count`-th element, from number `index` on. Refused after a shuffle that has no seed.
[[nodiscard]] inline auto shard(detail::integer count, detail::integer index) {
  return detail::node_stage([rule = detail::shard_rule("shard", count, index)](const auto& input) {
    return detail::make_shard(input, rule);
  });
}

/// As `shard`, but all workers get equally many elements, each a tuple `(element, is_real)`. A worker that
/// would be one short ends with a copy of another's element, marked false.
[[nodiscard]] inline auto shard_evenly(detail::integer count, detail::integer index) {
  return detail::node_stage([rule = detail::shard_rule("shard_evenly", count, index)]<class Input>(const Input& input) {
    if constexpr (Input::carries_over) detail::check_can_shard(rule.name, detail::outline_of(input));
    if constexpr (detail::encodable<detail::token_t<Input>>) {
      return detail::even_shard_node<Input>{{{input}}, rule};
    } else {  // The filler must be saveable.
      return detail::even_shard_node<detail::settled_t<Input>>{{{detail::settle(input)}}, rule};
    }
  });
}

}  // namespace sluice::inline SLUICE_ABI
