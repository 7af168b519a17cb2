// Binning and training with the example's trainer. The training checksum is the test log loss.
#include "support/trees.hpp"

namespace {

/// The root mean square distance of a value from the mean of its bin. Libraries cut and number their bins differently,
/// which barely moves this, while a few values in the wrong bin do.
double binning_error(const trees::features& x, const trees::bins& bins) {
  struct sums {
    double count = 0;
    double values = 0;
    double squares = 0;
  };
  std::vector<sums> all(static_cast<std::size_t>(256 * x.extent(1)));
  for (sl::index_t r = 0; r < x.extent(0); ++r) {
    for (sl::index_t c = 0; c < x.extent(1); ++c) {
      sums& bin = all[static_cast<std::size_t>((256 * c) + bins(r, c))];
      const double value = x(r, c);
      bin = {bin.count + 1, bin.values + value, bin.squares + (value * value)};
    }
  }
  double error = 0;
  for (const sums& bin : all) error += bin.squares - (bin.values * bin.values / std::max(bin.count, 1.0));
  return std::sqrt(error / static_cast<double>(x.size()));
}

}  // namespace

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
      {"boosting.bin", "sluice", tree_table::rows, 2}, [=] { return binning_error(x, bin().second); },
      [=] { benchmark::DoNotOptimize(bin()); });
  add(
      {"boosting.train", "sluice", tree_table::rows, 2}, [=] { return table.log_loss(train()); },
      [=] { benchmark::DoNotOptimize(train()); });
}
