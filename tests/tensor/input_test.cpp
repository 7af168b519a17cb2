#include "support/test.hpp"

#include <list>
#include <ranges>

TEST_CASE("every kind of input becomes a tensor of its type and static shape") {
  const auto check = []<class Expected>(const Expected&, auto&& input, const char* text) {
    CHECK(is<Expected>(sl::to_tensor(input)));
    CHECK_SHOWS(text, sl::to_tensor(input));
  };
  check(sl::tensor<double>{}, 1.5, "1.5");
  check(sl::tensor<std::string>{}, "ab", R"("ab")");
  check(sl::tensor<std::string, dyn>{}, std::vector<std::string_view>{"a", "b"}, R"(["a", "b"])");
  check(sl::tensor<bool, dyn>{}, std::vector<bool>{true, false}, "[true, false]");
  check(sl::tensor<int, dyn, 2>{}, std::list<std::array<int, 2>>{{1, 2}, {3, 4}}, "[[1, 2], [3, 4]]");
  check(sl::tensor<int, dyn>{}, std::views::iota(0, 3), "[0, 1, 2]");
  check(sl::tensor<float, 2, 2>{}, Eigen::Matrix2f{{1, 2}, {3, 4}}, "[[1, 2], [3, 4]]");
  check(sl::tensor<double, dyn>{}, Eigen::VectorXd::Ones(2) * 2, "[2, 2]");
  check(sl::tensor<int, dyn, 2>{}, std::vector{counting<int, 2>()}, "[[0, 1]]");
  STATIC_REQUIRE(!sl::tensor_like<std::tuple<int>> && !sl::tensor_like<std::vector<void*>>);
}

TEST_CASE("ragged rows are refused") {
  CHECK_FAILS("invalid_argument: *expected the shape [2], got [1] in row 1",
              sl::to_tensor(std::vector<std::vector<int>>{{1, 2}, {3}}));
}

TEST_CASE("an rvalue is moved in and a foreign lvalue is copied") {
  std::vector<int> values{1, 2, 3};
  const int* storage = values.data();
  CHECK(sl::to_tensor(values).data() != storage);
  const auto moved = sl::to_tensor(std::move(values));
  CHECK(moved.data() == storage);
}

TEST_CASE("a variant's result type does not depend on what it holds") {
  using either = std::variant<std::vector<float>, Eigen::Vector2f, sl::tensor<float, 2>>;
  for (const either& x :
       {either(std::vector{1.f, 2.f}), either(Eigen::Vector2f(1, 2)), either(sl::tensor<float, 2>{1, 2})}) {
    CHECK(is<sl::tensor<float, dyn>>(sl::to_tensor(x)));
    CHECK_SHOWS("[1, 3]", counting<float, 2>() + x);
  }
  const std::variant<int, std::vector<float>> mixed = 3;
  CHECK(is<sl::any_tensor>(sl::to_tensor(mixed)));
  CHECK(sl::as<int>(mixed)() == 3);
}

TEST_CASE("Eigen maps in and out share memory") {
  const auto a = counting<float, dyn, 3>(2);
  sl::to_eigen(a).row(1) *= 2;
  CHECK_SHOWS("[[0, 1, 2], [6, 8, 10]]", a);

  Eigen::Matrix<float, 2, 2, Eigen::RowMajor> rows{{1, 2}, {3, 4}};
  sl::borrow(rows)(0, 1) = 9;
  CHECK(rows(0, 1) == 9);
  Eigen::Matrix2f columns = rows;
  CHECK_FAILS("invalid_argument: borrow: *row-major*", sl::borrow(columns));
}
