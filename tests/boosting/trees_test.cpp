#include "support/files.hpp"
#include "support/test.hpp"

namespace {

using matrix = sl::tensor<float, dyn, dyn>;
using vector = sl::tensor<float, dyn>;
using sl::tree_loss;

/// Uniform numbers, a tenth of them missing.
matrix random_rows(index_t rows, index_t columns, int seed = 1) {
  sl::philox random(seed);
  matrix x = sl::zeros<float, dyn, dyn>(rows, columns);
  for (float& value : x) value = random() % 10 == 0 ? NAN : random.uniform();
  return x;
}

vector labels_of(const matrix& x, const std::function<float(const float*)>& rule) {
  vector y = sl::zeros<float, dyn>(x.extent(0));
  for (index_t row = 0; row < y.size(); ++row) y(row) = rule(x[row].data());
  return y;
}

float squared_error(const sl::tree_model& model, const matrix& x, const vector& y) {
  const auto error = sl::eval(sl::squeeze<1>(model(x)) - y);
  return sl::mean(error * error);
}

bool same_bits(const matrix& a, const matrix& b) { return std::ranges::equal(a, b); }

/// Three classes, from a number with gaps and a category.
sl::tree_model small_model() {
  const matrix x = random_rows(600, 2);
  for (index_t row = 0; row < 600; ++row) x(row, 1) = static_cast<float>(row % 9 * 10'000);
  const vector y = labels_of(x, [](const float* row) { return row[1] == 70'000 ? 2 : float(!(row[0] < 0.5f)); });
  return sl::train_trees(
      x, y, {.loss = tree_loss::softmax, .trees = 3, .depth = 2, .categorical = {1}, .learning_rate = 0.5});
}

}  // namespace

TEST_CASE("a stump has the split and the leaves that its sums give") {
  const matrix x{{1}, {2}, {3}, {NAN}};
  const auto model = sl::train_trees(x, std::vector{0, 0, 6, 2},
                                     {.trees = 1, .depth = 1, .learning_rate = 1, .weights = std::vector{1, 1, 2, 4}});
  // The mean is 2.5. The left leaf adds (-5 - 2) / (6 + 1), and the right one 7 / (2 + 1).
  CHECK_SHOWS("[[1.5], [1.5], [4.833333], [1.5]]", model(x));
  CHECK_SHOWS("[4.833333]", model({INFINITY}));
  CHECK((model.trees() == 1 && model.columns() == 1 && model.outputs() == 1));
}

TEST_CASE("each loss learns a rule that needs missing values, with the same bits on any threads") {
  const matrix x = random_rows(20'000, 9);
  const vector y = labels_of(x, [](const float* row) { return float(!(row[2] >= 0.4f) && row[7] > 0.3f); });
  for (const tree_loss loss : {tree_loss::squared, tree_loss::logistic, tree_loss::softmax}) {
    sl::tree_options options{.loss = loss, .trees = 4, .depth = 3, .learning_rate = 0.5, .row_share = 0.9};
    const sl::tree_model model = sl::train_trees(x, y, options);
    const matrix scores = model(x);
    const auto of_label_1 = sl::eval(sl::transpose(scores))[model.outputs() - 1];
    CHECK(sl::mean(sl::cast<float>((of_label_1 > 0.5f) == (y > 0))) > 0.99f);
    for (const index_t row : {0, 7, 300, 19'999}) CHECK(std::ranges::equal(model(x[row]), scores[row]));
    options.threads = 3;
    CHECK(same_bits(sl::train_trees(x, y, options)(x, {.threads = 2}), scores));
  }
}

TEST_CASE("the loss that training reports is that of the model, also with sampling") {
  const matrix x = random_rows(3000, 6);
  const vector y = labels_of(x, [](const float* row) { return row[0] > 0.5f ? 3 * float(row[1] > row[2]) : 1; });
  std::vector<sl::tree_progress> reports;
  sl::tree_options options{.trees = 6,
                           .row_share = 0.5,
                           .column_share = 0.5,
                           .held_out = {x, y},
                           .progress = [&](const sl::tree_progress& now) { reports.push_back(now); }};
  const sl::tree_model model = sl::train_trees(x, y, options);
  REQUIRE(reports.size() == 6);
  CHECK(reports.back().trees == 6);
  CHECK(reports.back().held_out_loss == reports.back().training_loss);
  CHECK(std::abs(reports.back().training_loss - double{squared_error(model, x, y)}) < 1e-5);
  options.seed = 1;
  CHECK(!same_bits(sl::train_trees(x, y, options)(x), model(x)));
}

TEST_CASE("a tree of any depth fits every row") {
  const auto x = counting<float, 250, 1>();
  const vector y = sl::cast<float>(counting<int, 250>() % 2);
  CHECK(squared_error(sl::train_trees(x, y, {.trees = 1, .depth = 1000, .learning_rate = 1, .l2 = 0}), x, y) == 0);
}

TEST_CASE("categories are split as sets, and an unseen one goes the way of a missing value") {
  const matrix x = random_rows(12'000, 2);
  for (index_t row = 0; row < x.extent(0); ++row)
    x(row, 1) = row % 50 == 0 ? -1 : static_cast<float>(row * 7 % 601 * 200);
  const vector y =
      labels_of(x, [](const float* row) { return float(row[1] < 0 || static_cast<int>(row[1]) / 200 * 37 % 11 < 3); });
  const sl::tree_model model = sl::train_trees(x, y, {.trees = 6, .categorical = {1}, .learning_rate = 0.7});
  CHECK(squared_error(model, x, y) < 0.005f);
  CHECK(squared_error(sl::train_trees(x, y, {.trees = 6, .learning_rate = 0.7}), x, y) > 0.1f);
  const float missing = model({0.5f, NAN})(0);
  CHECK(missing > 0.9f);
  for (const float unseen : {-3.f, 1.f, 200.5f, 99'999.f, 1e30f}) CHECK(model({0.5f, unseen})(0) == missing);
}

TEST_CASE("training stops when the held-out loss no longer falls, and keeps the best model") {
  const auto noisy = [](const float* row) {
    return float(row[0] > 0.5f) + (row[2] > 0 ? std::fmod(row[2] * 1e4f, 1.f) : 0);
  };
  const matrix x = random_rows(300, 3);
  const matrix other = random_rows(300, 3, 2);
  std::vector<double> losses;
  const auto note = [&](const sl::tree_progress& now) { losses.push_back(now.held_out_loss.value()); };
  const auto model =
      sl::train_trees(x, labels_of(x, noisy),
                      {.trees = 500, .held_out = {other, labels_of(other, noisy)}, .patience = 4, .progress = note});
  const auto best = std::ranges::min_element(losses);
  CHECK(losses.end() - best == 5);
  CHECK(model.trees() == best - losses.begin() + 1);
  CHECK(std::abs(double{squared_error(model, other, labels_of(other, noisy))} - *best) < 1e-6);
}

TEST_CASE("bad labels and options are refused") {
  const matrix x{{1, 0.5f}, {2, 1}};
  const vector y{0, 1};
  const auto train = [&](const vector& labels, const sl::tree_options& options) {
    return sl::train_trees(x, labels, options);
  };
  CHECK_FAILS("invalid_argument: train_trees: row 1: expected a class from 0 to 1*got 2",
              train({0, 2}, {.loss = tree_loss::logistic}));
  CHECK_FAILS("*row 0: expected a class*got 0.5", train({0.5f, 1}, {.loss = tree_loss::softmax}));
  CHECK_FAILS("*row 1: expected a finite label*", train({0, NAN}, {}));
  CHECK_FAILS("*expected a label for each row*", train({0}, {}));
  CHECK_FAILS("*row 0: expected a finite weight*", train(y, {.weights = vector{-1, 1}}));
  CHECK_FAILS("*at least one row with a weight*", train(y, {.weights = vector{0, 0}}));
  CHECK_FAILS("*row 0, column 1: expected a category's id*", train(y, {.categorical = {1}}));
  CHECK_FAILS("*different .categorical columns*got 2", train(y, {.categorical = {2}}));
  CHECK_FAILS("*a depth above 0*", train(y, {.depth = 0}));
  CHECK_FAILS("*learning_rate*", train(y, {.learning_rate = NAN}));
  CHECK_FAILS("*row_share*", train(y, {.row_share = 1.5}));
  CHECK_FAILS("*.patience needs .held_out*", train(y, {.patience = 2}));
  CHECK_FAILS("*held-out row 0: expected a class from 0 to 1*",
              train(y, {.loss = tree_loss::softmax, .held_out = {x, vector{2, 0}}}));
  CHECK_FAILS("*held-out rows of 2 columns*", train(y, {.held_out = {matrix{{1}}, vector{0}}}));
  CHECK_FAILS("*expected 2 columns*", train(y, {})({1, 2, 3}));
  CHECK_FAILS("failed_precondition: tree_model: *", sl::tree_model()(x));
}

TEST_CASE("a saved model scores the same, and each format keeps opening") {
  const test::working_folder folder;
  const matrix rows{{0.1f, 0}, {0.9f, 10'000}, {NAN, 5}, {0.1f, 70'000}};
  const sl::tree_model trained = small_model();
  sl::tree_model served;
  sl::save("model.ckpt", trained);
  sl::restore("model.ckpt", served);
  CHECK(same_bits(served(rows), trained(rows)));

  // The fixture holds a model of `small_model`'s data, and its margins for these rows.
  matrix expected;
  sl::restore(SLUICE_TESTS "/fixtures/tree_model_1.ckpt", served, expected);
  CHECK(same_bits(served.margins(rows), expected));
  CHECK_SHOWS("[0, 1, 1, 2]", sl::argmax<1>(served(rows)));
  sl::save("model.ckpt", served);
  sl::restore("model.ckpt", served);
  CHECK(sl::all(served.importance(sl::importance_by::count) > 0));
  CHECK_FAILS("failed_precondition: *kept no gains*", served.importance());

  sl::tensor<double, dyn> gains;
  sl::restore(SLUICE_TESTS "/fixtures/tree_model_2.ckpt", served, expected, gains);
  CHECK((same_bits(served.margins(rows), expected) && sl::all(served.importance() == gains)));
}

TEST_CASE("a stump's gain is what it takes off the squared error, and XGBoost gets the same split") {
  const test::working_folder folder;
  const auto model = sl::train_trees(matrix{{7, 1}, {7, 2}, {7, NAN}, {7, 3}}, vector{0, 0, 6, 6},
                                     {.trees = 1, .depth = 1, .learning_rate = 1, .l2 = 0});
  CHECK_SHOWS("[0, 36]", model.importance());
  CHECK_SHOWS("[0, 1]", model.importance(sl::importance_by::count));
  sl::write_xgboost("model.json", model);
  CHECK_MATCHES(
      test::read_file("model.json"),
      R"(*"default_left":[0,0,0],"left_children":[1,-1,-1],*"split_conditions":[2.0000002e+00,0e+00,6e+00],"split_indices":[1,0,0],*"sum_hessian":[4e+00,2e+00,2e+00]*)");
}

TEST_CASE("auc counts the pairs in order, and ties as half") {
  CHECK(sl::auc(std::vector{0, 1, 0, 1}, matrix{{0.1f}, {0.4f}, {0.4f}, {0.9f}}) == 0.875);
  CHECK_FAILS("*expected both labels*", sl::auc(std::vector{1, 1}, vector{0, 1}));
  CHECK_FAILS("*got 0.5. The labels come first", sl::auc(vector{0.5f, 1}, std::vector{0, 1}));
  CHECK_FAILS("*one score for each row*", sl::auc(std::vector{0, 1}, matrix{{0, 1}, {1, 0}}));
  CHECK_FAILS("*row 1: the score is nan", sl::auc(std::vector{0, 1}, vector{0, NAN}));
}

TEST_CASE("vocabularies and a standardizer are fitted in one pass, and saved with a model") {
  const test::working_folder folder;
  sl::token_counts cities;
  sl::feature_moments<1> moments;
  const auto rows = sl::from_tensor_slices(std::vector<std::string>{"Oslo", "Bern", "Oslo"},
                                           sl::tensor<float, 3, 1>{{1}, {NAN}, {5}});
  for (const auto& [city, x] : rows | sl::batch(2)) {
    cities.add(city);
    moments.add(x);
  }
  CHECK_FAILS("*row 4 holds an infinity", moments.add(sl::tensor<float, 2, 1>{{9}, {INFINITY}}));
  sl::standardizer<float, 1> standardize;
  standardize.fit(moments);
  sl::save("all.ckpt", small_model(), sl::index_table_from_tensor(sl::build_vocabulary(cities)), standardize);

  sl::tree_model model;
  sl::hash_table<std::string, index_t> ids(-1);
  sl::standardizer<float, 1> restored;
  sl::restore("all.ckpt", model, ids, restored);
  CHECK((model.outputs() == 3 && ids("Oslo") == 0 && ids("Bern") == 1));
  CHECK_SHOWS("[2]", restored(std::array{7.f}));
}

TEST_CASE("any number of categories is learnt, and saved") {
  const test::working_folder folder;
  for (const int items : {300, 12'000}) {
    matrix x = sl::zeros<float, dyn, dyn>(items * 25, 1);
    for (int row = 0; row < x.extent(0); ++row) x(row, 0) = static_cast<float>(row % items);
    const vector y = labels_of(x, [&](const float* row) { return static_cast<int>(row[0]) % (items / 20) == 7; });
    sl::save("a.ckpt", sl::train_trees(x, y, {.trees = 3, .depth = 2, .categorical = {0}, .learning_rate = 1}));
    sl::tree_model model;
    sl::restore("a.ckpt", model);
    CHECK(sl::max(sl::abs(sl::squeeze<1>(model(x)) - y)) < 0.1f);
  }
}

TEST_CASE("a flag that a sample of the rows would miss is learnt") {
  matrix x = sl::zeros<float, dyn, dyn>(1'000'000, 1);
  for (const int value : {1, 2, 3}) x(1000 * value, 0) = static_cast<float>(value);
  const sl::binned_rows binned(x);
  for (const int value : {1, 2, 3}) CHECK(binned.buckets(0)(1000 * value) == value);
}

TEST_CASE("rows of weight 0 change nothing") {
  matrix x = random_rows(4000, 2);
  for (index_t row = 0; row < x.extent(0); ++row) x(row, 1) = static_cast<float>(row % (row < 400 ? 20 : 50));
  const vector y = labels_of(x, [](const float* row) { return (row[0] > 0.5f ? 1.f : 0.f) + std::sin(row[1]); });
  const auto train = [&](index_t rows) {
    return sl::train_trees(
        sl::slice<0>(x, 0, rows), sl::slice<0>(y, 0, rows),
        {.trees = 5, .categorical = {1}, .weights = sl::cast<float>(sl::arange(rows) < 400), .row_share = 0.8});
  };
  CHECK(sl::all(train(400)(x) == train(4000)(x)));
}
