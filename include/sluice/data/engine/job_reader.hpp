#pragma once
#include <sluice/data/engine/node.hpp>
#include <sluice/data/engine/threaded_read_ahead.hpp>

// Where tokens become values, on the reader's thread or ahead of it. A `Job` is an element or a batch in the making:
//
//   `pull(cursor, count)` reads its tokens, and returns its member `got`;
//   `work(input, pool, first, last)` computes some of its places, and is true if that finished it;
//   `is_divisible` says whether several threads may each do some, and `bytes()` is the size of its result.
//
// None of these throws. The reader takes a job's errors out of it: if a worker destroyed one later, ThreadSanitizer
// would report a race with its handler, since it cannot see the count of references that the C++ runtime keeps.
namespace sluice::detail {

/// A run of jobs for the pool's threads.
template <class Input, class Job>
class job_task final : public task {
public:
  /// What the tasks of one reader share.
  struct origin {
    const Input& input;
    cursor_t<Input>& cursor;
    /// The tokens in a full job.
    index_t width;
    pool* buffers;
    /// The buffers are the user's, so nothing may go elsewhere.
    bool has_own_memory;
    /// If above 0, the next job is to have only so many tokens.
    std::atomic<index_t> short_width = 0;
  };
  struct unit {
    Job job;
    bool was_short = false;
  };

  job_task(origin& from, index_t capacity) : task(capacity), from_(from), units_(to_size(capacity)) {}

  [[nodiscard]] unit& at(index_t place) { return units_[to_size(place)]; }

  pulled pull(index_t place) noexcept override {
    unit& next = at(place);
    next.was_short = from_.short_width.load(std::memory_order_relaxed) > 0;
    const index_t wanted = next.was_short ? from_.short_width.exchange(0, std::memory_order_relaxed) : from_.width;
    const filled& got = next.job.pull(from_.cursor, wanted);
    const index_t count = places(got);
    return {Job::is_divisible ? count : std::min<index_t>(count, 1), count, got.count < wanted && !got.error};
  }

  std::size_t work(index_t first, index_t last, std::size_t usual_bytes) noexcept override {
    const reference_cache::scope references;
    // Small results come from this thread's own pool, whose lock no other thread wants.
    const bool is_small = usual_bytes > 0 && usual_bytes < (std::size_t{64} << 10U) && !from_.has_own_memory;
    pool* const buffers = is_small ? scratch() : from_.buffers;
    const index_t width = Job::is_divisible ? from_.width : 1;
    std::size_t bytes = 0;
    for (index_t place = first / width, start = first % width; first < last; ++place, start = 0) {
      Job& job = at(place).job;
      const index_t count = std::min(last - first, width - start);
      first += count;
      if (!job.work(from_.input, buffers, start, Job::is_divisible ? start + count : places(job.got))) continue;
      if (bytes == 0) bytes = sizeof(unit) + job.bytes();
      mark_ready(place);
    }
    return bytes;
  }

private:
  origin& from_;
  std::vector<unit> units_;
};

/// Does each job on the reader's thread.
template <class Input, class Job>
class serial_reader {
public:
  serial_reader(const Input& input, const context& where, const reading_plan&, pool* buffers)
      : input_(input), buffers_(buffers), cursor_(input, where) {}

  /// The next job, done, or null at the end.
  Job* next(index_t wanted) {
    const index_t count = places(job_.pull(cursor_, wanted));
    if (count == 0) return nullptr;
    job_.work(input_, buffers_, 0, count);
    return &job_;
  }

  [[nodiscard]] cursor_t<Input>& input_cursor() { return cursor_; }
  [[nodiscard]] static read_ahead* ahead() { return nullptr; }

  void save(state_writer& out) const { cursor_.save(out); }
  /// In format 1, each reader began with the places that it owed.
  void restore(state_reader& in) {
    const index_t owed = state_access::format(in) == 1 ? read_at_most(in, max_index) : 0;
    cursor_.restore(in);
    catch_up<token_t<Input>>(in, cursor_, owed);
  }

protected:
  const Input& input_;
  pool* buffers_;
  cursor_t<Input> cursor_;
  Job job_;
};

/// A base of the reader, so that it outlives the cursor: read-ahead further up refers to it until that stops.
struct read_ahead_owner : read_ahead::input {
  template <bool Owns, bool Borrows>
  read_ahead_owner(const context& where, reading_plan plan, const void* kind, std::bool_constant<Owns>,
                   std::bool_constant<Borrows>) {
    plan.kind = kind;
    plan.limits.bytes = std::min(plan.limits.bytes, to_size(where.read_ahead_bytes));
    if constexpr (Borrows) {
      if (plan.threads == 1 && plan.borrows && where.lender != nullptr) ahead_ = where.lender->lend(*this, where, plan);
    }
    if constexpr (Owns) {
      if (ahead_ || (plan.threads == 1 && !plan.stays_ahead)) return;
      plan.limits.is_exact = plan.limits.is_exact || plan.threads == 1;
      ahead_ = std::make_unique<threaded_read_ahead>(*this, where, plan);
    }
  }

  [[nodiscard]] context for_input(context where, const reading_plan& plan) const {
    if (ahead_) where.ahead = ahead_.get();
    if (ahead_ && plan.lends) where.lender = ahead_.get();
    return where;
  }

protected:
  std::unique_ptr<read_ahead> ahead_;
};

/// The same with threads, if its plan gets it any: its own, or those of a later stage. Either restores what the other
/// saved.
template <class Input, class Job, bool Owns, bool Borrows>
class threaded_reader final : read_ahead_owner, public serial_reader<Input, Job> {
  using serial = serial_reader<Input, Job>;
  using task_type = job_task<Input, Job>;

public:
  threaded_reader(const Input& source, const context& where, const reading_plan& plan, pool* buffers)
      : read_ahead_owner(where, plan, &type<threaded_reader>, std::bool_constant<Owns>{},
                         std::bool_constant<Borrows>{}),
        serial(source, for_input(where, plan), plan, buffers),
        origin_{source, this->cursor_, plan.limits.elements, buffers, buffers != where.buffers()} {}
  threaded_reader(const threaded_reader&) = delete;
  threaded_reader& operator=(const threaded_reader&) = delete;
  ~threaded_reader() override {
    if (ahead_) ahead_->stop();
  }

  /// Workers have read ahead, so if fewer than a full job are `wanted`, it is a later job that has so few.
  Job* next(index_t wanted) {
    if (!ahead_) return serial::next(wanted);
    if (!ahead_->is_paused()) {
      if (Job* done = next_from_workers(wanted)) return done;
    }
    if (!ahead_->wants_timing()) return serial::next(wanted);
    const double start = clock_now();
    Job* done = serial::next(wanted);
    ahead_->note_timing(clock_now() - start);
    return done;
  }

  [[nodiscard]] read_ahead* ahead() const { return ahead_.get(); }

  void save(state_writer& out) const {
    if (!ahead_ || !ahead_->save_reader(out)) serial::save(out);
  }

private:
  Job* next_from_workers(index_t wanted) {
    if (wanted < origin_.width && !std::exchange(awaits_short_job_, true)) origin_.short_width = wanted;
    const unit_place found = ahead_->next();
    if (found.from == nullptr) {
      origin_.short_width = 0;
      awaits_short_job_ = false;
      return nullptr;
    }
    auto& [job, was_short] = static_cast<task_type*>(found.from)->at(found.unit);
    if (was_short) awaits_short_job_ = false;
    ahead_->advance(places(job.got));
    return &job;
  }

  std::unique_ptr<task> make_task(index_t units) override { return std::make_unique<task_type>(origin_, units); }
  void save_input([[maybe_unused]] state_writer& out) const override {
    if constexpr (Input::resumable) serial::save(out);
  }

  typename task_type::origin origin_;
  bool awaits_short_job_ = false;
};

template <class Input, class Job, bool Owns, bool Borrows>
using job_reader =
    std::conditional_t<Owns || Borrows, threaded_reader<Input, Job, Owns, Borrows>, serial_reader<Input, Job>>;

}  // namespace sluice::detail
