#pragma once
#include "trainer.hpp"

#include <sluice/interop/mpi.hpp>

namespace trees {

/// Settings for a rank that has a share of the rows. All ranks see the same sums, so they grow the same trees.
inline settings on_ranks(sl::mpi_group& ranks, settings given) {
  given.combine_sketches = [&ranks](auto& sketches) { ranks.all_reduce(sketches); };
  given.combine_stats = [&ranks](auto& stats, int stamp, std::int32_t first) {
    ranks.all_reduce(stats, stamp, {.first_partition = first});
  };
  return given;
}

}  // namespace trees
