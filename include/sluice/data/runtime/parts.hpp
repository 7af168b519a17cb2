#pragma once
#include <sluice/data/runtime/epochs.hpp>
#include <sluice/data/runtime/stage_info.hpp>

// The epochs of a *part*, which is one inner dataset of `flat_map` or `interleave`. A random stage that the function
// makes derives its epoch from the part's keys. One that the function captures reads its next epoch each time, and the
// `flat_map` keeps that count.
namespace sluice::inline SLUICE_ABI::detail {

/// Stands for a captured stage in any process, so it knows the stage by its description and not by its address.
SLUICE_ON_DEMAND
std::uint64_t capture_key(const stage_info& last) {
  const stage_info& stage = past_transparent(last);
  std::uint64_t key = combine_hashes(fingerprint64(stage.kind), stage.inputs.empty() ? to_size(stage.size) : 0);
  for (const argument& each : stage.arguments)
    key = each.is_element_type ? key : combine_hashes(key, fingerprint64(each.text()));
  for (const stage_info& input : stage.inputs) key = combine_hashes(key, capture_key(input));
  return key | 1U;
}

/// Fills the table of a part that has `keys`. True if it captures a stage, and must then `count_captured`.
SLUICE_ON_DEMAND
bool start_part_epochs(epoch_table& table, const carryover_uses& uses, const part_keys& keys, bool is_in_doubt) {
  table.copy(uses, nullptr);
  bool captures = false;
  for (epoch_table::entry& each : table.entries) {
    each.last_stop = is_in_doubt ? 1 : 0;
    captures = captures || each.of->home.get() != &keys;
  }
  return captures;
}
SLUICE_PRECOMPILE(start_part_epochs);

/// Has the stages that a part captures go on from where the `flat_map`'s earlier parts left them.
SLUICE_ON_DEMAND
void count_captured(epoch_table& table, const stage_info& part, const part_keys& keys) {
  carried& counts = (*table.parent)[table.owner].value;
  for_each_stage(part, [&](const stage_info& stage) {
    if (!stage.carries || stage.carries->home.get() == &keys) return;
    epoch_table::entry& each = table[{stage.carries.get(), stage.lane}];
    each.captured_as = capture_key(stage);
    const captured_epoch* const known = counts.find(each.captured_as);
    each.value =
        known != nullptr ? carried{known->seed, known->epoch} : carried{each.value.seed, keys.first_epoch_of(-1)};
  });
}
SLUICE_PRECOMPILE(count_captured);

}  // namespace sluice::inline SLUICE_ABI::detail
