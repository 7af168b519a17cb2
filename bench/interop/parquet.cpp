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
  const auto encode = [c0 = ids_of("c0", 20), c1 = ids_of("c1", 1000), c2 = ids_of("c2", 20'000)](const auto& row) {
    return std::tuple(row["x"_f], std::array{c0(row["c0"_f]), c1(row["c1"_f]), c2(row["c2"_f])});
  };
  const auto digest = [](const auto& batch) {
    return column_digest(std::get<0>(batch)) + (static_cast<double>(sl::sum(std::get<1>(batch))) / 1000);
  };
  for (const int threads : {1, 2}) {
    const auto pass = [=](const auto& consume) {
      const auto rows = sl::parquet_dataset(
          input_folder() + "/table.parquet", sl::columns<"x", float, 13>("x0").or_default(0),
          sl::column<"c0", std::string>(), sl::column<"c1", std::string>(), sl::column<"c2", std::string>());
      for (const auto& batch : rows | sl::map(encode) | sl::batch(4096, {.threads = threads})) consume(batch);
    };
    add_batches({"parquet", "sluice", 2'000'000, threads}, pass, digest);
  }
}
