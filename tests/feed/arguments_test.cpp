#include "support/test.hpp"

#include <ranges>

namespace {

const std::vector<std::vector<float>> nested{{0, 1}, {2, 3}, {4, 5}};
const ints ids{2, 0, 1};

/// Batches of two, in order, with only the values and brackets kept.
template <class X, class Y>
std::string fed(X&& x, Y&& y, const auto& classes) {
  sl::detail::feeder_options_for<X, Y> options{.batch_size = 2};
  if constexpr (requires { options.shuffle; }) options = {.batch_size = 2, .shuffle = false, .epochs = 1};
  std::string text = test::read(sl::setup_train_data_feeder(std::forward<X>(x), std::forward<Y>(y), classes, options));
  std::erase_if(text, [](char c) { return std::string_view("{}xy: ").find(c) != std::string_view::npos; });
  return text;
}

template <class Rows>
auto generator_of(const Rows& rows) {
  return [&rows, at = std::size_t{0}]() mutable { return at < rows.size() ? std::optional(rows[at++]) : std::nullopt; };
}

}  // namespace

TEST_CASE("every kind of x goes with every kind of y") {
  const std::string expected = "([[0,1],[2,3]],[[0,0,1],[1,0,0]])([[4,5]],[[0,1,0]])";
  const auto with_each_y = [&](const auto& x) {
    CHECK(fed(x, sl::to_tensor(ids), sl::classes<3>()) == expected);
    CHECK(fed(x, generator_of(ids), sl::classes(3)) == expected);
    CHECK(fed(x, sl::record{"y"_f = ids}, sl::record{"y"_f = sl::classes<3>()}) == expected);
    CHECK(fed(x, sl::any_tensor(sl::to_tensor(ids)), 3) == expected);
  };
  with_each_y(nested);
  with_each_y(generator_of(nested));
  with_each_y(sl::record{"x"_f = nested});
  with_each_y(sl::any_tensor(sl::to_tensor(nested)));

  using dictionary = sl::tensor_map;
  CHECK(fed(dictionary{{"x", sl::to_tensor(nested)}}, dictionary{{"y", sl::to_tensor(ids)}},
            std::map<std::string, int>{{"y", 3}}) == expected);
  CHECK(fed(Eigen::MatrixXf{{0, 1}, {2, 3}, {4, 5}}, std::variant<ints, sl::tensor<std::int64_t, 3>>(ids),
            sl::classes<3>()) == expected);
  const auto dataset = sl::from_range(nested);
  std::istringstream text("2 0 1");
  CHECK(fed(std::variant<std::vector<std::vector<float>>, std::decay_t<decltype(dataset)>>(dataset),
            std::views::istream<int>(text), sl::classes<3>()) == expected);
}

TEST_CASE("check_array takes every kind, with the type named either way") {
  const auto array = counting<float, 2>();
  const auto for_both = [](const auto& check) {
    check(sl::type_tag<float>);
    check(sl::dtype::float32);
  };
  for_both([&](auto type) {
    CHECK(sl::check_array(array, type).data() == array.data());
    CHECK(sl::check_array(sl::any_tensor(array), type).data() == array.data());
    CHECK(sl::any_tensor(sl::check_array(ints{0, 1}, type)).dtype() == sl::dtype::float32);
    CHECK_SHOWS("{a: 1}", sl::check_array(sl::record{"a"_f = 1}, type));
    CHECK_SHOWS("(1, 2)", sl::check_array(std::tuple(1, 2), type));
    CHECK(sl::check_array(std::string("text"), type) == "text");
  });
  CHECK(sl::check_array(sl::borrow(array), sl::type_tag<float>).data() == array.data());
  CHECK_FAILS("invalid_argument: *ragged*", sl::check_array(std::vector<ints>{{1}, {}}, sl::type_tag<float>));
}

TEST_CASE("the set-up functions can be passed, and labels may be absent") {
  CHECK_READS("[[0], [1]]", std::invoke(sl::setup_train_data_feeder, counting<int, 2>(),
                                        sl::feeder_options{.shuffle = false, .epochs = 1}));
  CHECK_READS("[[0], [1]]", std::invoke(sl::setup_predict_data_feeder, counting<int, 2>()));
  CHECK_SHOWS("[[1, 3], [2, 4]]",
              std::invoke(sl::setup_processor_data_feeder, sl::record{"a"_f = ints{1, 2}, "b"_f = ints{3, 4}}));
}
