// The boosting workload's training, with its rows shared out over ranks of one thread each.
#include "../../examples/boosted_trees/ranks.hpp"
#include "support/trees.hpp"

void bench::define_workload() {
  const auto ranks = std::make_shared<sl::mpi_group>();
  if (ranks->rank() != 0 && std::freopen("/dev/null", "w", stdout) == nullptr)
    throw sl::io_error("cannot silence this rank");
  const tree_table table;
  const sl::index_t share = tree_table::rows / ranks->size();
  const trees::features x = table.features(ranks->rank() * share, share);
  const trees::settings given = trees::on_ranks(*ranks, {.threads = 1});
  const auto buckets = trees::find_buckets(x, given);
  // `given` refers to the group, so each pass holds it.
  const auto train = [=, held = ranks, bins = buckets(x), labels = table.labels(ranks->rank() * share, share)] {
    return trees::trainer(buckets, bins, labels, given).train();
  };

  const auto log_loss = [=] {
    const sl::index_t before = ranks->bytes_sent();
    const trees::model model = train();
    const sl::index_t each = (ranks->bytes_sent() - before) / given.trees;
    if (ranks->rank() == 0)
      (void)std::fprintf(stderr, "a rank sends %ld bytes a tree, %ld a level on average\n", each, each / given.depth);
    return table.log_loss(model);
  };
  add({.workload = "boosting_mpi.train",
       .peer = "sluice",
       .items = tree_table::rows,
       .threads = ranks->size(),
       .passes = 1},
      log_loss, [=] { benchmark::DoNotOptimize(train()); });
}
