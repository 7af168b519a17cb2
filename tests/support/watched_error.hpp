#pragma once
#include "support/test.hpp"

#include <memory>

// An error that tells when it is destroyed.
namespace test {

struct watched_error : std::exception {
  std::shared_ptr<int> alive = std::make_shared<int>();
};

/// Throws for every eighth number.
inline std::int64_t fail_some(std::int64_t x) { return x % 8 == 5 ? throw watched_error() : x; }

/// Reads a pass, and gives for each error whether it ended with its handler.
template <sl::dataset D>
std::vector<bool> errors_ended(const D& dataset) {
  std::vector<bool> ended;
  auto pass = dataset.pass();
  for (bool more = true; more;) {
    std::weak_ptr<int> alive;
    try {
      more = pass.next().has_value();
      continue;
    } catch (const watched_error& error) {
      alive = error.alive;
    }
    ended.push_back(alive.expired());
  }
  return ended;
}

}  // namespace test
