#pragma once
#include <sluice/core/integer.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace sluice::detail {

/// Unwinds a worker whose pass was dropped. No reader ever sees it.
struct abandoned {};

/// Threads that work ahead of one reader. Tasks are *pulled* one at a time, in order, then *worked* on
/// in parallel, and reach the reader in order.
class read_ahead {
public:
  struct task {
    task() = default;
    task(const task&) = delete;
    task& operator=(const task&) = delete;
    virtual ~task() = default;

    task* next = nullptr;
    bool done = false;
    /// Set by `pull`: no task follows this one.
    bool last = false;
    /// Its pull called `wait_for_reader`.
    bool waited = false;
  };

  struct client {
    client() = default;
    client(const client&) = delete;
    client& operator=(const client&) = delete;
    virtual ~client() = default;

    virtual std::unique_ptr<task> make_task() = 0;
    virtual void pull(task&) noexcept = 0;
    virtual void work(task&) noexcept = 0;
  };

  /// `outer` is the read-ahead whose worker is this one's reader, if any.
  read_ahead(read_ahead* outer, index_t depth) : outer_(outer), depth_(depth) {}
  read_ahead(const read_ahead&) = delete;
  read_ahead& operator=(const read_ahead&) = delete;
  ~read_ahead() = default;

  void start(client& source, index_t threads) {
    while (std::ssize(workers_) < threads) workers_.emplace_back([this, &source] { run(source); });
  }
  [[nodiscard]] bool started() const { return !workers_.empty(); }

  /// Waits for the calls under way, and starts no more.
  void stop() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    has_room_.notify_all();
    reader_waits_.notify_all();
    for (std::thread& worker : workers_) worker.join();
    workers_.clear();
  }

  /// The next task, which is the reader's until its next call.
  task& next() {
    std::unique_lock lock(mutex_, std::defer_lock);
    acquire(lock);
    if (held_ != nullptr) held_->next = std::exchange(spare_, held_);
    held_ = nullptr;
    if (!front_is_done()) await_front(lock);
    if (!front_is_done()) std::rethrow_exception(failure_);
    held_ = std::exchange(front_, front_->next);
    --done_;
    if (--queued_ <= depth_ / 2) has_room_.notify_one();
    return *held_;
  }

  /// For a worker about to change what outlives the pass, such as an epoch counter: waits until the reader
  /// wants the very task being pulled. The change then happens just when it would without read-ahead.
  void wait_for_reader() {
    for (read_ahead* level = this; level != nullptr; level = level->outer_) {
      std::unique_lock lock(level->mutex_);
      if (level->pulling_ == nullptr) continue;  // Not started: the caller is the reader.
      level->pulling_->waited = true;
      level->has_task_.notify_one();
      level->reader_waits_.wait(lock, [level] {
        return level->stopping_ || (level->reader_ != reader::away && level->front_ == level->pulling_);
      });
      if (level->stopping_) throw abandoned{};
    }
  }

  /// For a loop that may never yield, so that dropping the pass does not hang.
  void check_wanted() const {
    for (const read_ahead* level = this; level != nullptr; level = level->outer_) {
      if (level->stopping_.load(std::memory_order_relaxed)) throw abandoned{};
    }
  }

private:
  enum class reader : std::uint8_t { away, patient, waiting };

  /// The lock is held for nanoseconds and a sleep costs tens of microseconds.
  static void acquire(std::unique_lock<std::mutex>& lock) {
    for (int attempt = 0; attempt < 200; ++attempt) {
      if (lock.try_lock()) return;
      relax();
    }
    lock.lock();
  }
  static void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }

  [[nodiscard]] bool front_is_done() const { return front_ != nullptr && front_->done; }

  /// Waking the reader for each small task would cost more than the task, so at first it waits for half
  /// a queue of them.
  [[nodiscard]] bool reader_can_go() const {
    if (!front_is_done()) return failure_ && front_ == nullptr;
    return reader_ == reader::waiting || done_ >= depth_ / 2 || finished_ || (pulling_ != nullptr && pulling_->waited);
  }
  void await_front(std::unique_lock<std::mutex>& lock) {
    reader_ = reader::patient;
    reader_waits_.notify_all();
    has_room_.notify_one();
    if (!has_task_.wait_for(lock, std::chrono::milliseconds(1), [this] { return reader_can_go(); })) {
      reader_ = reader::waiting;
      has_task_.wait(lock, [this] { return reader_can_go(); });
    }
    reader_ = reader::away;
  }

  task* enqueue(client& source) {
    task* fresh = spare_ != nullptr ? std::exchange(spare_, spare_->next) : all_.emplace_back(source.make_task()).get();
    fresh->next = nullptr;
    fresh->done = fresh->last = fresh->waited = false;
    (front_ == nullptr ? front_ : back_->next) = fresh;
    back_ = fresh;
    ++queued_;
    return fresh;
  }

  /// False if there is nothing more to do.
  bool await_turn(std::unique_lock<std::mutex>& lock) {
    for (int attempt = 0; attempt < 50 && pulling_ != nullptr; ++attempt) {  // A pull is usually brief.
      lock.unlock();
      relax();
      acquire(lock);
    }
    has_room_.wait(lock, [this] { return stopping_ || finished_ || (pulling_ == nullptr && queued_ < depth_); });
    return !stopping_ && !finished_;
  }

  void run(client& source) noexcept {
    std::unique_lock lock(mutex_);
    try {
      while (await_turn(lock)) {
        task* current = pulling_ = enqueue(source);
        lock.unlock();
        source.pull(*current);
        acquire(lock);
        pulling_ = nullptr;
        finished_ = current->last;
        if (queued_ < depth_) has_room_.notify_one();
        lock.unlock();
        source.work(*current);
        acquire(lock);
        current->done = true;
        ++done_;
        if (reader_ != reader::away && reader_can_go()) has_task_.notify_one();
      }
    } catch (...) {  // Out of memory for a task.
      failure_ = std::current_exception();
      finished_ = true;
      has_task_.notify_one();
    }
  }

  read_ahead* outer_;
  index_t depth_;
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_task_;
  std::condition_variable reader_waits_;
  std::vector<std::unique_ptr<task>> all_;
  task* front_ = nullptr;
  task* back_ = nullptr;
  task* pulling_ = nullptr;
  task* held_ = nullptr;
  task* spare_ = nullptr;
  index_t queued_ = 0;
  index_t done_ = 0;
  reader reader_ = reader::away;
  bool finished_ = false;
  std::atomic<bool> stopping_ = false;
  std::exception_ptr failure_;
  std::vector<std::thread> workers_;
};

}  // namespace sluice::detail
