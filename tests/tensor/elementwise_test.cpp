#include "support/test.hpp"

template <class A, class B>
concept can_add = requires(A a, B b) { a + b; };

namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

template <class T>
sl::tensor<T, dyn> spread(index_t count, T low, T high) {
  return (counting<T, dyn>(count) * ((high - low) / static_cast<T>(count))) + low;
}

template <class T>
void check_function(auto ours, auto reference, T low, T high) {
  const auto x = spread<T>(101, low, high);
  const auto y = sl::eval(ours(x));
  for (index_t i = 0; i < x.size(); ++i) {
    const T expected = reference(x(i));
    CHECK(std::abs(y(i) - expected) <= 8 * std::numeric_limits<T>::epsilon() * std::max<T>(1, std::abs(expected)));
    CHECK(y(i) == ours(x(i)));  // The same bits in a packet, in the tail and alone.
  }
}

}  // namespace

TEST_CASE("arithmetic, comparisons and selection") {
  const sl::tensor<int, 4> a{-7, 0, 3, 8};
  CHECK_SHOWS("[15, 1, -5, -15]", 1 - a * 2);
  CHECK_SHOWS("[-3, 0, 1, 4]", a / 2);
  CHECK_SHOWS("[-1, 0, 0, 2]", a % 3);
  CHECK_SHOWS("[false, true, true, false]", a >= 0 && !(a > 3));
  CHECK_SHOWS("[7, 0, 3, 8]", sl::where(a < 0, -a, a));
  CHECK_SHOWS("[-1, 0, 3, 5]", sl::clip(a, -1, 5));
  CHECK_SHOWS("[7, 1, 3, 8]", sl::maximum(sl::abs(a), 1));
  CHECK_SHOWS("[true, false]", sl::tensor<std::string, 2>{"a", "b"} == "a");
  CHECK_SHOWS("[-3.5, 0, 1.5, 4]", sl::elementwise([](int x, double y) { return x * y; }, a, 0.5));
  CHECK_FAILS("invalid_argument: operator/: integer division by zero", sl::eval(1 / a));
  CHECK_FAILS("invalid_argument: *300 does not fit in uint8", counting<std::uint8_t, 2>() + 300);
}

TEST_CASE("scalars and trailing axes broadcast, and nothing else") {
  const auto rows = counting<float, dyn, dyn>(2, 3);
  const auto sum = sl::eval(rows - sl::tensor<float, 3>{0, 1, 2});
  CHECK(is<sl::tensor<float, dyn, 3>>(sum));
  CHECK_SHOWS("[[0, 0, 0], [3, 3, 3]]", sum);
  CHECK_FAILS("invalid_argument: operator+: the shapes [2, 3] and [2] differ", rows + counting<float, dyn>(2));
  CHECK_FAILS("invalid_argument: *[2, 3] and [2, 1] differ", rows * counting<float, dyn, dyn>(2, 1));
  CHECK_SHOWS("[[0, 0, 0], [1, 1, 1]]", sl::broadcast(counting<float, 2, 1>(), rows.shape()));
  CHECK_FAILS("invalid_argument: broadcast: *[2] does not stretch to [2, 3]",
              sl::broadcast(counting<float, 2>(), rows.shape()));
  STATIC_REQUIRE(!can_add<sl::tensor<float, 2>, sl::tensor<float, 3>> &&
                 !can_add<sl::tensor<float, 2>, sl::tensor<int, 2>>);
}

TEST_CASE("the maths functions agree with the standard library") {
  check_function<float>(sl::exp, [](float x) { return std::exp(x); }, -5, 5);
  check_function<double>(sl::exp, [](double x) { return std::exp(x); }, -5, 5);
  check_function<float>(sl::log, [](float x) { return std::log(x); }, 0.01f, 50);
  check_function<float>(sl::log1p, [](float x) { return std::log1p(x); }, -0.9f, 5);
  check_function<float>(sl::expm1, [](float x) { return std::expm1(x); }, -2, 2);
  check_function<float>(sl::sin, [](float x) { return std::sin(x); }, -9, 9);
  check_function<float>(sl::cos, [](float x) { return std::cos(x); }, -9, 9);
  check_function<float>(sl::tan, [](float x) { return std::tan(x); }, -1, 1);
  check_function<float>(sl::tanh, [](float x) { return std::tanh(x); }, -9, 9);
  check_function<float>(sl::sigmoid, [](float x) { return 1 / (1 + std::exp(-x)); }, -20, 20);
  check_function<float>(sl::sqrt, [](float x) { return std::sqrt(x); }, 0, 50);
  check_function<float>(sl::floor, [](float x) { return std::floor(x); }, -9, 9);
  CHECK_SHOWS("[0, 2, 2, -2]", sl::round(sl::tensor<float, 4>{0.5f, 1.5f, 2.5f, -1.5f}));
  CHECK_SHOWS("[0, 1, 8]", sl::pow(counting<double, 3>(), 3));
}

TEST_CASE("infinities and NaN come through") {
  const sl::tensor<float, 3> odd{-infinity, infinity, std::nanf("")};
  CHECK_MATCHES(to_string(sl::exp(odd)), "[0, inf, *nan]");
  CHECK_MATCHES(to_string(sl::exp(sl::cast<double>(odd))), "[0, inf, *nan]");
  CHECK_MATCHES(to_string(sl::sigmoid(odd)), "[0, 1, *nan]");
  CHECK_MATCHES(to_string(sl::tanh(odd)), "[-1, 1, *nan]");
  CHECK_MATCHES(to_string(sl::clip(odd, 0, 1)), "[0, 1, *nan]");
  CHECK_SHOWS("[false, false, true]", sl::isnan(odd));
  CHECK(sl::log(0.f) == -infinity);
  CHECK(std::abs(sl::log(1e-40f) - std::log(1e-40f)) < 1e-4f);
  CHECK(sl::exp(-200.f) == 0);
}

TEST_CASE("widening casts are exact at every length") {
  const auto check = []<class T>(T) {
    for (index_t count = 0; count < 40; ++count) {
      const auto x = sl::eval((counting<T, dyn>(count) * 101) + std::numeric_limits<T>::max());
      const auto y = sl::eval(sl::cast<float>(x));
      CHECK(std::ranges::equal(x, y, [](T a, float b) { return static_cast<float>(a) == b; }));
    }
  };
  std::apply([&](auto... types) { (check(types), ...); },
             std::tuple<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, int>{});
  CHECK_SHOWS("[-1, 2]", sl::cast<int>(sl::tensor<float, 2>{-1.9f, 2.9f}));
  CHECK_FAILS("invalid_argument: cast: 256 does not fit in uint8", sl::cast<std::uint8_t>(256.f));
  CHECK_FAILS("invalid_argument: cast: *nan does not fit*", sl::cast<int>(std::nanf("")));
}

TEST_CASE("an expression owns its operands") {
  const auto make = [] {
    const auto local = counting<float, 3>();
    const std::vector<float> foreign{1, 1, 1};
    return sl::flip<0>(local + foreign) * sl::eval(local + 1);
  };
  CHECK_SHOWS("[3, 4, 3]", make());
}

TEST_CASE("assign is right when the sides overlap, and changes nothing when it fails") {
  const auto a = counting<int, dyn>(40);
  sl::assign(sl::slice<0>(a, 1, 39), sl::slice<0>(a, 0, 39) * 2);
  CHECK(a(39) == 76);
  const auto m = counting<float, 2, 2>();
  sl::assign(m, sl::transpose(m) + m);
  CHECK_SHOWS("[[0, 3], [3, 6]]", m);
  sl::assign(m, m - m[0]);
  CHECK_SHOWS("[[0, 0], [3, 3]]", m);
  sl::assign(m[0], {7, 8});
  CHECK_SHOWS("[[7, 8], [3, 3]]", m);

  const sl::tensor<int, 3> b{4, 2, 0};
  CHECK_FAILS("invalid_argument: *division by zero", sl::assign(b, 8 / b));
  CHECK_FAILS("invalid_argument: assign: the shapes [3] and [40] differ", sl::assign(b, a));
  CHECK_SHOWS("[4, 2, 0]", b);
}
