// What an expression computes and what it leaves alone, and that packets agree with single values.
#include "support/test.hpp"

namespace {

/// How many values of a 100x100 operand are computed for `use(operand)`.
index_t evaluations(const auto& use) {
  index_t count = 0;
  const auto counted = [&count](float value) { return ++count, value; };
  (void)sl::eval(use(sl::elementwise(counted, counting<float, 100, dyn>(100))));
  return count;
}

auto crop(const auto& x) { return sl::slice<1>(sl::slice<0>(x, 10, 7), 20, 21); }

/// The ends of a type's range, small numbers, and random ones: enough for whole packets and a tail.
template <class T>
sl::tensor<T, dyn> hard_integers() {
  using limits = std::numeric_limits<T>;
  std::vector<T> all{limits::min(), limits::max(), limits::min() + 1, limits::max() - 1, limits::max() / 2 + 1};
  for (int small = -9; small <= 9; ++small) all.push_back(static_cast<T>(small));
  for (std::mt19937_64 random(1); all.size() < 141;) all.push_back(static_cast<T>(random() >> (all.size() % 61)));
  return sl::to_tensor(std::move(all));
}

template <class T>
void check_division() {
  const auto x = hard_integers<T>();
  for (const T by : x) {
    if (by == 0) continue;
    INFO("by " << +by);
    const auto divisors = sl::full<T, dyn>(by, x.size());
    REQUIRE(std::ranges::equal(sl::eval(sl::quotient(x, by)), sl::eval(sl::quotient(x, divisors))));
    REQUIRE(std::ranges::equal(sl::eval(x % by), sl::eval(x % divisors)));
  }
  CHECK_FAILS("invalid_argument: operator%: integer division by zero", sl::eval(x % 0));
}

template <class From, class... To>
void check_casts() {
  const auto x = hard_integers<From>();
  const auto check = [&]<class T>(std::type_identity<T>) {
    CHECK(std::ranges::equal(sl::eval(sl::cast<T>(x)), x, {}, {}, [](From value) { return static_cast<T>(value); }));
  };
  (check(std::type_identity<To>{}), ...);
}

template <class... Ts>
void check_integers() {
  (check_division<Ts>(), ...);
  (check_casts<Ts, bool, std::int8_t, std::uint16_t, std::int32_t, std::uint64_t, float, double>(), ...);
}

}  // namespace

TEST_CASE("a crop computes only the crop") {
  const auto row = counting<float, 100>();
  CHECK(evaluations([](const auto& x) { return crop(x); }) == 7 * 21);
  CHECK(evaluations([&](const auto& x) { return crop(sl::cast<double>(x - row)) * 2; }) == 7 * 21);
  CHECK(evaluations([](const auto& x) { return crop(sl::flip<1>(sl::transpose(x))); }) == 7 * 21);
  CHECK(evaluations([](const auto& x) { return crop(sl::pad<1>(x, 30, 0) + 1); }) == 7 * 11);
  CHECK(evaluations([](const auto& x) { return crop(sl::concat(counting<float, 12, 100>(), x)); }) == 5 * 21);
  CHECK(evaluations([](const auto& x) { return crop(sl::reshape<50, 200>(sl::transpose(x))); }) == 7 * 21);
  CHECK(evaluations([](const auto& x) { return sl::slice<0>(sl::sum<0>(x), 3, 2); }) == 2 * 100);
  CHECK(evaluations([](const auto& x) { return sl::slice<0>(sl::argmax<1>(x), 3, 2); }) == 2 * 100);
  CHECK(evaluations([](const auto& x) { return crop(sl::softmax(x)); }) == 7 * 100);
  CHECK(evaluations([](const auto& x) { return sl::slice<0>(sl::one_hot<3>(sl::cast<int>(x) % 3), 5, 1); }) == 100);
}

TEST_CASE("an operand that repeats is computed once") {
  const auto tall = sl::zeros<float, 500, 100>();
  CHECK(evaluations([&](const auto& x) { return tall - sl::mean<0>(x); }) == 100 * 100);
  CHECK(evaluations([&](const auto& x) { return sl::pad<0>(tall - sl::mean<0>(x), 1, 1) * 2; }) == 100 * 100);
  CHECK(evaluations([&](const auto& x) { return sl::sum(tall - sl::max<1>(x)); }) == 100 * 100);
  CHECK(evaluations([&](const auto& x) { return sl::matmul(tall, x) + 1; }) == 100 * 100);
  CHECK(evaluations([](const auto& x) { return sl::broadcast<9, 100, 100>(x) + 1; }) == 100 * 100);
}

TEST_CASE("a sum has the same bits however it is reached") {
  sl::philox random(3);
  for (const index_t length : {3, 15, 16, 37, 200, 5000}) {
    INFO("length " << length);
    const auto x = sl::zeros<float, 21, dyn>(length);
    for (float& value : x) value = random.uniform();
    const auto rows = sl::eval(sl::sum<1>(x));
    const auto turned = sl::eval(sl::transpose(x));
    CHECK(rows(4) == sl::sum(x[4]));
    CHECK(std::ranges::equal(rows, sl::eval(sl::sum<1>(sl::transpose(turned)))));
    CHECK(std::ranges::equal(rows, sl::eval(sl::sum<1>(sl::cast<float>(sl::cast<double>(x))))));
    const auto columns = sl::eval(sl::sum<0>(turned));
    CHECK(std::ranges::equal(columns, sl::eval(sl::sum<0>(sl::transpose(x)))));
    CHECK(columns(20) == sl::sum<0>(turned)(20));
    CHECK(sl::max(sl::abs(columns - rows)) < 1e-6F * static_cast<float>(length));
  }
}

TEST_CASE("integer packets divide and convert as single values do") {
  check_integers<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t,
                 std::uint64_t>();
}

TEST_CASE("a float that does not fit is found in any lane") {
  for (index_t place = 0; place < 37; ++place) {
    const auto x = sl::full<float, 37>(255.9F);
    CHECK(sl::all(sl::cast<std::uint8_t>(x) == 255));
    x(place) = 256;
    CHECK_FAILS("invalid_argument: cast: 256 does not fit in uint8", sl::eval(sl::cast<std::uint8_t>(x)));
  }
  CHECK_SHOWS("[-2147483648, 2]", sl::cast<int>(sl::tensor<float, 2>{-0x1p31F, 2} / sl::full<float, 2>(1)));
}

TEST_CASE("strings move through shapes too") {
  const sl::tensor<std::string, 2, 2> words{{"a", "b"}, {"c", "d"}};
  const auto moved = sl::flip<0>(sl::pad<1, 1, 0>(sl::transpose(words), "-"));
  CHECK_SHOWS(R"([["-", "b", "d"], ["-", "a", "c"]])", moved);
  CHECK_SHOWS("[[false, true, false], [false, false, false]]", moved == "b");
}
