// Where TensorFlow is wrong or unhelpful: a case for each row of the table in docs/feeders.md.
#include "support/test.hpp"

#include <ranges>

namespace {

using rows = std::vector<ints>;

auto arrays(const ints& x, const ints& y, const auto& classes, std::optional<index_t> epochs = 1) {
  return sl::setup_train_data_feeder(x, y, classes, {.batch_size = 2, .shuffle = false, .epochs = epochs});
}

auto streams(const rows& x, const ints& y) {
  return sl::setup_train_data_feeder(sl::from_range(x) | sl::filter([](const auto&) { return true; }), y,
                                     sl::classes<2>());
}

template <class Options>
concept has_shuffle_or_epochs = requires(Options o) { o.shuffle; } || requires(Options o) { o.epochs; };

}  // namespace

TEST_CASE("a label out of range names its row, on construction") {
  CHECK_FAILS("invalid_argument: data_feeder: row 2: expected a label in [0, 3), got -1",
              arrays({1, 2, 3}, {0, 2, -1}, sl::classes(3)));
  CHECK_FAILS(R"(invalid_argument: data_feeder: row 0, field "y": *got 3)",
              sl::data_feeder(ints{1}, sl::tensor_map{{"y", sl::to_tensor(ints{3})}}, 3));
  CHECK_FAILS("invalid_argument: *expected integer labels*",
              sl::data_feeder(ints{1}, sl::tensor_map{{"y", sl::to_tensor({1.7})}}, 3));
  CHECK_MATCHES(read_with_errors(streams({{1}, {2}}, {2, 1})), "<invalid_argument: *row 0: *got 2> ([[2]], [[0, 1]])");
}

TEST_CASE("row counts are compared") {
  CHECK_FAILS("invalid_argument: data_feeder: x has 2 rows, but y has 3", arrays({1, 2}, {0, 1, 0}, sl::raw_labels));
  CHECK_FAILS(R"(invalid_argument: *got 1 in field "b")",
              sl::setup_predict_data_feeder(sl::record{"a"_f = ints{1, 2}, "b"_f = ints{1}}));
}

TEST_CASE("streams must end together, and keep one shape") {
  CHECK_MATCHES(read_with_errors(streams({{1}, {2}}, {0})),
                "([[1]], [[1, 0]]) <invalid_argument: *one ended before the other>");
  CHECK_MATCHES(read_with_errors(streams({{1}}, {0, 1})),
                "([[1]], [[1, 0]]) <invalid_argument: *one ended before the other>");
  CHECK_MATCHES(read_with_errors(streams({{1, 2}, {3}}, {0, 0})),
                "* <invalid_argument: *row 1: expected the first row's shape [2], got [1]>");
  STATIC_REQUIRE(!has_shuffle_or_epochs<sl::streaming_feeder_options>);
}

TEST_CASE("raw labels keep their type, and one-hot labels have the caller's") {
  CHECK_READS("([[1]], [16777217])", arrays({1}, {16777217}, sl::raw_labels));
  CHECK(is<sl::tensor<std::uint8_t, dyn, 2>>(std::get<1>(*arrays({1}, {1}, sl::classes<2, std::uint8_t>()).begin())));
}

TEST_CASE("negative counts and unknown keys are rejected") {
  CHECK_FAILS("invalid_argument: classes: *got -1*", sl::classes(-1));
  CHECK_FAILS("invalid_argument: *epochs, got -1", arrays({1}, {1}, sl::raw_labels, -1));
  const sl::tensor_map y{{"y", sl::to_tensor(ints{0})}};
  CHECK_FAILS("invalid_argument: n_classes: *got -2", sl::data_feeder(ints{1}, y, -2));
  CHECK_FAILS(R"(invalid_argument: n_classes: *no field "z")",
              sl::data_feeder(ints{1}, y, std::map<std::string, int>{{"z", 2}}));
}

TEST_CASE("output_shape stays constant, and nothing gives no batches") {
  const auto feeder = arrays({1, 2, 3}, {0, 1, 0}, sl::classes(3));
  CHECK(test::places(feeder.pass()).size() == 2);
  CHECK(feeder.output_shape() == ints{2, 3});
  CHECK_READS("", arrays({}, {}, sl::raw_labels, std::nullopt));
  CHECK_READS("", streams({}, {}));
}

TEST_CASE("one-hot always appends an axis") {
  CHECK_READS("([[5]], [[[[1, 0]], [[0, 1]]]])",
              sl::data_feeder(ints{5}, counting<int, 1, 2, 1>(), sl::classes<2>(), {.epochs = 1}));
  CHECK_READS("([[0]], [[1, 0]])",
              sl::setup_train_data_feeder(sl::range(1), sl::from_tensors(sl::tensor<int, 1>{0}), sl::classes<2>()));
}

TEST_CASE("prediction has no empty trailing batch, and takes scalars, any rank and records") {
  CHECK_READS("[[0], [1]] [[2], [3]]", sl::setup_predict_data_feeder(sl::range(4), {.batch_size = 2}));
  CHECK_READS("{m: [[[0, 1]]]}",
              sl::setup_predict_data_feeder(sl::from_tensors(sl::record{"m"_f = counting<int, 1, 2>()})));
}

TEST_CASE("the first example of a single-pass, endless stream is not lost to input_shape") {
  int next = 0;
  const auto feeder =
      sl::setup_train_data_feeder([&next] { return std::optional(std::vector(2, next++)); }, {.batch_size = 2});
  CHECK(feeder.input_shape() == ints{2, 2});
  CHECK_READS("[[0, 0], [1, 1]] [[2, 2], [3, 3]]", feeder | sl::take(2));
}

TEST_CASE("check_array refuses a value that the target cannot hold") {
  CHECK_FAILS("invalid_argument: check_array: row 1: int32 cannot hold *nan",
              sl::check_array(std::vector{1.f, std::nanf("")}, sl::type_tag<int>));
  CHECK_FAILS("invalid_argument: *cannot hold 3e+10", sl::check_array(std::vector{3e10}, sl::type_tag<int>));
  CHECK_FAILS("invalid_argument: *row 1: int32 cannot hold 4294967301",
              sl::check_array(rows{{1, 2}, {3, 4294967301}}, sl::type_tag<int>));
  CHECK_FAILS("invalid_argument: *float32 cannot hold 16777217", sl::check_array(ints{16777217}, sl::type_tag<float>));
  CHECK_FAILS("invalid_argument: *float32 cannot hold 1e+300",
              sl::check_array(std::vector{1e300}, sl::type_tag<float>));
}
