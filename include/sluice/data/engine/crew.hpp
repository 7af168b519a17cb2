#pragma once
#include <sluice/core/state/state.hpp>
#include <sluice/core/threads.hpp>
#include <sluice/data/engine/context.hpp>

namespace sluice::detail {

/// With `depth` above 0, `threads` workers keep up to that many jobs of `width` tokens ready.
struct staffing {
  index_t width;
  index_t threads;
  index_t depth;
  pool* buffers;
};

/// A position in an input: a saved cursor, and how many places have been read since it was saved.
struct bookmark {
  state_writer state;
  bool has_state = false;
  std::exception_ptr failure;
  index_t places = 0;

  /// Moves on past a task.
  void follow(bookmark& later) {
    if (later.has_state) {
      std::swap(state, later.state);
      failure = later.failure;
      places = 0;
    } else {
      places += later.places;
    }
  }
  void save(state_writer& out) const {
    if (failure) std::rethrow_exception(failure);
    write_count(out, places);
    write_raw(out, state_access::bytes(state));
  }
};

/// Read-ahead that keeps track of its reader's position. It sees the input through virtual calls, a few a job.
class crew : read_ahead::client {
public:
  struct task : read_ahead::task {
    bookmark mark;
  };

  crew(context where, const staffing& staff)
      : ahead_(where.ahead, staff.depth), threads_(staff.threads), tracked_(where.pass->saveable) {}

  read_ahead& ahead() { return ahead_; }

  /// Null after the last task.
  task* next_task() {
    if (ended_) return nullptr;
    if (!ahead_.started()) {
      if (tracked_) take_snapshot(reader_);
      ahead_.start(*this, threads_);
    }
    auto& done = static_cast<task&>(ahead_.next());
    reader_.follow(done.mark);
    ended_ = done.last;
    return &done;
  }
  /// The reader's position, not the workers'.
  void save_reader(state_writer& out) const { reader_.save(out); }
  [[nodiscard]] bool started() const { return ahead_.started(); }

private:
  using clock = std::chrono::steady_clock;

  /// Sets `last`, and returns the places read.
  virtual index_t read_input(task&) noexcept = 0;
  virtual void save_input(state_writer&) const = 0;

  void pull(read_ahead::task& any) noexcept final {
    auto& current = static_cast<task&>(any);
    current.mark.places = read_input(current);
    current.mark.has_state = false;
    // A restore replays what was read after the snapshot, which must not take an epoch a second time.
    if (tracked_ && (current.waited || small_ || clock::now() >= due_)) take_snapshot(current.mark);
  }

  /// A large state, such as a stream's shuffle buffer, is saved seldom enough to cost 5% of the time.
  void take_snapshot(bookmark& mark) noexcept {
    const auto start = small_ ? clock::time_point() : clock::now();
    mark.has_state = true;
    mark.failure = nullptr;
    state_access::bytes(mark.state).clear();
    try {
      save_input(mark.state);
    } catch (...) {
      mark.failure = std::current_exception();
    }
    if (!small_) due_ = start + (20 * (clock::now() - start));
    small_ = state_access::bytes(mark.state).size() <= 256;
  }

  read_ahead ahead_;
  index_t threads_;
  bool tracked_;
  bool small_ = true;
  bool ended_ = false;
  clock::time_point due_;
  bookmark reader_;
};

}  // namespace sluice::detail
