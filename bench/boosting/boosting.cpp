// Binning and training with the example's trainer. The training checksum is the test log loss.
#include "../../examples/boosted_trees/trainer.hpp"
#include "support/workloads.hpp"

void bench::define_workload() {
  constexpr sl::index_t rows = 1'000'000;
  constexpr sl::index_t held_out = 100'000;
  const auto all = uniform_tensor<rows + held_out, 28>(16);
  const sl::tensor<float, rows + held_out> all_labels;
  for (sl::index_t r = 0; r < all_labels.size(); ++r) {
    const auto c = sl::eval(sl::cast<double>(all[r]));
    const double z = (3 * c(0) * c(1)) + (4 * std::abs(c(2))) - 2 + (2 * c(3)) + (4 * c(4) * c(5) * c(6)) + (sl::sum(sl::slice<0>(c, 7, 8)) / 2);
    all_labels(r) = (double{uniform(17, r)} + 1) / 2 < 1 / (1 + std::exp(-z)) ? 1 : 0;
  }
  const trees::features x = sl::slice<0>(all, 0, rows);
  const trees::column labels = sl::slice<0>(all_labels, 0, rows);

  const auto bin = [x] {
    const auto buckets = trees::find_buckets(x, {});
    return std::pair(buckets, buckets(x, {.threads = 2}));
  };
  const auto train = [binned = bin(), labels] { return trees::trainer(binned.first, binned.second, labels, {}).train(); };
  add({"boosting.bin", "sluice", rows, 2}, [=] { return sl::sum(sl::cast<double>(labels)); }, [=] { benchmark::DoNotOptimize(bin()); });
  add({"boosting.train", "sluice", rows, 2},
      [=] { return trees::evaluate(train().predict(sl::slice<0>(all, rows, held_out)), sl::slice<0>(all_labels, rows, held_out)).log_loss; },
      [=] { benchmark::DoNotOptimize(train()); });
}
