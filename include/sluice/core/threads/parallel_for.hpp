#pragma once
#include <sluice/core/threads/thread_pool.hpp>

#include <concepts>
#include <exception>

// One short parallel step, in which the caller takes part.
namespace sluice::inline SLUICE_ABI {

struct parallel_options {
  detail::integer threads = 1;
};

/// Callable with the first position of a share and the one past its last.
template <class F>
concept share_function = std::invocable<const F&, index_t, index_t>;

namespace detail {

template <class Later = void>
void run_shares(index_t total, index_t shares, const void* work, void (*call)(const void*, index_t, index_t)) {
  const auto start = [&](index_t share) { return (total / shares * share) + (total % shares * share / shares); };
  std::vector<std::exception_ptr> errors(to_size(shares));
  std::atomic<index_t> next = 0;
  auto take_shares = [&] {
    for (index_t share = next++; share < shares; share = next++) {
      try {
        call(work, start(share), start(share + 1));
      } catch (...) {
        errors[to_size(share)] = std::current_exception();
      }
    }
  };
  // Growing a tree is many of these, so the threads stay awake for the next.
  thread_request request{[](void* erased) noexcept { (*static_cast<decltype(&take_shares)>(erased))(); }, &take_shares,
                         std::chrono::milliseconds(1)};
  auto& pool = thread_pool<Later>::of_this_process();
  try {
    pool.start(request, shares - 1);
  } catch (const io_error&) {  // NOLINT(bugprone-empty-catch): with no threads, the caller can finish alone
  }
  take_shares();
  pool.finish(request);
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}
SLUICE_PRECOMPILE(run_shares);

}  // namespace detail

/// Calls `work(first, end)` once for each of `threads` even shares of [0, count), leaving out empty ones, on the
/// threads that the library uses. If any throw, the earliest share's error is thrown once all have ended.
template <share_function F>
void parallel_for(detail::integer count, const F& work, const parallel_options& options = {}) {
  const index_t total = count;
  if (total < 0) detail::fail("parallel_for: expected a count of at least 0, got ", total);
  const index_t shares = std::min(total, detail::thread_count("parallel_for", options.threads));
  if (shares == 1) work(index_t{0}, total);
  if (shares <= 1) return;
  const F* const function = &work;  // It may be no object.
  detail::run_shares(
      total, shares, static_cast<const void*>(&function),
      [](const void* erased, index_t first, index_t end) { (**static_cast<const F* const*>(erased))(first, end); });
}

}  // namespace sluice::inline SLUICE_ABI
