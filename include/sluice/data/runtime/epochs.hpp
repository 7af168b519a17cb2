#pragma once
#include <sluice/core/philox.hpp>
#include <sluice/data/runtime/context.hpp>
#include <sluice/data/runtime/faults.hpp>

// Which epoch a random stage reads, and from which seed.
namespace sluice::inline SLUICE_ABI::detail {

/// One number for a share of a share. Either may be -1, for none.
[[nodiscard]] inline index_t combine_shares(index_t outer, index_t inner) {
  if (outer < 0 || inner < 0 || outer == inner) return std::max(outer, inner);
  return static_cast<index_t>(combine_hashes(to_size(outer), to_size(inner)) >> 1U);
}

struct epoch_draw {
  std::int64_t seed;
  std::uint64_t epoch;
};

/// The next epoch of a random stage whose cursor is being made.
SLUICE_ON_DEMAND
epoch_draw take_epoch(carryover& stage, const context& where, order_rule rule) {
  const epoch_table::entry& found = (*where.epochs)[{&stage, where.lane}];
  epoch_draw drawn{found.value.seed, found.value.epoch};
  if (where.pass->is_restoring) return drawn;
  where.epochs->apply({found, {.epoch = drawn.epoch + 1, .limits = where.order.limits}});
  if (where.part != nullptr && found.captured_as == 0 && rule != order_rule::fixed)
    drawn.epoch += where.part->first_epoch_of(rule == order_rule::any ? where.part->ordinal : -1);
  return drawn;
}
SLUICE_PRECOMPILE(take_epoch);

/// For a stage that draws the same values in every pass. Each inner dataset still has its own.
SLUICE_ON_DEMAND
epoch_draw first_epoch(carryover& stage, const context& where) {
  const epoch_table::entry& found = (*where.epochs)[{&stage, where.lane}];
  // So that a checkpoint has the seed of a stage that was captured.
  if (found.captured_as != 0 && !where.pass->is_restoring) where.epochs->apply({found, {}});
  const bool is_made_for_part = where.part != nullptr && found.captured_as == 0;
  return {found.value.seed, is_made_for_part ? to_size(where.part->ordinal) : 0};
}
SLUICE_PRECOMPILE(first_epoch);

/// Whether the ranks of a job may disagree on the stage's epoch. A loop that read through a `take` has stopped early,
/// unless this one reads through the same.
inline bool is_in_doubt(const epoch_table::entry& stage, const context& where) {
  return stage.last_stop != 0 && stage.last_stop != where.order.limits;
}

enum class order_kind : std::uint8_t {
  /// Of one input's elements.
  shuffle,
  /// Of which input gives the next element.
  mixture,
};

/// The same for a stage that decides an order. If it does not `reshuffle`, every pass is epoch 0.
SLUICE_ON_DEMAND
epoch_draw take_order(carryover& stage, const context& where, bool reshuffle, order_kind kind) {
  const order_use& use = where.order;
  const epoch_table::entry& found = (*where.epochs)[{&stage, where.lane}];
  if (!where.pass->is_restoring) {
    // `shard` and `split` check their input when they are built, but its inner datasets do not exist yet.
    using refused = unskippable<invalid_argument>;
    if (where.part != nullptr && use.needs_seed != nullptr && !stage.given_seed)
      fail<refused>(use.needs_seed, ": the order of a dataset inside flat_map or interleave has no seed: give it one");
    if (where.part != nullptr && use.rule == order_rule::fixed && reshuffle && !stage.home)
      fail<refused>("split: the input's order changes, so the parts would mix: split first, then shuffle");
    if (reshuffle && use.is_sharded && is_in_doubt(found, where)) {
      fail<unskippable<failed_precondition>>(
          "shard: the last loop over this shuffle stopped early, so this rank may be an epoch ahead of the others, and "
          "their shards would overlap: call set_epoch before each loop, or look at the data with pass({.epoch = 0})");
    }
    // So that a checkpoint has the seed of a stage that was captured.
    if (!reshuffle && found.captured_as != 0) where.epochs->apply({found, {}});
  }
  epoch_draw drawn = reshuffle ? take_epoch(stage, where, use.rule) : epoch_draw{found.value.seed, 0};
  // Lanes that divide one order among them must all have that order.
  const bool is_divided = use.is_sharded || use.is_skipped || use.rule == order_rule::fixed ||
                          (use.is_taken && !reshuffle && kind == order_kind::shuffle);
  if (where.lane > 0 && !is_divided)
    drawn.seed = static_cast<std::int64_t>(combine_hashes(to_size(drawn.seed), to_size(where.lane)) >> 1U);
  return drawn;
}
SLUICE_PRECOMPILE(take_order);

/// TensorFlow's pair of seeds for that order: the user's own, or one drawn from it for each epoch.
SLUICE_ON_DEMAND
std::pair<std::uint64_t, std::uint64_t> take_seeds(carryover& stage, const context& where, bool reshuffle,
                                                   order_kind kind) {
  const auto [seed, epoch] = take_order(stage, where, reshuffle, kind);
  if (!reshuffle) return {default_graph_seed, operation_seed(seed)};
  philox seeds(seed);
  seeds.discard(2 * epoch);
  const std::uint64_t first = seeds();
  return {first, seeds()};
}
SLUICE_PRECOMPILE(take_seeds);

}  // namespace sluice::inline SLUICE_ABI::detail
