// Writes models, rows and our scores into the current folder, for trees.py to check with XGBoost.
#include <sluice/sluice.hpp>

namespace sl = sluice;

int main() {  // NOLINT(bugprone-exception-escape)
  sl::philox random(1);
  // Numbers with gaps, few and many categories, and numbers that lie on their thresholds.
  const auto draw = [&](sl::index_t rows, int more_categories) {
    auto x = sl::zeros<float, sl::dyn, 5>(rows);
    for (sl::index_t row = 0; row < rows; ++row) {
      const auto id = [&](int count) { return static_cast<float>(sl::uniform(random, -1, count + more_categories)); };
      sl::assign(x[row], sl::tensor<float, 5>{sl::normal(random), id(3), id(40) * 3, id(9000), id(9)});
      if (row % 4 == 0) x(row, sl::uniform(random, 0, 5)) = NAN;
    }
    return x;
  };
  const auto x = draw(200'000, 0);
  const auto unseen = draw(20'000, 5);
  sl::write_npy("rows.npy", unseen);
  const auto waves = sl::eval(sl::sum<1>(sl::where(sl::isnan(x), 0.8f, sl::sin(x * 2))));
  for (const auto& [name, loss, top] : {std::tuple("squared", sl::tree_loss::squared, 9.f),
                                        {"logistic", sl::tree_loss::logistic, 1.f},
                                        {"softmax", sl::tree_loss::softmax, 2.f}}) {
    const auto model =
        sl::train_trees(x, sl::clip(sl::ceil(waves), 0.f, top), {.loss = loss, .trees = 12, .categorical = {1, 2, 3}});
    sl::write_xgboost(std::string(name) + ".json", model);
    sl::write_npy(std::string(name) + ".npy", model(unseen));
    sl::write_npy(std::string(name) + "_gains.npy", model.importance());
  }
}
