// Trains boosted trees to tell shirts from T-shirts.
#include "shirts.hpp"

int main() try {
  const auto [x, y] = shirts::read("train");
  shirts::report(
      sluice::train_trees(x, y, {.loss = sluice::tree_loss::logistic, .trees = 50, .threads = sluice::all_cores}));
} catch (const std::exception& e) {
  (void)std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
