#pragma once
#include <sluice/data/runtime/digester.hpp>
#include <sluice/data/runtime/epoch_table.hpp>
#include <sluice/data/runtime/stage_state.hpp>
#include <sluice/data/runtime/stage_text.hpp>

// What a checkpoint says of each stage beside its position: which stage it is, and what it carries over.
namespace sluice::inline SLUICE_ABI::detail {

/// A stage as a refusal shows it.
struct stage_identity {
  std::string text;
  std::optional<std::uint64_t> digest;
  index_t lane = -1;
};
/// Each stage after its inputs.
using identity = std::vector<stage_identity>;

/// `what` is the dataset's name in a refusal.
SLUICE_ON_DEMAND
void check_identity(const identity& saved, const identity& present, std::string_view what) {
  const auto shown = [](const identity& stages, std::size_t i) {
    if (i >= stages.size()) return std::string("missing");
    return join('`', stages[i].text, '`', stages[i].lane < 0 ? "" : join(" in lane ", stages[i].lane));
  };
  for (std::size_t i = 0; i < std::max(saved.size(), present.size()); ++i) {
    if (shown(saved, i) == shown(present, i)) continue;
    const bool is_other_lane = i < std::min(saved.size(), present.size()) && saved[i].lane >= 0 &&
                               present[i].lane >= 0 && saved[i].lane != present[i].lane;
    fail("it was saved from another pipeline: stage ", i + 1, " of ", what, " is ", shown(present, i),
         ", and the file's is ", shown(saved, i), is_other_lane ? ". On other ranks, use restore_lanes" : "");
  }
  for (std::size_t i = 0; i < saved.size(); ++i) {
    if (saved[i].digest && saved[i].digest != present[i].digest)
      fail("it was saved from other data: stage ", i + 1, " of ", what, ", ", shown(present, i),
           ", has other values or another list of files");
  }
}

SLUICE_ON_DEMAND
identity identity_of(const stage_info& last) {
  identity stages;
  for_each_stage(last, [&](const stage_info& each) {
    if (!each.is_transparent) stages.push_back({stage_text(each.kind, each.arguments), each.digest, each.lane});
  });
  return stages;
}

/// Which lanes a rank has: the arguments of `distribute`.
struct lane_layout {
  static constexpr index_t max_lanes = index_t{1} << 16U;

  index_t lanes = 0;
  index_t ranks = 0;
  index_t rank = 0;

  SLUICE_ON_DEMAND
  static lane_layout of(const std::vector<argument>& given) {
    expect_state(given.size() == 3);
    const lane_layout found{given[0].number.value_or(0), given[2].number.value_or(0), given[1].number.value_or(0)};
    expect_state(found.is_valid());
    return found;
  }
  SLUICE_ON_DEMAND
  [[nodiscard]] std::vector<argument> arguments() const {
    return {{"% lanes", lanes}, {"rank %", rank}, {"of %", ranks}};
  }
  SLUICE_ON_DEMAND
  [[nodiscard]] std::string text() const { return join(lanes, " lanes, rank ", rank, " of ", ranks); }
  [[nodiscard]] bool is_valid() const {
    return lanes > 0 && lanes <= max_lanes && ranks > 0 && lanes % ranks == 0 && rank >= 0 && rank < ranks;
  }
  [[nodiscard]] std::size_t count() const { return to_size(lanes / ranks); }
  [[nodiscard]] index_t lane_at(std::size_t turn) const { return rank + (static_cast<index_t>(turn) * ranks); }
};

SLUICE_ON_DEMAND
void add_identity(const stage_state& stage, index_t lane, identity& stages) {
  const bool has_parts = stage.kind == "flat_map" || stage.kind == "interleave";
  for (std::size_t i = 0; i < stage.inputs.size() && (i == 0 || !has_parts); ++i)
    add_identity(stage.inputs[i], stage.kind == "distribute" ? lane_layout::of(stage.arguments).lane_at(i) : lane,
                 stages);
  stages.push_back({stage_text(stage.kind, stage.arguments), stage.digest, lane});
}

/// Calls `visit(stage, its state)` for each stage that has one, after its inputs. The trees must have one shape.
template <class State>
void for_each_saved(const stage_info& last, State& state, const auto& visit) {
  const stage_info& stage = past_transparent(last);
  if constexpr (!std::is_const_v<State>) state.inputs.resize(std::max(state.inputs.size(), stage.inputs.size()));
  expect_state(state.inputs.size() >= stage.inputs.size());
  for (std::size_t i = 0; i < stage.inputs.size(); ++i) for_each_saved(stage.inputs[i], state.inputs[i], visit);
  visit(stage, state);
}

/// Adds the stages' identities and what they carry over: what the next loop will start from, and then what a pass under
/// way has in `running`. An inner dataset has only the latter.
SLUICE_ON_DEMAND
void complete_state(stage_state& state, stage_info& last, epoch_table* running, bool is_part) {
  (void)take_digests(last, digest_use::saving, is_part);
  for_each_saved(last, state, [&](const stage_info& stage, stage_state& saved) {
    saved.kind = stage.kind;
    saved.arguments = stage.arguments;
    saved.rows = stage.rows;
    saved.digest = stage.digest;
    if (!stage.carries) return;
    const carried* const own = running != nullptr ? &(*running)[{stage.carries.get(), stage.lane}].value : nullptr;
    const carried shared = is_part ? *own : stage.carries->get(stage.lane);
    epoch_table::write_value(saved.carried, *stage.carries, shared, {});
    if (!is_part && own != nullptr) epoch_table::write_value(saved.carried, *stage.carries, *own, shared);
  });
}
SLUICE_PRECOMPILE(complete_state);

/// Makes the state of each `mix` that of today's sources and weights. A source that is new gets a state that has not
/// begun. Any other difference is left for `accept_state` to refuse.
SLUICE_ON_DEMAND
void match_mixtures(stage_state& state, const stage_info& last) {
  const stage_info& stage = past_transparent(last);
  if (stage.kind == "mix" && state.kind == "mix") {
    expect_state(state.arguments.size() > 2 * state.inputs.size());
    std::vector<stage_state> saved = std::exchange(state.inputs, {});
    for (std::size_t i = 0; i < stage.inputs.size(); ++i) {
      std::size_t place = 0;
      while (place < saved.size() && state.arguments[2 * place].words != stage.arguments[2 * i].words) ++place;
      stage_state& input = state.inputs.emplace_back();
      if (place < saved.size()) {
        input = std::move(saved[place]);
        continue;
      }
      for_each_saved(stage.inputs[i], input, [](const stage_info& each, stage_state& fresh) {
        fresh.kind = each.kind;
        fresh.arguments = each.arguments;
      });
    }
    state.arguments = stage.arguments;
  }
  for (std::size_t i = 0; i < std::min(state.inputs.size(), stage.inputs.size()); ++i)
    match_mixtures(state.inputs[i], stage.inputs[i]);
}

/// Refuses the state of another pipeline or of other data. Then fills in `running`, and `shared` if there is one.
SLUICE_ON_DEMAND
void accept_state(const stage_state& state, stage_info last, std::string_view what, epoch_table& running,
                  epoch_table* shared) {
  identity saved;
  add_identity(state, last.lane, saved);
  // Stages first, so that another pipeline is refused without reading its data.
  const bool has_digests = std::any_of(saved.begin(), saved.end(), [](const auto& each) { return each.digest; });
  identity bare = saved;
  for (stage_identity& each : bare) each.digest.reset();
  check_identity(bare, identity_of(last), what);
  if (has_digests) {
    (void)take_digests(last, digest_use::restoring, shared == nullptr);
    check_identity(saved, identity_of(last), what);
  }
  for_each_saved(last, state, [&](const stage_info& stage, const stage_state& each) {
    state_reader in = state_access::reader(state_access::bytes(each.carried));
    if (!stage.carries || state_access::bytes(in).empty()) return;
    const carryover_use use{stage.carries.get(), stage.lane};
    carried& own = running[use].value = epoch_table::read_value(in, *use.of, {});
    if (shared != nullptr) (*shared)[use].value = own;
    if (!state_access::bytes(in).empty()) own = epoch_table::read_value(in, *use.of, own);
  });
}
SLUICE_PRECOMPILE(accept_state);

}  // namespace sluice::inline SLUICE_ABI::detail
