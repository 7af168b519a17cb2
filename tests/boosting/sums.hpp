#pragma once
#include "support/test.hpp"

namespace test {

/// The whole state, as text.
std::string state_of(const auto& stats) {
  const auto [stamp, updates, partitions, features, gradients, hessians] = stats.serialize();
  return to_string(std::tuple(stamp, updates, partitions, features, gradients, hessians));
}

}  // namespace test
