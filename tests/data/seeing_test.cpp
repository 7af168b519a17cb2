#include "support/files.hpp"
#include "support/suite.hpp"

#include <pty.h>

#include <memory_resource>

namespace {

struct counting_resource : std::pmr::memory_resource {
  std::map<const void*, std::size_t> live;
  int calls = 0;

  [[nodiscard]] bool holds(const void* values) const {
    const auto after = live.upper_bound(values);
    return after != live.begin() &&
           values < static_cast<const char*>(std::prev(after)->first) + std::prev(after)->second;
  }
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    ++calls;
    void* memory = std::pmr::new_delete_resource()->allocate(bytes, alignment);
    live[memory] = bytes;
    return memory;
  }
  void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override {
    CHECK(live.extract(memory).mapped() == bytes);
    std::pmr::new_delete_resource()->deallocate(memory, bytes, alignment);
  }
  [[nodiscard]] bool do_is_equal(const std::pmr::memory_resource& other) const noexcept override {
    return this == &other;
  }
};

/// What `use` writes to a file.
std::string logged(const std::function<void(std::FILE*)>& use) {
  const test::working_folder folder;
  std::FILE* log = std::fopen("log", "w");
  REQUIRE(log != nullptr);
  use(log);
  CHECK(std::fclose(log) == 0);
  return test::read_file("log");
}

const auto twice = [](auto x) { return 2 * x; };

}  // namespace

TEST_CASE("batches go in the user's memory, which is reused and given back") {
  counting_resource pinned;
  sl::tensor<std::int64_t, dyn> kept;
  for (const auto& batch : sl::range(100) | sl::batch(4, {.memory = &pinned})) {
    CHECK(pinned.holds(batch.data()));
    if (kept.empty()) kept = batch;
  }
  CHECK((pinned.calls == 2 && pinned.live.size() == 1));
  CHECK_SHOWS("[0, 1, 2, 3]", kept);
  kept = {};
  for (const auto& batch : sl::range(4) | sl::batch(2) | sl::padded_batch(2, {.memory = &pinned}))
    CHECK(pinned.holds(batch.data()));
  CHECK(pinned.live.empty());
  CHECK_FAILS("*bad_alloc", (sl::range(4) | sl::batch(2, {.memory = std::pmr::null_memory_resource()})).pass().next());
}

TEST_CASE("explain shows stages, shapes and what fused") {
  const auto rows = sl::from_tensor_slices(counting<float, 8, 3>()) | sl::shuffle(8) | sl::map(twice);
  CHECK(sl::explain(rows | sl::batch(3, {.threads = 2}) | sl::repeat()) ==
        R"(stage               element        size     work
from_tensor_slices  float32[3]     8        indexable
shuffle             float32[3]     8        moves positions
map                 float32[3]     8        fused into batch, on 2 threads
batch               float32[?, 3]  3        makes elements on 2 threads
repeat              float32[?, 3]  endless  moves elements
)");
  CHECK_MATCHES(sl::explain(rows | sl::filter([](const auto&) { return true; })),
                "*map *fused into the next stage, one at a time\nfilter * ? *moves elements\n");
  CHECK_MATCHES(sl::explain(sl::zip_shortest(rows, sl::range(2).create_handle())),
                "*\n  map *fused into the reader\n  any_dataset *ends fusion; holds range(0, 2, 1)\nzip *");
}

TEST_CASE("a profile counts each stage, and leaves the pipeline as it was") {
  const auto stages = sl::shuffle(10, {.seed = 1}) | sl::filter([](auto x) { return x < 6; }) | sl::map(twice) |
                      sl::batch(4, {.threads = 2}) | sl::prefetch(1);
  const sl::profiler times;
  const auto measured = sl::range(10) | sl::profile(times) | stages;
  CHECK(test::read(measured) == test::read(sl::range(10) | stages));
  CHECK(sl::explain(measured) == sl::explain(sl::range(10) | stages));
  std::string counts;
  for (const auto& each : times.stages()) {
    counts += each.name + ' ' + std::to_string(each.elements) + ' ';
    CHECK(each.busy_seconds + each.waiting_seconds > 0);
  }
  (void)(sl::range(10) | sl::profile(times) | stages);
  CHECK(times.stages().size() == 6);
  CHECK(counts == "range 10 shuffle 10 filter 6 map 6 batch 2 prefetch 2 ");
  CHECK_MATCHES((std::ostringstream() << times).str(),
                "stage  *elements  busy ms  waiting ms *rate\nrange * 10 */s\n*");
}

TEST_CASE("a stage that sleeps is the one that waits") {
  const sl::profiler times;
  const auto sleepy = [](auto x) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return x;
  };
  CHECK_READS("[0, 1]", sl::range(2) | sl::profile(times) | sl::map(sleepy) | sl::batch(2));
  CHECK(times.stages().at(1).waiting_seconds >= 0.02);  // A lower bound, which no slow machine breaks.
}

TEST_CASE("profile and progress behave as stages") {
  test::check_both_paths(sl::profile(sl::profiler()) | sl::progress({.out = nullptr}));
}

TEST_CASE("a checkpoint outlasts adding a profile and progress") {
  const test::working_folder folder;
  auto plain = (sl::range(6) | sl::batch(2)).create_initializable_iterator();
  auto watched = (sl::range(6) | sl::profile(sl::profiler()) | sl::batch(2) | sl::progress({.out = nullptr}))
                     .create_initializable_iterator();
  plain.initialize();
  (void)plain.next();
  sl::save("a.ckpt", plain);
  sl::restore("a.ckpt", watched);
  CHECK_SHOWS("[2, 3]", watched.get_next());
}

TEST_CASE("count reads what it cannot know") {
  CHECK(sl::count(sl::range(7) | sl::filter([](auto x) { return x > 1; })) == 5);
  CHECK_FAILS("invalid_argument: count: *endless", sl::count(sl::range(1) | sl::repeat()));
}

TEST_CASE("progress writes whole lines to a log") {
  CHECK_MATCHES(logged([](std::FILE* log) {
                  CHECK_READS("0 1", sl::range(2) | sl::progress({.label = "go", .out = log, .seconds = 0}));
                }),
                "go  1/2  50%  */s  *:*, *:* left\ngo  2/2  100%  */s  *:*\n");
  const std::string left_early = logged([](std::FILE* log) {
    CHECK_READS("0 0", sl::range(1) | sl::repeat() | sl::progress({.out = log, .seconds = 1e6}) | sl::take(2));
  });
  CHECK_MATCHES(left_early, "2  */s  *:*\n");
  CHECK(left_early.find_first_of("\r\x1b\n") == left_early.size() - 1);
  CHECK_FAILS("invalid_argument: progress: *got -1", sl::progress({.seconds = -1}));
}

TEST_CASE("progress draws one line on a terminal, within its width") {
  int screen = 0;
  int keyboard = 0;
  const winsize narrow{.ws_row = 1, .ws_col = 9, .ws_xpixel = 0, .ws_ypixel = 0};
  REQUIRE(::openpty(&screen, &keyboard, nullptr, nullptr, &narrow) == 0);
  std::FILE* terminal = ::fdopen(keyboard, "w");
  CHECK_READS("0 1", sl::range(2) | sl::progress({.out = terminal, .seconds = 0}));
  CHECK(std::fclose(terminal) == 0);
  std::string shown;
  for (char c = 0; ::read(screen, &c, 1) == 1;) shown += c;
  ::close(screen);
  CHECK(shown == "\r1/2  50%\x1b[K\r2/2  100\x1b[K\r\n");
}

TEST_CASE("a restored progress goes on from its count") {
  CHECK_MATCHES(
      logged([](std::FILE* log) {
        auto before = (sl::range(4) | sl::progress({.out = nullptr}) | sl::prefetch(4)).create_initializable_iterator();
        auto after = (sl::range(4) | sl::progress({.out = log, .seconds = 0})).create_initializable_iterator();
        before.initialize();
        (void)test::places(before, 2);
        sl::save("a.ckpt", before);
        sl::restore("a.ckpt", after);
        CHECK(test::places(after).size() == 2);
      }),
      "3/4  75%  *left\n4/4  100%  *\n");
}
