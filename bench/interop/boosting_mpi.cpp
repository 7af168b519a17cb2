// The boosting workload's training, with its rows shared out over ranks of one thread each.
#include "support/trees.hpp"

#include <sluice/interop/mpi.hpp>

void bench::define_workload() {
  const auto ranks = std::make_shared<sl::mpi_group>();
  if (ranks->rank() != 0 && std::freopen("/dev/null", "w", stdout) == nullptr)
    throw sl::io_error("cannot silence this rank");
  const tree_table table(1'000'000);
  const sl::index_t share = table.rows / ranks->size();
  const sl::tree_options options{.loss = sl::tree_loss::logistic, .trees = 50, .ranks = *ranks};
  // The options borrow the group, so each pass holds it.
  const auto train =
      [options, held = ranks, binned = sl::binned_rows(table.features(ranks->rank() * share, share), options),
       labels = table.labels(ranks->rank() * share, share)] { return sl::train_trees(binned, labels, options); };

  const auto log_loss = [=] {
    const sl::index_t before = ranks->bytes_sent();
    const sl::tree_model model = train();
    if (ranks->rank() == 0)
      (void)std::fprintf(stderr, "a rank sends %ld bytes a tree\n", (ranks->bytes_sent() - before) / model.trees());
    return table.loss_of(model);
  };
  add({.workload = "boosting_mpi.train", .peer = "sluice", .items = table.rows, .threads = ranks->size(), .passes = 1},
      log_loss, [=] { benchmark::DoNotOptimize(train()); });
}
