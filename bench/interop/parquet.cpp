// From a Parquet table with gaps and categories to row-major batches.
#include "support/inputs.hpp"
#include "support/workloads.hpp"

#include <sluice/interop/parquet.hpp>

namespace {

auto ids_of(const std::string& column, std::size_t count) {
  std::vector<std::string> words(count);
  for (std::size_t i = 0; i < count; ++i) words[i] = column + '-' + std::to_string(i);
  return sl::index_table_from_tensor(words);
}

}  // namespace

void bench::define_workload() {
  const std::array tables{ids_of("c0", 20), ids_of("c1", 1000), ids_of("c2", 20'000)};
  const auto encode = [](const auto& row) {
    return std::tuple(row["x"_f], std::array{row["c0"_f], row["c1"_f], row["c2"_f]});
  };
  const auto digest = [](const auto& batch) {
    return column_digest(std::get<0>(batch)) + (static_cast<double>(sl::sum(std::get<1>(batch))) / 1000);
  };
  for (const int threads : {1, 2}) {
    const auto pass = [=](const auto& consume) {
      const auto rows = sl::parquet_dataset(
          input_folder() + "/table.parquet", sl::columns<"x", float, 13>("x0").or_default(0),
          sl::column_ids<"c0">(tables[0]), sl::column_ids<"c1">(tables[1]), sl::column_ids<"c2">(tables[2]));
      for (const auto& batch : rows | sl::map(encode) | sl::batch(4096, {.threads = threads})) consume(batch);
    };
    add_batches({"parquet", "sluice", 2'000'000, threads}, pass, digest);
  }
}
