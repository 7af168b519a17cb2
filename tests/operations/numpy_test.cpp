// The operations of model code, against what record.py got from NumPy.
#include "support/files.hpp"
#include "support/json.hpp"
#include "support/test.hpp"

namespace {

const test::json& recorded(std::string_view name) {
  static const test::json all = test::json::parse(test::read_file(SLUICE_TESTS "/operations/cases.json"));
  return all[name];
}

template <class T, index_t... Extents>
sl::tensor<T, Extents...> input(std::string_view name) {
  const auto values = recorded(name)["values"].flat<double>();
  return sl::eval(sl::cast<T>(sl::reshape<Extents...>(values)));
}

void check_recorded(std::string_view name, const sl::any_tensor& found) {
  INFO(name);
  REQUIRE(ints(found.shape().begin(), found.shape().end()) == recorded(name)["shape"].flat());
  const auto wanted = recorded(name)["values"].flat<double>();
  const auto values = sl::check_array(found, sl::dtype::float64);
  const auto* got = static_cast<const double*>(values.data());
  double worst = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const double error = std::abs(got[i] - wanted[i]) / (1 + std::abs(wanted[i]));
    worst = error < worst ? worst : error;
    if (std::isnan(error)) break;
  }
  CHECK(worst < 2e-5);
}

struct numpy_inputs {
  sl::tensor<float, dyn, 3, 20> x = input<float, dyn, 3, 20>("x");
  sl::tensor<float, 2, dyn, 5> y = input<float, 2, dyn, 5>("y");
  sl::tensor<float, dyn, dyn, dyn> z = input<float, 2, 4, 20>("z");
  sl::tensor<float, 20, 5> w = input<float, 20, 5>("w");
  sl::tensor<float, dyn> v = input<float, dyn>("v");
  sl::tensor<std::int32_t, dyn, 3> ids = input<std::int32_t, dyn, 3>("ids");
  sl::tensor<std::int32_t, 2, dyn, 3> n = input<std::int32_t, 2, dyn, 3>("n");
};

template <sl::fixed_string Equation>
void check_einsum(const auto&... operands) {
  check_recorded(Equation.view(), sl::eval(sl::einsum<Equation>(operands...)));
}

}  // namespace

TEST_CASE_METHOD(numpy_inputs, "matmul takes leading axes") {
  check_recorded("x @ y", sl::matmul(x, y));
  check_recorded("x @ w", sl::matmul(x, w));
  check_recorded("x @ v", sl::matmul(x, v));
  check_recorded("v @ y", sl::matmul(v, y));
  check_recorded("w.T @ y", sl::matmul(sl::transpose(w), y));
  check_recorded("x @ z.T", sl::matmul(x, sl::transpose<0, -1, -2>(z)));
  CHECK_FAILS("invalid_argument: matmul: the leading axes of [1, 3, 20] and [2, 20, 5] differ",
              sl::matmul(sl::slice<0>(x, 0, 1), y));
  CHECK_SHOWS("[[[0, 0]]]", sl::matmul(sl::zeros<float, 1, 1, dyn>(0), sl::zeros<float, dyn, 2>(0)));
}

TEST_CASE_METHOD(numpy_inputs, "einsum") {
  check_einsum<"btd,bsd->bts">(x, z);
  check_einsum<"btd,bde->ebt">(x, y);
  check_einsum<"btd,bde->teb">(x, y);
  check_einsum<"btd,bsd->ts">(x, z);
  check_einsum<"btd,btd->bt">(x, x);
  check_einsum<"btd,de->e">(x, w);
  check_einsum<"d,ie->die">(v, w);
  check_einsum<"...d,de">(x, w);
  check_einsum<"btd,de,bfe->btf">(x, w, y);
  check_einsum<"bii->bi">(n);
  check_einsum<"bii->">(n);
  check_einsum<"bij,bjk->bik">(n, n);
  CHECK_FAILS("invalid_argument: einsum: in \"btd,btd->b\", t is both 3 and 4, in [2, 3, 20] and [2, 4, 20]",
              sl::einsum<"btd,btd->b">(x, z));
}

TEST_CASE_METHOD(numpy_inputs, "rearrange") {
  const auto heads = sl::rearrange<"b t (h d) -> b h t d">(x, "h"_f = 4);
  check_recorded("heads", heads);
  check_einsum<"bhtd,bhsd->bhts">(heads, heads);
  check_recorded("x", sl::rearrange<"b h t d -> b t (h d)">(heads));
  check_recorded("merged", sl::rearrange<"batch time width -> time 1 (width batch)">(x));
  check_recorded("flattened", sl::rearrange<"... d -> d (...)">(x));
  const auto parts = sl::rearrange<"(a b) c -> a b c">(w, "b"_f = std::integral_constant<int, 2>{});
  CHECK((is<sl::tensor<float, 10, 2, 5>>(parts) && parts.data() == w.data()));
  CHECK_FAILS("invalid_argument: rearrange: the shape [20] does not fit \"(a b) -> a b\" with the extents [3]",
              sl::rearrange<"(a b) -> a b">(v, "a"_f = 3));
}

TEST_CASE_METHOD(numpy_inputs, "gather and take_along") {
  check_recorded("take rows", sl::gather(w, ids));
  check_recorded("take columns", sl::gather<-1>(x, ids));
  check_recorded("take computed", sl::slice<3>(sl::flip<2>(sl::gather<1>(y * 2, ids)), 1, 3));
  check_recorded("take one", sl::gather<1>(y, 7));
  check_recorded("take_along last", sl::take_along(x, sl::expand_dims<-1>(ids)));
  check_recorded("take_along middle", sl::take_along<1>(y + 1, sl::broadcast<2, 3, 5>(sl::expand_dims<2>(ids))));
  CHECK_FAILS("out_of_range: gather: expected an index in [0, 20), got -1", sl::eval(sl::gather(v, {0, -1})));
  CHECK_FAILS("out_of_range: gather: expected an index in [0, 0), got 0", sl::eval(sl::gather(decltype(v)(), {0})));
  CHECK_FAILS("invalid_argument: take_along: the shapes [2, 4, 20] and [2, 3, 3] differ on another axis than 2",
              sl::take_along(z, n));
  // The value that would throw is not computed.
  CHECK_SHOWS("[3, 1]", sl::gather(sl::cast<int>(sl::to_tensor({1.f, 1e30f, 3.f})), {2, 0}));
  CHECK_SHOWS(R"(["b", "b"])", sl::gather(std::vector<std::string>{"a", "b"}, {1, 1}));
}

TEST_CASE_METHOD(numpy_inputs, "new axes and new tensors") {
  check_recorded("stack", sl::stack<1>(x, -x, x + 1));
  check_recorded("stack last", sl::stack<-1>(v, v * 2));
  check_recorded("x", sl::squeeze<1>(sl::expand_dims<1>(x)));
  check_recorded("x", sl::reshape(sl::reshape<dyn>(x), x.shape()));
  check_recorded("arange", sl::arange(7, -9, -3));
  check_recorded("arange of floats", sl::arange(0.5, 2, 0.4));
  check_recorded("sequence_mask", sl::sequence_mask(ids, 12));
  CHECK_SHOWS("[1, 2]", sl::stack(1, 2));
  CHECK_SHOWS("[]", sl::arange(-2));
  CHECK_SHOWS("[[true, false], [true, true]]", sl::sequence_mask({1, 2}));
  CHECK_SHOWS("[[7, 7, 7], [7, 7, 7]]", sl::full_like(ids * 2, 7));
  CHECK(sl::all(sl::zeros_like(ids) == 0));
  CHECK_FAILS("invalid_argument: arange: expected a step other than 0", sl::arange(0, 1, 0));
  CHECK_FAILS("invalid_argument: squeeze: expected the extent 1 on axis 0 of [20]", sl::squeeze<0>(v));
  CHECK_FAILS("invalid_argument: reshape: the 20 values of [20] do not make [20, 5]", sl::reshape(v, w.shape()));
}

TEST_CASE_METHOD(numpy_inputs, "reductions over several axes, and running sums") {
  check_recorded("sum", sl::sum<2, 0>(x));
  check_recorded("mean", sl::mean<0, 1>(x));
  check_recorded("centred", x - sl::max<1>(x, sl::keep_shape));
  check_recorded("any", sl::any<1, 2>(n > 3));
  check_recorded("variance", sl::variance<-1>(x));
  check_recorded("variance of all", sl::eval(sl::variance(x)));
  check_recorded("logsumexp", sl::logsumexp<1, 2>(x * 100));
  check_recorded("cumsum", sl::cumsum(x));
  check_recorded("cumsum of integers", sl::cumsum<0>(n));
  for (const float each : {-INFINITY, INFINITY}) CHECK(sl::logsumexp(sl::full<float, dyn>(each, 3)) == each);
}

TEST_CASE_METHOD(numpy_inputs, "orders") {
  check_recorded("argsort", sl::argsort<1>(n));
  check_recorded("argsort descending", sl::argsort(x, {.descending = true}));
  const auto [values, indices] = sl::top_k<3>(x);
  CHECK(is<sl::tensor<float, dyn, 3, 3>>(values));
  check_recorded("top values", values);
  check_recorded("top indices", indices);
  CHECK_SHOWS("[2, 1, 0, 3]", sl::argsort(sl::to_tensor({NAN, 2.f, 1.f, NAN})));
  CHECK_FAILS("invalid_argument: top_k: cannot take 21 values on axis 0 of [20]", sl::top_k(v, 21));
}

TEST_CASE("updates write in place, even from the same memory") {
  const auto x = counting<int, 2, 2>();
  x += sl::transpose(x);
  x[0] *= 2;
  (x -= x[0]) /= 3;
  CHECK_SHOWS("[[0, 0], [1, 0]]", x);
  CHECK_FAILS("invalid_argument: operator/: integer division by zero", x /= 1 - x);
  CHECK_SHOWS("[[0, 0], [1, 0]]", x);
}
