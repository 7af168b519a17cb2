#pragma once
#include <sluice/data/runtime/epoch_table.hpp>
#include <sluice/data/runtime/stage_info.hpp>

// Where each random stage stands at the start of a loop that is named by its number.
namespace sluice::inline SLUICE_ABI::detail {

/// How often a `repeat` reads its input, if `wanted` of its elements are read: a count, `endless` for all, or
/// `unknown`.
inline std::uint64_t rounds_of(const stage_info& repeat, index_t wanted) {
  const index_t count = repeat.number(0);
  const index_t each = repeat.inputs.front().size;
  if (is_known(wanted) && each > 0) return to_size(std::min(ceil_div(wanted, each), count < 0 ? max_index : count));
  if (count >= 0) return to_size(count);
  // With no telling how many, loops lie far enough apart that none reads another's epochs.
  return wanted == endless || each == endless ? 1 : std::uint64_t{1} << 32U;
}

/// How many of its input's elements a stage reads for so many of its own.
inline index_t wanted_of_input(const stage_info& stage, index_t wanted) {
  if (stage.kind == "take" && stage.number(0) >= 0)
    return is_known(wanted) ? std::min(wanted, stage.number(0)) : stage.number(0);
  if (stage.kind == "take_while") return unknown;
  if (stage.kind == "repeat") return endless;
  if (!is_known(wanted) || stage.keeps_places || stage.is_transparent) return wanted;
  const index_t more = stage.kind == "shuffle" ? stage.number(0) - 1 : 0;
  if ((stage.rows == 0 && stage.kind != "shuffle") ||
      __builtin_mul_overflow(wanted, std::max<index_t>(stage.rows, 1), &wanted))
    return unknown;
  return __builtin_add_overflow(wanted, more, &wanted) ? endless : wanted;
}

struct epochs_in_loop : carryover_use {
  std::uint64_t count;
};

/// Adds how many epochs of each random stage one loop reads. A stage that several branches use has an entry for each.
SLUICE_ON_DEMAND
void count_epochs(const stage_info& stage, index_t wanted, std::uint64_t rounds, std::vector<epochs_in_loop>& found) {
  const std::size_t first = found.size();
  const std::uint64_t inner = stage.kind == "repeat" ? rounds * rounds_of(stage, wanted) : rounds;
  for (const stage_info& input : stage.inputs) {
    const std::size_t own = found.size();
    count_epochs(input, wanted_of_input(stage, wanted), inner, found);
    if (stage.kind == "zip" || stage.kind == "distribute") continue;
    // These inputs read a stage that they share one after the other.
    for (std::size_t i = own; i < found.size(); ++i) {
      std::uint64_t before = 0;
      for (std::size_t k = first; k < own; ++k)
        before = found[k].of == found[i].of ? std::max(before, found[k].count) : before;
      found[i].count += before;
    }
  }
  if (stage.carries && !stage.carries->codec) found.push_back({{stage.carries.get(), stage.lane}, rounds});
}

/// Gives each random stage in the table the epoch that it has after `loops` whole loops.
SLUICE_ON_DEMAND
void name_epochs(const stage_info& last, index_t loops, epoch_table& table) {
  std::vector<epochs_in_loop> found;
  count_epochs(last, endless, 1, found);
  for (const epochs_in_loop& each : found) table[each].value = {.seed = table[each].value.seed, .loops = loops};
  for (const epochs_in_loop& each : found)
    table[each].value.epoch = std::max(table[each].value.epoch, each.count * to_size(loops));
}
SLUICE_PRECOMPILE(name_epochs);

SLUICE_ON_DEMAND
carryover_uses uses_of(const stage_info& last) {
  carryover_uses uses;
  for_each_stage(last, [&](const stage_info& each) {
    if (each.carries) uses.push_back({each.carries.get(), each.lane});
  });
  return uses;
}

/// Makes that the next loop of every dataset that shares those stages.
SLUICE_ON_DEMAND
void set_next_loop(const stage_info& last, index_t loops) {
  if (loops < 0) fail("set_epoch: expected an epoch of 0 or more, got ", loops);
  epoch_table table;
  table.copy(uses_of(last), nullptr);
  name_epochs(last, loops, table);
  for (const epoch_table::entry& each : table.entries) {
    if (!each.of->codec) each.of->with(each.lane, [&](carried& shared) { shared = each.value; });
  }
}
SLUICE_PRECOMPILE(set_next_loop);

/// For a loop that was read in another process.
SLUICE_ON_DEMAND
void note_early_stop(const stage_info& last) {
  for (const carryover_use& each : uses_of(last))
    each.of->with(each.lane, [](carried& shared) { shared.is_unfinished = true; });
}

/// Nothing if no stage is random.
SLUICE_ON_DEMAND
std::optional<index_t> next_loop(const stage_info& last) {
  std::optional<index_t> most;
  for (const carryover_use& each : uses_of(last)) {
    if (!each.of->codec) most = std::max(most.value_or(0), each.of->get(each.lane).loops);
  }
  return most;
}
SLUICE_PRECOMPILE(next_loop);

}  // namespace sluice::inline SLUICE_ABI::detail
