// In version 1 all shards draw the same numbers, and the branches take different epochs. A pass that it saved ends as
// it began, and the next is drawn rightly.
#include "formats/parts.hpp"

namespace {

auto zip_with_itself(const auto& dataset) { return sl::zip(dataset, dataset); }

}  // namespace

TEST_CASE("checkpoints of shared and sharded random stages resume") {
  const std::vector<formats::named_pipeline> list{
      {.name = "shard_random_map",
       .build = [] { return iterate(sl::range(12) | sl::shard(2, 1) | sl::random_map(add_draw{}, {.seed = 1})); },
       .draws_since = 2},
      {.name = "zip_of_one_shuffle", .build = [] { return iterate(zip_with_itself(shuffled(6))); }, .draws_since = 2},
  };
  check_fixtures("draws", list);
}
