#pragma once
#include <sluice/data/runtime/epochs.hpp>
#include <sluice/data/runtime/stage_text.hpp>

// Which stages may follow which, and what a stage's input does to the order of its elements.
namespace sluice::inline SLUICE_ABI::detail {

/// The order differs from run to run.
SLUICE_ON_DEMAND
bool has_unseeded_order(const stage_info& input) {
  return any_stage(input,
                   [](const auto& each) { return each.draws == random_use::order && !each.carries->given_seed; });
}

/// The order differs from pass to pass.
SLUICE_ON_DEMAND
bool has_changing_order(const stage_info& input) {
  return any_stage(input, [](const auto& each) { return each.draws == random_use::order && each.redraws; });
}

/// The share of a job's data that `shard` and `distribute` have left, or -1.
SLUICE_ON_DEMAND
index_t share_of(const stage_info& input) {
  if (input.kind == "distribute") return input.share;
  index_t share = -1;
  for (const stage_info& each : input.inputs) share = std::max(share, share_of(each));
  return combine_shares(share, input.share);
}
SLUICE_PRECOMPILE(share_of);

/// Each worker would draw its own order, and the shards would overlap.
SLUICE_ON_DEMAND
void check_can_shard(const char* operation, const stage_info& input) {
  if (has_unseeded_order(input))
    fail(operation,
         ": the input's order has no seed, so each worker would see another: give it a seed, or shard first");
}
SLUICE_PRECOMPILE(check_can_shard);

/// Whether the input is read as one pass, so that a `skip` after it may be meant to hold data out. If it is, an order
/// that changes only by default is refused.
SLUICE_ON_DEMAND
bool check_can_skip(const stage_info& input) {
  if (any_stage(input, [](const stage_info& each) { return each.kind == "repeat"; })) return false;
  for_each_stage(input, [](const stage_info& each) {
    if (each.draws != random_use::order || each.unstated_option == nullptr) return;
    fail<unskippable<invalid_argument>>(
        "skip: the ", each.kind, " before it has another order in each pass, so what it leaves out would leak into ",
        "the next. To hold data out, use split before the ", each.kind, ". Or state ", each.unstated_option,
        " either way");
  });
  return true;
}
SLUICE_PRECOMPILE(check_can_skip);

SLUICE_ON_DEMAND
void check_can_cache(const stage_info& input) {
  for_each_stage(input, [](const stage_info& each) {
    if (each.unstated_option == nullptr || each.may_be_cached) return;
    fail<unskippable<invalid_argument>>("cache: every pass would repeat the first draws of the ", each.kind,
                                        " before it. Put the cache before the ", each.kind,
                                        ", and after any split. Or state ", each.unstated_option, " either way");
  });
}
SLUICE_PRECOMPILE(check_can_cache);

/// Whether a pass ends only if it finds nothing at all, as a filtered endless input does.
SLUICE_ON_DEMAND
bool runs_on(const stage_info& last) {
  if (last.size != unknown) return last.size == endless;
  if (last.kind == "repeat" && last.number(0) < 0) return true;
  if (last.inputs.empty() || last.kind == "take_while" || (last.kind == "take" && last.number(0) >= 0)) return false;
  const auto endless_inputs =
      std::count_if(last.inputs.begin(), last.inputs.end(), [](const stage_info& each) { return runs_on(each); });
  return last.ends_with_any_input ? endless_inputs == std::ssize(last.inputs) : endless_inputs > 0;
}
SLUICE_PRECOMPILE(runs_on);

/// Whether each pass may yield other elements.
SLUICE_ON_DEMAND
bool is_random(const stage_info& input) {
  return any_stage(input, [](const stage_info& each) { return each.draws != random_use::none; });
}
SLUICE_PRECOMPILE(is_random);

/// Whether a pass that yields nothing says little about the next, because each epoch deals this worker other data.
SLUICE_ON_DEMAND
bool is_dealt_anew(const stage_info& input, bool is_in_lane) {
  const auto deals = [](const stage_info& each) { return each.share >= 0 && has_changing_order(each); };
  if (is_in_lane) return any_stage(input, deals);
  return any_stage(
      input, [&](const auto& each) { return each.draws == random_use::inner_datasets && any_stage(each, deals); });
}
SLUICE_PRECOMPILE(is_dealt_anew);

/// Refuses a last stage after `distribute` whose state could not be dealt out to another number of ranks.
SLUICE_ON_DEMAND
void check_follows_lanes(const stage_info& last) {
  if (last.kind == "distribute") {
    if (any_stage(last.inputs.front(), [](const stage_info& each) { return each.kind == "distribute"; }))
      fail("distribute: a lane cannot hold another distribute");
    return;
  }
  if (last.is_transparent || last.rows > 0 || last.kind == "map" || last.kind == "take") return;
  bool is_batched = false;
  for (const stage_info* at = &last; at->inputs.size() == 1 && at->kind != "distribute"; at = &at->inputs.front())
    is_batched = is_batched || at->rows > 0;
  if (is_batched && (last.kind == "random_map" || last.kind == "enumerate")) return;
  fail(last.kind, ": after distribute, what it yields would depend on the number of ranks: move it into the lanes. ",
       "Only map, take, batch and padded_batch may follow distribute, and after a batch random_map and enumerate");
}
SLUICE_PRECOMPILE(check_follows_lanes);

}  // namespace sluice::inline SLUICE_ABI::detail
