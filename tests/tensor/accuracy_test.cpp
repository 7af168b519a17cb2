// Every function of floats against long double, within the bounds that docs/tensors.md states.
#include "support/test.hpp"

namespace {

/// Special values, any bit patterns, and even steps through the ranges where the functions bend and overflow.
template <class T>
sl::tensor<T, dyn> sweep_points() {
  using limits = std::numeric_limits<T>;
  using bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  std::vector<T> points{limits::quiet_NaN(), T(-8.356835), T(88.5)};
  for (const T special : {T{0}, T{1}, limits::infinity(), limits::max(), limits::min(), limits::denorm_min()})
    points.insert(points.end(), {special, -special});
  sl::philox random(1);
  constexpr int steps = 4'001;
  for (int step = 0; step < steps; ++step) {
    points.push_back(std::bit_cast<T>(static_cast<bits>((std::uint64_t{random()} << 32U) | random())));
    for (const double reach : {1.0, 20.0, 0.75 * limits::max_exponent, 30'000.0})
      points.push_back(static_cast<T>(reach * ((2.0 * step) - steps) / steps));
  }
  return sl::to_tensor(points);
}

/// In units in the last place. A result below the smallest normal number may be 0.
template <class T>
long double error_of(T found, long double exact) {
  using limits = std::numeric_limits<T>;
  const auto rounded = static_cast<T>(exact);
  if (!std::isfinite(rounded) || !std::isfinite(found))
    return found == rounded || (std::isnan(found) && std::isnan(rounded)) ? 0 : limits::infinity();
  if (found == 0 && std::abs(exact) < limits::min()) return 0;
  const int exponent = std::max(std::ilogb(exact), limits::min_exponent - 1);
  return std::abs(found - exact) / std::ldexp(1.L, exponent - limits::digits + 1);
}

void check_within(const char* name, long double bound, const auto& function, long double (*exact)(long double)) {
  const auto check = [&]<class T>(const sl::tensor<T, dyn>& x) {
    const sl::tensor<T, dyn> y = function(x);
    std::pair<long double, T> worst{0, 0};
    for (index_t i = 0; i < x.size(); ++i) worst = std::max(worst, {error_of(y(i), exact(x(i))), x(i)});
    INFO(name << " of " << to_string(worst.second) << " in " << sizeof(T) << " bytes");
    CHECK(worst.first <= bound);
  };
  check(sweep_points<float>());
  check(sweep_points<double>());
}

}  // namespace

TEST_CASE("each function is within its bound") {
  check_within("exp", 2, sl::exp, expl);
  check_within("expm1", 2, sl::expm1, expm1l);
  check_within("log", EIGEN_MAJOR_VERSION >= 5 ? 3 : 2, sl::log, logl);
  check_within("log1p", 3, sl::log1p, log1pl);
  check_within("sin", 3, sl::sin, sinl);
  check_within("cos", 3, sl::cos, cosl);
  check_within("tan", 2, sl::tan, tanl);
  check_within("tanh", 8, sl::tanh, tanhl);
  check_within("sigmoid", 3, sl::sigmoid, [](long double x) { return 1 / (1 + std::exp(-x)); });
  check_within("pow", 1, [](const auto& x) { return sl::pow(x, x); }, [](long double x) { return std::pow(x, x); });
  check_within("sqrt", 0.5, sl::sqrt, sqrtl);
  check_within("floor", 0, sl::floor, floorl);
  check_within("ceil", 0, sl::ceil, ceill);
  check_within("round", 0, sl::round, nearbyintl);
}
