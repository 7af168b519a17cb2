#pragma once
#include <sluice/core/integer.hpp>

#include <exception>
#include <thread>
#include <vector>

namespace sluice::detail {

inline constexpr index_t max_threads = 1024;

[[nodiscard]] inline index_t thread_count(const char* operation, index_t threads) {
  if (threads < 1 || threads > max_threads) fail(operation, ": expected 1 to ", max_threads, " threads, got ", threads);
  return threads;
}

/// Calls `work(first, end)` on even shares of [0, count), one on this thread. If any throw, the earliest
/// share's error is thrown once all have ended.
template <class Work>
void share_out(index_t count, index_t threads, const Work& work) {
  const index_t shares = count < threads ? count : threads;
  std::vector<std::exception_ptr> errors(to_size(shares));
  const auto run = [&](index_t share) {
    try {
      work(count * share / shares, count * (share + 1) / shares);
    } catch (...) {
      errors[to_size(share)] = std::current_exception();
    }
  };
  std::vector<std::thread> helpers;
  for (index_t share = 1; share < shares; ++share) {
    try {
      helpers.emplace_back(run, share);
    } catch (const std::exception&) {  // With no thread to be had, the work is still done.
      run(share);
    }
  }
  if (shares > 0) run(0);
  for (std::thread& helper : helpers) helper.join();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace sluice::detail
