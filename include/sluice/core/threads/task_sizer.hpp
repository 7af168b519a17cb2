#pragma once
#include <sluice/core/threads/queue_limits.hpp>

#include <algorithm>
#include <chrono>

// Sizes a queue's tasks, and how far it runs ahead, by what its work is measured to cost. Times are in nanoseconds.
namespace sluice::inline SLUICE_ABI::detail {

inline double clock_now() {
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// A mean that forgets. A rare, dear item weighs on it for thousands of cheap ones.
class mean_cost {
public:
  void add(double time, double count) {
    time_ += time;
    count_ += count;
    const double kept = std::min({1.0, 16384 / std::max(count_, 1.0), 2e7 / std::max(time_, 1.0)});
    time_ *= kept;
    count_ *= kept;
  }
  [[nodiscard]] bool is_known() const { return count_ > 0; }
  /// Until it is known, work is taken to be dear.
  [[nodiscard]] double each() const { return is_known() ? std::max(time_ / count_, 0.1) : 1e6; }

private:
  double time_ = 0;
  double count_ = 0;
};

class task_sizer {
public:
  /// Long enough that the lock and a wake-up cost about 1% of it.
  static constexpr double task_time = 400e3;
  /// How much of a task a thread claims at once, and so how evenly several can share it.
  static constexpr double step_time = 25e3;

  task_sizer(const queue_limits& limits, index_t threads) : limits_(limits), threads_(threads) {}

  void note_pull(double time, index_t items) { pull_.add(time, static_cast<double>(items)); }
  /// `bytes` is what a job took, or 0 if none was finished.
  void note_work(double time, index_t items, std::size_t bytes) {
    work_.add(time, static_cast<double>(items));
    if (bytes > 0) job_bytes_ = std::max(bytes, job_bytes_ - (job_bytes_ / 16));
    const double by_time = task_time / job_time();
    const double by_cache = 512e3 / static_cast<double>(std::max<std::size_t>(job_bytes_, 1));
    task_jobs_ = static_cast<index_t>(std::clamp(std::min(by_time, by_cache), 1.0, 2048.0));
    window_ = find_window();
  }

  [[nodiscard]] double work_time(index_t items) const { return work_.each() * static_cast<double>(items); }
  [[nodiscard]] double job_time() const { return (pull_.each() + work_.each()) * static_cast<double>(limits_.width); }
  [[nodiscard]] std::size_t job_bytes() const { return job_bytes_; }
  /// Whether reading in order, which one thread does, cannot keep the others busy.
  [[nodiscard]] bool is_bound_by_pulling() const {
    return pull_.is_known() && pull_.each() * static_cast<double>(threads_ - 1) > work_.each();
  }

  /// The work that must be left in a task for a thread to join it instead of pulling its own. Those that share a task
  /// finish together, and then all wait while one of them pulls the next.
  [[nodiscard]] double time_worth_joining() const {
    const double pull_time = pull_.is_known() ? pull_.each() * static_cast<double>(limits_.width) : 0;
    return std::max(2 * task_time, 16 * static_cast<double>(threads_) * pull_time);
  }

  /// The most jobs that may be ahead of the reader.
  [[nodiscard]] index_t window() const { return window_; }
  /// At most twice the last, since the first measurements may be lucky.
  [[nodiscard]] index_t task_jobs() const {
    return std::max<index_t>(std::min({task_jobs_, 2 * last_jobs_, window_ / (2 * threads_)}), 1);
  }
  void note_task(index_t jobs) { last_jobs_ = jobs; }

  /// Items to claim next, given that `items` just took `time`.
  [[nodiscard]] index_t step(double time, index_t items) const {
    const double fitting = step_time * static_cast<double>(items) / std::max(time, 1.0);
    const auto count = static_cast<index_t>(std::clamp(fitting, 1.0, 1e6));
    return count > limits_.width ? count - (count % limits_.width) : count;
  }

private:
  [[nodiscard]] index_t find_window() const {
    if (job_bytes_ == 0 && !limits_.is_exact) return std::max<index_t>(ceil_div(threads_, limits_.width), 2);
    // A slow item holds up the reader, so each thread gets room to go on past it.
    const index_t needed = std::max(
        {ceil_div(32 * threads_, limits_.elements), 4 * threads_ * task_jobs_ / shares(), index_t{4}, limits_.depth});
    const index_t wanted = limits_.has_large_jobs ? threads_ + 1 : needed;
    const std::size_t affordable = std::max<std::size_t>(limits_.bytes / std::max<std::size_t>(job_bytes_, 1), 2);
    return static_cast<index_t>(std::min(to_size(limits_.is_exact ? limits_.depth : wanted), affordable));
  }
  /// How many threads one job can keep busy.
  [[nodiscard]] index_t shares() const {
    const auto most = static_cast<double>(std::min(threads_, limits_.width));
    return static_cast<index_t>(std::clamp(work_time(limits_.width) / (4 * task_time), 1.0, most));
  }

  queue_limits limits_;
  index_t threads_;
  mean_cost pull_;
  mean_cost work_;
  std::size_t job_bytes_ = 0;
  index_t task_jobs_ = 1;
  index_t last_jobs_ = 1;
  index_t window_ = find_window();
};

}  // namespace sluice::inline SLUICE_ABI::detail
