#pragma once
#include <sluice/core/integer.hpp>

#include <algorithm>
#include <atomic>
#include <vector>

// What an `ordered_queue` moves. A *unit* is what its reader takes at a time, such as an element or a batch. A unit has
// *items*, such as a batch's rows, which different threads may compute. A *task* is a run of neighbouring units.
namespace sluice::detail {

class ordered_queue;

class task {
public:
  struct pulled {
    /// 0 if there was no unit. Fewer than a full unit's end the task.
    index_t items;
    /// How far the input moved.
    index_t places;
    bool is_last;
  };

  explicit task(index_t capacity) : ready_(to_size(capacity)) {}
  task(const task&) = delete;
  task& operator=(const task&) = delete;
  virtual ~task() = default;

  /// Reads the input for a unit. These calls are made one at a time, in order.
  virtual pulled pull(index_t unit) noexcept = 0;
  /// Computes some items, counted from the task's first, and marks each unit that this finishes. `usual_bytes` is a
  /// unit's size so far, or 0. Returns the size of a unit that it finished, or 0.
  virtual std::size_t work(index_t first, index_t last, std::size_t usual_bytes) noexcept = 0;

protected:
  void mark_ready(index_t unit) { ready_[to_size(unit)].store(true, std::memory_order_release); }

private:
  friend ordered_queue;

  void reset() {
    for (index_t unit = 0; unit < std::min<index_t>(units_ + 1, std::ssize(ready_)); ++unit)
      ready_[to_size(unit)].store(false, std::memory_order_relaxed);
    items_ = claimed_ = units_ = 0;
    is_awaited_ = is_pulled_ = false;
  }
  [[nodiscard]] bool is_ready(index_t unit) const {
    return unit < std::ssize(ready_) && ready_[to_size(unit)].load(std::memory_order_acquire);
  }
  [[nodiscard]] index_t unclaimed() const {
    return items_.load(std::memory_order_relaxed) - claimed_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] bool is_done() const { return is_pulled_ && workers_ == 0 && unclaimed() == 0; }

  /// Up to `count` items, as the first and the one past the last.
  std::pair<index_t, index_t> claim(index_t count) {
    index_t first = claimed_.load(std::memory_order_relaxed);
    for (;;) {
      const index_t last = std::min(first + count, items_.load(std::memory_order_acquire));
      if (first >= last) return {first, first};
      if (claimed_.compare_exchange_weak(first, last, std::memory_order_relaxed)) return {first, last};
    }
  }

  std::vector<std::atomic<bool>> ready_;
  std::atomic<index_t> items_ = 0;
  std::atomic<index_t> claimed_ = 0;
  /// The reader has waited long for it, so each unit is handed over as soon as it is ready.
  std::atomic<bool> is_awaited_ = false;
  index_t units_ = 0;
  index_t workers_ = 0;
  bool is_pulled_ = false;
};

struct unit_place {
  task* from = nullptr;
  index_t unit = 0;
};

}  // namespace sluice::detail
