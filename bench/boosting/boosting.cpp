// Binning and training with the example's trainer. The training checksum is the test log loss.
#include "support/trees.hpp"

void bench::define_workload() {
  const tree_table table;
  const trees::features x = table.features(0, tree_table::rows);
  const trees::column labels = table.labels(0, tree_table::rows);

  const auto bin = [x] {
    const auto buckets = trees::find_buckets(x, {});
    return std::pair(buckets, buckets(x, {.threads = 2}));
  };
  const auto train = [binned = bin(), labels] {
    return trees::trainer(binned.first, binned.second, labels, {}).train();
  };
  add(
      {"boosting.bin", "sluice", tree_table::rows, 2}, [=] { return sl::sum(sl::cast<double>(labels)); },
      [=] { benchmark::DoNotOptimize(bin()); });
  add(
      {"boosting.train", "sluice", tree_table::rows, 2}, [=] { return table.log_loss(train()); },
      [=] { benchmark::DoNotOptimize(train()); });
}
