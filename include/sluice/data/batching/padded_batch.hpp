#pragma once
#include <sluice/data/batching/batch.hpp>
#include <sluice/data/batching/padding.hpp>

// Batches of ragged elements. All three stages sort elements into buckets and pad a bucket when it is full.
namespace sluice::inline SLUICE_ABI {

struct padded_batch_options {
  /// Whether a short last batch is left out.
  bool drop_remainder = false;
  /// As in `batch_options`.
  std::pmr::memory_resource* memory = nullptr;
};

struct length_bucket_options {
  /// Pad to one less than the bucket's boundary, not to the longest, and refuse the last bucket's elements. A field's
  /// own `pad_to_longest` or `pad_to` still holds, unless no other field is left to pad.
  bool pad_to_boundary = false;
  /// Whether the buckets that are part-filled at the end are left out.
  bool drop_remainder = false;
  /// As in `batch_options`.
  std::pmr::memory_resource* memory = nullptr;
};

struct token_budget_options {
  /// Keeps elements of different lengths apart, as in `bucket_by_sequence_length`, which saves padding.
  std::vector<index_t> boundaries{};
  /// As in `batch_options`.
  std::pmr::memory_resource* memory = nullptr;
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
  std::pmr::memory_resource* memory = nullptr;

  void validate() const {
    if (std::adjacent_find(boundaries.begin(), boundaries.end(), std::greater_equal<>()) != boundaries.end()) {
      fail(name, ": expected boundaries that rise, got ", boundaries);
    }
    if (sizes.size() != boundaries.size() + 1)
      fail(name, ": expected ", boundaries.size() + 1, " sizes for the boundaries ", boundaries, ", got ",
           sizes.size());
    for (const index_t size : sizes) (void)positive(name, "a size", size);
  }
  /// Throws if an element of this length has no place.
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

struct no_length {
  index_t operator()(const auto&) const { return 0; }
};

template <class Plan>
auto start_padding(const Plan& plan, index_t boundary) {
  return transform_leaves([boundary]<class Leaf>(const Leaf& leaf) { return typename Leaf::builder(leaf, boundary); },
                          plan);
}
template <class Builders>
auto close_padding(Builders& builders, index_t rows) {
  return transform_leaves([rows](auto& builder) { return builder.close(rows); }, builders);
}
template <class Plan>
using padded_batch_t = decltype(close_padding(std::declval<decltype(start_padding(std::declval<Plan>(), 0))&>(), 0));

template <class Input, class Length, class Plan, index_t Rows>
struct bucket_node : producer_node<with_row_axis_t<Rows, padded_batch_t<Plan>>, Input> {
  static constexpr bool resumable = saves_tokens<Input>;

  Input input;
  box<Length> length;
  Plan plan;
  bucketing rule;

  [[nodiscard]] index_t size() const {
    const index_t count = input.size();
    if (count <= 0) return count;
    if (!rule.boundaries.empty() || rule.budget != max_index) return unknown;
    return rule.drop ? count / rule.sizes[0] : ceil_div(count, rule.sizes[0]);
  }
  void describe(summary& out) const {
    input.describe(out);
    std::string pads;
    for_each_leaf([&](const auto& leaf) { leaf.describe(pads); }, plan);
    out.stage(rule.name, pads + type_name<padded_batch_t<Plan>>(), rule.boundaries, rule.sizes, rule.to_boundary,
              rule.drop, rule.budget);
    if (rule.boundaries.empty() && rule.budget == max_index) out.stages.back().rows = rule.sizes[0];
    out.identities.push_back(length.identity());
  }

  class cursor {
  public:
    cursor(const bucket_node& node, const context& where)
        : node_(node),
          memory_(node.rule.memory != nullptr ? node.rule.memory : where.batch_memory, where.pass),
          input_(node.input, where),
          buckets_(node.rule.sizes.size()) {}

    bool next(token_t<bucket_node>& out) {
      out.reset();
      for (token_t<Input> held{}; !out && pull_one(input_, held);) admit(held, out);
      for (std::size_t k = 0; !out && k < buckets_.size(); ++k) {
        if (!buckets_[k].tokens.empty() && !node_.rule.drop) flush(k, out);
      }
      return out.has_value();
    }
    void save(state_writer& out) const {
      for (const bucket& each : buckets_) {
        write_tokens(out, each.tokens, each.tokens.size());
        out.write(each.longest);
      }
      input_.save(out);
    }
    void restore(state_reader& in) {
      for (bucket& each : buckets_) {
        each.tokens = read_tokens<token_t<Input>>(in, node_.rule.name);
        in.read(each.longest);
      }
      input_.restore(in);
    }

  private:
    struct bucket {
      std::vector<token_t<Input>> tokens;
      index_t longest = 1;
    };

    /// An element that is too long is refused here, on arrival, and costs no other its place.
    void admit(token_t<Input>& held, token_t<bucket_node>& out) {
      const bucketing& by = node_.rule;
      const auto found = ask<index_t>(node_.input, held, *node_.length);
      const std::size_t k = by.bucket_of(found);
      node_.input.visit(std::as_const(held), [&](const auto& item) {
        std::size_t leaf = 0;
        const auto field = [&] { return in_field<element_of<Input>>(leaf); };
        for_each_leaf(
            [&](const auto& part, const auto& x) { part.check(by.name, x, by.padded_length(k), field), ++leaf; },
            node_.plan, item);
      });
      bucket& to = buckets_[k];
      if (std::ssize(to.tokens) >= by.budget / std::max(to.longest, found)) flush(k, out);
      to.longest = std::max(to.longest, found);
      to.tokens.push_back(std::move(held));
      if (std::ssize(to.tokens) == by.sizes[k]) flush(k, out);
    }

    void flush(std::size_t k, token_t<bucket_node>& out) {
      std::vector<token_t<Input>>& tokens = rows_;
      tokens.clear();
      tokens.swap(buckets_[k].tokens);  // The bucket is empty even if a row fails below.
      buckets_[k].longest = 1;
      auto builders = start_padding(node_.plan, node_.rule.padded_length(k));
      const auto each_leaf = [&](const token_t<Input>& held, const auto& f) {
        node_.input.visit(held, [&](const auto& item) { for_each_leaf(f, builders, item); });
      };
      for (const auto& held : tokens) each_leaf(held, [](auto& builder, const auto& x) { builder.measure_row(x); });
      each_leaf(tokens.front(),
                [&](auto& builder, const auto& x) { builder.open(x, std::ssize(tokens), memory_.buffers()); });
      for (index_t row = 0; row < std::ssize(tokens); ++row) {
        each_leaf(tokens[to_size(row)], [row](auto& builder, const auto& x) { builder.put(row, x); });
      }
      out = with_row_axis<Rows>(close_padding(builders, std::ssize(tokens)));
      tokens.clear();
    }

    const bucket_node& node_;
    batch_memory memory_;
    cursor_t<Input> input_;
    std::vector<bucket> buckets_;
    std::vector<token_t<Input>> rows_;
  };
};

template <class T>
struct is_padding_leaf : std::bool_constant<is_padding<T>> {};

/// One rule, or a tuple or record of them.
template <class Rules>
concept padding_rules = all_leaves<Rules, is_padding_leaf>();

template <index_t Rows, class Length, class Rules>
auto bucket_stage(Length length, Rules rules, bucketing rule) {
  rule.validate();
  using users_call = std::conditional_t<std::same_as<Length, no_length>, void, calls<Length, true>>;
  return node_stage<users_call>([function = box<Length>(std::move(length)), rules = std::move(rules),
                                 rule = std::move(rule)]<class Input>(const Input& input) {
    using held = settled_t<Input>;
    using plan = decltype(plan_padding<element_of<Input>>(rules));
    using result = result_t<Length, item_t<held>>;
    using verdict = check_all<refused_t<plan>, call_check<Length, item_t<held>>,
                              check<whole_number<result>, diagnostic::function_returns<result, diagnostic::integer>>>;
    if constexpr (passes<verdict>) {
      return bucket_node<held, Length, plan, Rows>{
          {}, settle(input), function, plan_bucket_padding<element_of<Input>>(rules), rule};
    } else {
      return refusal<verdict>{};
    }
  });
}

}  // namespace detail

/// As `batch`, with each tensor padded at its end. `rules` is a `pad_to` or `pad_to_longest` for all fields,
/// or a record or tuple of them. An element that is too long throws `invalid_argument` when it arrives.
/// Here and below, `Name` is for the new axis.
template <index_t Name = dyn, detail::padding_rules Rules = detail::default_padding>
  requires detail::dyn_or_named<Name>
[[nodiscard]] auto padded_batch(detail::integer size, Rules rules = detail::no_rule,
                                const padded_batch_options& options = {}) {
  return detail::bucket_stage<Name>(detail::no_length{}, std::move(rules),
                                    {.name = "padded_batch",
                                     .boundaries = {},
                                     .sizes = {size},
                                     .drop = options.drop_remainder,
                                     .memory = options.memory});
}
[[nodiscard]] inline auto padded_batch(detail::integer size, const padded_batch_options& options) {
  return padded_batch(size, detail::no_rule, options);
}
template <index_t Name>
  requires detail::named<Name>
[[nodiscard]] auto padded_batch(detail::integer size, const padded_batch_options& options) {
  return padded_batch<Name>(size, detail::no_rule, options);
}

/// Padded batches of elements of like length. An element's bucket is the number of boundaries at or below
/// `length(element)`; bucket `k` is yielded when it holds `sizes[k]`, and the rest follow at the end.
template <index_t Name = dyn, class Length, detail::padding_rules Rules = detail::default_padding>
  requires detail::dyn_or_named<Name>
[[nodiscard]] auto bucket_by_sequence_length(Length length, std::vector<index_t> boundaries, std::vector<index_t> sizes,
                                             Rules rules = detail::no_rule, const length_bucket_options& options = {}) {
  return detail::bucket_stage<Name>(
      std::move(length), std::move(rules),
      {"bucket_by_sequence_length", std::move(boundaries), std::move(sizes), options.pad_to_boundary,
       options.drop_remainder, detail::max_index, options.memory});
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
                                     .budget = detail::positive("batch_by_tokens", "a budget", budget),
                                     .memory = options.memory});
}

void padded_batch(detail::uncalled);

}  // namespace sluice::inline SLUICE_ABI
