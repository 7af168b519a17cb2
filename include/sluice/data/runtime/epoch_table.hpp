#pragma once
#include <sluice/core/state/codec.hpp>
#include <sluice/data/runtime/carryover.hpp>

// The epochs and caches of some stages, as one reader sees them.
//
// A pass copies its stages' `carryover`s into a table when it is first read. Whatever then runs beside something else
// gets a copy of its part of that table: a branch, an inner dataset, the threads of a read-ahead. A change is reported
// to the parent table when the parent's reader has come that far, and at the top to the `carryover`. So no thread
// waits for another, and what a stage draws does not depend on how far ahead it runs.
namespace sluice::inline SLUICE_ABI::detail {

/// A stage's `carryover`, and the lane that the stage is in, or -1.
struct carryover_use {
  carryover* of;
  index_t lane;
};
using carryover_uses = std::vector<carryover_use>;

class epoch_table {
public:
  struct entry : carryover_use {
    carried value{};
    /// Where the last loop stopped: 0 at the stage's end, 1 before its own end, or else its `limits`.
    std::uint64_t last_stop = 0;
    /// Above 0 if the function of a `flat_map` captures the stage: the `captured_epoch`'s key.
    std::uint64_t captured_as = 0;
  };
  /// One with no `carryover` says only that the input's state has changed in a way that a replay cannot repeat.
  struct change : carryover_use {
    carried value;
  };

  /// In the order of their lanes.
  std::vector<entry> entries;
  epoch_table* parent = nullptr;
  /// For the table of an inner dataset: the `flat_map`, which keeps count of the stages that it captures.
  carryover_use owner{nullptr, -1};
  /// While it is set, changes collect here, to be reported later.
  std::vector<change>* held_changes = nullptr;
  /// For the table of a pass: whether epochs are reported to the `carryover`s. Caches always are.
  bool moves_epochs = false;

  /// Each is listed once, with the value that it has in `from`, or with none in the `carryover` itself.
  SLUICE_ON_DEMAND
  SLUICE_COLD void copy(const carryover_uses& uses, epoch_table* from) {
    parent = from;
    for (const carryover_use& use : uses) {
      const auto at = place_of(use);
      if (at != entries.end() && at->of == use.of && at->lane == use.lane) continue;
      entries.insert(at, from != nullptr ? (*from)[use] : entry{use, use.of->get(use.lane)});
    }
  }

  SLUICE_ON_DEMAND
  entry& operator[](carryover_use use) { return *place_of(use); }

  /// Takes in a change, and passes it on.
  SLUICE_ON_DEMAND
  SLUICE_COLD void apply(const change& news) {
    const entry* const changed = news.of != nullptr ? &(*this)[news] : nullptr;
    if (changed != nullptr) (*this)[news].value.catch_up_with(news.value);
    if (held_changes != nullptr) return held_changes->push_back(news);
    if (owner.of != nullptr) {
      if (changed == nullptr || changed->captured_as == 0 || news.of->codec) return;
      parent->apply({owner, {.captured = {{changed->captured_as, changed->value.seed, changed->value.epoch}}}});
    } else if (parent != nullptr) {
      parent->apply(news);
    } else if (changed != nullptr && (moves_epochs || news.of->codec)) {
      news.of->with(news.lane, [&](carried& shared) { shared.catch_up_with(news.value); });
    }
  }

  /// Writes how a branch's table differs from its parent's. Most often that is nothing.
  SLUICE_ON_DEMAND
  void save_differences(state_writer& out) const {
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const carried& own = entries[i].value;
      const carried& parents = (*parent)[entries[i]].value;
      const bool has_more = own.elements != parents.elements || own.captured != parents.captured;
      if (own.epoch == parents.epoch && !has_more) continue;
      out.write(i, own.epoch, has_more);
      if (has_more) write_value(out, *entries[i].of, own, parents);
    }
  }
  SLUICE_ON_DEMAND
  void restore_differences(const state_writer& saved) {
    for (entry& each : entries) each.value = (*parent)[each].value;  // The parent may have been restored since `copy`.
    state_reader in = state_access::reader(state_access::bytes(saved));
    while (!state_access::bytes(in).empty()) {
      entry& changed = entries[to_size(read_at_most(in, std::ssize(entries) - 1))];
      in.read(changed.value.epoch);
      if (in.read<bool>()) changed.value = read_value(in, *changed.of, changed.value);
    }
  }

  /// A cache's elements are left out if they are those of `base`.
  SLUICE_ON_DEMAND
  static void write_value(state_writer& out, const carryover& of, const carried& value, const carried& base) {
    out.write(value.seed, value.epoch, value.loops, value.captured.size());
    for (const captured_epoch& each : value.captured) out.write(each.key, each.seed, each.epoch);
    const bool has_own = value.elements && value.elements != base.elements && of.codec->write != nullptr;
    out.write(value.elements == base.elements, has_own);
    if (has_own) of.codec->write(out, value.elements.get());
  }
  SLUICE_ON_DEMAND
  static carried read_value(state_reader& in, const carryover& of, const carried& base) {
    carried value{in.read<std::int64_t>(), in.read<std::uint64_t>(), in.read<index_t>()};
    for (std::size_t left = read_length(in); left > 0; --left)
      value.captured.push_back({in.read<std::uint64_t>(), in.read<std::int64_t>(), in.read<std::uint64_t>()});
    if (in.read<bool>()) value.elements = base.elements;
    if (in.read<bool>()) {
      expect_state(of.codec && of.codec->read != nullptr);
      value.elements = of.codec->read(in);
    }
    return value;
  }

private:
  /// Where it is, or else where it belongs.
  SLUICE_ON_DEMAND
  std::vector<entry>::iterator place_of(carryover_use use) {
    auto at =
        std::partition_point(entries.begin(), entries.end(), [&](const entry& each) { return each.lane < use.lane; });
    while (at != entries.end() && at->lane == use.lane && at->of != use.of) ++at;
    return at;
  }
};

SLUICE_ON_DEMAND
void copy_epochs(epoch_table& table, const carryover_uses& uses, epoch_table* parent) { table.copy(uses, parent); }
SLUICE_PRECOMPILE(copy_epochs);

}  // namespace sluice::inline SLUICE_ABI::detail
