#pragma once
#include <sluice/core/threads.hpp>

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <concepts>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

// Growing a tree is many short parallel steps. A thread started for each often waits on its parent's core, so the
// helpers stay for a moment, to take the next step's work.
namespace sluice {

struct parallel_options {
  detail::integer threads = 1;
};

/// Callable with the first position of a share and the one past its last.
template <class F>
concept share_function = std::invocable<const F&, index_t, index_t>;

namespace detail {

class helper_threads {
public:
  /// Work that any number of threads may join, and that the caller can finish alone.
  struct errand {
    void (*run)(const void*) noexcept;
    const void* argument;
    std::atomic<index_t> helping = 0;
  };

  /// Never destroyed, since a helper may outlive `main`. A forked child has none of the threads, and starts anew.
  static helper_threads& of_this_process() {
    static std::atomic<helper_threads*> current = nullptr;
    helper_threads* found = current;
    if (found != nullptr && found->process_ == ::getpid()) return *found;
    auto made = std::make_unique<helper_threads>();
    return current.compare_exchange_strong(found, made.get()) ? *made.release() : *found;
  }

  /// Runs `job` here and on up to `wanted` helpers, and returns when all have left it.
  void run(errand& job, std::size_t wanted) {
    invite(job, wanted);
    job.run(job.argument);
    std::unique_lock lock(mutex_);
    pending_ -= std::erase(invitations_, &job);
    const auto all_left = [&] { return job.helping == 0; };
    poll(lock, all_left);
    left_.wait(lock, all_left);
  }

private:
  /// Waking a thread takes about as long as a short step, so it looks for a while before it sleeps.
  static void poll(std::unique_lock<std::mutex>& lock, const auto& ready) {
    lock.unlock();
    const auto limit = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
    for (; std::chrono::steady_clock::now() < limit; std::this_thread::yield()) {
      if (ready() && lock.try_lock()) return;
    }
    lock.lock();
  }

  void invite(errand& job, std::size_t wanted) {
    const std::lock_guard lock(mutex_);
    invitations_.insert(invitations_.end(), wanted, &job);
    pending_ += wanted;
    try {
      for (; idle_ < invitations_.size(); ++idle_) std::thread([this] { serve(); }).detach();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the threads that there are do the work
    }
    invited_.notify_all();
  }

  void serve() {
    std::unique_lock lock(mutex_);
    const auto is_invited = [&] { return pending_ > 0; };
    for (;; ++idle_) {
      poll(lock, is_invited);
      const bool has_work = invited_.wait_for(lock, std::chrono::milliseconds(100), is_invited);
      --idle_;
      if (!has_work) return;
      errand& job = *invitations_.back();
      invitations_.pop_back();
      --pending_;
      ++job.helping;
      lock.unlock();
      job.run(job.argument);
      lock.lock();
      --job.helping;
      left_.notify_all();
    }
  }

  const ::pid_t process_ = ::getpid();
  std::mutex mutex_;
  std::condition_variable invited_;
  std::condition_variable left_;
  std::vector<errand*> invitations_;
  /// The number of invitations, which can be read without the lock.
  std::atomic<std::size_t> pending_ = 0;
  std::size_t idle_ = 0;
};

}  // namespace detail

/// Calls `work(first, end)` once for each of `threads` even shares of [0, count), leaving out empty ones, on the
/// threads that the accumulator uses. If any throw, the earliest share's error is thrown once all have ended.
template <share_function F>
void parallel_for(detail::integer count, const F& work, const parallel_options& options = {}) {
  const index_t total = count;
  if (total < 0) detail::fail("parallel_for: expected a count of at least 0, got ", total);
  const index_t shares = std::min(total, detail::thread_count("parallel_for", options.threads));
  if (shares == 1) work(index_t{0}, total);
  if (shares <= 1) return;

  const auto start = [&](index_t share) { return (total / shares * share) + (total % shares * share / shares); };
  std::vector<std::exception_ptr> errors(detail::to_size(shares));
  std::atomic<index_t> next = 0;
  const auto take_shares = [&] {
    for (index_t share = next++; share < shares; share = next++) {
      try {
        work(start(share), start(share + 1));
      } catch (...) {
        errors[detail::to_size(share)] = std::current_exception();
      }
    }
  };
  detail::helper_threads::errand job{
      [](const void* erased) noexcept { (*static_cast<decltype(&take_shares)>(erased))(); }, &take_shares};
  detail::helper_threads::of_this_process().run(job, detail::to_size(shares - 1));
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace sluice
