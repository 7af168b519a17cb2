#include "support/files.hpp"
#include "support/test.hpp"
#include "support/watched_error.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <condition_variable>
#include <memory_resource>

namespace {

/// A map that returns only once it has been on so many threads at once.
class meeting {
public:
  explicit meeting(int threads) : wanted_(threads) {}

  [[nodiscard]] auto map() {
    return sl::map([this](std::int64_t x) { return attend(), x; });
  }
  void attend() {
    std::unique_lock lock(mutex_);
    most_ = std::max(most_, ++present_);
    changed_.notify_all();
    // The limit only turns a hang into a failure.
    gave_up_ =
        !changed_.wait_for(lock, std::chrono::seconds(30), [&] { return most_ >= wanted_ || gave_up_; }) || gave_up_;
    --present_;
  }
  [[nodiscard]] int most() const { return most_; }

private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int wanted_;
  int present_ = 0;
  int most_ = 0;
  bool gave_up_ = false;
};

void check_meets(const auto& build) {
  meeting all(8);
  CHECK(!test::read(build(all)).empty());
  CHECK(all.most() == 8);
}

/// The exit status of a child that runs `f`.
int status_of_child(const std::function<int()>& f) {
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(60);
    ::_exit(f());
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  return status;
}

constexpr sl::batch_options on_eight{.threads = 8};

}  // namespace

TEST_CASE("threads share the rows of one batch") {
  check_meets([](meeting& all) { return sl::range(64) | all.map() | sl::batch(64, on_eight); });
}

TEST_CASE("a batch's threads reach the maps behind a stream's shuffle, a filter and an interleave") {
  check_meets([](meeting& all) {
    return sl::range(200).create_handle() | all.map() | sl::shuffle(4) | sl::batch(4, on_eight);
  });
  check_meets([](meeting& all) { return sl::range(200) | all.map() | sl::ignore_errors() | sl::batch(4, on_eight); });
  check_meets([](meeting& all) {
    return sl::range(100) | sl::flat_map([&](auto) { return sl::range(2) | all.map(); }) | sl::batch(4, on_eight);
  });
}

TEST_CASE("the threads of interleave open its datasets and read them") {
  check_meets([](meeting& all) {
    return sl::range(30) | sl::interleave([&](auto) { return all.attend(), sl::range(2); }, 2, 1, {.threads = 8});
  });
  check_meets([](meeting& all) {
    const auto stream = [&](auto) {
      return sl::from_generator(
          [&, n = 0]() mutable { return all.attend(), n < 3 ? std::optional(n++) : std::nullopt; });
    };
    return sl::range(30) | sl::interleave(stream, 8, 1, {.threads = 8});
  });
}

TEST_CASE("all_cores follows the quota of a control group and of its parents") {
  const test::working_folder folder;
  std::filesystem::create_directories("job/task");
  test::write_file("job/cpu.max", "250000 100000\n");
  test::write_file("job/task/cpu.max", "max 100000\n");
  CHECK(sl::detail::cores_of_cgroups("0::/job/task\n", ".") == 3);
  std::filesystem::create_directories("cpu,cpuacct");
  test::write_file("cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  test::write_file("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  CHECK(sl::detail::cores_of_cgroups("3:memory:/job\n2:cpu,cpuacct:/elsewhere\n", ".") == 2);
  CHECK(sl::detail::cores_of_cgroups("2:cpuacct,cpu:/elsewhere\n", ".") == 2);
  CHECK_READS("[0, 1] [2]", sl::range(3) | sl::batch(2, {.threads = sl::all_cores}));
}

TEST_CASE("all_cores follows affinity") {
  CHECK(status_of_child([] {
          cpu_set_t one{};
          CPU_SET(static_cast<std::size_t>(::sched_getcpu()), &one);
          return ::sched_setaffinity(0, sizeof one, &one) == 0 && index_t{sl::all_cores} == 1 ? 0 : 1;
        }) == 0);
}

TEST_CASE("read-ahead keeps within its bytes, but makes two batches") {
  const auto most_ahead = [](index_t bytes) {
    std::atomic<index_t> made = 0;
    index_t most = 0;
    index_t taken = 0;
    const auto rows = sl::range(240) | sl::map([&](auto) { return ++made, sl::zeros<char, dyn>(250'000); });
    for (const auto& batch : rows | sl::batch(4, {.threads = 16, .read_ahead_bytes = bytes})) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      taken += batch.extent(0);
      if (taken > 16) most = std::max(most, (made - taken) / 4);
    }
    return most;
  };
  CHECK(most_ahead(0) <= 2);
  CHECK(most_ahead(5'500'000) <= 5);
  CHECK_FAILS("invalid_argument: batch: *read_ahead_bytes*-1", sl::batch(1, {.read_ahead_bytes = -1}));
}

TEST_CASE("work that turns from cheap to dear and back keeps its order, and resumes anywhere") {
  const auto work = [](std::int64_t x) {
    if (x / 2000 % 2 == 1 && x % 2000 < 400) std::this_thread::sleep_for(std::chrono::microseconds(30));
    return x;
  };
  const auto open = [&] { return (sl::range(10'000) | sl::map(work, {.threads = 4})).create_initializable_iterator(); };
  auto it = open();
  it.initialize();
  index_t wrong = 0;
  for (std::int64_t x = 0; x < 10'000; ++x) {
    if (x % 1100 == 0) sl::detail::decode_checkpoint(sl::detail::encode_checkpoint(it), it);
    wrong += it.get_next() == x ? 0 : 1;
  }
  CHECK(wrong == 0);
  CHECK(!it.next());
}

TEST_CASE("bad and ragged rows give the same batches on any number of threads") {
  const auto rows = sl::range(600) | sl::map([](std::int64_t x) {
                      if (x % 97 == 5) throw sl::data_loss("bad");
                      return sl::full<std::int64_t, dyn>(x, x % 131 == 70 ? 2 : 1);
                    });
  const auto sparse = sl::range(200) | sl::map([](std::int64_t x) {
                        if (x % 37 == 5) throw sl::data_loss("bad");
                        return sl::sparse_tensor<float, 1>({{0}}, {1}, {1 + (x * 7 % 23)});
                      });
  for (const int threads : {2, 16}) {
    CHECK(read_with_errors(rows | sl::batch(16, {.threads = threads})) == read_with_errors(rows | sl::batch(16, {})));
    CHECK(read_with_errors(sparse | sl::batch(4, {.threads = threads})) == read_with_errors(sparse | sl::batch(4, {})));
  }
}

TEST_CASE("an error ends with its handler, and no copy is left for a worker to destroy") {
  const std::vector<bool> all(5, true);
  const auto computed = sl::range(40) | sl::map(test::fail_some);
  // These reach the next stage as it reads its input, and not as it computes.
  const auto read = computed | sl::prefetch(2);
  CHECK(test::errors_ended(read) == all);
  CHECK(test::errors_ended(read | sl::prefetch(2)) == all);
  for (const int threads : {1, 2}) {
    CHECK(test::errors_ended(computed | sl::batch(4, {.threads = threads})) == all);
    CHECK(test::errors_ended(read | sl::batch(4, {.threads = threads})) == all);
  }
}

TEST_CASE("running out of memory is one error for a batch, and is never skipped") {
  for (const int threads : {1, 4}) {
    const auto batches = sl::range(6) | sl::batch(3, {.threads = threads, .memory = std::pmr::null_memory_resource()});
    CHECK_MATCHES(read_with_errors(batches | sl::ignore_errors()), "<*bad_alloc> <*bad_alloc>");
  }
}

#ifdef __cpp_lib_jthread
TEST_CASE("a source that waits is told when its pass is abandoned") {
  std::atomic<bool> is_waiting = false;
  const auto live = sl::from_generator([&, n = 0](const std::stop_token& stop) mutable -> std::optional<int> {
    if (n < 3) return n++;
    is_waiting = true;
    is_waiting.notify_all();
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait(lock, stop, [] { return false; });
    return std::nullopt;
  });
  const auto cached = live | sl::cache();
  const auto leave = [&](const sl::any_dataset<int>& read) {
    is_waiting = false;
    auto pass = read.pass();
    CHECK(test::spaced(test::places(pass, 3)) == "0 1 2");
    is_waiting.wait(false);
  };
  leave(cached | sl::prefetch(2));
  leave(cached | sl::prefetch(2) | sl::batch(1, {.threads = 4}) | sl::unbatch());
  leave(sl::range(1) | sl::interleave([&](auto) { return sl::pipeline(live); }, 2, 1, {.threads = 2}));
  CHECK(!cached.size());
}
#endif

TEST_CASE("after fork, a pass that had threads throws, and one that had none goes on") {
  auto threaded = (sl::range(1000) | sl::prefetch(2)).create_initializable_iterator();
  auto plain = sl::range(1000).create_initializable_iterator();
  for (auto* it : {&threaded, &plain}) {
    it->initialize();
    it->get_next();
  }
  CHECK(status_of_child([&] {
          const std::string error = test::error_of([&] { threaded.get_next(); });
          threaded.initialize();
          return test::matches(error, "failed_precondition: *fork*") && plain.get_next() == 1 ? 0 : 1;
        }) == 0);
  CHECK(threaded.get_next() == 1);
}
