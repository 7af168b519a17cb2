// A numeric CSV file to row-major batches, and the same at ten times the size.
#include "support/scratch_file.hpp"
#include "support/workloads.hpp"

#include <cstdio>
#include <fstream>

namespace {

std::filesystem::path numbers_file(sl::index_t rows) {
  auto file = bench::scratch_file(std::to_string(rows) + ".csv");
  std::ofstream out(file);
  for (sl::index_t r = 0; r < rows; ++r) {
    std::string line = std::to_string(r % 100);
    for (sl::index_t c = 0; c < 16; ++c) {
      const std::int64_t millionths = bench::below(18, (16 * r) + c, 2'000'001) - 1'000'000;
      const std::string digits = std::to_string(10'000'000 + std::abs(millionths));
      line.append(millionths < 0 ? ",-" : ",").append(digits, 1, 1).append(".").append(digits, 2);
    }
    out << line << '\n';
  }
  return file;
}

}  // namespace

void bench::define_workload() {
  for (const sl::index_t rows : {640'000, 6'400'000}) {
    const auto file = numbers_file(rows);
    const auto digest = [](const auto& batch) { return column_digest(batch["x"_f]); };
    const auto table = sl::csv_dataset(file, sl::columns<"x", float, 17>(0));
    add_dataset({rows == 640'000 ? "csv" : "csv_x10", "sluice", rows}, table | sl::batch(4096), digest);
    if (rows == 640'000) add_dataset({"csv", "sluice", rows, 2}, table | sl::batch(4096, {.threads = 2}), digest);
  }
}
