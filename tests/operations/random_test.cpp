#include "support/test.hpp"

TEST_CASE("draws are made of the generator's words, as TensorFlow's are") {
  sl::philox random(7);
  sl::philox words(7);
  CHECK(sl::uniform(random, -3, 7) == static_cast<int>(words() % 10) - 3);
  CHECK(sl::uniform(random, 0, 4.f) == 4 * words.uniform());
  CHECK(sl::bernoulli(random, 0.5) == (words.uniform() < 0.5));
  const double radius = std::sqrt(-2 * std::log(double{words.uniform()}));
  CHECK(std::abs(sl::normal(random) - (radius * std::sin(6.283185307179586 * words.uniform()))) < 1e-5);
  const auto like = sl::uniform_like(sl::zeros<float, 2>() + 1, random);
  CHECK((like(0) == words.uniform() && like(1) == words.uniform() && random == words));

  std::mt19937 standard(1);  // NOLINT(cert-msc51-cpp)
  CHECK(sl::uniform(standard, 0, 1000) == 1791095845 % 1000);
}

TEST_CASE("draws have their distributions") {
  sl::philox random(1);
  const auto noise = sl::normal_like(sl::zeros<float, dyn>(20'001), random);
  CHECK(std::abs(sl::mean(noise)) < 0.03);
  CHECK(std::abs(sl::variance(noise) - 1) < 0.04);
  CHECK(std::abs(sl::mean(sl::cast<float>(sl::abs(noise) < 1)) - 0.6827) < 0.015);

  // A plain remainder would give the lower third of this range half of the draws.
  int lower = 0;
  for (int i = 0; i < 3000; ++i) lower += sl::uniform(random, 0U, 3U << 30U) < (1U << 30U) ? 1 : 0;
  CHECK(std::abs(lower - 1000) < 100);
  std::set<bool> signs;
  for (int i = 0; i < 64; ++i) {
    signs.insert(sl::uniform(random, INT64_MIN, INT64_MAX) < 0);
    CHECK(sl::uniform(random, 1.f, std::nextafter(1.f, 2.f)) == 1);
    CHECK((sl::bernoulli(random, 1) && !sl::bernoulli(random, 0)));
  }
  CHECK(signs.size() == 2);
}

TEST_CASE("draws refuse what has no distribution") {
  sl::philox random;
  CHECK_FAILS("invalid_argument: uniform: expected low below high, got 3 and 3", sl::uniform(random, 3, 3));
  CHECK_FAILS("invalid_argument: uniform: the scalar -1 does not fit in uint32", sl::uniform(random, -1, 3U));
  CHECK_FAILS("invalid_argument: uniform: expected finite bounds*", sl::uniform(random, 0.f, NAN));
  CHECK_FAILS("invalid_argument: bernoulli: expected a probability in [0, 1], got 50", sl::bernoulli(random, 50));
}
