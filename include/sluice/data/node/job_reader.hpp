#pragma once
#include <sluice/data/node/tree.hpp>
#include <sluice/data/runtime/threaded_read_ahead.hpp>

// Does a stage's jobs, and gets threads for them if its plan asks for any.
namespace sluice::inline SLUICE_ABI::detail {

/// Which threads a reader may come to have. If none, no code for threads is compiled.
struct thread_use {
  bool owns = false;
  /// Those of a later stage.
  bool borrows = false;
};

/// `Job` derives from `job`, and is made from the input, its cursor and the job's `settings`. The saved state is the
/// input's, whether there are threads or not.
template <class Input, class Job, thread_use Threads>
class job_reader {
  static constexpr bool may_have_threads = Threads.owns || Threads.borrows;

public:
  job_reader(const Input& input, const context& where, const reading_plan& plan, pool* buffers,
             const typename Job::settings& settings = {})
      : input_(input),
        settings_(settings),
        buffers_(buffers),
        cursor_(input, start_threads(where, plan)),
        job_(input, cursor_, settings) {}
  job_reader(const job_reader&) = delete;
  job_reader& operator=(const job_reader&) = delete;
  ~job_reader() {
    if (read_ahead* const threads = ahead()) threads->stop();
  }

  /// The next job, done, or null at the end. A system fault that it meets is thrown, and the next call tries again.
  SLUICE_INLINE Job* next(index_t wanted) {
    if (is_stuck_) [[unlikely]] {
      job_.redo(buffers_);
    } else if (ahead() != nullptr && !ahead()->leaves_next_to_reader()) {
      if (job* const done = ahead()->next(job_, wanted); done != &job_) return static_cast<Job*>(done);
    } else {
      job_.pull(wanted);
      if (job_.got.is_empty()) return nullptr;
      job_.work(buffers_, 0, job_.items());
    }
    is_stuck_ = static_cast<bool>(job_.fault);
    if (is_stuck_) [[unlikely]]
      hand_over(job_.fault);
    return &job_;
  }

  /// Null if it has no threads, and then the cursor may be read directly.
  [[nodiscard]] SLUICE_INLINE read_ahead* ahead() const {
    if constexpr (may_have_threads) return ahead_.get();
    return nullptr;
  }
  [[nodiscard]] cursor_t<Input>& input_cursor() { return cursor_; }
  /// The `kind` under which a pass remembers what such readers cost.
  [[nodiscard]] static const void* kind() { return &type<job_reader>; }

  void save(stage_state& out) const {
    if (is_stuck_) refuse_to_save_in_fault();
    if (ahead() == nullptr || !ahead()->save_reader(out)) cursor_.save(out);
  }
  void restore(stage_reader& in) {
    if (ahead() != nullptr) ahead()->epochs.restore_differences({});
    cursor_.restore(in);
  }

private:
  /// Returns the context for the input.
  context start_threads(context where, [[maybe_unused]] reading_plan plan) {
    if constexpr (may_have_threads) {
      plan.kind = kind();
      plan.limits.bytes = std::min(plan.limits.bytes, to_size(where.read_ahead_bytes));
      const job_source source{this, &make_job, &save_input, buffers_, buffers_ != where.buffers()};
      if (Threads.borrows && plan.threads == 1 && plan.borrows && where.threads != nullptr)
        ahead_ = where.threads->share(source, where, plan);
      if constexpr (Threads.owns) {
        if (!ahead_ && (plan.threads > 1 || plan.stays_ahead)) ahead_ = make_read_ahead(source, where, plan);
      }
      if (!ahead_) return where;
      where = with_own_epochs(input_, ahead_->epochs, where);
      where.stop = &ahead_->signal;
      if (plan.shares_threads) where.threads = ahead_.get();
    }
    return where;
  }
  static std::unique_ptr<job> make_job(void* reader) {
    auto& self = *static_cast<job_reader*>(reader);
    return std::unique_ptr<job>(new Job(self.input_, self.cursor_, self.settings_));
  }
  static void save_input([[maybe_unused]] const void* reader, [[maybe_unused]] stage_state& out) {
    if constexpr (Input::resumable) static_cast<const job_reader*>(reader)->cursor_.save(out);
  }

  const Input& input_;
  [[no_unique_address]] typename Job::settings settings_;
  pool* buffers_;
  /// Before the cursor, since read-ahead further up refers to it until that stops.
  std::conditional_t<may_have_threads, std::unique_ptr<read_ahead>, std::nullptr_t> ahead_{};
  cursor_t<Input> cursor_;
  Job job_;
  bool is_stuck_ = false;
};

}  // namespace sluice::inline SLUICE_ABI::detail
