#pragma once
#include <sluice/data/node/tree.hpp>
#include <sluice/data/runtime/stage_rules.hpp>

// The node behind `shard`, `skip` and `split`.
namespace sluice::inline SLUICE_ABI::detail {

/// Keeps elements by their ordinal. A `Rule` is copied for each pass and has `keeps(ordinal)`, called for
/// 0, 1, ... in turn; `keeps_none()`; `size(input_size)`; `describe(stage_info)`; `restrict(context)`; and may have
/// `finish(count)`, `save` and `restore`. One that needs no state has `gap(ordinal)` and `ordinal_of(kept)`, and one
/// that keeps a single stretch `first()`.
template <class Input, class Rule>
struct selection_node : adaptor_node<Input> {
  static constexpr bool indexable = Input::indexable && requires { &Rule::ordinal_of; };
  static constexpr bool can_jump = jumps<Input> && requires { &Rule::ordinal_of; };

  Rule rule;

  [[nodiscard]] SLUICE_INLINE token_t<Input> token_at(index_t position) const {
    return this->input.token_at(rule.ordinal_of(position));
  }
  [[nodiscard]] SLUICE_INLINE auto rows(index_t first, index_t count) const
    requires contiguous_rows<Input> && requires { &Rule::first; }
  {
    return this->input.rows(rule.first() + first, count);
  }
  [[nodiscard]] index_t size() const { return rule.size(this->input.size()); }
  void describe(stage_info& out) const { rule.describe(out); }

  class cursor {
  public:
    cursor(const selection_node& node, const context& where)
        : where_(where),
          input_(node.input, node.rule.restrict(where)),
          rule_(node.rule),
          size_(can_jump ? node.rule.size(is_known(node.input.size()) ? node.input.size() : max_index / 2) : unknown) {}

    /// Asks for no more than is still missing, so it never reads past the last token that it yields.
    filled fill(std::span<token_t<Input>> out) {
      std::size_t kept = 0;
      std::exception_ptr error;
      try {
        for (bool more = !rule_.keeps_none(); more && kept < out.size();) {
          where_.check_wanted();
          const std::size_t first = kept;
          std::size_t wanted = out.size() - first;
          if constexpr (requires { input_.jump(rule_.gap(seen_)); }) {
            seen_ += input_.jump(rule_.gap(seen_));
            if (rule_.gap(seen_ + 1) >= 4) wanted = 1;
          }
          filled got = pull(input_, out.subspan(first, wanted));
          for (std::size_t i = first; i < first + to_size(got.count); ++i) {
            if (rule_.keeps(seen_++)) std::swap(out[kept++], out[i]);
          }
          more = to_size(got.count) == wanted;
          if (places(got) > got.count) (void)rule_.keeps(seen_++);
          error = std::move(got.error);
          if constexpr (requires { rule_.finish(seen_); }) {
            if (!more && !error) rule_.finish(seen_);
          }
        }
      } catch (...) {
        error = std::current_exception();
      }
      return {static_cast<index_t>(kept), std::move(error)};
    }

    index_t jump(index_t wanted)
      requires can_jump
    {
      const index_t before = rule_.size(seen_);
      const index_t count = std::min(wanted, size_ - before);
      if (count > 0) seen_ += input_.jump(rule_.ordinal_of(before + count - 1) + 1 - seen_);
      return rule_.size(seen_) - before;
    }

    void save(stage_state& out) const {
      write_count(out, seen_);
      if constexpr (stateful<Rule>) out.write(rule_);
      out.add_input(input_);
    }
    void restore(stage_reader& in) {
      seen_ = read_at_most(in, max_index);
      if constexpr (stateful<Rule>) in.read(rule_);
      in.restore_input(input_);
    }

  private:
    context where_;
    cursor_t<Input> input_;
    Rule rule_;
    index_t size_;
    index_t seen_ = 0;
  };
};

/// For a stage that keeps some places of its input.
[[nodiscard]] inline context taking_some(context where) {
  where.order.rule = std::max(where.order.rule, order_rule::same_for_all_parts);
  return where;
}

struct shard_rule {
  shard_rule(const char* operation, index_t shards, index_t mine)
      : name(operation), count(positive(operation, "a number of shards", shards)), index(mine) {
    if (index < 0 || index >= count) fail(operation, ": expected an index in [0, ", count, "), got ", index);
  }

  [[nodiscard]] bool keeps(index_t ordinal) const { return ordinal % count == index; }
  [[nodiscard]] index_t ordinal_of(index_t kept) const { return index + (kept * count); }
  /// How many places from `ordinal` on are not kept.
  [[nodiscard]] index_t gap(index_t ordinal) const {
    const index_t ahead = index - (ordinal % count);
    return ahead < 0 ? ahead + count : ahead;
  }
  [[nodiscard]] index_t size(index_t input) const {
    return is_known(input) ? ceil_div(std::max<index_t>(input - index, 0), count) : input;
  }
  [[nodiscard]] static bool keeps_none() { return false; }
  SLUICE_ON_DEMAND
  void describe(stage_info& out) const {
    out.set(name, {count, index});
    out.share = index;
  }
  [[nodiscard]] context restrict(const context& where) const {
    context inner = taking_some(where);
    inner.order.needs_seed = name;
    inner.order.is_sharded = inner.order.is_sharded || count > 1;
    return inner;
  }

  const char* name;
  index_t count;
  index_t index;
};

template <class Input>
selection_node<Input, shard_rule> make_shard(Input input, const shard_rule& rule) {
  if constexpr (Input::carries_over) check_can_shard(rule.name, outline_of(input));
  return {{std::move(input)}, rule};
}

}  // namespace sluice::inline SLUICE_ABI::detail
