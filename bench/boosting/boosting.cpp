// Binning, training and scoring boosted trees. The checksum of a training run is its held-out loss.
#include "support/trees.hpp"

namespace {

/// The root mean square distance of a value from the mean of its bin. Libraries cut and number their bins differently,
/// which barely moves this, while a few values in the wrong bin do.
double binning_error(const bench::tree_table::matrix& x, const sl::binned_rows& binned) {
  struct sums {
    double count = 0;
    double values = 0;
    double squares = 0;
  };
  double error = 0;
  for (sl::index_t c = 0; c < x.extent(1); ++c) {
    std::array<sums, 256> all{};
    const auto buckets = binned.buckets(c);
    for (sl::index_t r = 0; r < x.extent(0); ++r) {
      sums& bin = all.at(buckets(r));
      const double value = x(r, c);
      bin = {bin.count + 1, bin.values + value, bin.squares + (value * value)};
    }
    for (const sums& bin : all) error += bin.squares - (bin.values * bin.values / std::max(bin.count, 1.0));
  }
  return std::sqrt(error / static_cast<double>(x.size()));
}

/// Returns the model.
sl::tree_model add_training(const std::string& part, const bench::tree_table& table, const sl::tree_options& options) {
  const auto train = [options, binned = sl::binned_rows(table.features(0, table.rows), options),
                      labels = table.labels(0, table.rows)] { return sl::train_trees(binned, labels, options); };
  sl::tree_model model = train();
  bench::add(
      {"boosting." + part, "sluice", table.rows, 2}, [=] { return table.loss_of(model); },
      [=] { benchmark::DoNotOptimize(train()); });
  return model;
}

}  // namespace

void bench::define_workload() {
  const tree_table table(1'000'000);
  const auto x = table.features(0, table.rows);
  const auto bin = [x] { return sl::binned_rows(x, {.threads = 2}); };
  add(
      {"boosting.bin", "sluice", table.rows, 2}, [=] { return binning_error(x, bin()); },
      [=] { benchmark::DoNotOptimize(bin()); });

  const sl::tree_model model =
      add_training("train", table, {.loss = sl::tree_loss::logistic, .trees = 50, .threads = 2});
  const auto score = [model, rows = table.held_out_features()] { return model(rows, {.threads = 2}); };
  add(
      {"boosting.score", "sluice", tree_table::held_out, 2}, [=] { return table.loss_of(model); },
      [=] { benchmark::DoNotOptimize(score()); });

  for (const auto& [name, loss] :
       {std::pair("squared", sl::tree_loss::squared), std::pair("logistic", sl::tree_loss::logistic),
        std::pair("softmax", sl::tree_loss::softmax)}) {
    add_training(std::string("cities_") + name, tree_table(100'000, loss, 200),
                 {.loss = loss, .categorical = {27}, .threads = 2});
  }
}
