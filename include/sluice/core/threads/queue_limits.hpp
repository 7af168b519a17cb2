#pragma once
#include <sluice/core/integer.hpp>

// How far threads may work ahead of their reader.
namespace sluice::inline SLUICE_ABI::detail {

struct queue_limits {
  /// The items in a full job.
  index_t width = 1;
  /// The elements of the input in a full job.
  index_t elements = 1;
  /// The jobs to keep ready. Several threads keep more if they need them, unless it `is_exact`.
  index_t depth = 0;
  bool is_exact = false;
  /// What the jobs ahead may take, if they are more than two.
  std::size_t bytes = SIZE_MAX;
  /// Jobs are large and take alike, so there is one for each thread and one more.
  bool has_large_jobs = false;
  /// Asked now and then while the reader waits. Only a queue that no stage reads may have one.
  bool (*is_interrupted)() = nullptr;
};

}  // namespace sluice::inline SLUICE_ABI::detail
