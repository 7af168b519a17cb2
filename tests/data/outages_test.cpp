// A fault of the system loses and repeats nothing, whatever stages it passes through.
#include "support/test.hpp"

namespace {

using flaky_numbers = sl::any_dataset<std::int64_t>;

/// Each third number fails twice before it is given.
struct outage {
  bool is_on;
  std::shared_ptr<std::array<std::atomic<int>, 60>> tries = std::make_shared<std::array<std::atomic<int>, 60>>();

  std::int64_t operator()(std::int64_t x) const {
    if (is_on && x % 3 == 0 && ++tries->at(static_cast<std::size_t>(x)) <= 2) throw sl::io_error("away");
    return x;
  }
};

template <class Apply>
void check_outages(const Apply& apply) {
  const std::string expected = test::read(apply(flaky_numbers(sl::range(60)), outage{false}));
  for (const int threads : {1, 3}) {
    auto found = test::places(
        apply(flaky_numbers(sl::range(60) | sl::map(outage{true}, {.threads = threads})), outage{true}).pass());
    CHECK(std::erase(found, "!") >= 20);  // A stage that reads ahead may get past the first of the two unseen.
    CHECK(test::spaced(found) == expected);
  }
}

}  // namespace

TEST_CASE("every stage tries the same place again after an io_error") {
  check_outages([](const auto& in, const outage& away) { return in | sl::map(away) | sl::batch(7, {.threads = 2}); });
  check_outages(
      [](const auto& in, const outage&) { return in | sl::shuffle(9, {.seed = 1}) | sl::repeat(2) | sl::take(100); });
  check_outages([](const auto& in, const outage&) { return in | sl::shard_evenly(7, 5) | sl::enumerate(); });
  check_outages([](const auto& in, const outage&) { return in | sl::skip(4) | sl::window(2, {.shift = 5}); });
  check_outages([](const auto& in, const outage&) { return in | sl::ignore_errors() | sl::cache() | sl::repeat(2); });
  check_outages([](const auto& in, const outage&) { return sl::zip(sl::range(60), in); });
  check_outages([](const auto& in, const outage&) {
    return sl::sample_from_datasets({in, flaky_numbers(sl::range(9))}, {}, {.seed = 1});
  });
  check_outages([](const auto& in, const outage&) {
    return sl::distribute([&](index_t lane, index_t) { return lane == 0 ? in : flaky_numbers(sl::range(9)); },
                          {.lanes = 3});
  });
  check_outages([](const auto& in, const outage& away) {
    return in | sl::filter([away](auto x) { return away(x) % 2 == 0; }) | sl::batch(8);
  });
  check_outages([](const auto& in, const outage& away) {
    return in | sl::scan(0L, [away](auto sum, auto x) { return std::pair(sum + away(x), sum); });
  });
  check_outages([](const auto& in, const outage& away) {
    return in | sl::interleave([away](auto x) { return sl::range(away(x) % 4); }, 3, 1, {.threads = 2});
  });
}

TEST_CASE("ignore_errors gives up when everything fails") {
  const auto bad =
      sl::range(3) | sl::repeat() | sl::map([](auto x) { return x >= 0 ? throw sl::data_loss("no such column") : x; });
  CHECK_FAILS("data_loss: ignore_errors: 100000 elements in a row *no such column",
              (bad | sl::ignore_errors()).pass().next());
}

TEST_CASE("padded batches are the same on threads, and fuse their map") {
  const auto rows = sl::range(300) | sl::map([](auto n) {
                      return n == 77 ? throw sl::data_loss("bad") : sl::full<int, dyn>(1, n % 11);
                    });
  const auto rule = sl::pad_to_longest(-1).with_lengths();
  CHECK(test::read(rows | sl::padded_batch(16, rule, {.threads = 3})) == test::read(rows | sl::padded_batch(16, rule)));
  CHECK_MATCHES(sl::explain(rows | sl::padded_batch(16, rule)), "*fused into padded_batch*");
}
