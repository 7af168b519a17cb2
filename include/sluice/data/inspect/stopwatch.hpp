#pragma once
#include <sluice/core/integer.hpp>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <string>
#include <utility>

// Charges each thread's time to the stage that it is in.
namespace sluice::inline SLUICE_ABI::detail {

inline index_t nanoseconds(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return (now.tv_sec * 1'000'000'000) + now.tv_nsec;
}

struct stage_account {
  stage_account(std::string last, std::string all) : name(std::move(last)), pipeline(std::move(all)) {}

  std::string name;
  std::string pipeline;
  std::atomic<index_t> elements = 0;
  std::atomic<index_t> busy = 0;
  std::atomic<index_t> waiting = 0;
};

/// While it lives, this thread's time goes to one account, or to none. An inner one suspends an outer one.
class stopwatch {
public:
  explicit stopwatch(stage_account* account) : outer_(switch_to(account)) {}
  stopwatch(const stopwatch&) = delete;
  stopwatch& operator=(const stopwatch&) = delete;
  ~stopwatch() { switch_to(outer_); }

  [[nodiscard]] static bool is_idle() { return local.account == nullptr; }

private:
  struct thread_clock {
    stage_account* account;
    index_t since;
    /// When the thread's processor time was last read, and how far that lagged the clock.
    index_t sampled;
    index_t lag;
  };
  static inline thread_local constinit thread_clock local{};

  /// Waiting is time off the processor. Reading that takes a system call, so it is done every 50 microseconds at
  /// most, which still lays any longer wait at the right stage's door.
  SLUICE_NOINLINE static stage_account* switch_to(stage_account* next) {
    const index_t now = nanoseconds();
    const index_t elapsed = now - std::exchange(local.since, now);
    index_t waited = 0;
    if (now - local.sampled > 50'000) {
      const index_t lag = now - nanoseconds(CLOCK_THREAD_CPUTIME_ID);
      waited = std::clamp<index_t>(lag - std::exchange(local.lag, lag), 0, elapsed);
      local.sampled = now;
    }
    if (local.account != nullptr) local.account->busy.fetch_add(elapsed - waited, std::memory_order_relaxed);
    if (local.account != nullptr && waited > 0) local.account->waiting.fetch_add(waited, std::memory_order_relaxed);
    return std::exchange(local.account, next);
  }

  stage_account* outer_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
