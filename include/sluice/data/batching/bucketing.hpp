#pragma once
#include <sluice/data/batching/padded_batch.hpp>

// The stages that sort elements into buckets by their lengths, and make a padded batch of a bucket when it is full.
namespace sluice::inline SLUICE_ABI {

struct length_bucket_options {
  /// Pad to one less than the bucket's boundary, not to the longest, and refuse the last bucket's elements. A field's
  /// own `pad_to_longest` or `pad_to` still holds.
  bool pad_to_boundary = false;
  /// Whether the buckets that are part-filled at the end are left out.
  bool drop_remainder = false;
  /// These three are as in `batch_options`.
  std::pmr::memory_resource* memory = nullptr;
  detail::integer threads = 1;
  detail::integer read_ahead_bytes = detail::default_read_ahead_bytes;
};

struct token_budget_options {
  /// Keeps elements of different lengths apart, as in `bucket_by_sequence_length`, which saves padding.
  std::vector<index_t> boundaries{};
  /// These three are as in `batch_options`.
  std::pmr::memory_resource* memory = nullptr;
  detail::integer threads = 1;
  detail::integer read_ahead_bytes = detail::default_read_ahead_bytes;
};

namespace detail {

struct bucketing {
  const char* name;
  std::vector<index_t> boundaries;
  std::vector<index_t> sizes;
  bool to_boundary = false;
  bool drop = false;
  /// The most that rows times longest length may be.
  index_t budget = max_index;

  SLUICE_ON_DEMAND
  void validate() const {
    if (std::adjacent_find(boundaries.begin(), boundaries.end(), std::greater_equal<>()) != boundaries.end())
      fail(name, ": expected boundaries that rise, got ", boundaries);
    if (sizes.size() != boundaries.size() + 1)
      fail(name, ": expected ", boundaries.size() + 1, " sizes for the boundaries ", boundaries, ", got ",
           sizes.size());
    for (const index_t size : sizes) (void)positive(name, "a size", size);
  }

  /// Throws if an element of this length has no place.
  SLUICE_ON_DEMAND
  [[nodiscard]] std::size_t bucket_of(index_t length) const {
    const auto bucket = to_size(std::upper_bound(boundaries.begin(), boundaries.end(), length) - boundaries.begin());
    if (length < 0) fail(name, ": expected a length of 0 or more, got ", length);
    if (length > budget) fail(name, ": expected a length within the budget of ", budget, ", got ", length);
    if (to_boundary && bucket == boundaries.size())
      fail(name, ": with pad_to_boundary, expected a length below the last of ", boundaries, ", got ", length);
    return bucket;
  }
  [[nodiscard]] index_t padded_length(std::size_t bucket) const {
    return to_boundary && bucket < boundaries.size() ? boundaries[bucket] - 1 : dyn;
  }
};

/// The input's tokens in groups, each of which is a batch's.
template <class Input, class Length, class Plan>
struct grouping_node : adaptor_node<Input> {
  using token = token_t<Input>;
  static constexpr bool resumable = saves_tokens<Input>;

  box<Length> length;
  Plan plan;
  bucketing rule;

  class cursor {
  public:
    cursor(const grouping_node& node, const context& where)
        : node_(node), input_(node.input, where), buckets_(node.rule.sizes.size()) {}

    /// Swaps the next group into `tokens`, and says how many it has: 0 at the end.
    index_t next_group(std::vector<token>& tokens, index_t& boundary) {
      tokens.clear();
      const auto empty_into_group = [&](std::size_t k) {
        tokens.swap(buckets_[k].tokens);
        buckets_[k].longest = 1;
        boundary = node_.rule.padded_length(k);
      };
      while (tokens.empty() && input_.next([&](token& held) { admit(held, empty_into_group); })) {
      }
      for (std::size_t k = 0; tokens.empty() && k < buckets_.size() && !node_.rule.drop; ++k) empty_into_group(k);
      return std::ssize(tokens);
    }
    /// For passing over the places that a restored pass owes, which are whole groups.
    bool next(token&) {
      std::vector<token> passed;
      index_t boundary = 0;
      if (left_in_group_ == 0) left_in_group_ = next_group(passed, boundary);
      return left_in_group_ > 0 && left_in_group_-- > 0;
    }

    void save(stage_state& out) const {
      for (const bucket& each : buckets_) {
        write_tokens<token>(out, each.tokens);
        out.write(each.longest);
      }
      out.add_input(input_);
    }
    void restore(stage_reader& in) {
      for (bucket& each : buckets_) {
        each.tokens = read_tokens<token>(in, node_.rule.name);
        in.read(each.longest);
        expect_state(each.longest > 0);
      }
      in.restore_input(input_);
    }

  private:
    struct bucket {
      std::vector<token> tokens;
      index_t longest = 1;
    };

    /// An element that is too long is refused here, on arrival, and costs no other its place.
    void admit(token& held, const auto& empty_into_group) {
      const bucketing& by = node_.rule;
      const auto found = ask<index_t>(node_.input, held, *node_.length);
      const std::size_t k = by.bucket_of(found);
      node_.input.visit(std::as_const(held), [&](const auto& item) { node_.plan.check(item, by.padded_length(k)); });
      bucket& to = buckets_[k];
      if (std::ssize(to.tokens) >= by.budget / std::max(to.longest, found)) empty_into_group(k);
      to.longest = std::max(to.longest, found);
      to.tokens.push_back(std::move(held));
      if (std::ssize(to.tokens) == by.sizes[k]) empty_into_group(k);
    }

    const grouping_node& node_;
    token_reader<Input> input_;
    std::vector<bucket> buckets_;
    index_t left_in_group_ = 0;
  };
};

template <class Input, class Length, class Plan, index_t Rows,
          class Batcher = batcher<grouping_node<Input, Length, Plan>, Plan, Rows, true>>
struct bucket_node : producer_node<typename Batcher::batch, Input> {
  using held = token_t<Input>;
  static constexpr input_count input_kind = input_count::several;
  static constexpr bool resumable = saves_tokens<Input>;
  static constexpr int state_version = no_state;

  grouping_node<Input, Length, Plan> groups;
  batching rule;

  void for_each_input(const auto& f) const { f(groups.input); }
  [[nodiscard]] index_t own_threads() const { return rule.threads; }
  [[nodiscard]] index_t size() const {
    const bucketing& by = groups.rule;
    const index_t count = groups.input.size();
    if (count > 0 && (!by.boundaries.empty() || by.budget != max_index)) return unknown;
    return batching{by.sizes[0], by.drop}.size(count);
  }
  void describe(stage_info& out) const {
    const bucketing& by = groups.rule;
    out.set(by.name, {groups.plan.text(), by.boundaries, by.sizes, by.to_boundary, by.drop, by.budget});
    out.buckets = std::ssize(by.sizes);
    out.addresses.push_back(groups.length.identity());
  }

  struct cursor : Batcher {
    cursor(const bucket_node& node, const context& where) : Batcher(node.groups, node.groups.plan, node.rule, where) {}
  };
};

template <index_t Rows, class Length, class Rules>
auto bucket_stage(Length length, Rules rules, bucketing sorting, const auto& options) {
  sorting.validate();
  const batching rule = batching::of(sorting.name, 0, false, options);
  return node_stage<calls<Length, true>>([function = box<Length>(std::move(length)), rules = std::move(rules),
                                          sorting = std::move(sorting), rule]<class Input>(const Input& input) {
    using held = settled_t<Input>;
    using result = result_t<Length, item_t<held>>;
    using verdict =
        check_all<refused_t<decltype(plan_padding<element_of<Input>>(rules))>, call_check<Length, item_t<held>>,
                  check<whole_number<result>, diagnostic::function_returns<result, diagnostic::integer>>>;
    if constexpr (passes<verdict>) {
      auto plan = make_padding_plan<element_of<Input>>(sorting.name, rules, true);
      return bucket_node<held, Length, decltype(plan), Rows>{
          {}, {{settle(input)}, function, std::move(plan), sorting}, rule};
    } else {
      return refusal<verdict>{};
    }
  });
}

}  // namespace detail

/// Padded batches of elements of like length. An element's bucket is the number of boundaries at or below
/// `length(element)`; bucket `k` is yielded when it holds `sizes[k]`, and the rest follow at the end.
template <index_t Name = dyn, class Length, detail::padding_rules Rules = detail::default_padding>
  requires detail::dyn_or_named<Name>
[[nodiscard]] auto bucket_by_sequence_length(Length length, std::vector<index_t> boundaries, std::vector<index_t> sizes,
                                             Rules rules = detail::no_rule, const length_bucket_options& options = {}) {
  return detail::bucket_stage<Name>(std::move(length), std::move(rules),
                                    {"bucket_by_sequence_length", std::move(boundaries), std::move(sizes),
                                     options.pad_to_boundary, options.drop_remainder},
                                    options);
}

/// Padded batches in which rows times the longest `length(element)` is at most `budget`.
template <index_t Name = dyn, class Length, detail::padding_rules Rules = detail::default_padding>
  requires detail::dyn_or_named<Name>
[[nodiscard]] auto batch_by_tokens(Length length, detail::integer budget, Rules rules = detail::no_rule,
                                   const token_budget_options& options = {}) {
  return detail::bucket_stage<Name>(std::move(length), std::move(rules),
                                    {.name = "batch_by_tokens",
                                     .boundaries = options.boundaries,
                                     .sizes = std::vector(options.boundaries.size() + 1, detail::max_index),
                                     .budget = detail::positive("batch_by_tokens", "a budget", budget)},
                                    options);
}

}  // namespace sluice::inline SLUICE_ABI
