#pragma once
#include <sluice/data/engine/crew.hpp>
#include <sluice/data/engine/node.hpp>

namespace sluice::detail {

/// Where tokens become values, on the reader's thread. A `Job` has `pull(cursor, count)`, which returns its
/// `filled`, and `work(input, pool)`; neither throws.
template <class Input, class Job>
class serial_workshop {
public:
  serial_workshop(const Input& input, context where, const staffing& staff)
      : input_(input), buffers_(staff.buffers), cursor_(input, where) {}

  /// The next job, done, or null at the end.
  Job* next(index_t wanted) {
    while (owed_ > 0) pass_over(wanted);
    if (places(job_.pull(cursor_, wanted)) == 0) return nullptr;
    job_.work(input_, buffers_);
    return &job_;
  }
  void save(state_writer& out) const {
    write_count(out, owed_);
    cursor_.save(out);
  }
  void restore(state_reader& in) {
    owed_ = read_at_most(in, max_index);
    cursor_.restore(in);
  }

protected:
  void pass_over(index_t at_most) {
    const index_t read = places(job_.pull(cursor_, std::min(owed_, at_most)));
    owed_ = read > 0 ? owed_ - read : 0;
  }

  const Input& input_;
  pool* buffers_;
  /// Places that the reader had had since the restored state was saved, which only threads make above 0.
  index_t owed_ = 0;
  cursor_t<Input> cursor_;
  Job job_;
};

/// The same with workers, if any are asked for. Either restores what the other saved.
/// The crew is a base so that it outlives the cursor: read-ahead further up refers to it until it stops.
template <class Input, class Job>
class threaded_workshop final : crew, serial_workshop<Input, Job> {
  using serial = serial_workshop<Input, Job>;

public:
  threaded_workshop(const Input& input, context where, const staffing& staff)
      : crew(where, staff),
        serial(input, staff.depth > 0 ? context{where.pass, &ahead()} : where, staff),
        staff_(staff) {}
  threaded_workshop(const threaded_workshop&) = delete;
  threaded_workshop& operator=(const threaded_workshop&) = delete;
  ~threaded_workshop() override { ahead().stop(); }

  /// Workers ignore `wanted`: they have read ahead.
  Job* next(index_t wanted) {
    if (staff_.depth == 0) return serial::next(wanted);
    while (this->owed_ > 0) this->pass_over(staff_.width);
    auto* done = static_cast<job_task*>(next_task());
    return done != nullptr && places(done->job.got) > 0 ? &done->job : nullptr;
  }
  void save(state_writer& out) const { started() ? save_reader(out) : serial::save(out); }
  using serial::restore;

private:
  struct job_task final : crew::task {
    Job job;
  };

  std::unique_ptr<read_ahead::task> make_task() override { return std::make_unique<job_task>(); }
  index_t read_input(crew::task& any) noexcept override {
    const filled& got = static_cast<job_task&>(any).job.pull(this->cursor_, staff_.width);
    any.last = got.count < staff_.width && !got.error;
    return places(got);
  }
  void work(read_ahead::task& any) noexcept override {
    static_cast<job_task&>(any).job.work(this->input_, this->buffers_);
  }
  void save_input([[maybe_unused]] state_writer& out) const override {
    if constexpr (Input::resumable) this->cursor_.save(out);
  }

  staffing staff_;
};

template <class Input, class Job, bool Threaded>
using workshop =
    std::conditional_t<Threaded || Input::threaded, threaded_workshop<Input, Job>, serial_workshop<Input, Job>>;

}  // namespace sluice::detail
