#include "support/test.hpp"

// The kernels that take another path by length or by type, against a plain loop at every length.
namespace {

template <class Short>
void check_short_floats() {
  auto all = sl::zeros<Short, dyn>(65536);
  for (index_t i = 0; i < all.size(); ++i) all(i) = std::bit_cast<Short>(static_cast<std::uint16_t>(i));
  const auto wide = sl::eval(sl::cast<float>(all));
  // Just above, at and just below the ties.
  for (const std::uint32_t nudge : {0U, 0x1000U, 0x7FFFU, 0x8000U, 0x8001U}) {
    auto near = sl::eval(wide * 1.f);
    for (float& each : near)
      each = std::isfinite(each) ? std::bit_cast<float>(std::bit_cast<std::uint32_t>(each) + nudge) : each;
    const auto back = sl::eval(sl::cast<Short>(near));
    index_t wrong = 0;
    for (index_t i = 0; i < all.size(); ++i) {
      const bool is_same = wide(i) == static_cast<float>(all(i)) &&
                           std::bit_cast<std::uint16_t>(back(i)) == std::bit_cast<std::uint16_t>(Short(near(i)));
      const bool are_nans =
          std::isnan(wide(i)) && std::isnan(static_cast<float>(all(i))) && std::isnan(static_cast<float>(back(i)));
      wrong += is_same || are_nans ? 0 : 1;
    }
    CHECK(wrong == 0);
  }
}

template <class T>
void check_byte_division() {
  const auto x = counting<T, 256>();
  index_t wrong = 0;
  for (const T by : x) {
    if (by == 0) continue;
    const auto quotients = sl::eval(sl::quotient(x, by));
    const auto remainders = sl::eval(x % by);
    for (index_t i = 0; i < 256; ++i)
      wrong += quotients(i) == static_cast<T>(x(i) / by) && remainders(i) == static_cast<T>(x(i) % by) ? 0 : 1;
  }
  CHECK(wrong == 0);
}

template <class T>
void check_stacks() {
  for (index_t length = 0; length < 140; ++length) {
    const auto x = counting<T, dyn>(length);
    const auto stacked = sl::eval(sl::stack<1>(x, x + T{1}, sl::flip<0>(x)));
    index_t wrong = 0;
    for (index_t i = 0; i < length; ++i)
      wrong += stacked(i, 0) == x(i) && stacked(i, 1) == static_cast<T>(x(i) + 1) && stacked(i, 2) == x(length - 1 - i)
                   ? 0
                   : 1;
    REQUIRE(wrong == 0);
  }
}

sl::tensor<float, dyn, dyn> scattered(index_t rows, index_t columns) {
  auto x = sl::zeros<float, dyn, dyn>(rows, columns);
  for (index_t i = 0; i < x.size(); ++i) x.data()[i] = static_cast<float>((i * 7919 % 101) - 50);
  return x;
}

}  // namespace

TEST_CASE("packets of 16-bit floats convert as single values do") {
  check_short_floats<sl::float16>();
  check_short_floats<sl::bfloat16>();
}

TEST_CASE("every byte is divided by every other") {
  check_byte_division<std::uint8_t>();
  check_byte_division<std::int8_t>();
}

TEST_CASE("a stack on a new last axis") {
  check_stacks<std::uint8_t>();
  check_stacks<float>();
}

TEST_CASE("sums, running sums and extremes along short and long rows") {
  for (index_t length = 1; length < 300; length += 1 + (length / 20)) {
    const auto x = scattered(131, length);
    const auto sums = sl::eval(sl::sum<1>(x));
    const auto running = sl::eval(sl::cumsum<1>(x));
    const auto largest = sl::eval(sl::argmax<1>(x));
    const auto down = sl::eval(sl::sum<0>(x));
    index_t wrong = sl::sum(down) == sl::sum(sums) ? 0 : 1;
    for (index_t row = 0; row < 131; ++row) {
      float total = 0;
      for (index_t i = 0; i < length; ++i) wrong += running(row, i) == (total += x(row, i)) ? 0 : 1;
      const float* const first = &x(row, 0);
      wrong += sums(row) == total && largest(row) == std::max_element(first, first + length) - first ? 0 : 1;
    }
    REQUIRE(wrong == 0);
  }
}

TEST_CASE("sorting is stable at every length") {
  for (index_t length = 8; length < 3000; length += 1 + (length / 4)) {
    const auto x = sl::eval(scattered(1, length)[0]);
    ints expected(sl::detail::to_size(length));
    std::iota(expected.begin(), expected.end(), 0);
    std::stable_sort(expected.begin(), expected.end(), [&](index_t a, index_t b) { return x(a) > x(b); });
    const auto order = sl::eval(sl::argsort<0>(x, {.descending = true}));
    REQUIRE(ints(order.begin(), order.end()) == expected);
    const auto best = sl::top_k<5>(x)["indices"_f];
    REQUIRE(ints(best.begin(), best.end()) == ints(expected.begin(), expected.begin() + 5));
  }
}

TEST_CASE("a trial settles on the way of prefetching that took least time") {
  using sl::detail::prefetch_target;
  for (const prefetch_target fastest : {prefetch_target::none, prefetch_target::second_level}) {
    sl::detail::prefetch_trial trial;
    for (int batch = 0; batch < 100; ++batch)
      trial.is_timing() ? trial.note(trial.plan().target == fastest ? 1 : 1.2) : trial.note_untimed();
    CHECK((!trial.is_timing() && trial.plan().target == fastest));
  }
}
