#pragma once
#include "model.hpp"

#include <sluice/io.hpp>

namespace trees {

/// Features, and labels of 0 or 1.
using table = std::tuple<features, column>;

struct task {
  table train;
  table test;
};

table whole(const sl::dataset auto& rows) {
  auto all = (rows | sl::batch(sl::everything)).pass().next();
  if (!all) throw sl::invalid_argument("there are too few rows");
  return *all;
}

/// Shirts (1) against T-shirts (0) in Fashion-MNIST. Worker `index` of `workers` gets its share of the training rows.
inline task shirts(int workers = 1, int index = 0) {
  const auto rows = [](const std::string& name) {
    const std::string files = "/usr/share/datasets/fashion-mnist/" + name;
    return sl::from_tensor_slices(sl::read_idx<std::uint8_t, sl::dyn, 28, 28>(files + "-images-idx3-ubyte.gz"),
                                  sl::read_idx<std::uint8_t, sl::dyn>(files + "-labels-idx1-ubyte.gz")) |
           sl::filter([](const auto&, int label) { return label == 0 || label == 6; }) |
           sl::map([](const auto& image, int label) {
             return std::tuple(sl::cast<float>(sl::reshape<sl::dyn>(image)), label == 6 ? 1.f : 0.f);
           });
  };
  return {whole(rows("train") | sl::shard(workers, index)), whole(rows("t10k"))};
}

/// The named columns of a CSV file, whose features may be missing. One row in five is held out.
inline task from_csv(const std::string& path, const std::string& label, const std::vector<std::string>& names,
                     int workers = 1, int index = 0) {
  std::vector<sl::csv_field> fields{{.name = label}};
  fields.reserve(names.size() + 1);
  for (const std::string& name : names) fields.push_back({.name = name, .default_value = "nan"});
  const auto [x, y] =
      whole(sl::csv_dataset(path, fields) | sl::map([&](const sl::tensor_map& row) {
              const auto value = [&](const std::string& name) { return sl::as<const float>(row.at(name))(); };
              std::vector<float> values(names.size());
              std::ranges::transform(names, values.begin(), value);
              if (value(label) != 0 && value(label) != 1) throw sl::invalid_argument("a label is neither 0 nor 1");
              return std::tuple(values, value(label));
            }));
  const auto [train, test] = sl::split(sl::from_tensor_slices(x, y), y.size() * 4 / 5);
  return {whole(train | sl::shard(workers, index)), whole(test)};
}

/// By the command line: nothing, or `FILE.csv LABEL FEATURE...`.
inline task choose_task(const std::vector<std::string>& arguments, int workers = 1, int index = 0) {
  if (arguments.empty()) return shirts(workers, index);
  if (arguments.size() < 3) throw sl::invalid_argument("expected no arguments, or FILE.csv LABEL FEATURE...");
  return from_csv(arguments[0], arguments[1], {arguments.begin() + 2, arguments.end()}, workers, index);
}

inline void report(const model& trained, const table& test) {
  const score found = evaluate(trained.predict(std::get<0>(test)), std::get<1>(test));
  std::printf("held-out accuracy %.3f, log loss %.3f, AUC %.3f\n", found.accuracy, found.log_loss, found.auc);
}

}  // namespace trees
