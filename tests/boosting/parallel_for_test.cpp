#include "support/test.hpp"

#include <sys/wait.h>

#include <latch>
#include <set>

namespace {

/// Returns only if `threads` shares run at the same time.
void meet(int threads) {
  std::latch all_here(threads);
  sl::parallel_for(threads, [&](index_t, index_t) { all_here.arrive_and_wait(); }, {.threads = threads});
}

}  // namespace

TEST_CASE("parallel_for makes even shares, and no empty ones") {
  using shares = std::set<std::pair<index_t, index_t>>;
  const auto shares_of = [](index_t count, int threads) {
    std::mutex mutex;
    shares seen;
    const auto note = [&](index_t first, index_t end) {
      const std::lock_guard lock(mutex);
      seen.emplace(first, end);
    };
    sl::parallel_for(count, note, {.threads = threads});
    return seen;
  };
  CHECK((shares_of(10, 3) == shares{{0, 3}, {3, 6}, {6, 10}}));
  CHECK((shares_of(2, 5) == shares{{0, 1}, {1, 2}}));
  CHECK((shares_of(7, 1) == shares{{0, 7}}));
  CHECK(shares_of(0, 2).empty());
  CHECK(shares_of(sl::everything, 3).rbegin()->second == sl::everything);
  CHECK_FAILS("invalid_argument: parallel_for: expected a count of at least 0, got -1", shares_of(-1, 2));
  CHECK_FAILS("invalid_argument: parallel_for: expected 1 to 1024 threads, got 0", shares_of(1, 0));
}

TEST_CASE("parallel_for throws the earliest share's error, after every share has run") {
  std::atomic<int> ran = 0;
  const auto work = [&](index_t first, index_t) {
    ++ran;
    if (first > 0) throw sl::invalid_argument("share " + std::to_string(first));
  };
  CHECK_FAILS("invalid_argument: share 1", sl::parallel_for(4, work, {.threads = 4}));
  CHECK(ran == 4);
}

TEST_CASE("parallel_for runs its shares at once, also when nested") {
  std::atomic<int> met = 0;
  const auto inner = [&](index_t, index_t) {
    meet(3);
    ++met;
  };
  for (int round = 0; round < 200; ++round) sl::parallel_for(2, inner, {.threads = 2});
  CHECK(met == 400);
  std::this_thread::sleep_for(std::chrono::milliseconds(150));  // The helpers leave, and new ones must come.
  meet(4);
}

// The thread sanitizer cannot start threads after a fork.
#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#define UNDER_THREAD_SANITIZER
#endif
#endif
#if !defined(__SANITIZE_THREAD__) && !defined(UNDER_THREAD_SANITIZER)
TEST_CASE("parallel_for has helpers in a forked child") {
  meet(2);
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(60);
    meet(2);
    ::_exit(0);
  }
  int status = -1;
  CHECK(::waitpid(child, &status, 0) == child);
  CHECK(status == 0);
}
#endif
