// The boosted_trees example under mpirun. Each rank keeps a share of the rows, and only sums travel.
#include "boosted_trees/data.hpp"
#include "boosted_trees/ranks.hpp"

#include <cstdio>

int main(int argc, char** argv) try {
  sluice::mpi_group ranks;
  const auto [train, test] =
      ranks.together([&] { return trees::choose_task({argv + 1, argv + argc}, ranks.size(), ranks.rank()); });
  const auto& [x, labels] = train;
  const trees::settings given = trees::on_ranks(ranks, {.threads = 1});
  const auto buckets = trees::find_buckets(x, given);
  const trees::model model = trees::trainer(buckets, buckets(x), labels, given).train();
  if (ranks.rank() == 0) trees::report(model, test);
} catch (const std::exception& e) {
  (void)std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
