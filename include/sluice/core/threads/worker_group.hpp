#pragma once
#include <sluice/core/threads/thread_pool.hpp>

#include <exception>
#include <list>

// A limit on how many of the pool's threads serve some queues at once. A thread stays while any of them has work.
namespace sluice::inline SLUICE_ABI::detail {

SLUICE_ON_DEMAND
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

  private:
    friend worker_group;
    /// Its one list node. That is here while the queue wants nothing, and else in the group's list.
    std::list<queue*> idle_{this};
    typename std::list<queue*>::iterator place_ = idle_.begin();
  };

  /// While it lives, a worker that waits for other workers does not count, or they might never run.
  /// No group's mutex may be held when it is made or destroyed.
  class waiting {
  public:
    waiting() { count(-1); }
    waiting(const waiting&) = delete;
    waiting& operator=(const waiting&) = delete;
    ~waiting() { count(1); }

  private:
    static void count(index_t change) {
      const std::lock_guard lock(current->mutex);
      current->active_ += change;
      current->add_workers();
    }
  };

  explicit worker_group(index_t limit) : limit_(limit) {}
  worker_group(const worker_group&) = delete;
  worker_group& operator=(const worker_group&) = delete;
  ~worker_group() {
    if (pool_ != nullptr) pool_->finish(request_);
  }

  [[nodiscard]] index_t limit() const { return limit_; }
  [[nodiscard]] static bool is_worker() { return current != nullptr; }

  /// Guards the group and its queues. It must be held for all that follows.
  std::mutex mutex;

  /// The first call throws if the system cannot give all the threads.
  void reserve_threads() {
    if (pool_ != nullptr) return;
    thread_pool<>::of_this_process().reserve(limit_);
    pool_ = &thread_pool<>::of_this_process();
  }
  /// For a worker that has served a queue, and is about to look for more work itself.
  void keep(queue& served) noexcept { busy_.splice(busy_.end(), served.idle_); }
  /// Call whenever a queue may have more work. It is served soon if it `is_urgent`, however many others wait.
  void wake(queue& changed, bool is_urgent = false) noexcept {
    keep(changed);
    if (is_urgent) busy_.splice(busy_.begin(), busy_, changed.place_);
    add_workers();
  }
  void remove(queue& done) {
    if (done.idle_.empty()) done.idle_.splice(done.idle_.end(), busy_, done.place_);
  }
  /// A worker that has waited may be one too many, and should then leave.
  [[nodiscard]] bool is_over_limit() const { return active_ > limit_; }
  /// Throws why a thread could not be had, if none is left to go on.
  void check_progress() {
    if (failure_ && active_ + requested_ == 0) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

private:
  /// Shows `goes_on` the queues that want threads, in turn, and sets aside the others that it comes to.
  void for_each_demand(const auto& goes_on) {
    for (auto next = busy_.begin(); next != busy_.end();) {
      queue& each = **next++;
      const demand found = each.wants();
      if (found.threads == 0) remove(each);
      if (found.threads > 0 && !goes_on(each, found)) return;
    }
  }

  void add_workers() noexcept {
    const index_t room = limit_ - active_;
    if (requested_ >= room) return;
    index_t wanted = 0;
    for_each_demand([&](queue&, const demand& found) { return (wanted += found.threads) < room; });
    wanted = std::min(wanted, room) - requested_;
    if (wanted <= 0) return;
    try {
      pool_->start(request_, wanted);
      requested_ += wanted;
      failure_ = nullptr;
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  /// Among the first few, since a job of many lanes has thousands. It then goes to the back.
  queue* most_urgent() {
    queue* best = nullptr;
    index_t least = max_index;
    index_t left = std::max<index_t>(2 * limit_, 16);
    for_each_demand([&](queue& each, const demand& found) {
      if (found.lead < least) std::tie(best, least) = std::pair(&each, found.lead);
      return --left > 0;
    });
    if (best != nullptr) busy_.splice(busy_.end(), busy_, best->place_);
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
  std::list<queue*> busy_;
  std::exception_ptr failure_;
  thread_pool<>* pool_ = nullptr;
  thread_request request_{&work, this, std::chrono::microseconds(30)};
};

}  // namespace sluice::inline SLUICE_ABI::detail
