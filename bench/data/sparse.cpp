// Slice, shard and batch the rows of a sparse matrix.
#include "support/workloads.hpp"

void bench::define_workload() {
  const auto rows = sl::sparse_output_slices_dataset(sparse_matrix(500'000)).shard(2, 0);
  add_dataset({"sparse", "sluice", 250'000}, rows | sl::batch(256), sparse_digest);
  add_dataset({"sparse", "sluice", 250'000, 2}, rows | sl::batch(256, {.threads = 2}), sparse_digest);
}
