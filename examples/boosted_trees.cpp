// Trains boosted trees: shirts against T-shirts in Fashion-MNIST, or with `FILE.csv LABEL FEATURE...` a table of yours.
#include "boosted_trees/data.hpp"
#include "boosted_trees/trainer.hpp"

#include <cstdio>

int main(int argc, char** argv) try {
  const auto [train, test] = trees::choose_task({argv + 1, argv + argc});
  const auto& [x, labels] = train;
  const trees::settings given;
  const auto buckets = trees::find_buckets(x, given);
  const trees::model model = trees::trainer(buckets, buckets(x, {.threads = given.threads}), labels, given).train();
  trees::report(model, test);
} catch (const std::exception& e) {
  (void)std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
