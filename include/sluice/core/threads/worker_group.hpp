#pragma once
#include <sluice/core/threads/thread_pool.hpp>

#include <exception>

// A limit on how many of the pool's threads serve some queues at once. A thread stays while any of them has work.
namespace sluice::detail {

class worker_group {
public:
  struct demand {
    /// How many more threads could be kept busy.
    index_t threads = 0;
    /// The queue with the least is served first.
    index_t lead = 0;
  };

  /// Both are called with the group's mutex held.
  struct queue {
    queue() = default;
    queue(const queue&) = delete;
    queue& operator=(const queue&) = delete;
    virtual ~queue() = default;

    virtual demand wants() = 0;
    /// Does one piece of work, for which it lets go of the lock.
    virtual void serve(std::unique_lock<std::mutex>& lock) noexcept = 0;
  };

  /// While it lives, a worker that waits for other workers does not count, or they might never run.
  /// No group's mutex may be held when it is made or destroyed.
  class waiting {
  public:
    waiting() {
      if (group_ == nullptr) return;
      const std::lock_guard lock(group_->mutex);
      --group_->active_;
      group_->add_workers();
    }
    waiting(const waiting&) = delete;
    waiting& operator=(const waiting&) = delete;
    ~waiting() {
      if (group_ == nullptr) return;
      const std::lock_guard lock(group_->mutex);
      ++group_->active_;
    }

  private:
    worker_group* group_ = current;
  };

  explicit worker_group(index_t limit) : limit_(limit) {}
  worker_group(const worker_group&) = delete;
  worker_group& operator=(const worker_group&) = delete;
  ~worker_group() {
    if (pool_ != nullptr) pool_->finish(job_);
  }

  [[nodiscard]] index_t limit() const { return limit_; }
  [[nodiscard]] static bool is_worker() { return current != nullptr; }

  /// Guards the group and its queues. It must be held for all that follows.
  std::mutex mutex;

  /// The first call throws if the system cannot give all the threads.
  void add(queue& served) {
    if (pool_ == nullptr) {
      thread_pool::of_this_process().reserve(limit_);
      pool_ = &thread_pool::of_this_process();
    }
    queues_.push_back(&served);
  }
  void remove(queue& served) { std::erase(queues_, &served); }

  /// A worker that has waited may be one too many, and should then leave.
  [[nodiscard]] bool is_over_limit() const { return active_ > limit_; }

  /// Asks for as many threads as there is work for.
  void add_workers() noexcept {
    index_t wanted = 0;
    const index_t room = limit_ - active_;
    for (std::size_t i = 0; i < queues_.size() && wanted < room && requested_ < room; ++i)
      wanted += queues_[i]->wants().threads;
    wanted = std::min(wanted, room) - requested_;
    if (wanted <= 0) return;
    try {
      pool_->start(job_, wanted);
      requested_ += wanted;
      failure_ = nullptr;
    } catch (...) {
      failure_ = std::current_exception();
    }
  }
  /// Throws why a thread could not be had, if none is left to go on.
  void check_progress() {
    if (failure_ && active_ + requested_ == 0) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

private:
  queue* most_urgent() {
    queue* best = nullptr;
    index_t least = max_index;
    for (queue* each : queues_) {
      const demand found = each->wants();
      if (found.threads == 0 || found.lead >= least) continue;
      best = each;
      least = found.lead;
    }
    return best;
  }

  static void work(void* self) noexcept {
    worker_group& group = *(current = static_cast<worker_group*>(self));
    std::unique_lock lock(group.mutex);
    --group.requested_;
    ++group.active_;
    for (queue* next = nullptr; !group.is_over_limit() && (next = group.most_urgent()) != nullptr;) next->serve(lock);
    --group.active_;
    current = nullptr;
  }

  static inline thread_local constinit worker_group* current = nullptr;

  index_t limit_;
  index_t active_ = 0;
  index_t requested_ = 0;
  std::vector<queue*> queues_;
  std::exception_ptr failure_;
  thread_pool* pool_ = nullptr;
  thread_pool::job job_{&work, this, std::chrono::microseconds(30)};
};

}  // namespace sluice::detail
