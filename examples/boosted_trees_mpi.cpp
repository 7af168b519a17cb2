// The boosted_trees example under mpirun. Each rank keeps a share of the rows, and only sums travel.
#include "shirts.hpp"

#include <sluice/interop/mpi.hpp>

int main() try {
  sluice::mpi_group ranks;
  const auto [x, y] = ranks.together([&] { return shirts::read("train", ranks.size(), ranks.rank()); });
  const auto model = sluice::train_trees(x, y, {.loss = sluice::tree_loss::logistic, .trees = 50, .ranks = ranks});
  if (ranks.rank() == 0) shirts::report(model);
} catch (const std::exception& e) {
  (void)std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
