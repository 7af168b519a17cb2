// tabular train TABLE.csv MODEL: fits trees that tell the sex of the Palmer penguins, and saves them with their
// vocabulary. tabular serve MODEL: scores each penguin on standard input. tabular.sh runs one and then the other. The
// data were collected by Kristen Gorman at Palmer Station, and published by Horst, Hill and Gorman (CC0).
#include <sluice/sluice.hpp>

#include <iostream>

namespace sl = sluice;
using namespace sl::literals;

namespace {

constexpr std::array feature_names{
    "island", "species x island", "day of the egg", "bill length", "bill depth", "flipper length", "mass"};

auto penguins(const std::string& file) {
  return sl::csv_dataset(file, {.missing = {"NA"}}, sl::column<"species", std::string>(),
                         sl::column<"island", std::string>(), sl::column<"egg", std::chrono::sys_days>("Date Egg"),
                         sl::columns<"sizes", float, 4>("Culmen Length (mm)").or_default(NAN),
                         sl::column<"sex", std::string>().or_default(""));
}

/// All that serving needs.
struct predictor {
  sl::hash_table<std::string, sl::index_t> islands{-1};
  sl::tree_model model;

  /// Two categories, and then five numbers.
  [[nodiscard]] sl::tensor<float, 7> features(const auto& row) const {
    const std::chrono::sys_days new_year = std::chrono::year_month_day(row["egg"_f]).year() / 1 / 1;
    const std::array<sl::index_t, 3> counts{islands(row["island"_f]),
                                            sl::hashed_cross(1000, row["species"_f], row["island"_f]),
                                            (row["egg"_f] - new_year).count()};
    return sl::concat<0>(sl::cast<float>(counts), row["sizes"_f]);
  }
};

void train(const std::string& table, const std::string& saved) {
  const auto rows = penguins(table) | sl::filter([](const auto& row) { return !row["sex"_f].empty(); });
  sl::token_counts islands;
  for (const auto& row : rows) islands.add(row["island"_f]);
  predictor fitted{sl::index_table_from_tensor(sl::build_vocabulary(islands)), {}};

  const auto encode = [&](const auto& row) { return std::tuple(fitted.features(row), int{row["sex"_f] == "MALE"}); };
  const auto whole = [](const auto& part) { return (part | sl::batch(sl::everything)).pass().next().value(); };
  const auto [all_x, all_y] = whole(rows | sl::map(encode));
  const auto [training, held_out] = sl::split(sl::from_tensor_slices(all_x, all_y), all_y.size() * 3 / 4);
  const auto [x, y] = whole(training);
  const auto [other_x, other_y] = whole(held_out);
  fitted.model = sl::train_trees(x, y,
                                 {.loss = sl::tree_loss::logistic,
                                  .trees = 500,
                                  .depth = 3,
                                  .categorical = {0, 1},
                                  .held_out = {other_x, other_y},
                                  .patience = 20});

  std::cout << fitted.model.trees() << " rounds, held-out AUC " << sl::auc(other_y, fitted.model(other_x)) << '\n';
  const auto gains = fitted.model.importance();
  const auto splits = fitted.model.importance(sl::importance_by::count);
  for (std::size_t column = 0; column < feature_names.size(); ++column)
    std::cout << "  " << feature_names[column] << ": gain " << gains(column) << " from " << splits(column)
              << " splits\n";
  sl::save(saved, "islands"_f = fitted.islands, "model"_f = fitted.model);
  sl::write_xgboost(saved + ".json", fitted.model);
}

void serve(const std::string& saved) {
  predictor fitted;
  sl::restore(saved, "islands"_f = fitted.islands, "model"_f = fitted.model);
  for (const auto& row : penguins("/dev/stdin"))
    std::cout << row["island"_f] << ": male with probability " << fitted.model(fitted.features(row))(0) << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 3 && words[0] == "train") return train(words[1], words[2]), 0;
  if (words.size() == 2 && words[0] == "serve") return serve(words[1]), 0;
  throw std::invalid_argument("usage: tabular train TABLE.csv MODEL, or tabular serve MODEL");
} catch (const std::exception& e) {
  std::cerr << e.what() << '\n';
  return 1;
}
