// A numeric CSV file to row-major batches: with six decimals, at ten times the size, and at full precision.
#include "support/scratch_file.hpp"
#include "support/workloads.hpp"

#include <array>
#include <charconv>
#include <fstream>

namespace {

std::string six_decimals(sl::index_t i) {
  const std::int64_t millionths = bench::below(18, i, 2'000'001) - 1'000'000;
  const std::string digits = std::to_string(10'000'000 + std::abs(millionths));
  return std::string(millionths < 0 ? "-" : "").append(digits, 1, 1).append(".").append(digits, 2);
}

/// In [-1, 1), with 53 random bits.
double full_precision(sl::index_t i) { return (static_cast<double>(bench::hash(18, i) >> 11U) * 0x1p-52) - 1; }

/// As `%.*g` prints it.
std::string with_digits(double value, int digits) {
  std::array<char, 32> text{};
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::general, digits).ptr};
}

std::string nine_digits(sl::index_t i) { return with_digits(double{static_cast<float>(full_precision(i))}, 9); }
std::string seventeen_digits(sl::index_t i) { return with_digits(full_precision(i), 17); }

auto numbers_table(const std::string& name, sl::index_t rows, std::string (*field)(sl::index_t)) {
  const auto file = bench::scratch_file(name + ".csv");
  std::ofstream out(file);
  for (sl::index_t r = 0; r < rows; ++r) {
    std::string line = std::to_string(r % 100);
    for (sl::index_t c = 0; c < 16; ++c) line.append(",").append(field((16 * r) + c));
    out << line << '\n';
  }
  out.close();
  return sl::csv_dataset(file, sl::columns<"x", float, 17>(0));
}

}  // namespace

void bench::define_workload() {
  constexpr sl::index_t rows = 640'000;
  const auto digest = [](const auto& batch) { return column_digest(batch["x"_f]); };
  const auto add_table = [=](const std::string& name, std::string (*field)(sl::index_t)) {
    auto table = numbers_table(name, rows, field);
    add_dataset({name, "sluice", rows}, table | sl::batch(4096), digest);
    add_dataset({name, "sluice", rows, 2}, table | sl::batch(4096, {.threads = 2}), digest);
    return table;
  };
  const auto table = add_table("csv", six_decimals);
  // For the checksum of the peer that takes only these lines.
  add_dataset({"csv", "sluice_prefix", 100'000}, table | sl::take(100'000) | sl::batch(4096), digest);
  add_table("csv.9g", nine_digits);
  add_table("csv.17g", seventeen_digits);
  add_dataset({"csv_x10", "sluice", 10 * rows}, numbers_table("csv_x10", 10 * rows, six_decimals) | sl::batch(4096),
              digest);
}
