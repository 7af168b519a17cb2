#pragma once
#include <sluice/data/runtime/context.hpp>
#include <sluice/data/runtime/stage_state.hpp>

// One reading of a pipeline, whatever its types.
namespace sluice::inline SLUICE_ABI::detail {

/// A pipeline's cursor. The class that derives from this one also has the elements.
struct any_cursor {
  any_cursor() = default;
  any_cursor(const any_cursor&) = delete;
  any_cursor& operator=(const any_cursor&) = delete;
  virtual ~any_cursor() = default;
};

/// What the copies of one dataset share, beside its stages.
struct dataset_core {
  dataset_core() = default;
  dataset_core(const dataset_core&) = delete;
  dataset_core& operator=(const dataset_core&) = delete;
  virtual ~dataset_core() = default;

  /// The loops begun. Random stages keep their own count, which datasets that are built on them share.
  mutable std::atomic<index_t> loops = 0;
};

using shared_dataset = std::shared_ptr<const dataset_core>;

/// Takes the dataset over. A `make_shared` would be compiled again for each stage.
SLUICE_ON_DEMAND
shared_dataset share_dataset(const dataset_core* made) { return shared_dataset(made); }
SLUICE_PRECOMPILE(share_dataset);

/// How a pass gets at its pipeline.
struct pass_source {
  shared_dataset dataset;
  const void* node;
  void (*find_carryovers)(const void* node, carryover_uses&);
  any_cursor* (*open)(const void* node, const context&);
};

class pass {
public:
  pass(pass_source source, bool is_saveable) : source_(std::move(source)) { state.is_saveable = is_saveable; }

  pass_state state;
  /// At the reader's position, once the pass has been read.
  epoch_table epochs;

  /// The first call takes the pass's epochs.
  SLUICE_ON_DEMAND
  any_cursor& cursor();
  [[nodiscard]] bool is_started() const { return cursor_ != nullptr; }

  /// Call on reaching the end.
  SLUICE_ON_DEMAND
  SLUICE_COLD void finish() {
    if (!cursor_ || !epochs.moves_epochs || std::exchange(is_finished_, true)) return;
    for (const epoch_table::entry& each : epochs.entries)
      each.of->with(each.lane, [](carried& shared) { shared.is_unfinished = false; });
  }

  /// Fills `epochs` from the stages. A caller that then changes them has named the loop, and no count moves.
  SLUICE_ON_DEMAND
  SLUICE_COLD void copy_epochs() {
    carryover_uses uses;
    source_.find_carryovers(source_.node, uses);
    epochs.copy(uses, nullptr);
    has_epochs_ = true;
  }

  /// `read(cursor, postponed)` restores the new cursor. `epochs` must be the saved ones.
  void restore(const auto& read) {
    state.is_restoring = epochs.moves_epochs = true;
    cursor_.reset(source_.open(source_.node, {&state, &epochs}));
    read(*cursor_, postponed_);
    state.is_restoring = false;
  }

  SLUICE_ON_DEMAND
  SLUICE_COLD void prepare() {
    if (state.is_forked())
      fail<failed_precondition>("pass: its threads are in the parent of this process: begin a new pass after fork");
    if (!cursor_) start();

    for (; next_step_ < postponed_.size(); ++next_step_) postponed_[next_step_]();
    is_ready_ = true;
  }

private:
  SLUICE_ON_DEMAND
  void start() {
    const bool is_named = has_epochs_;
    if (!is_named) {
      epochs.entries.clear();
      copy_epochs();
      has_epochs_ = false;
      for (epoch_table::entry& each : epochs.entries) each.last_stop = each.value.is_unfinished ? 1 : each.value.limits;
    }
    epochs.moves_epochs = !is_named;
    cursor_.reset(source_.open(source_.node, {&state, &epochs}));
    if (is_named) return;
    ++source_.dataset->loops;
    for (const epoch_table::entry& each : epochs.entries)
      each.of->with(each.lane, [](carried& shared) { ++shared.loops, shared.is_unfinished = true; });
  }

  pass_source source_;
  std::unique_ptr<any_cursor> cursor_;
  postponed_steps postponed_;
  std::size_t next_step_ = 0;
  bool has_epochs_ = false;
  bool is_ready_ = false;
  bool is_finished_ = false;
};

SLUICE_ON_DEMAND
void prepare_pass(pass& reading) { reading.prepare(); }
SLUICE_PRECOMPILE(prepare_pass);

SLUICE_ON_DEMAND
void finish_pass(pass& reading) { reading.finish(); }
SLUICE_PRECOMPILE(finish_pass);

template <class>
any_cursor& pass::cursor() {
  if (!is_ready_ || state.is_forked()) [[unlikely]]
    prepare_pass(*this);
  return *cursor_;
}

/// In a forked child, what the parent's threads were using is left as it is.
SLUICE_ON_DEMAND
void drop_pass(pass* done) {
  if (!done->state.is_forked()) delete done;
}
SLUICE_PRECOMPILE(drop_pass);

struct pass_dropper {
  void operator()(auto* done) const { drop_pass(done); }
};
using owned_pass = std::unique_ptr<pass, pass_dropper>;

SLUICE_ON_DEMAND
owned_pass make_pass(pass_source source, bool is_saveable) {
  return owned_pass(new pass(std::move(source), is_saveable));
}
SLUICE_PRECOMPILE(make_pass);

}  // namespace sluice::inline SLUICE_ABI::detail
