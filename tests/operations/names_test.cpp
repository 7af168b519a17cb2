#include "support/test.hpp"

namespace {

constexpr auto B = sl::axis<"batch">;
constexpr auto T = sl::axis<"time">;
constexpr auto S = sl::axis<"source_12_ab">;

/// The type of an expression's value, without compiling its loop.
template <index_t... Extents, class X>
constexpr bool has_axes(const X&) {
  return std::same_as<typename X::shape_type, sl::shape<Extents...>>;
}

auto pool(const sl::shaped<float, B, T, 2> auto& x, const sl::shaped<float, B, T> auto& mask) {
  sl::check_axes(x, mask);
  return sl::eval(sl::sum<T>(x * mask) / sl::sum<T>(mask));
}

template <index_t Rows, index_t Columns>
constexpr index_t deduced_rows(const sl::tensor<float, Rows, Columns>&) {
  return Rows;
}

}  // namespace

TEST_CASE("a name is a run-time extent that shows") {
  const auto x = counting<float, B, S>(1, 2);
  static_assert(sizeof x == sizeof(sl::tensor<float, dyn, dyn>));
  CHECK_SHOWS("float32[batch=1, source_12_ab=2] [[0, 1]]", x);
  CHECK((x.extent<S>() == 2 && sl::extent<B>(x + 1) == 1 && x.extent<-1>() == 2 && deduced_rows(x) == B));

  const sl::tensor<float, dyn, dyn> plain = x;
  static_assert(!std::convertible_to<decltype(plain), sl::tensor<float, B, S>>);
  static_assert(!std::convertible_to<decltype(x), sl::tensor<float, S, B>>);
  CHECK(sl::as<float, B, T>(plain).data() == x.data());
  CHECK(sl::rename<S, T>(x).data() == x.data());
  CHECK_SHOWS("float32[1, time=2] [[1, 2]]", sl::rename<B, dyn>(sl::rename<S, T>(x + 1)));
  CHECK_FAILS("invalid_argument: as: expected the shape [batch, 3], got [1, 2]", sl::as<float, B, 3>(plain));
}

TEST_CASE("an operand that is all names lines up by name") {
  const auto x = counting<float, B, T, 2>(2, 2);
  const sl::tensor<float, B, T> mask{{1, 0}, {1, 1}};
  const auto pooled = pool(x, mask);
  CHECK(is<sl::tensor<float, B, 2>>(pooled));
  CHECK_SHOWS("float32[batch=2, 2] [[0, 1], [5, 6]]", pooled);
  CHECK_SHOWS("float32[batch=2, time=2] [[0, -1], [0, 0]]", mask - sl::max<T>(mask));
  const sl::tensor<bool, B> first{true, false};
  CHECK_SHOWS("float32[batch=2, time=2] [[1, 0], [0, 1]]", sl::where(first, mask, counting<float, T>(2)));
  CHECK_SHOWS("bool[batch=2, 1] [[true], [false]]", sl::broadcast<B, 1>(first, 2));
  x *= mask;
  CHECK(sl::sum(x) == 23);

  const auto longer = sl::zeros<float, B, T>(2, 3);
  CHECK_FAILS("invalid_argument: operator*: the shapes [batch=2, time=2, 2] and [batch=2, time=3] differ", x * longer);
  CHECK_FAILS(
      "invalid_argument: check_axes: the axis \"time\" is both 2 and 3, in [batch=2, time=2, 2] and [batch=2, time=3]",
      pool(x, longer));
  CHECK_FAILS("*\"time\" is both 2 and 3*", sl::check_axes(sl::record{"a"_f = mask, "b"_f = 1}, longer));
}

TEST_CASE("a contract takes anything tensor-like that promises enough") {
  using rows = sl::tensor<float, B, 3>;
  static_assert(sl::shaped<rows, float, B, 3> && sl::shaped<rows, float, dyn, dyn>);
  static_assert(sl::shaped<decltype(rows() * 2), float, B, 3> && sl::shaped<sl::tensor_view<const float, 2>, float, 2>);
  static_assert(sl::shaped<std::vector<std::array<float, 3>>, float, dyn, 3> &&
                sl::shaped<Eigen::Matrix2f, float, 2, 2>);
  static_assert(!sl::shaped<rows, float, T, 3> && !sl::shaped<rows, double, B, 3> && !sl::shaped<rows, float, B>);
  static_assert(!sl::shaped<sl::any_tensor, float, dyn> && !sl::shaped<std::set<int>*, float>);
  CHECK_FALSE(sl::shaped<sl::tensor<float, dyn, 3>, float, B, 3>);
}

TEST_CASE("names go through every operation") {
  const auto x = sl::zeros<float, B, T, 8>(2, 3);
  const auto ids = sl::zeros<int, B, S>(2, 4);
  CHECK(has_axes<B, T, 8>(x + sl::zeros<float, 3, dyn>(8)));
  CHECK(has_axes<T, B, 8>(sl::transpose<T, B, 2>(x)));
  CHECK(has_axes<B, T, 8>(sl::softmax<T>(sl::flip<T>(sl::cumsum<T>(x)))));
  CHECK(has_axes<B, T, 8>(sl::pad<T>(sl::slice<T>(sl::concat<T>(x, x), 0, 2), 1, 1)));
  CHECK(has_axes<B, 2, 8>(sl::slice<T, 2>(x, 0)));
  CHECK(has_axes<8>(sl::mean<T, B>(x)));
  CHECK(has_axes<B, T, 8>(sl::argmax<T>(x, sl::keep_shape)));
  CHECK(has_axes<B, 2, T, 8>(sl::stack<T>(x, x)));
  CHECK(has_axes<B, S, T>(sl::one_hot<T>(ids, 5)));
  CHECK(has_axes<B, S, 8>(sl::gather(sl::zeros<float, 5, 8>(), ids)));
  CHECK(has_axes<B, S>(sl::take_along<T>(sl::sum<2>(x), ids)));
  CHECK(has_axes<B, T>(sl::sequence_mask<T>(sl::zeros<int, B>(2), 3)));
  CHECK(has_axes<B, T, 4>(sl::matmul(x, sl::zeros<float, 8, 4>())));
  CHECK(has_axes<B, S>(sl::mutable_hash_table<int, int>(0).lookup(ids)));
  CHECK(has_axes<B, T, 8>(sl::zeros_like(x)));
  CHECK(sl::reshape<B, dyn>(x).shape() == sl::shape<2, 24>());

  const auto heads = sl::rearrange<"b t (h d) -> b h t d">(x, "h"_f = 2);
  CHECK(has_axes<B, dyn, T, dyn>(heads));
  CHECK(has_axes<B, dyn, T, T>(sl::einsum<"bhtd,bhsd->bhts">(heads, heads)));
  CHECK(sl::matmul(heads, sl::zeros<float, B, 4, 5>(2)).shape() == sl::shape<2, 2, 3, 5>());
}
