#pragma once
#include <sluice/core/error.hpp>

#include <sys/random.h>

// Where a seed comes from when none is given.
namespace sluice::detail {

/// For a user who gave none.
inline std::int64_t fresh_seed() {
  std::int64_t seed = 0;
  if (::getentropy(&seed, sizeof seed) != 0) fail<io_error>("seed: the system gives no random numbers: pass a seed");
  return seed;
}

}  // namespace sluice::detail
