// tabular train TABLE.csv MODEL: fits vocabularies and trees to the Palmer penguins, and saves them in one file.
// tabular serve MODEL: names the species of each penguin on standard input. tabular.sh runs one and then the other.
// The data were collected by Kristen Gorman at Palmer Station, and published by Horst, Hill and Gorman (CC0).
#include <sluice/sluice.hpp>

#include <iostream>

namespace sl = sluice;
using namespace sl::literals;

namespace {

using word_ids = sl::hash_table<std::string, sl::index_t>;

/// All that serving needs.
struct predictor {
  word_ids islands{-1};
  word_ids sexes{-1};
  sl::tensor<std::string, sl::dyn> species;
  sl::tree_model model;

  /// Two categories, and then four measurements.
  [[nodiscard]] sl::tensor<float, 6> features(std::string_view island, std::string_view sex,
                                              const sl::shaped<float, 4> auto& sizes) const {
    return sl::concat<0>(sl::cast<float>(std::array{islands(island), sexes(sex)}), sizes);
  }
};

void train(const std::string& table, const std::string& saved) {
  const auto rows =
      sl::csv_dataset(table, {.missing = {"NA"}}, sl::column<"species", std::string>(),
                      sl::column<"island", std::string>(), sl::column<"sex", std::string>().or_default(""),
                      sl::columns<"sizes", float, 4>("bill_length_mm").or_default(NAN));
  sl::token_counts species;
  sl::token_counts islands;
  sl::token_counts sexes;
  for (const auto& row : rows) {
    species.add(row["species"_f]);
    islands.add(row["island"_f]);
    if (!row["sex"_f].empty()) sexes.add(row["sex"_f]);
  }
  predictor fitted{sl::index_table_from_tensor(sl::build_vocabulary(islands)),
                   sl::index_table_from_tensor(sl::build_vocabulary(sexes)),
                   sl::build_vocabulary(species),
                   {}};

  const auto encode = [&, label_of = sl::index_table_from_tensor(fitted.species)](const auto& row) {
    return std::tuple(fitted.features(row["island"_f], row["sex"_f], row["sizes"_f]), label_of(row["species"_f]));
  };
  const auto whole = [](const auto& part) { return (part | sl::batch(sl::everything)).pass().next().value(); };
  const auto [all_x, all_y] = whole(rows | sl::map(encode));
  const auto [training, held_out] = sl::split(sl::from_tensor_slices(all_x, all_y), all_y.size() * 3 / 4);
  const auto [x, y] = whole(training);
  const auto [other_x, other_y] = whole(held_out);
  fitted.model = sl::train_trees(x, y,
                                 {.loss = sl::tree_loss::softmax,
                                  .trees = 500,
                                  .depth = 3,
                                  .categorical = {0, 1},
                                  .held_out = {other_x, other_y},
                                  .patience = 20});
  std::cout << fitted.model.trees() << " rounds, held-out accuracy "
            << sl::mean(sl::cast<float>(sl::argmax<1>(fitted.model(other_x)) == other_y)) << '\n';
  sl::save(saved, "islands"_f = fitted.islands, "sexes"_f = fitted.sexes, "species"_f = fitted.species,
           "model"_f = fitted.model);
}

void serve(const std::string& saved) {
  predictor fitted;
  sl::restore(saved, "islands"_f = fitted.islands, "sexes"_f = fitted.sexes, "species"_f = fitted.species,
              "model"_f = fitted.model);
  std::string island;
  std::string sex;
  for (std::array<float, 4> sizes{}; std::cin >> island >> sex >> sizes[0] >> sizes[1] >> sizes[2] >> sizes[3];) {
    const auto chances = fitted.model(fitted.features(island, sex, sizes));
    std::cout << island << ": " << fitted.species(sl::argmax<0>(chances)) << ", with probability " << sl::max(chances)
              << '\n';
  }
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
