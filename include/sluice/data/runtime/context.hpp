#pragma once
#include <sluice/core/threads/stop_signal.hpp>
#include <sluice/data/runtime/epoch_table.hpp>
#include <sluice/tensor/memory/pool.hpp>

// What a cursor is told of its pass, and of the stages after it.
namespace sluice::inline SLUICE_ABI::detail {

class read_ahead;
struct zip_branch;

inline constexpr index_t default_read_ahead_bytes = index_t{1} << 30;

/// What the last reader of a kind found, so that many short ones do not each start threads to learn it again.
struct reader_cost {
  const void* kind = nullptr;
  index_t jobs = 0;
  bool is_cheap = false;
};

/// What all the stages of one pass share.
struct pass_state {
  pool buffers;
  /// The pass may be asked to save itself.
  bool is_saveable = false;
  /// Cursors are being made only to be restored, so they must take no epoch.
  bool is_restoring = false;
  std::mutex costs_mutex;
  std::array<reader_cost, 16> costs{};
  /// The process that started its threads, or 0.
  std::atomic<int> generation = 0;

  /// Call before the pass first uses another thread.
  void note_threads() { generation.store(process_generation(), std::memory_order_relaxed); }
  /// Its threads were left behind in the parent process, perhaps in the middle of anything.
  [[nodiscard]] bool is_forked() const {
    const int started = generation.load(std::memory_order_relaxed);
    return started != 0 && started != process_generation();
  }
};

/// How far the order of a shuffle that is made for an inner dataset may vary.
enum class order_rule : std::uint8_t {
  any,
  /// The inner dataset keeps only some of it, and others may keep the rest.
  same_for_all_parts,
  /// A `split` divides it, so it must be the same in every pass.
  fixed,
};

/// What later stages do with an order, which decides how a random stage may draw it.
struct order_use {
  order_rule rule = order_rule::any;
  /// A stage that cannot work on an order that has no seed.
  const char* needs_seed = nullptr;
  /// A `shard` divides it among workers.
  bool is_sharded = false;
  /// A `take` keeps its start, or a `skip` its end, with no `repeat` between.
  bool is_taken = false;
  bool is_skipped = false;
  /// A `skip` or a `cache` follows, which could not check the inner datasets when it was built.
  bool checks_skip = false;
  bool checks_cache = false;
  /// Stands for all the stages that may end the pass before this one's end, or is 0.
  std::uint64_t limits = 0;
};

struct context {
  pass_state* pass = nullptr;
  epoch_table* epochs = nullptr;

  /// Requested when the threads that move this cursor are no longer wanted.
  stop_signal* stop = nullptr;
  /// A later stage whose threads this one may use.
  read_ahead* threads = nullptr;
  index_t read_ahead_bytes = default_read_ahead_bytes;
  /// Where a later stage would like batches to be, if their own options do not say.
  pool* batch_buffers = nullptr;

  /// The inner dataset of `flat_map` or `interleave` that this is in, and the branch of `zip`, if any.
  const part_keys* part = nullptr;
  const zip_branch* branch = nullptr;
  /// Of `distribute`, or -1.
  index_t lane = -1;
  /// Which share of a job's data this is, or -1. Random draws differ by it.
  index_t share = -1;
  order_use order{};

  [[nodiscard]] pool* buffers() const { return &pass->buffers; }
  [[nodiscard]] pool* buffers_for_batches() const { return batch_buffers != nullptr ? batch_buffers : buffers(); }

  /// For a loop that may never yield, so that dropping the pass does not hang.
  void check_wanted() const {
    if (stop != nullptr && stop->is_requested()) throw abandoned{};
  }
  /// For the input of a stage that may end first. `limit` tells it from other such stages.
  [[nodiscard]] context limited_by(std::uint64_t limit) const {
    context inner = *this;
    inner.order.limits = combine_hashes(order.limits, limit);
    return inner;
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
