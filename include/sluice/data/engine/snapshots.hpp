#pragma once
#include <sluice/data/engine/read_ahead.hpp>
#include <sluice/data/engine/stage_state.hpp>

#include <exception>

// Workers move a cursor past its reader, so its state is saved now and then as they go. The reader's position is the
// last such state that it has passed, and the places that it has had since.
namespace sluice::detail {

class snapshots {
public:
  /// For the thread that moves the cursor, which has read `place` places. Unless it `is_needed`, a snapshot is taken
  /// seldom enough to cost 5% of the time, and a large one only if no other is ahead of the reader.
  void offer(const read_ahead::input& source, index_t place, index_t reader_place, bool is_needed) noexcept {
    const double start = clock_now();
    if (!is_needed && start < due_) return;
    snapshot taken{place, {}, nullptr};
    std::unique_lock lock(mutex_);
    const auto current = find(reader_place);
    if (current != kept_.begin()) taken.state = std::move(kept_.front().state);
    kept_.erase(kept_.begin(), current);
    if (!is_needed && kept_.size() > 1 && last_bytes_ > large_bytes) return;
    lock.unlock();
    fill(taken, source);
    due_ = start + (20 * (clock_now() - start));
    lock.lock();
    try {
      kept_.push_back(std::move(taken));
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  /// While no worker runs.
  void clear() { kept_.clear(); }

  void save(state_writer& out, index_t reader_place) const {
    const std::lock_guard lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    const snapshot& latest = *find(reader_place);
    if (latest.failure) std::rethrow_exception(latest.failure);
    if (reader_place > latest.place) write_mark(out, state_mark::places_owed, reader_place - latest.place);
    write_raw(out, state_access::bytes(latest.state));
  }

private:
  static constexpr std::size_t large_bytes = std::size_t{64} << 10U;

  struct snapshot {
    index_t place;
    state_writer state;
    std::exception_ptr failure;
  };

  [[nodiscard]] std::vector<snapshot>::const_iterator find(index_t reader_place) const {
    auto found = kept_.begin();
    while (kept_.end() - found > 1 && found[1].place <= reader_place) ++found;
    return found;
  }

  void fill(snapshot& taken, const read_ahead::input& source) {
    std::string& bytes = state_access::bytes(taken.state);
    try {
      bytes.clear();
      bytes.reserve(last_bytes_ + (last_bytes_ / 8));
      source.save_input(taken.state);
    } catch (...) {
      taken.failure = std::current_exception();
    }
    last_bytes_ = bytes.size();
  }

  mutable std::mutex mutex_;
  std::vector<snapshot> kept_;
  std::exception_ptr failure_;
  double due_ = 0;
  std::size_t last_bytes_ = 0;
};

}  // namespace sluice::detail
