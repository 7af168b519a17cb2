#pragma once
#include <sluice/data/runtime/any_node.hpp>
#include <sluice/data/runtime/identity.hpp>
#include <sluice/data/runtime/upgrade.hpp>

// What a `dataset_iterator` does: starting passes, saving and restoring.
namespace sluice::inline SLUICE_ABI::detail {

/// The dataset that an iterator was made from.
struct iterator_source {
  shared_dataset dataset;
  std::shared_ptr<const any_node> node;

  [[nodiscard]] stage_info describe() const { return node->describe(detail_level::whole, -1); }
};

/// Iterators that share a name may have been made from different datasets, so the pass knows its own.
struct iterator_position {
  iterator_source source;
  owned_pass reading;
  iterator_state::counts count;
  /// With the digests, which are taken when the pass is first saved.
  std::optional<stage_info> stages;
};

struct iterator_cursor {
  fork_safe_mutex mutex;
  iterator_position position;
};

SLUICE_ON_DEMAND
iterator_position new_position(const iterator_source& source) {
  const pass_source from{
      source.dataset, source.node.get(),
      [](const void* node, carryover_uses& uses) { static_cast<const any_node*>(node)->find_carryovers(uses, -1); },
      [](const void* node, const context& where) -> any_cursor* {
        return static_cast<const any_node*>(node)->open(where).release();
      }};
  return {source, make_pass(from, source.node->has_saveable_cursor), {}, {}};
}

SLUICE_ON_DEMAND
void initialize_iterator(iterator_cursor& cursor, const iterator_source& source) {
  iterator_position fresh = new_position(source);  // And then the old one, which goes after the lock is free.
  const std::lock_guard lock(cursor.mutex);
  const iterator_position& old = cursor.position;
  // A loop that counts its steps has had every element without seeing the end.
  if (old.reading && old.count.steps + old.count.errors == old.source.node->size()) finish_pass(*old.reading);
  fresh.count.passes = old.count.passes + 1;
  std::swap(cursor.position, fresh);
}
SLUICE_PRECOMPILE(initialize_iterator);

/// `read(cursor, out)` reads an element, and is false at the end.
SLUICE_ON_DEMAND
void read_iterator(iterator_cursor& cursor, void* out, bool (*read)(any_cursor&, void*)) {
  const std::lock_guard lock(cursor.mutex);
  iterator_position& at = cursor.position;
  if (!at.reading) fail<failed_precondition>("next: the iterator is not initialized: call initialize() or restore it");
  any_cursor& reader = at.reading->cursor();
  try {
    read(reader, out) ? void(++at.count.steps) : finish_pass(*at.reading);
  } catch (const interrupted&) {
    throw;
  } catch (const io_error&) {
    throw;
  } catch (...) {
    ++at.count.errors;
    throw;
  }
}
SLUICE_PRECOMPILE(read_iterator);

SLUICE_ON_DEMAND
void save_iterator(iterator_cursor& cursor, const iterator_source& own, state_writer& out) {
  const std::lock_guard lock(cursor.mutex);
  iterator_position& at = cursor.position;
  const iterator_source& source = at.reading ? at.source : own;
  if (!at.reading || !at.stages) at.stages = source.describe();
  if (any_stage(*at.stages, [](const stage_info& each) { return !each.is_resumable; })) refuse_to_save();
  iterator_state saved{at.count, at.reading != nullptr, {}};
  const bool is_started = at.reading && at.reading->is_started();
  if (is_started) static_cast<saveable_cursor&>(at.reading->cursor()).save(saved.last);
  complete_state(saved.last, *at.stages, is_started ? &at.reading->epochs : nullptr, false);
  saved.save(out);
}
SLUICE_PRECOMPILE(save_iterator);

/// Every change is put off until the whole checkpoint has been read.
template <class Later = void>
void restore_iterator(const std::shared_ptr<iterator_cursor>& cursor, const iterator_source& source, state_reader& in) {
  struct restored {
    iterator_position position;
    epoch_table shared;
  };
  deferred<stage_info, Later> last = source.describe();
  iterator_state saved = read_iterator_state(in, last, false);
  match_mixtures(saved.last, last);
  const auto made = std::make_shared<restored>(restored{new_position(source), {}});
  pass& reading = *made->position.reading;
  reading.copy_epochs();
  made->shared = reading.epochs;
  accept_state(saved.last, std::move(last), "this one", reading.epochs, &made->shared);
  if (saved.last.is_open) {
    reading.restore([&](any_cursor& opened, postponed_steps& postponed) {
      stage_reader state(saved.last, postponed);
      static_cast<saveable_cursor&>(opened).restore(state);
    });
  } else {
    made->position.reading = saved.has_pass ? std::move(new_position(source).reading) : nullptr;
  }
  made->position.count = saved.count;
  state_access::defer(in, [cursor, made] {
    for (epoch_table::entry& each : made->shared.entries)
      each.of->with(each.lane, [&](carried& shared) { std::swap(shared, each.value); });
    const std::lock_guard lock(cursor->mutex);
    std::swap(cursor->position, made->position);
  });
}
SLUICE_PRECOMPILE(restore_iterator);

}  // namespace sluice::inline SLUICE_ABI::detail
