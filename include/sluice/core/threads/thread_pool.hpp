#pragma once
#include <sluice/core/threads/cores.hpp>
#include <sluice/core/threads/fork.hpp>

#include <chrono>
#include <condition_variable>
#include <thread>
#include <vector>

// The process's threads. They are started as needed, run one request at a time, and end after a while without one.
namespace sluice::inline SLUICE_ABI::detail {

inline thread_local constinit bool is_pool_thread = false;

/// A function that any number of the pool's threads may be asked to run. All threaded work comes down to one of these.
struct thread_request {
  void (*run)(void*) noexcept;
  void* argument;
  /// How long a thread then looks for another before it sleeps. Waking it takes as long as a short one.
  std::chrono::microseconds linger{0};
  std::atomic<index_t> running = 0;
};

SLUICE_ON_DEMAND
class thread_pool {
public:
  /// Never destroyed, since a thread may outlive `main`. A forked child starts anew.
  static thread_pool& of_this_process() {
    static std::atomic<thread_pool*> current = nullptr;
    thread_pool* found = current;
    if (found != nullptr && found->generation_ == process_generation()) return *found;
    auto made = std::make_unique<thread_pool>();
    made->parents_ = found;
    return current.compare_exchange_strong(found, made.get()) ? *made.release() : *found;
  }

  /// Starts threads until that many are idle, or throws `io_error`.
  void reserve(index_t count) {
    const std::lock_guard lock(mutex_);
    add_threads(to_size(count));
  }

  /// Has `count` more threads run the function, or throws with none asked.
  void start(thread_request& wanted, index_t count = 1) {
    {
      const std::lock_guard lock(mutex_);
      add_threads(to_size(count));
      requests_.insert(requests_.end(), to_size(count), &wanted);
      pending_ = requests_.size();
    }
    for (index_t i = 0; i < count; ++i) requested_.notify_one();
  }

  /// Withdraws the requests that no thread has taken up, says how many those were, and waits for the others.
  std::size_t finish(thread_request& started) {
    std::unique_lock lock(mutex_);
    const std::size_t withdrawn = std::erase(requests_, &started);
    pending_ = requests_.size();
    const auto all_left = [&] { return started.running == 0; };
    poll(lock, started.linger, all_left);
    left_.wait(lock, all_left);
    return withdrawn;
  }

private:
  static void poll(std::unique_lock<std::mutex>& lock, std::chrono::microseconds time, const auto& ready) {
    if (time.count() == 0 || ready()) return;
    lock.unlock();
    const auto limit = std::chrono::steady_clock::now() + time;
    for (; std::chrono::steady_clock::now() < limit; std::this_thread::yield()) {
      if (ready() && lock.try_lock()) return;
    }
    lock.lock();
  }

  void add_threads(std::size_t spare) {
    try {
      for (; idle_ < requests_.size() + spare; ++idle_) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error& e) {
      fail<io_error>("threads: ", spare, " were asked for, but the system starts no more: ", e.code().message());
    }
  }

  void serve() {
    is_pool_thread = true;
    std::unique_lock lock(mutex_);
    const auto is_requested = [&] { return pending_ > 0; };
    while (requested_.wait_for(lock, std::chrono::seconds(1), is_requested)) {
      thread_request& current = *requests_.front();
      requests_.erase(requests_.begin());
      pending_ = requests_.size();
      --idle_;
      ++current.running;
      const std::chrono::microseconds linger = current.linger;
      lock.unlock();
      current.run(current.argument);
      lock.lock();
      ++idle_;
      if (--current.running == 0) left_.notify_all();
      poll(lock, linger, is_requested);
    }
    --idle_;
  }

  const int generation_ = process_generation();
  /// Kept reachable, or a leak checker would report it.
  const thread_pool* parents_ = nullptr;
  std::mutex mutex_;
  std::condition_variable requested_;
  std::condition_variable left_;
  std::vector<thread_request*> requests_;
  /// The number of requests, which can be read without the lock.
  std::atomic<std::size_t> pending_ = 0;
  std::size_t idle_ = 0;
};

}  // namespace sluice::inline SLUICE_ABI::detail
