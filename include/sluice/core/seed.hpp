#pragma once
#include <sluice/core/error.hpp>

#include <sys/random.h>

// Where a seed comes from when none is given.
namespace sluice::inline SLUICE_ABI::detail {

/// For a user who gave none.
SLUICE_ON_DEMAND
std::int64_t fresh_seed() {
  std::int64_t seed = 0;
  if (::getentropy(&seed, sizeof seed) != 0) fail<io_error>("seed: the system gives no random numbers: pass a seed");
  return seed;
}
SLUICE_PRECOMPILE(fresh_seed);

}  // namespace sluice::inline SLUICE_ABI::detail
