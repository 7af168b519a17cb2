#pragma once
#include <sluice/data/runtime/parts.hpp>
#include <sluice/data/runtime/upgrade/identity.hpp>

// Formats 1 and 2 kept epochs and caches in a list after the pass. This moves each to its stage.
namespace sluice::inline SLUICE_ABI::detail::upgrade {

/// An inner dataset, made again from a saved token.
struct old_part {
  std::shared_ptr<const part_keys> keys;
  std::shared_ptr<const void> owner;
  stage_info last;

  SLUICE_ON_DEMAND
  old_part(const stage_info& parent, state_reader token) : keys(std::make_shared<const part_keys>()) {
    const making_part scope(keys);
    last = parent.typed.describe_part(parent.typed.node, token, owner);
    for_each_stage(last, [&](stage_info& each) { each.lane = std::max(each.lane, parent.lane); });
  }
};

/// The stages that have an entry, in the list's order. Format 2 put those of `flat_map` and `interleave` first.
template <class Stage>
std::vector<const Stage*> listed_stages(const Stage& last, std::uint32_t format) {
  std::vector<const Stage*> parents;
  std::vector<const Stage*> others;
  for_each_stage(last, [&](const stage_info& each) {
    if (each.carries) (each.draws == random_use::inner_datasets ? parents : others).push_back(&each);
  });
  if (format > 1) others.insert(others.begin(), parents.rbegin(), parents.rend());
  return others;
}

template <class Later>
class old_carried {
  using stage_info = deferred<detail::stage_info, Later>;
  using carried = deferred<detail::carried, Later>;

public:
  explicit old_carried(std::uint32_t format) : format_(format) {}

  /// Those that were not saved are missing.
  std::map<const stage_info*, carried> values;

  /// With `saved`, the list is of those lanes, and others than `last`'s are passed over.
  void read(state_reader& in, const stage_info& last, const lane_layout* saved = nullptr) {
    std::map<index_t, std::vector<const stage_info*>> by_lane;
    for (const stage_info* stage : listed_stages(last, format_)) {
      if (format_ == 1) read_value(in, *stage);
      by_lane[stage->lane].push_back(stage);
    }
    std::map<index_t, deferred<std::size_t, Later>> seen;
    for (std::size_t left = format_ == 1 ? 0 : read_length(in); left > 0; --left) {
      const auto lane = in.read<index_t>();
      const std::size_t place = seen[lane]++;
      const bool is_wanted = place < by_lane[lane].size();
      expect_state(is_wanted || saved != nullptr);
      read_section(in, [&] {
        if (is_wanted && !state_access::bytes(in).empty()) read_value(in, *by_lane[lane][place]);
        state_access::bytes(in) = {};
      });
    }
  }

  /// What `part` has read of the stages that it captures.
  void add_captured(const old_part& part, carried& parent) const {
    for (const auto& [stage, value] : values) {
      if (stage->carries->home != part.keys && !stage->carries->codec)
        parent.catch_up_with({.captured = {{capture_key(*stage), value.seed, value.epoch}}});
    }
  }

private:
  void read_value(state_reader& in, const stage_info& stage) {
    carried& value = values[&stage];
    if (stage.carries->codec) {
      if (!in.read<bool>()) return;
      state_writer elements;
      stage.typed.copy_held(stage.typed.node, in, elements);
      write_count(elements, 0);  // It holds no errors.
      state_reader today = state_access::reader(state_access::bytes(elements));
      value.elements = stage.carries->codec->read(today);
      return;
    }
    in.read(value.seed, value.epoch);
    if (stage.draws != random_use::inner_datasets) return;
    // Each entry is a token, and the list of the part that it makes.
    for (std::size_t left = read_length(in); left > 0; --left) {
      expect_state(read_length(in) == 1);
      if (in.read<std::uint16_t>() != stage.typed.held_form) refuse_form(stage.kind);
      const old_part part(stage, state_access::reader(skip_section(in)));
      old_carried inner(format_);
      inner.read(in, part.last);
      inner.add_captured(part, value);
    }
  }

  std::uint32_t format_;
};

}  // namespace sluice::inline SLUICE_ABI::detail::upgrade
