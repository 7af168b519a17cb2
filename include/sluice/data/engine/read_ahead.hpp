#pragma once
#include <sluice/core/state/state.hpp>
#include <sluice/core/threads/stop_signal.hpp>
#include <sluice/core/threads/task.hpp>
#include <sluice/core/threads/task_sizer.hpp>

#include <memory>

// Threads that read a stage's input ahead of it, as the rest of a pipeline sees them. It is abstract so that a
// pipeline that asks for no threads compiles none of their code.
namespace sluice::detail {

struct context;

inline constexpr index_t default_read_ahead_bytes = index_t{1} << 30;

/// A number greater than any that an earlier call gave.
inline std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> serial = 0;
  return ++serial;
}

struct reading_plan {
  /// Above 1, the reader has that many of its own.
  index_t threads = 1;
  /// Whether earlier stages may use them too.
  bool lends = false;
  /// Whether, with none of its own, it uses those of a later stage.
  bool borrows = false;
  /// Whether it keeps a thread however cheap the work is, as `prefetch` does.
  bool stays_ahead = false;
  /// Whether one thread both reads and computes an element.
  bool works_in_pull = false;
  queue_limits limits{};
  /// Readers of one kind share what they have measured, within a pass.
  const void* kind = nullptr;
  /// If set, its work is cheap only if that of this other kind is.
  const void* feeds = nullptr;
};

class read_ahead {
public:
  /// What is being read.
  struct input {
    input() = default;
    input(const input&) = delete;
    input& operator=(const input&) = delete;
    virtual ~input() = default;

    virtual std::unique_ptr<task> make_task(index_t units) = 0;
    virtual void save_input(state_writer& out) const = 0;
  };

  explicit read_ahead(read_ahead* outer) : outer_(outer) {}
  read_ahead(const read_ahead&) = delete;
  read_ahead& operator=(const read_ahead&) = delete;
  virtual ~read_ahead() = default;

  /// Another that uses the same threads.
  virtual std::unique_ptr<read_ahead> lend(input& source, const context& where, const reading_plan& plan) = 0;

  /// Sets the threads going, unless it is paused.
  virtual void start() = 0;
  /// Waits for the calls under way, and starts no more.
  virtual void stop() = 0;
  /// The next unit. If there is none it has paused, and the input is the reader's again.
  virtual unit_place next() = 0;
  /// The reader has had so many places of the input.
  void advance(index_t places) {
    reader_place_.store(reader_place_.load(std::memory_order_relaxed) + places, std::memory_order_release);
  }
  /// Saves the reader's position, not the workers'. False if they are not ahead of it.
  virtual bool save_reader(state_writer& out) const = 0;

  /// Work that is cheaper than handing it over is left to the reader, which times some of it in case that changes.
  [[nodiscard]] bool is_paused() const { return is_paused_; }
  [[nodiscard]] bool wants_timing() { return --until_timing_ == 0; }
  virtual void note_timing(double time) = 0;

  /// For a thread about to change a shared state that was made at `serial`, such as an epoch counter. It waits until
  /// each reader that can see that state wants the very unit being read, so the change comes when it would with no
  /// threads.
  void wait_for_readers(std::uint64_t serial) {
    for (read_ahead* level = this; level != nullptr && serial < level->serial_; level = level->outer_)
      level->wait_for_reader();
  }

  /// Requested when this one stops, or any that it works for.
  [[nodiscard]] stop_signal& signal() { return signal_; }

protected:
  virtual void wait_for_reader() = 0;

  /// The read-ahead whose worker is this one's reader, if any.
  read_ahead* const outer_;
  const std::uint64_t serial_ = next_serial();
  stop_signal signal_;

  /// The reader's own, apart from what the workers read.
  alignas(64) std::atomic<index_t> reader_place_ = 0;
  index_t until_timing_ = 1;
  bool is_paused_ = false;
};

}  // namespace sluice::detail
