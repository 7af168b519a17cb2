#pragma once
#include <sluice/core/threads/task_sizer.hpp>
#include <sluice/data/batching/column.hpp>
#include <sluice/data/batching/prefetch_trial.hpp>
#include <sluice/data/runtime/read_ahead.hpp>

// Computes a run of tokens into a batch, on one thread or several. A row that throws leaves a gap, so that no function
// runs twice and no good row is lost.
namespace sluice::inline SLUICE_ABI::detail {

struct batch_job : job {
  /// The fused loop, over the rows from `at` to `end`. If one throws, `at` is that row.
  virtual void compute(pool* buffers, std::size_t& at, std::size_t end) = 0;
  /// Null if nothing is worth prefetching.
  [[nodiscard]] virtual prefetch_trial* trial() const = 0;
  [[nodiscard]] virtual column_set* make_columns() const = 0;

  /// Every row is in the batch, and no error follows them.
  [[nodiscard]] bool is_regular() const { return !got.error && !failure && columns->finished_rows > 0; }

  std::unique_ptr<column_set> columns;
  /// Empty, or for each row its error, if any.
  std::vector<std::exception_ptr> row_errors;
  /// With no memory, the whole batch becomes one error. Going on row by row would only use up what is left.
  std::exception_ptr failure;
  /// The items that no thread has done yet.
  std::atomic<index_t> left = 0;
  /// Whether a row has given the columns their extents.
  std::atomic<bool> is_open = false;
  std::mutex mutex;
};

/// Once `got` is set.
SLUICE_ON_DEMAND
void begin_batch(batch_job& self) {
  self.left.store(self.items(), std::memory_order_relaxed);
  self.is_open.store(false, std::memory_order_relaxed);
  self.row_errors.clear();
  if (!self.columns) self.columns.reset(self.make_columns());
  self.columns->finished_rows = 0;
}
SLUICE_PRECOMPILE(begin_batch);

SLUICE_ON_DEMAND
void compute_rows(batch_job& self, pool* buffers, std::size_t first, std::size_t end) noexcept try {
  for (std::size_t at = first; at < end; ++at) {
    try {
      self.compute(buffers, at, end);
    } catch (const std::bad_alloc&) {
      throw;
    } catch (...) {
      const std::lock_guard lock(self.mutex);
      self.row_errors.resize(to_size(self.got.count));
      self.row_errors[at] = std::current_exception();
    }
  }
} catch (...) {
  const std::lock_guard lock(self.mutex);
  self.failure = std::current_exception();
}

/// Closes the columns, unless a row has met a system fault and is to be computed again.
SLUICE_ON_DEMAND
void finish_batch(batch_job& self, pool* buffers) noexcept try {
  if (self.failure) return;
  bool is_whole = true;
  for (const std::exception_ptr& error : self.row_errors) {
    is_whole = is_whole && !error;
    if (error && is_system_fault(error)) return void(self.fault = error);
  }
  if (!self.is_open.load(std::memory_order_relaxed)) return;
  bool is_finished = is_whole;
  for (column* each : self.columns->all) is_finished = each->calls->close(*each, is_whole, buffers) && is_finished;
  if (is_finished) self.columns->finished_rows = self.got.count;
} catch (...) {
  self.failure = std::current_exception();
}

SLUICE_ON_DEMAND
bool work_on_batch(batch_job& self, pool* buffers, index_t first, index_t last) noexcept {
  const bool is_alone = last - first == self.items();
  const index_t end = std::min(last, self.got.count);
  prefetch_trial* const trial = first < end ? self.trial() : nullptr;
  const double start = trial != nullptr && trial->is_timing() ? clock_now() : 0;
  compute_rows(self, buffers, to_size(first), to_size(end));
  if (trial != nullptr)
    trial->is_timing() ? trial->note((clock_now() - start) / static_cast<double>(end - first)) : trial->note_untimed();
  if (!is_alone && self.left.fetch_sub(last - first, std::memory_order_acq_rel) > last - first) return false;
  finish_batch(self, buffers);
  return true;
}
SLUICE_PRECOMPILE(work_on_batch);

SLUICE_ON_DEMAND
SLUICE_COLD void redo_batch(batch_job& self, pool* buffers) noexcept {
  self.fault = nullptr;
  for (std::size_t row = 0; row < self.row_errors.size(); ++row) {
    std::exception_ptr& error = self.row_errors[row];
    if (!error || !is_system_fault(error)) continue;
    error = nullptr;
    compute_rows(self, buffers, row, row + 1);
    if (error && is_system_fault(error)) break;
  }
  finish_batch(self, buffers);
}
SLUICE_PRECOMPILE(redo_batch);

inline std::size_t bytes_of_batch(const batch_job& self) {
  std::size_t bytes = 0;
  if (!self.columns || self.fault) return 0;
  for (const column* each : self.columns->all) bytes += each->calls->bytes(*each);
  return bytes;
}

}  // namespace sluice::inline SLUICE_ABI::detail
