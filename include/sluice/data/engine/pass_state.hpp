#pragma once
#include <sluice/core/threads/fork.hpp>
#include <sluice/data/engine/read_ahead.hpp>
#include <sluice/tensor/memory/pool.hpp>

#include <optional>

// What all the stages of one pass share.
namespace sluice::detail {

struct pass_mode {
  /// If set, epochs count from here in `epochs_read`, and the datasets' own counters are left alone.
  std::optional<index_t> first_epoch{};
  /// The pass may be asked to save itself.
  bool saveable = false;
  /// Cursors are being made only to be restored, so they must take no epoch.
  bool restoring = false;
};

struct reader_cost {
  const void* kind = nullptr;
  index_t units = 0;
  bool is_cheap = false;
};

/// What the last reader of each kind found, so that many short ones do not each start threads to learn it again.
class reader_costs {
public:
  [[nodiscard]] reader_cost find(const void* kind) {
    const std::lock_guard lock(mutex_);
    return place_of(kind);
  }
  void note(const reader_cost& cost) {
    const std::lock_guard lock(mutex_);
    place_of(cost.kind) = cost;
  }

private:
  /// When all are taken, the last is shared.
  reader_cost& place_of(const void* kind) {
    for (reader_cost& each : costs_) {
      if (each.kind == kind || each.kind == nullptr) return each;
    }
    return costs_.back() = {};
  }

  std::mutex mutex_;
  std::array<reader_cost, 16> costs_{};
};

struct pass_state : pass_mode {
  SLUICE_NOINLINE explicit pass_state(const pass_mode& mode) : pass_mode(mode) {}

  /// Call before the pass first uses another thread.
  void note_threads() { generation.store(process_generation(), std::memory_order_relaxed); }
  /// Its threads were left behind in the parent process, perhaps in the middle of anything.
  [[nodiscard]] bool is_forked() const {
    const int started = generation.load(std::memory_order_relaxed);
    return started != 0 && started != process_generation();
  }

  pool buffers;
  /// Tells the datasets built during this pass, which nothing else can see, from older ones.
  std::uint64_t serial = next_serial();
  /// Triples of an epoch counter's serial, a lane, and how many of their epochs this pass has begun.
  std::vector<index_t> epochs_read;
  reader_costs costs;
  std::atomic<int> generation = 0;
};

/// Where a stage puts its batches: in the user's memory resource if there is one, and else with the rest of the pass.
class batch_memory {
public:
  SLUICE_NOINLINE batch_memory(std::pmr::memory_resource* source, pass_state* pass)
      : own_(source != nullptr ? std::make_shared<pool>(SIZE_MAX, source) : std::shared_ptr<pool>()),
        buffers_(own_ ? own_.get() : &pass->buffers) {}

  [[nodiscard]] pool* buffers() const { return buffers_; }

private:
  std::shared_ptr<pool> own_;
  pool* buffers_;
};

}  // namespace sluice::detail
