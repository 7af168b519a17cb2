#pragma once
#include <sluice/data/engine/read_ahead.hpp>
#include <sluice/tensor/memory/pool.hpp>

#include <optional>

namespace sluice::detail {

/// A number greater than any that an earlier call gave.
inline std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> serial = 0;
  return ++serial;
}

struct pass_mode {
  /// If set, epochs count from here in `epochs_read`, and the datasets' own counters are left alone.
  std::optional<index_t> first_epoch{};
  /// The pass may be asked to save itself.
  bool saveable = false;
  /// Cursors are being made only to be restored, so they must take no epoch.
  bool restoring = false;
};

/// What all the stages of one pass share.
struct pass_state : pass_mode {
  SLUICE_NOINLINE explicit pass_state(const pass_mode& mode) : pass_mode(mode) {}

  pool buffers;
  /// Tells the datasets built during this pass, which nothing else can see, from older ones.
  std::uint64_t serial = next_serial();
  /// Pairs of an epoch counter's serial and how many of its epochs this pass has begun.
  std::vector<index_t> epochs_read;
};

/// Where a stage puts its batches: in the user's memory resource if there is one, and else with the rest of the pass.
class batch_memory {
public:
  SLUICE_NOINLINE batch_memory(std::pmr::memory_resource* source, pass_state* pass)
      : own_(source != nullptr ? shared<pool>::make(SIZE_MAX, source) : shared<pool>()),
        buffers_(own_ ? own_.get() : &pass->buffers) {}

  [[nodiscard]] pool* buffers() const { return buffers_; }

private:
  shared<pool> own_;
  pool* buffers_;
};

/// Where a cursor runs: in which pass, and under which read-ahead, if any.
struct context {
  pass_state* pass = nullptr;
  read_ahead* ahead = nullptr;

  [[nodiscard]] pool* buffers() const { return &pass->buffers; }

  /// Call before changing a shared state that was made at `serial`.
  void wait_for_reader(std::uint64_t serial) const {
    if (ahead != nullptr && serial < pass->serial) ahead->wait_for_reader();
  }
  void check_wanted() const {
    if (ahead != nullptr) ahead->check_wanted();
  }
};

}  // namespace sluice::detail
