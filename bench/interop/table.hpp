#pragma once
#include "support/workloads.hpp"

#include <sluice/interop/parquet.hpp>

// From a Parquet table with gaps and categories to row-major batches.
namespace bench {

inline auto ids_of(const std::string& column, std::size_t count) {
  std::vector<std::string> words(count);
  for (std::size_t i = 0; i < count; ++i) words[i] = column + '-' + std::to_string(i);
  return sl::index_table_from_tensor(words);
}

inline void add_table(const std::string& folder, const label& row) {
  const std::array tables{ids_of("c0", 20), ids_of("c1", 1000), ids_of("c2", 20'000)};
  const auto encode = [](const auto& each) {
    return std::tuple(each["x"_f], std::array{each["c0"_f], each["c1"_f], each["c2"_f]});
  };
  const auto digest = [](const auto& batch) {
    return column_digest(std::get<0>(batch)) + (static_cast<double>(sl::sum(std::get<1>(batch))) / 1000);
  };
  const auto pass = [=](const auto& consume) {
    const auto rows = sl::parquet_dataset(folder + "/table.parquet", sl::columns<"x", float, 13>("x0").or_default(0),
                                          sl::column_ids<"c0">(tables[0]), sl::column_ids<"c1">(tables[1]),
                                          sl::column_ids<"c2">(tables[2]));
    for (const auto& batch : rows | sl::map(encode) | sl::batch(4096, {.threads = row.threads})) consume(batch);
  };
  add_batches(row, pass, digest);
}

}  // namespace bench
