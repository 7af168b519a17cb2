#include "support/files.hpp"
#include "support/test.hpp"

TEST_CASE("a standardizer is accurate far from 0, skips NaN and only centres a constant") {
  sl::standardizer<double, 3> standardize;
  CHECK_FAILS("failed_precondition: *not been fitted*", standardize.mean());
  const sl::tensor<double, dyn, 3> x{
      {1e9 - 2, 5, 1}, {1e9 + 2, 5, std::nan("")}, {1e9 - 2, 5, 3}, {1e9 + 2, 5, std::nan("")}};
  standardize.fit(sl::from_tensor_slices(x) | sl::batch(3));
  CHECK_SHOWS("([1e+09, 5, 2], [0.5, 1, 1])", std::tuple(standardize.mean(), standardize.scale()));
  CHECK_FAILS("invalid_argument: *at least one row*",
              standardize.fit(sl::from_tensor_slices(x) | sl::batch(3) | sl::take(0)));
  CHECK_SHOWS("[-1, 0, -1]", standardize(x[0]));
}

TEST_CASE("a served row has the bits of a training batch") {
  const test::working_folder folder;
  sl::philox random(1);
  const auto x = sl::zeros<std::uint8_t, dyn, dyn>(50, 37);
  for (auto& value : x) value = static_cast<std::uint8_t>(random());
  sl::standardizer<float, dyn> trained;
  trained.fit(sl::from_tensor_slices(x));
  const auto batch = *(sl::from_tensor_slices(x) | sl::map(trained) | sl::batch(50)).begin();
  CHECK(sl::max(sl::abs(sl::mean<0>(batch * batch) - 1)) < 1e-5f);

  sl::save("a.ckpt", trained);
  sl::standardizer<float, dyn> served;
  sl::restore("a.ckpt", served);
  for (index_t row = 0; row < 50; ++row) CHECK(sl::all(served(x[row]) == batch[row]));
  CHECK_FAILS("invalid_argument: *[3] and [37] differ", served(std::vector<float>(3)));
}

TEST_CASE("values are centred before they are rounded") {
  const auto check = [](const auto& x) {
    sl::feature_moments<> moments;
    moments.add(x);
    sl::standardizer<float> standardize;
    standardize.fit(moments);
    const auto scaled = sl::eval(standardize(x));
    CHECK(std::abs(sl::mean(scaled)) < 1e-5);
    CHECK(std::abs(sl::variance(scaled) - 1) < 1e-5);
  };
  check(sl::eval(sl::arange(60) + 1'704'067'200));
  check(sl::eval(sl::cast<double>(sl::arange(60)) + 1'704'067'200));
  check(sl::tensor<float, 2>{16'777'216.f, 16'777'218.f});
}
