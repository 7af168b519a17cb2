// From a Parquet table with gaps and categories to row-major batches.
#include "interop/table.hpp"
#include "support/inputs.hpp"

#include <sluice/interop/parquet.hpp>

void bench::define_workload() {
  const auto look_up = [tables = table_ids()](const auto& each) {
    return std::tuple(each["x"_f],
                      std::array{tables[0](each["c0"_f]), tables[1](each["c1"_f]), tables[2](each["c2"_f])});
  };
  const auto by_row = [=] {
    return sl::parquet_dataset(input_folder() + "/table.parquet", table_numbers(), sl::column<"c0", std::string>(),
                               sl::column<"c1", std::string>(), sl::column<"c2", std::string>()) |
           sl::map(look_up);
  };
  for (const int threads : {1, 2}) {
    add_table(input_folder(), {"parquet", "sluice", 2'000'000, threads});
    add_table_rows({"parquet", "sluice_by_row", 2'000'000, threads}, by_row);
  }
}
