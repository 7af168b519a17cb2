#pragma once
#include <sluice/data/batching/batch_job.hpp>

// The slow way to a batch, after an error: good rows are gathered from the columns that they were computed into.
namespace sluice::inline SLUICE_ABI::detail {

/// A row, or the error that stands in its place.
struct loose_row {
  std::shared_ptr<column_set> from;
  index_t row = 0;
  std::exception_ptr error;
};

/// In their order. The first `gathered` are rows, and are the next batch's.
struct loose_rows {
  std::vector<loose_row> all;
  std::size_t gathered = 0;
};

/// Throws why `other` cannot be in one batch with `first`, in which it would be row number `place`.
SLUICE_ON_DEMAND
void check_fits(const char* operation, const column_set& first, index_t first_row, const column_set& other, index_t row,
                std::size_t place) {
  for (std::size_t i = 0; i < first.all.size(); ++i) {
    const std::string why = first.all[i]->calls->mismatch({first.all[i], first_row}, {other.all[i], row});
    if (!why.empty()) fail(operation, ": row ", place, " differs from row 0: ", why, first.field_of(i));
  }
}
SLUICE_PRECOMPILE(check_fits);

SLUICE_ON_DEMAND
void stack_rows(column_set& into, std::span<const loose_row> rows, pool* buffers) {
  std::vector<column_row> places(rows.size());
  for (std::size_t i = 0; i < into.all.size(); ++i) {
    for (std::size_t k = 0; k < rows.size(); ++k) places[k] = {rows[k].from->all[i], rows[k].row};
    into.all[i]->calls->stack(*into.all[i], places, buffers);
  }
}
SLUICE_PRECOMPILE(stack_rows);

/// Takes over a job's rows and errors.
SLUICE_ON_DEMAND
SLUICE_COLD void loosen(batch_job& done, loose_rows& rows) {
  if (done.failure) return rows.all.push_back({nullptr, 0, std::exchange(done.failure, nullptr)});
  const std::shared_ptr<column_set> columns = std::move(done.columns);
  for (std::size_t row = 0; row < to_size(done.got.count); ++row) {
    std::exception_ptr error = row < done.row_errors.size() ? std::exchange(done.row_errors[row], nullptr) : nullptr;
    rows.all.push_back({error ? nullptr : columns, static_cast<index_t>(row), std::move(error)});
  }
  if (done.got.error) rows.all.push_back({nullptr, 0, std::exchange(done.got.error, nullptr)});
}

/// How `assemble_batch` gets further jobs, and columns for its result.
struct batch_source {
  void* reader;
  batch_job* (*next)(void* reader, index_t wanted);
  column_set* (*make_columns)(const void* reader);
  pool* buffers;
};

/// The next batch of `size` rows, or null at the end. It throws each error that comes before the last of them, and
/// each row whose shape differs from the first's, which is then left out. `done` is a job to begin with, if any.
SLUICE_ON_DEMAND
SLUICE_COLD std::shared_ptr<column_set> assemble_batch(loose_rows& rows, batch_job* done, const batch_source& source,
                                                       index_t size, bool drops_remainder) {
  const auto take_out = [&](std::size_t first, std::size_t count) {
    rows.all.erase(rows.all.begin() + static_cast<std::ptrdiff_t>(first),
                   rows.all.begin() + static_cast<std::ptrdiff_t>(first + count));
  };
  if (done != nullptr) loosen(*done, rows);
  while (rows.gathered < to_size(size)) {
    if (rows.gathered == rows.all.size()) {
      // Asking for just the missing rows puts the jobs that follow back in step with the batches.
      done = source.next(source.reader, size - static_cast<index_t>(rows.gathered));
      if (done == nullptr) break;
      loosen(*done, rows);
    } else if (std::exception_ptr error = std::exchange(rows.all[rows.gathered].error, nullptr)) {
      take_out(rows.gathered, 1);
      hand_over(error);
    } else {
      ++rows.gathered;
    }
  }
  if (drops_remainder && rows.gathered < to_size(size)) take_out(0, std::exchange(rows.gathered, 0));
  if (rows.gathered == 0) return nullptr;
  const std::span<const loose_row> batch(rows.all.data(), rows.gathered);
  std::shared_ptr<column_set> made = batch[0].from;
  if (made != batch.back().from || made->finished_rows != std::ssize(batch)) {
    for (std::size_t i = 1; i < batch.size(); ++i) {
      try {
        check_fits("batch", *batch[0].from, batch[0].row, *batch[i].from, batch[i].row, i);
      } catch (const invalid_argument&) {
        take_out(i, 1);
        --rows.gathered;
        throw;
      }
    }
    made = std::unique_ptr<column_set>(source.make_columns(source.reader));
    stack_rows(*made, batch, source.buffers);
  }
  take_out(0, std::exchange(rows.gathered, 0));
  return made;
}
SLUICE_PRECOMPILE(assemble_batch);

}  // namespace sluice::inline SLUICE_ABI::detail
