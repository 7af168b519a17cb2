#pragma once
#include <pthread.h>
#include <sluice/core/attributes.hpp>

#include <atomic>
#include <memory>
#include <mutex>

// A forked child has its parent's memory but none of its threads. These let it tell, so that it never waits for one.
namespace sluice::inline SLUICE_ABI::detail {

/// Above 0, and greater in a child than in its parent.
inline int process_generation() {
  static std::atomic<int> generation = 1;
  [[maybe_unused]] static const int registered = ::pthread_atfork(nullptr, nullptr, [] { ++generation; });
  return generation.load(std::memory_order_relaxed);
}

/// A mutex that is free in a forked child, whoever held it in the parent.
class fork_safe_mutex {
public:
  void lock() {
    const int current = process_generation();
    for (int seen = generation_.load(std::memory_order_acquire); seen != current; seen = generation_.load()) {
      if (seen != -current && generation_.compare_exchange_strong(seen, -current)) {
        std::construct_at(&mutex_);
        generation_ = current;
      }
    }
    mutex_.lock();
  }
  void unlock() { mutex_.unlock(); }

private:
  /// Negated while the mutex is being made again.
  std::atomic<int> generation_ = process_generation();
  std::mutex mutex_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
