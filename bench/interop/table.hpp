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

inline auto table_ids() { return std::array{ids_of("c0", 20), ids_of("c1", 1000), ids_of("c2", 20'000)}; }

inline auto table_numbers() { return sl::columns<"x", float, 13>("x0").or_default(0); }

/// `open()` gives the rows, as tuples of the numbers and the three ids.
void add_table_rows(const label& row, const auto& open) {
  const auto digest = [](const auto& batch) {
    return column_digest(std::get<0>(batch)) + (static_cast<double>(sl::sum(std::get<1>(batch))) / 1000);
  };
  const auto pass = [=](const auto& consume) {
    for (const auto& batch : open() | sl::batch(4096, {.threads = row.threads})) consume(batch);
  };
  add_batches(row, pass, digest);
}

inline void add_table(const std::string& folder, const label& row) {
  add_table_rows(row, [=, tables = table_ids()] {
    return sl::parquet_dataset(folder + "/table.parquet", table_numbers(), sl::column_ids<"c0">(tables[0]),
                               sl::column_ids<"c1">(tables[1]), sl::column_ids<"c2">(tables[2])) |
           sl::map([](const auto& each) {
             return std::tuple(each["x"_f], std::array{each["c0"_f], each["c1"_f], each["c2"_f]});
           });
  });
}

}  // namespace bench
