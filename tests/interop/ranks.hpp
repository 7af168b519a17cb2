#pragma once
#include <sluice/interop/mpi.hpp>

#include "support/files.hpp"
#include "support/test.hpp"

namespace test {

/// Keeps MPI running from before the first test until after the last.
inline const sl::mpi_group world;  // NOLINT(cert-err58-cpp)

/// The rank that a test makes fail.
inline int last_rank() { return world.size() - 1; }
inline std::string by_last_rank(const std::string& kind, const std::string& message) {
  return kind + ": rank " + std::to_string(last_rank()) + ": " + message;
}

}  // namespace test
