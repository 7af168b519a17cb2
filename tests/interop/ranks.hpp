#pragma once
#include <sluice/interop/mpi.hpp>

#include "support/files.hpp"
#include "support/test.hpp"

namespace test {

/// The rank that a test makes fail.
inline int last_rank() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size - 1;
}
inline std::string by_last_rank(const std::string& kind, const std::string& message) {
  return kind + ": rank " + std::to_string(last_rank()) + ": " + message;
}

}  // namespace test
