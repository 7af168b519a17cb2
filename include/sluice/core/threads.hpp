#pragma once
#include <sluice/core/integer.hpp>

namespace sluice::detail {

inline constexpr index_t max_threads = 1024;

[[nodiscard]] inline index_t thread_count(const char* operation, index_t threads) {
  if (threads < 1 || threads > max_threads) fail(operation, ": expected 1 to ", max_threads, " threads, got ", threads);
  return threads;
}

}  // namespace sluice::detail
