#pragma once
#include <sluice/core/philox.hpp>
#include <sluice/data/stage.hpp>

// `split`, which holds out a fixed set of elements.
namespace sluice::inline SLUICE_ABI {

struct split_options {
  std::int64_t seed = 0;
  /// The input's size, for one that cannot know it. A pass of another length throws `invalid_argument`.
  std::optional<index_t> size{};
};

namespace detail {

/// Selection sampling: each place joins the first part with probability (still wanted) / (still to come).
class split_rule {
public:
  split_rule(index_t total, index_t count, std::int64_t seed, bool first)
      : total_(total), count_(count), seed_(seed), first_(first), random_(seed) {}

  bool keeps(index_t ordinal) {
    if (ordinal >= total_) return false;
    const std::uint32_t low = random_();
    const bool chosen = from_halves(low, random_()) % to_size(total_ - ordinal) < to_size(count_ - chosen_);
    chosen_ += chosen ? 1 : 0;
    return chosen == first_;
  }
  void finish(index_t seen) {
    if (!std::exchange(finished_, true) && seen != total_) fail("split: expected ", total_, " elements, got ", seen);
  }
  [[nodiscard]] index_t size(index_t) const { return first_ ? count_ : total_ - count_; }
  [[nodiscard]] static bool keeps_none() { return false; }
  SLUICE_ON_DEMAND
  void describe(stage_info& out) const {
    out.set("split", {count_, {"of %", total_}, {"seed %", seed_}, first_ ? "first" : "second"});
  }
  [[nodiscard]] static context restrict(context where) {
    where.order.rule = order_rule::fixed;
    where.order.needs_seed = "split";
    return where;
  }

  void save(state_writer& out) const {
    write_count(out, chosen_);
    out.write(random_, finished_);
  }
  void restore(state_reader& in) {
    chosen_ = read_at_most(in, count_);
    in.read(random_, finished_);
  }

private:
  index_t total_;
  index_t count_;
  std::int64_t seed_;
  bool first_;
  philox random_;
  index_t chosen_ = 0;
  bool finished_ = false;
};

}  // namespace detail

/// Two datasets: `count` elements chosen at random, and the rest, each in the input's order. The members
/// depend only on the seed and the input's size, so an input whose order changes is refused.
template <dataset D>
[[nodiscard]] auto split(const D& input, detail::integer count, const split_options& options = {}) {
  const auto& node = detail::node_of(input);
  const detail::stage_info stages = detail::outline_of(node);
  if (detail::has_unseeded_order(stages) || detail::has_changing_order(stages))
    detail::fail("split: the input's order changes, so the parts would mix: split first, then shuffle");
  if (input.is_endless()) detail::fail("split: the input is endless: split first, then repeat");
  if (!input.size() && !options.size)
    detail::fail("split: the input's size is not known: give it as {.size = sl::count(input)}");
  const index_t total = options.size.value_or(node.size());
  if (input.size().value_or(total) != total)
    detail::fail("split: expected ", total, " elements, but the input has ", node.size());
  if (count < 0 || count > total) detail::fail("split: expected a count in [0, ", total, "], got ", count.value);
  const auto part = [&](bool first) {
    return detail::make_dataset(
        detail::selection_node<detail::node_t<D>, detail::split_rule>{{node}, {total, count, options.seed, first}});
  };
  return std::pair(part(true), part(false));
}

}  // namespace sluice::inline SLUICE_ABI
