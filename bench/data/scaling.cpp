// The images, rows and sparse workloads at their own size and at ten times it.
#include "support/workloads.hpp"

void bench::define_workload() {
  for (const sl::index_t times : {1, 10}) {
    const std::string size = "_x" + std::to_string(times);
    fashion_mnist data;
    data.images = sl::reshape<sl::dyn, 784>(sl::broadcast<sl::dyn, 60'000, 784>(data.images, times));
    data.labels = sl::reshape<sl::dyn>(sl::broadcast<sl::dyn, 60'000>(data.labels, times));
    add_dataset({"scaling.images" + size, "sluice", times * 60'000}, data.prepared() | sl::batch(256), one_hot_digest);
    add_dataset({"scaling.rows" + size, "sluice", times * 2'000'000},
                narrow_rows(times * 2'000'000).prepared() | sl::batch(512), column_digest);
    add_dataset({"scaling.sparse" + size, "sluice", times * 250'000},
                sl::sparse_output_slices_dataset(sparse_matrix(times * 500'000)).shard(2, 0) | sl::batch(256),
                sparse_digest);
  }
}
