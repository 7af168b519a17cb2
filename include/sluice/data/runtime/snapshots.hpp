#pragma once
#include <sluice/core/threads/task_sizer.hpp>
#include <sluice/data/runtime/read_ahead.hpp>

// Workers move a cursor past its reader, so its state is saved now and then as they go. The reader's position is the
// last such state that it has passed, and the places that it has had since.
namespace sluice::inline SLUICE_ABI::detail {

/// How far a cursor has been read. A pull that finds the end, or a system fault, uses up no place.
struct reading_position {
  index_t pulls = 0;
  index_t places = 0;
};

SLUICE_ON_DEMAND
class snapshots {
public:
  /// For the thread that moves the cursor. Unless it `is_needed`, a snapshot is taken seldom enough to cost 5% of the
  /// time, and a large one only if no other is ahead of the reader. False if a needed one could not be taken.
  bool offer(const job_source& source, reading_position at, index_t reader_pulls, bool is_needed) noexcept {
    const double start = clock_now();
    if (!is_needed && start < due_) return true;
    std::unique_lock lock(mutex_);
    kept_.erase(kept_.begin(), find(reader_pulls));
    if (!is_needed && kept_.size() > 1 && last_bytes_ > large_bytes) return true;
    lock.unlock();
    snapshot taken{at, {}, nullptr};
    try {
      source.save_input(source.reader, taken.state);
    } catch (...) {
      taken.failure = std::current_exception();
    }
    last_bytes_ = bytes_of(taken.state);
    due_ = start + (20 * (clock_now() - start));
    const bool is_taken = !taken.failure;
    lock.lock();
    try {
      if (is_taken || is_needed) kept_.push_back(std::move(taken));
    } catch (...) {
      failure_ = std::current_exception();
    }
    return is_taken || !is_needed;
  }

  /// While no worker runs.
  void clear() { kept_.clear(); }

  void save(stage_state& out, reading_position reader) const {
    const std::lock_guard lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    const snapshot& latest = *find(reader.pulls);
    if (latest.failure) std::rethrow_exception(latest.failure);
    out = latest.state;
    out.owed += reader.places - latest.at.places;
  }

private:
  static constexpr std::size_t large_bytes = std::size_t{64} << 10U;

  struct snapshot {
    reading_position at;
    stage_state state;
    std::exception_ptr failure;
  };

  [[nodiscard]] auto find(index_t reader_pulls) const {
    auto found = kept_.begin();
    while (kept_.end() - found > 1 && found[1].at.pulls <= reader_pulls) ++found;
    return found;
  }

  static std::size_t bytes_of(const stage_state& state) {
    std::size_t bytes = sizeof state + state_access::bytes(state).size();
    for (const stage_state& input : state.inputs) bytes += bytes_of(input);
    return bytes;
  }

  mutable std::mutex mutex_;
  std::vector<snapshot> kept_;
  std::exception_ptr failure_;
  double due_ = 0;
  std::size_t last_bytes_ = 0;
};

}  // namespace sluice::inline SLUICE_ABI::detail
