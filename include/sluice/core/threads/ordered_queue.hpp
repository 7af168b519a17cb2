#pragma once
#include <sluice/core/threads/stop_signal.hpp>
#include <sluice/core/threads/task.hpp>
#include <sluice/core/threads/task_sizer.hpp>
#include <sluice/core/threads/worker_group.hpp>

#include <bit>
#include <list>
#include <optional>

// Threads that work ahead of one reader. Tasks are pulled one at a time, are worked on in parallel, and reach the
// reader in order. The lock is taken a few times a task, and never for a unit or an item.
namespace sluice::detail {

class ordered_queue final : worker_group::queue {
public:
  struct client {
    client() = default;
    client(const client&) = delete;
    client& operator=(const client&) = delete;
    virtual ~client() = default;

    virtual std::unique_ptr<task> make_task(index_t units) = 0;
    /// Whether the task must end with the unit that has just been pulled.
    [[nodiscard]] virtual bool must_end_task() const = 0;
    /// A task's last unit has been pulled, and the reader cannot see it yet.
    virtual void end_task(index_t places) noexcept = 0;
    /// Whether the reader had better do the work itself, at this cost of a unit.
    virtual bool is_too_cheap(double unit_time, index_t units) noexcept = 0;
  };

  /// With `works_in_pull`, each unit is computed as it is pulled, so a source that blocks holds nothing back.
  ordered_queue(client& source, worker_group& group, stop_signal& stop, const queue_limits& limits, bool works_in_pull)
      : client_(source),
        group_(group),
        stop_(stop),
        sizer_(limits, group.limit()),
        width_(limits.width),
        is_interrupted_(limits.is_interrupted),
        works_in_pull_(works_in_pull) {}
  ordered_queue(const ordered_queue&) = delete;
  ordered_queue& operator=(const ordered_queue&) = delete;
  ~ordered_queue() override { stop(); }

  /// Sets the workers going, at first or once `next` has given nothing before the end.
  void start() {
    const std::lock_guard lock(group_.mutex);
    if (!is_in_group_) group_.add(*this);
    is_in_group_ = is_open_ = true;
    group_.add_workers();
  }
  /// Waits for the calls under way, and starts no more.
  void stop() {
    stop_.request();
    std::unique_lock lock(group_.mutex);
    changed_.wait(lock, [this] { return busy_ == 0; });
    if (std::exchange(is_in_group_, false)) group_.remove(*this);
  }

  /// The next unit, which is the reader's until its next call. Nothing at the end, or if the work is too cheap.
  unit_place next() {
    if (unit_ == ready_ && !await_unit()) return {};
    return {front_, unit_++};
  }
  /// For the reader, after `next` has given nothing.
  [[nodiscard]] bool has_ended() const { return has_ended_; }

  /// For the thread that is pulling: waits until the reader wants the very unit being pulled.
  void wait_for_reader() {
    const worker_group::waiting not_counted;
    std::unique_lock lock(group_.mutex);
    // The caller may be working for the puller, which a stop can send away.
    if (pulling_ == nullptr) throw abandoned{};
    pulling_->is_awaited_ = is_puller_waiting_ = true;
    group_.add_workers();
    changed_.notify_all();
    changed_.wait(lock, [this] {
      return stop_.is_requested() ||
             (is_reader_waiting_ && !tasks_.empty() && &*tasks_.front() == pulling_ && unit_ == pulling_->units_);
    });
    is_puller_waiting_ = false;
    has_waited_ = true;
    if (stop_.is_requested()) throw abandoned{};
  }

private:
  using lock_type = std::unique_lock<std::mutex>;
  using task_list = std::list<std::unique_ptr<task>>;

  [[nodiscard]] index_t room() const { return sizer_.window() - (planned_ - taken_); }
  [[nodiscard]] bool can_pull() const { return is_open_ && pulling_ == nullptr && room() >= sizer_.task_units(); }

  /// The earliest task that another thread should work on.
  task* find_work() {
    const auto is_shared_out = [](const task& each) { return each.is_pulled_ && each.unclaimed() == 0; };
    while (unclaimed_ != tasks_.end() && is_shared_out(**unclaimed_)) ++unclaimed_;
    const double least = can_pull() ? sizer_.time_worth_joining() : task_sizer::step_time;
    for (auto at = unclaimed_; at != tasks_.end(); ++at) {
      task& each = **at;
      const index_t left = each.unclaimed();
      if (left <= 0) continue;
      if (each.is_awaited_ || (each.is_pulled_ && (each.workers_ == 0 || sizer_.work_time(left) > least))) return &each;
    }
    return nullptr;
  }

  worker_group::demand wants() override {
    if (stop_.is_requested()) return {};
    index_t threads = can_pull() ? 1 : 0;
    if (const task* found = find_work()) {
      const index_t left = std::max<index_t>(found->unclaimed(), 1);
      const double shares = sizer_.work_time(left) / (4 * task_sizer::step_time);
      threads += static_cast<index_t>(std::clamp(shares, 1.0, static_cast<double>(std::min(left, max_threads))));
    }
    const index_t lead = planned_ - taken_;
    return {threads, is_reader_waiting_ && lead <= group_.limit() ? -1 : lead + (taken_ == 0 ? max_threads : 0)};
  }

  void serve(lock_type& lock) noexcept override {
    ++busy_;
    task* current = find_work();
    if (current == nullptr) {
      while (can_pull() && !stop_.is_requested() && !group_.is_over_limit()) {
        current = pull_task(lock);
        if (works_in_pull_ || !sizer_.is_bound_by_pulling()) break;
      }
    }
    if (current != nullptr && current->unclaimed() > 0 && !group_.is_over_limit()) work_on(*current, lock);
    if (--busy_ == 0 && stop_.is_requested()) changed_.notify_all();
  }

  task* append_task(index_t units) {
    if (!spare_.empty() && std::ssize(spare_.back()->ready_) < units) spare_.pop_back();
    if (spare_.empty() || std::ssize(spare_.back()->ready_) < units)
      spare_.push_back(client_.make_task(static_cast<index_t>(std::bit_ceil(to_size(units)))));
    tasks_.splice(tasks_.end(), spare_, std::prev(spare_.end()));
    if (unclaimed_ == tasks_.end()) --unclaimed_;
    tasks_.back()->reset();
    tasks_.back()->is_awaited_ = is_reader_impatient_ && tasks_.size() == 1;
    return tasks_.back().get();
  }

  /// Null if there was no memory for one.
  task* pull_task(lock_type& lock) {
    const index_t planned = sizer_.task_units();
    try {
      pulling_ = append_task(planned);
    } catch (...) {
      failure_ = std::current_exception();
      is_open_ = false;
      changed_.notify_all();
      return nullptr;
    }
    task& current = *pulling_;
    planned_ += planned;
    has_waited_ = false;
    std::size_t bytes = sizer_.unit_bytes();
    group_.add_workers();
    lock.unlock();
    const double start = clock_now();
    const bool is_last = pull_units(current, planned, bytes);
    const double time = clock_now() - start;
    lock.lock();
    pulling_ = nullptr;
    current.is_pulled_ = true;
    planned_ -= planned - current.units_;
    if (is_last) has_ended_ = true, is_open_ = false;
    sizer_.note_task(std::max<index_t>(current.units_, 1));
    if (!has_waited_) sizer_.note_pull(time, current.items_);
    if (works_in_pull_) sizer_.note_work(0, current.items_, bytes);
    if (current.is_done()) finish(current);
    return &current;
  }

  /// True at the input's end.
  bool pull_units(task& current, index_t planned, std::size_t& bytes) {
    const std::size_t usual_bytes = std::exchange(bytes, 0);
    for (index_t items = 0, places = 0;;) {
      const task::pulled got = current.pull(current.units_);
      places += got.places;
      current.units_ += got.items > 0 ? 1 : 0;
      const bool ends = got.is_last || got.items < width_ || current.units_ == planned || client_.must_end_task() ||
                        current.is_awaited_.load(std::memory_order_relaxed) || stop_.is_requested();
      if (ends) client_.end_task(places);
      const index_t first = std::exchange(items, items + got.items);
      if (works_in_pull_) {
        bytes = std::max(bytes, current.work(first, items, usual_bytes));
        current.claimed_.store(items, std::memory_order_relaxed);
      }
      current.items_.store(items, std::memory_order_release);
      if (ends) return got.is_last;
    }
  }

  void work_on(task& current, lock_type& lock) {
    ++current.workers_;
    auto [first, last] = current.claim(sizer_.step(sizer_.work_time(1), 1));
    const std::size_t usual_bytes = sizer_.unit_bytes();
    group_.add_workers();
    lock.unlock();
    const double start = clock_now();
    double now = start;
    index_t items = 0;
    std::size_t bytes = 0;
    while (first < last && !stop_.is_requested()) {
      const std::size_t finished = current.work(first, last, usual_bytes);
      const double before = std::exchange(now, clock_now());
      bytes = std::max(bytes, finished);
      items += last - first;
      if (finished > 0 && current.is_awaited_.load(std::memory_order_relaxed)) wake_all(this);
      std::tie(first, last) = current.claim(sizer_.step(now - before, last - first));
    }
    lock.lock();
    --current.workers_;
    if (items > 0) sizer_.note_work(now - start, items, bytes);
    if (current.is_done()) finish(current);
  }

  /// Waking the reader for each short task would cost more than the task, so it is let sleep through a few.
  void finish(const task& done) {
    done_ += done.units_;
    if (client_.is_too_cheap(sizer_.unit_time(), done_)) is_open_ = false;
    if (!is_reader_waiting_ || !tasks_.front()->is_done()) return;
    const index_t ready = done_ - taken_;
    if (tasks_.front()->is_awaited_ || !is_open_ || is_puller_waiting_ || 2 * ready >= sizer_.window() ||
        static_cast<double>(ready) * sizer_.unit_time() >=
            task_sizer::task_time * static_cast<double>(group_.limit())) {
      changed_.notify_all();
    }
  }

  /// Moves the reader on to the units that are ready, if there are any.
  bool find_ready() {
    while (!tasks_.empty() && tasks_.front()->is_done() && unit_ == tasks_.front()->units_) {
      if (unclaimed_ == tasks_.begin()) ++unclaimed_;
      spare_.splice(spare_.end(), tasks_, tasks_.begin());
      passed_ += std::exchange(unit_, 0);
      ready_ = 0;
    }
    if (!tasks_.empty()) {
      front_ = tasks_.front().get();
      if (front_->is_done()) ready_ = front_->units_;
      while (front_->is_awaited_ && front_->is_ready(ready_)) ++ready_;
    }
    taken_ = passed_ + std::min(unit_ + 1, ready_);
    return unit_ < ready_;
  }

  SLUICE_NOINLINE bool await_unit() {
    std::optional<worker_group::waiting> not_counted;
    lock_type lock(group_.mutex);
    is_reader_impatient_ = taken_ == 0;
    for (std::chrono::milliseconds patience(1);;) {
      if (stop_.is_requested()) throw abandoned{};
      const bool is_found = find_ready();
      group_.add_workers();
      if (is_found) return is_reader_impatient_ = false, true;
      if (tasks_.empty() && failure_) std::rethrow_exception(take_failure());
      if (tasks_.empty() && !is_open_) return false;
      group_.check_progress();
      if (is_reader_impatient_ && !tasks_.empty() && !front_->is_awaited_.exchange(true)) continue;
      if (worker_group::is_worker() && !not_counted) {
        lock.unlock();
        not_counted.emplace();
        lock.lock();
        continue;
      }
      is_reader_waiting_ = true;
      if (is_puller_waiting_) changed_.notify_all();
      // A puller that is stuck in its source cannot say what it has so far, so the reader looks now and then.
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
  std::exception_ptr take_failure() {
    is_open_ = true;
    return std::exchange(failure_, nullptr);
  }

  static void wake_all(void* self) {
    auto& woken = *static_cast<ordered_queue*>(self);
    const std::lock_guard lock(woken.group_.mutex);
    woken.changed_.notify_all();
  }

  client& client_;
  worker_group& group_;
  stop_signal& stop_;
  task_sizer sizer_;
  const index_t width_;
  bool (*const is_interrupted_)();
  const bool works_in_pull_;
  std::condition_variable changed_;

  task_list tasks_;
  task_list spare_;
  /// No task before this has items to claim.
  task_list::iterator unclaimed_ = tasks_.end();
  task* pulling_ = nullptr;
  std::exception_ptr failure_;
  /// Totals of units.
  index_t planned_ = 0;
  index_t done_ = 0;
  index_t taken_ = 0;
  index_t passed_ = 0;
  /// The threads inside `serve`.
  index_t busy_ = 0;
  bool is_in_group_ = false;
  bool is_open_ = false;
  bool has_ended_ = false;
  bool has_waited_ = false;
  bool is_puller_waiting_ = false;
  bool is_reader_waiting_ = false;
  bool is_reader_impatient_ = true;

  /// The reader's own, apart from what the workers write.
  alignas(64) task* front_ = nullptr;
  index_t unit_ = 0;
  index_t ready_ = 0;

  stop_signal::listener waker_{&stop_, &wake_all, this};
};

}  // namespace sluice::detail
