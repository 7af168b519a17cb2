#pragma once
#include <sluice/core/threads/stop_signal.hpp>
#include <sluice/core/threads/task.hpp>
#include <sluice/core/threads/task_sizer.hpp>
#include <sluice/core/threads/worker_group.hpp>

#include <bit>
#include <optional>

// Threads that work ahead of one reader. Tasks are pulled one at a time, are worked on in parallel, and reach the
// reader in order. The lock is taken a few times a task, and never for a job or an item. The `Client` has:
//
//   `prepare(job)`, called once for each new `Job`, which alone of these may throw;
//   `pulled pull(job, ends_task)`, which reads the input for a job, and is called in order;
//   `work(job, first, last, usual_bytes)`, which computes some items, and is true if that finished the job;
//   `bytes_of(job)`, and a `work_scope` that lives while a thread works;
//   `is_too_cheap(job_time, jobs)`, true if the reader had better do the work itself.
namespace sluice::inline SLUICE_ABI::detail {

struct pulled {
  /// 0 if there was no job. Fewer than a full job's end the task.
  index_t items;
  bool ends_task;
  /// Nothing more is pulled until the queue is started again.
  bool closes;
};

template <class Client, class Job, class Group = worker_group<>>
class ordered_queue final : Group::queue {
public:
  /// With `works_in_pull`, each job is computed as it is pulled, so a source that blocks holds nothing back.
  ordered_queue(Client& client, Group& group, stop_signal& stop, const queue_limits& limits, bool works_in_pull)
      : client_(client),
        group_(group),
        stop_(stop),
        sizer_(limits, group.limit()),
        width_(limits.width),
        is_interrupted_(limits.is_interrupted),
        works_in_pull_(works_in_pull) {}
  ordered_queue(const ordered_queue&) = delete;
  ordered_queue& operator=(const ordered_queue&) = delete;
  ~ordered_queue() override { stop(); }

  /// Sets the workers going, at first or once it has closed.
  void start() {
    const std::lock_guard lock(group_.mutex);
    group_.reserve_threads();
    is_open_ = true;
    group_.wake(*this);
  }

  /// Waits for the calls under way, and starts no more.
  void stop() {
    stop_.request();
    std::unique_lock lock(group_.mutex);
    changed_.wait(lock, [this] { return busy_ == 0; });
    group_.remove(*this);
  }

  /// The next job, which is the reader's until its next call. Null once the queue has closed and is empty.
  Job* next() { return job_ < ready_ || await_job() ? &front_->slots[to_size(job_++)].job : nullptr; }

private:
  using lock_type = std::unique_lock<std::mutex>;
  using task_type = task<Job>;

  [[nodiscard]] bool can_pull() const {
    return is_open_ && !is_pulling_ && sizer_.window() - (planned_ - taken_) >= sizer_.task_jobs();
  }

  /// The earliest task that another thread should work on.
  task_type* find_work() {
    while (unclaimed_ != tasks_.end() && unclaimed_->is_pulled && unclaimed_->unclaimed() == 0) ++unclaimed_;
    const double least = can_pull() ? sizer_.time_worth_joining() : task_sizer::step_time;
    for (auto each = unclaimed_; each != tasks_.end(); ++each) {
      const index_t left = each->unclaimed();
      if (left <= 0) continue;
      if (each->is_awaited || (each->is_pulled && (each->workers == 0 || sizer_.work_time(left) > least)))
        return &*each;
    }
    return nullptr;
  }

  typename Group::demand wants() override {
    if (stop_.is_requested()) return {};
    index_t threads = can_pull() ? 1 : 0;
    if (const task_type* found = find_work()) {
      const index_t left = std::max<index_t>(found->unclaimed(), 1);
      const double shares = sizer_.work_time(left) / (4 * task_sizer::step_time);
      threads += static_cast<index_t>(std::clamp(shares, 1.0, static_cast<double>(std::min(left, max_threads))));
    }
    const index_t lead = planned_ - taken_;
    return {threads, is_reader_waiting_ && lead <= group_.limit() ? -1 : lead + (taken_ == 0 ? max_threads : 0)};
  }

  void serve(lock_type& lock) noexcept override {
    ++busy_;
    task_type* current = find_work();
    if (current == nullptr) {
      while (can_pull() && !stop_.is_requested() && !group_.is_over_limit()) {
        current = pull_task(lock);
        if (works_in_pull_ || !sizer_.is_bound_by_pulling()) break;
      }
    }
    if (current != nullptr && current->unclaimed() > 0 && !group_.is_over_limit()) work_on(*current, lock);
    group_.keep(*this);
    if (--busy_ == 0 && stop_.is_requested()) changed_.notify_all();
  }

  task_type& append_task(index_t jobs) {
    if (!spare_.empty() && std::ssize(spare_.back().slots) < jobs) spare_.pop_back();
    if (spare_.empty() || std::ssize(spare_.back().slots) < jobs) {
      std::list<task_type> made;
      for (auto& slot : made.emplace_back(static_cast<index_t>(std::bit_ceil(to_size(jobs)))).slots)
        client_.prepare(slot.job);
      spare_.splice(spare_.end(), made);
    }
    tasks_.splice(tasks_.end(), spare_, std::prev(spare_.end()));
    if (unclaimed_ == tasks_.end()) --unclaimed_;
    tasks_.back().reset();
    tasks_.back().is_awaited = is_reader_impatient_ && tasks_.size() == 1;
    return tasks_.back();
  }

  /// Null if there was no memory for one.
  task_type* pull_task(lock_type& lock) {
    const index_t planned = sizer_.task_jobs();
    task_type* current = nullptr;
    try {
      current = &append_task(planned);
    } catch (...) {
      failure_ = std::current_exception();
      is_open_ = false;
      changed_.notify_all();
      return nullptr;
    }
    is_pulling_ = true;
    planned_ += planned;
    std::size_t bytes = sizer_.job_bytes();
    group_.wake(*this);
    lock.unlock();
    const double start = clock_now();
    const bool closes = pull_jobs(*current, planned, bytes);
    const double time = clock_now() - start;
    lock.lock();
    is_pulling_ = false;
    current->is_pulled = true;
    planned_ -= planned - current->jobs;
    if (closes) is_open_ = false;
    sizer_.note_task(std::max<index_t>(current->jobs, 1));
    sizer_.note_pull(time, current->items);
    if (works_in_pull_) sizer_.note_work(0, current->items, bytes);
    if (current->is_done()) finish(*current);
    return current;
  }

  /// True if the queue closes.
  bool pull_jobs(task_type& current, index_t planned, std::size_t& bytes) {
    const std::size_t usual_bytes = std::exchange(bytes, 0);
    for (index_t items = 0;;) {
      const bool ends_task =
          current.jobs + 1 == planned || current.is_awaited.load(std::memory_order_relaxed) || stop_.is_requested();
      const pulled got = client_.pull(current.slots[to_size(current.jobs)].job, ends_task);
      current.jobs += got.items > 0 ? 1 : 0;
      const index_t first = std::exchange(items, items + got.items);
      if (works_in_pull_) {
        bytes = std::max(bytes, work(current, first, items, usual_bytes));
        current.claimed.store(items, std::memory_order_relaxed);
      }
      current.items.store(items, std::memory_order_release);
      if (got.ends_task) return got.closes;
    }
  }

  /// Computes some items, counted from the task's first. Returns the size of a job that this finished, or 0.
  std::size_t work(task_type& current, index_t first, index_t last, std::size_t usual_bytes) {
    [[maybe_unused]] const typename Client::work_scope scope;
    std::size_t bytes = 0;
    for (index_t place = first / width_, start = first % width_; first < last; ++place, start = 0) {
      auto& slot = current.slots[to_size(place)];
      const index_t count = std::min(last - first, width_ - start);
      first += count;
      if (!client_.work(slot.job, start, start + count, usual_bytes)) continue;
      if (bytes == 0) bytes = client_.bytes_of(slot.job);
      slot.is_ready.store(true, std::memory_order_release);
    }
    return bytes;
  }

  void work_on(task_type& current, lock_type& lock) {
    ++current.workers;
    auto [first, last] = current.claim(sizer_.step(sizer_.work_time(1), 1));
    const std::size_t usual_bytes = sizer_.job_bytes();
    group_.wake(*this);
    lock.unlock();
    const double start = clock_now();
    double now = start;
    index_t items = 0;
    std::size_t bytes = 0;
    while (first < last && !stop_.is_requested()) {
      const std::size_t finished = work(current, first, last, usual_bytes);
      const double before = std::exchange(now, clock_now());
      bytes = std::max(bytes, finished);
      items += last - first;
      if (finished > 0 && current.is_awaited.load(std::memory_order_relaxed)) wake_reader(this);
      std::tie(first, last) = current.claim(sizer_.step(now - before, last - first));
    }
    lock.lock();
    --current.workers;
    if (items > 0) sizer_.note_work(now - start, items, bytes);
    if (current.is_done()) finish(current);
  }

  /// Waking the reader for each short task would cost more than the task, so it is let sleep through a few.
  void finish(const task_type& done) {
    done_ += done.jobs;
    if (client_.is_too_cheap(sizer_.job_time(), done_)) is_open_ = false;
    if (!is_reader_waiting_ || !tasks_.front().is_done()) return;
    const index_t ready = done_ - taken_;
    if (tasks_.front().is_awaited || !is_open_ || 2 * ready >= sizer_.window() ||
        static_cast<double>(ready) * sizer_.job_time() >= task_sizer::task_time * static_cast<double>(group_.limit())) {
      changed_.notify_all();
    }
  }

  /// Moves the reader on to the jobs that are ready, if there are any.
  bool find_ready() {
    while (!tasks_.empty() && tasks_.front().is_done() && job_ == tasks_.front().jobs) {
      if (unclaimed_ == tasks_.begin()) ++unclaimed_;
      spare_.splice(spare_.end(), tasks_, tasks_.begin());
      passed_ += std::exchange(job_, 0);
      ready_ = 0;
    }
    if (!tasks_.empty()) {
      front_ = &tasks_.front();
      if (front_->is_done()) ready_ = front_->jobs;
      while (front_->is_awaited && front_->is_ready(ready_)) ++ready_;
    }
    taken_ = passed_ + std::min(job_ + 1, ready_);
    return job_ < ready_;
  }

  SLUICE_NOINLINE bool await_job() {
    std::optional<typename Group::waiting> not_counted;
    lock_type lock(group_.mutex);
    is_reader_impatient_ = taken_ == 0;
    for (std::chrono::milliseconds patience(1);;) {
      if (stop_.is_requested()) throw abandoned{};
      const bool is_found = find_ready();
      group_.wake(*this, !is_found);
      if (is_found) return is_reader_impatient_ = false, true;
      if (tasks_.empty() && failure_) std::rethrow_exception((is_open_ = true, std::exchange(failure_, nullptr)));
      if (tasks_.empty() && !is_open_) return false;
      group_.check_progress();
      if (is_reader_impatient_ && !tasks_.empty() && !front_->is_awaited.exchange(true)) continue;
      if (Group::is_worker() && !not_counted) {
        lock.unlock();
        not_counted.emplace();
        lock.lock();
        continue;
      }
      is_reader_waiting_ = true;
      // A thread that is stuck in its source cannot say what it has so far, so the reader looks now and then.
      const bool is_late = changed_.wait_for(lock, patience) == std::cv_status::timeout;
      is_reader_waiting_ = false;
      if (!is_late) continue;
      is_reader_impatient_ = true;
      patience = std::min(2 * patience, std::chrono::milliseconds(100));
      if (is_interrupted_ == nullptr) continue;
      lock.unlock();
      if (is_interrupted_()) throw interrupted{};
      lock.lock();
    }
  }

  static void wake_reader(void* self) {
    auto& woken = *static_cast<ordered_queue*>(self);
    const std::lock_guard lock(woken.group_.mutex);
    woken.changed_.notify_all();
  }

  Client& client_;
  Group& group_;
  stop_signal& stop_;
  task_sizer sizer_;
  const index_t width_;
  bool (*const is_interrupted_)();
  const bool works_in_pull_;

  std::condition_variable changed_;
  std::list<task_type> tasks_;
  std::list<task_type> spare_;
  /// No task before this has items to claim.
  typename std::list<task_type>::iterator unclaimed_ = tasks_.end();
  std::exception_ptr failure_;
  /// Totals of jobs.
  index_t planned_ = 0;
  index_t done_ = 0;
  index_t taken_ = 0;
  index_t passed_ = 0;
  /// The threads inside `serve`.
  index_t busy_ = 0;
  bool is_open_ = false;
  bool is_pulling_ = false;
  bool is_reader_waiting_ = false;
  bool is_reader_impatient_ = true;

  /// The reader's own, apart from what the workers write.
  alignas(64) task_type* front_ = nullptr;
  index_t job_ = 0;
  index_t ready_ = 0;

  stop_signal::listener waker_{&stop_, &wake_reader, this};
};

}  // namespace sluice::inline SLUICE_ABI::detail
