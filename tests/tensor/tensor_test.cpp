#include "support/test.hpp"

template <class To, class From>
concept can_assign = requires(To to, From from) { to[0] = from; };

TEST_CASE("a tensor is a shared handle, and clone copies") {
  auto a = sl::zeros<float, dyn, 2, 2>(std::size_t{3});
  CHECK(reinterpret_cast<std::uintptr_t>(a.data()) % 64 == 0);
  const auto same = a;
  const auto copy = a.clone();
  const auto row = a[1];
  CHECK(is<sl::tensor<float, 2, 2>>(row));
  row(0, 1) = 5;
  a = {};
  CHECK(a.extent(0) == 0);
  CHECK(same(1, 0, 1) == 5);
  CHECK(copy(1, 0, 1) == 0);
  STATIC_REQUIRE(!can_assign<sl::tensor<float, 2, 2>, sl::tensor<float, 2>> && can_assign<sl::tensor<float, 2>, float>);
  STATIC_REQUIRE(!can_assign<sl::tensor<const float, 2>, float>);
  STATIC_REQUIRE(!std::convertible_to<sl::tensor<const float, 2>, sl::tensor<float, 2>>);
  STATIC_REQUIRE(!std::convertible_to<sl::tensor<float, dyn>, sl::tensor<float, 2>>);
}

TEST_CASE("bad extents and indices throw") {
  const sl::tensor<int, 2, 3> w{{1, 2, 3}, {4, 5, 6}};
  CHECK_FAILS("invalid_argument: *expected 3 values on axis 1 of [2, 3], got 2",
              sl::tensor<int, 2, 3>{{1, 2, 3}, {4, 5}});
  CHECK_FAILS("out_of_range: *[0, 3) on axis 1, got 3", w(0, 3));
  CHECK_FAILS("out_of_range: *got -1", w[-1]);
  CHECK_FAILS("out_of_range: *no axis 2", w.extent(2));
  CHECK_FAILS("invalid_argument: *0 or more*", sl::zeros<int, dyn>(-1));
  CHECK_FAILS("invalid_argument: *too large", sl::zeros<int, dyn, dyn>(1LL << 40, 1LL << 40));
  CHECK_FAILS("invalid_argument: borrow*null", sl::borrow<dyn>(static_cast<int*>(nullptr), 1));
}

TEST_CASE("any_tensor and as share storage, and check type and shape") {
  const auto a = counting<float, dyn, 2>(3);
  const sl::any_tensor any = a;
  CHECK(any.dtype() == sl::dtype::float32);
  CHECK_SHOWS("[2, 3]", any[1]);
  CHECK(sl::as<float, 3, 2>(any).data() == a.data());
  CHECK(any.clone().data() != a.data());
  CHECK_FAILS("invalid_argument: as: expected float64[?, 2], got float32[3, 2]", sl::as<double, dyn, 2>(any));
  CHECK_FAILS("invalid_argument: as: expected float32[?], got float32[3, 2]", sl::as<float, dyn>(any));
  CHECK_FAILS("invalid_argument: as: expected the shape [4, 2], got [3, 2]", sl::as<float, 4, 2>(a));
  CHECK_FAILS("invalid_argument: *read-only*", sl::as<float, 3, 2>(sl::any_tensor(sl::tensor<const float, dyn, 2>(a))));
}

TEST_CASE("tensors print, and large ones only their ends") {
  std::ostringstream out;
  out << counting<std::uint8_t, 2>() << (counting<float, 2>() / 10)
      << sl::record{"s"_f = sl::tensor<std::string, 1>{"a"}} << sl::shape<2, dyn>(3);
  CHECK(out.str() == R"([0, 1][0, 0.1]{s: ["a"]}[2, 3])");
  CHECK_SHOWS("[0, 1, 2, ..., 1997, 1998, 1999]", counting<int, 2000>());
}
