// Version 1 draws badly in these: all shards draw the same numbers, and the branches take different epochs.
// They stand apart so that a correction touches no other fixture.
#include "formats/parts.hpp"

namespace {

auto zip_with_itself(const auto& dataset) { return sl::zip(dataset, dataset); }

}  // namespace

TEST_CASE("checkpoints of shared and sharded random stages resume") {
  const std::vector<formats::named_pipeline> list{
      {"shard_random_map",
       [] { return iterate(sl::range(12) | sl::shard(2, 1) | sl::random_map(add_draw{}, {.seed = 1})); }},
      {"zip_of_one_shuffle", [] { return iterate(zip_with_itself(shuffled(6))); }},
  };
  check_fixtures("draws", list);
}
