#pragma once
#include <sluice/core/threads/queue_limits.hpp>
#include <sluice/data/runtime/context.hpp>
#include <sluice/data/runtime/stage_state.hpp>

// Where tokens become values: in jobs, which run on the reader's thread or ahead of it.
namespace sluice::inline SLUICE_ABI::detail {

/// An element or a batch in the making. This is all that threads know of a pipeline's types.
struct job {
  job() = default;
  job(const job&) = delete;
  job& operator=(const job&) = delete;
  virtual ~job() = default;

  /// Reads up to so many tokens, and sets `got`.
  virtual void pull(index_t wanted) noexcept = 0;
  /// Computes some of its `items()`, and is true if that finished it. Several threads may each do some.
  virtual bool work(pool* buffers, index_t first, index_t last) noexcept = 0;
  /// Computes again those that met a system fault.
  virtual void redo(pool* buffers) noexcept = 0;
  /// What its tokens and its result take.
  [[nodiscard]] virtual std::size_t bytes() const = 0;

  [[nodiscard]] index_t items() const { return got.count + (got.error ? 1 : 0); }

  filled got;
  /// A system fault that `work` met. The job then still has its tokens.
  std::exception_ptr fault;
};

/// The input of a reader that has threads.
struct job_source {
  void* reader;
  std::unique_ptr<job> (*make_job)(void* reader);
  void (*save_input)(const void* reader, stage_state& out);
  /// Where results go, and whether they must, because that is the user's memory.
  pool* buffers;
  bool has_own_memory;
};

struct reading_plan {
  /// Above 1, the reader has that many of its own.
  index_t threads = 1;
  /// Whether earlier stages may use them too.
  bool shares_threads = false;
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

/// Threads that do a reader's jobs ahead of it. It is abstract so that a pipeline that asks for no threads compiles
/// none of their code.
class read_ahead {
public:
  read_ahead() = default;
  read_ahead(const read_ahead&) = delete;
  read_ahead& operator=(const read_ahead&) = delete;
  virtual ~read_ahead() = default;

  /// Another that uses the same threads.
  virtual std::unique_ptr<read_ahead> share(const job_source& source, const context& where,
                                            const reading_plan& plan) = 0;
  /// Sets the threads going, unless it is paused.
  virtual void start() = 0;
  /// Waits for the calls under way, and starts no more.
  virtual void stop() = 0;
  /// The next job, done, or null at the end. While it is paused that is `own`. Workers have read ahead, so if fewer
  /// than a full job's tokens are `wanted`, it is a later job that has so few.
  virtual job* next(job& own, index_t wanted) = 0;
  /// Saves the reader's position, not the workers'. False if they are not ahead of it.
  virtual bool save_reader(stage_state& out) const = 0;

  /// Work that is cheaper than handing it over is left to the reader. `next` times some of it, in case that changes.
  [[nodiscard]] bool leaves_next_to_reader() { return is_paused_ && --until_timing_ > 0; }

  /// Requested when this one stops, or any that it works for.
  stop_signal signal;
  /// The input's, as the workers see them.
  epoch_table epochs;

protected:
  alignas(64) index_t until_timing_ = 1;
  bool is_paused_ = false;
};

/// Throws a job's system fault, once it has been tried again if an earlier one was thrown: it may be from before the
/// fault was mended.
SLUICE_ON_DEMAND
SLUICE_COLD void throw_unless_mended(job& failed, pool* buffers, bool& has_thrown) {
  if (std::exchange(has_thrown, true)) failed.redo(buffers);
  if (failed.fault) hand_over(failed.fault);
}

}  // namespace sluice::inline SLUICE_ABI::detail
