#pragma once
#include <sluice/core/integer.hpp>

#include <algorithm>
#include <atomic>
#include <vector>

// What an `ordered_queue` moves. A *job* is what its reader takes at a time, such as an element or a batch. A job has
// *items*, such as a batch's rows, which different threads may compute. A *task* is a run of neighbouring jobs.
namespace sluice::inline SLUICE_ABI::detail {

template <class Job>
struct task {
  struct slot {
    Job job;
    std::atomic<bool> is_ready = false;
  };

  explicit task(index_t capacity) : slots(to_size(capacity)) {}

  std::vector<slot> slots;
  /// How many jobs have been pulled, and how many items these have.
  index_t jobs = 0;
  std::atomic<index_t> items = 0;
  /// The items that some thread has taken on, and how many threads are at them.
  std::atomic<index_t> claimed = 0;
  index_t workers = 0;
  bool is_pulled = false;
  /// The reader has waited long for it, so each job is handed over as soon as it is ready.
  std::atomic<bool> is_awaited = false;

  void reset() {
    for (index_t i = 0; i < jobs; ++i) slots[to_size(i)].is_ready.store(false, std::memory_order_relaxed);
    items = claimed = jobs = 0;
    is_awaited = is_pulled = false;
  }
  [[nodiscard]] bool is_ready(index_t job) const {
    return job < std::ssize(slots) && slots[to_size(job)].is_ready.load(std::memory_order_acquire);
  }
  [[nodiscard]] index_t unclaimed() const {
    return items.load(std::memory_order_relaxed) - claimed.load(std::memory_order_relaxed);
  }
  [[nodiscard]] bool is_done() const { return is_pulled && workers == 0 && unclaimed() == 0; }

  /// Up to `count` items, as the first and the one past the last.
  std::pair<index_t, index_t> claim(index_t count) {
    index_t first = claimed.load(std::memory_order_relaxed);
    for (;;) {
      const index_t last = std::min(first + count, items.load(std::memory_order_acquire));
      if (first >= last) return {first, first};
      if (claimed.compare_exchange_weak(first, last, std::memory_order_relaxed)) return {first, last};
    }
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
