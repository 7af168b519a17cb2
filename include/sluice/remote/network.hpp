#pragma once
#include <sluice/core/threads/fork.hpp>
#include <sluice/remote/connection.hpp>

#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <thread>

// A process's connections, and the threads that fetch on them. These mostly wait, so they are not the pool's.
namespace sluice::inline SLUICE_ABI::detail::remote {

class network {
public:
  /// A forked child gets its own, and leaves its parent's sockets alone.
  static network& of_this_process() {
    static fork_safe_mutex mutex;
    const std::lock_guard lock(mutex);
    if (latest == nullptr) {
      curl_global_init(CURL_GLOBAL_DEFAULT);
      (void)std::atexit([] { latest.load()->close(); });  // Before the TLS library's own handler.
    }
    if (latest == nullptr || latest.load()->generation_ != process_generation()) latest = new network(latest);
    return *latest;
  }

  reply perform(const request& wanted, const remote_options& options, receiver* to) {
    std::unique_lock lock(mutex_);
    std::unique_ptr<connection> used = idle_.empty() ? std::make_unique<connection>() : std::move(idle_.back());
    if (!idle_.empty()) idle_.pop_back();
    lock.unlock();
    reply got = used->perform(wanted, options, to);
    lock.lock();
    idle_.push_back(std::move(used));
    return got;
  }

  /// Runs `work`, which must not throw, once fewer than `limit` others are running.
  void start(std::function<void()> work, index_t limit, bool is_urgent) {
    std::unique_lock lock(mutex_);
    if (is_closed_) return lock.unlock(), is_urgent ? work() : void();
    limit_ = to_size(limit);
    is_urgent ? waiting_.push_front(std::move(work)) : waiting_.push_back(std::move(work));
    if (threads_.size() < std::min(limit_, running_ + waiting_.size())) threads_.emplace_back([this] { serve(); });
    changed_.notify_one();
  }

  /// The process is ending, so its threads are to give up.
  [[nodiscard]] static bool is_closing() { return is_ending; }

private:
  explicit network(const network* parent) : parent_(parent) {}

  void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [&] { return is_closed_ || (!waiting_.empty() && running_ < limit_); });
      if (is_closed_) return;
      std::function<void()> work = std::move(waiting_.front());
      waiting_.pop_front();
      ++running_;
      lock.unlock();
      std::exchange(work, nullptr)();
      lock.lock();
      --running_;
    }
  }

  void close() {
    if (generation_ != process_generation()) return;
    std::unique_lock lock(mutex_);
    is_closed_ = is_ending = true;
    lock.unlock();
    changed_.notify_all();
    for (std::thread& each : threads_) each.join();
    is_ending = false;
  }

  static inline std::atomic<network*> latest = nullptr;
  static inline std::atomic<bool> is_ending = false;

  /// Never freed, but not lost either.
  [[maybe_unused]] const network* parent_;
  int generation_ = process_generation();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::unique_ptr<connection>> idle_;
  std::deque<std::function<void()>> waiting_;
  std::vector<std::thread> threads_;
  std::size_t limit_ = 1;
  std::size_t running_ = 0;
  bool is_closed_ = false;
};

}  // namespace sluice::inline SLUICE_ABI::detail::remote
