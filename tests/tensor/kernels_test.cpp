#include "support/test.hpp"

namespace {

template <class Expected>
void check_result(const auto& expression, const char* text) {
  CHECK(is<Expected>(sl::eval(expression)));
  CHECK_SHOWS(text, expression);
}

}  // namespace

TEST_CASE("reductions, whole and by axis") {
  const sl::tensor<float, dyn, 3> x{{1, 5, 3}, {4, 2, 6}};
  CHECK(sl::sum(x) == 21);
  CHECK(sl::prod(x) == 720);
  CHECK(sl::mean(x) == 3.5f);
  CHECK(sl::argmax(x) == 5);
  CHECK((sl::any(x > 5) && !sl::all(x > 1)));
  check_result<sl::tensor<float, 3>>(sl::sum<0>(x), "[5, 7, 9]");
  check_result<sl::tensor<float, dyn>>(sl::min<-1>(x), "[1, 2]");
  check_result<sl::tensor<index_t, 3>>(sl::argmax<0>(x), "[1, 0, 1]");
  check_result<sl::tensor<index_t, dyn>>(sl::argmin<1>(x), "[0, 1]");
  CHECK(sl::sum(sl::full<std::uint8_t, 100>(255)) == 25'500);
  CHECK(sl::argmax(sl::tensor<float, 4>{1, 7, 7, 2}) == 1);
  CHECK(sl::argmax(sl::tensor<float, 3>{1, std::nanf(""), 9}) == 1);
  CHECK(sl::sum(sl::tensor<float, dyn>{}) == 0);
  CHECK_FAILS("invalid_argument: max: expected at least one value*", sl::max(sl::tensor<float, dyn>{}));
}

TEST_CASE("long float sums stay accurate") {
  const auto x = sl::full<float, dyn, 2>(0.1f, 200'000);
  CHECK(std::abs(sl::sum(x) - 40'000) < 0.05f);
  CHECK(std::abs(sl::sum<0>(x)(0) - 20'000) < 0.05f);
}

TEST_CASE("softmax is stable along any axis, and gives a masked value nothing") {
  const sl::tensor<float, 2, 2> x{{1000, 1000}, {-std::numeric_limits<float>::infinity(), 1000}};
  CHECK_SHOWS("[[0.5, 0.5], [0, 1]]", sl::softmax(x));
  CHECK_SHOWS("[[1, 0.5], [0, 0.5]]", sl::softmax<0>(x));
  CHECK(std::abs(sl::log_softmax(x)(0, 0) + std::log(2.f)) < 1e-6f);
}

TEST_CASE("matmul of matrices, vectors and transposes") {
  const auto w = counting<float, 2, 3>();
  check_result<sl::tensor<float, 2, 2>>(sl::matmul(w, sl::transpose(w)), "[[5, 14], [14, 50]]");
  check_result<sl::tensor<float, 2>>(sl::matmul(w, w[0]), "[5, 14]");
  check_result<sl::tensor<float, 3>>(sl::matmul(sl::tensor<float, 2>{1, 1}, w), "[3, 5, 7]");
  CHECK(sl::matmul(w[1], w[1]) == 50);
  CHECK_SHOWS("[[0]]", sl::matmul(sl::zeros<float, 1, dyn>(0), sl::zeros<float, dyn, 1>(0)));
  CHECK_FAILS("invalid_argument: matmul: the inner extents of [2, 3] and [2, 3] differ",
              sl::matmul(w, counting<float, dyn, 3>(2)));
}

TEST_CASE("operations on layout compute their shapes at compile time") {
  const auto x = counting<int, 2, 3>();
  check_result<sl::tensor<int, 3, 2>>(sl::reshape<3, 2>(x + 1), "[[1, 2], [3, 4], [5, 6]]");
  check_result<sl::tensor<int, dyn, 6>>(sl::reshape<dyn, 6>(x), "[[0, 1, 2, 3, 4, 5]]");
  check_result<sl::tensor<int, 3, 1, 2>>(sl::transpose<2, 0, 1>(sl::reshape<1, 2, 3>(x)),
                                         "[[[0, 3]], [[1, 4]], [[2, 5]]]");
  check_result<sl::tensor<int, 2, 2>>(sl::slice<1, 2>(x, 1), "[[1, 2], [4, 5]]");
  check_result<sl::tensor<int, 2, 3>>(sl::flip<1>(x), "[[2, 1, 0], [5, 4, 3]]");
  check_result<sl::tensor<int, 2, 3>>(sl::flip<0>(x, false), "[[0, 1, 2], [3, 4, 5]]");
  check_result<sl::tensor<int, 2, 5>>(sl::pad<1, 1, 1>(x, 9), "[[9, 0, 1, 2, 9], [9, 3, 4, 5, 9]]");
  check_result<sl::tensor<int, dyn, 3>>(sl::pad<0>(x, 1, 0), "[[0, 0, 0], [0, 1, 2], [3, 4, 5]]");
  check_result<sl::tensor<int, 2, 4>>(sl::concat<1>(x, counting<int, 2, 1>()), "[[0, 1, 2, 0], [3, 4, 5, 1]]");
  check_result<sl::tensor<int, 6>>(sl::concat(x[1], -x[0]), "[3, 4, 5, 0, -1, -2]");
  check_result<sl::tensor<float, 2, 3>>(sl::one_hot<3>(sl::tensor<int, 2>{2, 0}), "[[0, 0, 1], [1, 0, 0]]");
  check_result<sl::tensor<int, dyn>>(sl::one_hot<int>(1, 2), "[0, 1]");
  CHECK(sl::reshape<6>(x).data() == x.data());
}

TEST_CASE("operations on layout check dynamic extents") {
  const auto x = counting<int, dyn, dyn>(2, 3);
  CHECK_FAILS("invalid_argument: reshape: the 6 values of [2, 3] do not make [?, 4]", sl::reshape<dyn, 4>(x));
  CHECK_FAILS("out_of_range: slice: 2 values from 2 *[2, 3]", sl::slice<1>(x, 2, 2));
  CHECK_FAILS("invalid_argument: concat: the shapes [2, 3] and [3, 2] *", sl::concat(x, sl::transpose(x)));
  CHECK_FAILS("invalid_argument: pad: *", sl::pad<0>(x, -1, 0));
  CHECK_FAILS("invalid_argument: one_hot: expected a label in [0, 5), got 5", sl::eval(sl::one_hot<5>(x)));
}

TEST_CASE("numbers join vectors") {
  const sl::tensor<float, 4> joined = sl::concat(7.f, sl::one_hot<2>(1), 8.f);
  CHECK_SHOWS("[7, 0, 1, 8]", joined);
}

TEST_CASE("kernels work while a thread's own objects are destroyed") {
  struct late {
    float* out;
    ~late() { *out = sl::sum(sl::softmax(sl::zeros<float, dyn>(2))); }  // NOLINT(bugprone-exception-escape)
  };
  float total = 0;
  std::thread([&] {
    thread_local const late first{&total};
    (void)sl::sum(sl::softmax(sl::zeros<float, dyn>(2)));
  }).join();
  CHECK(total == 1);
}
