// From a Parquet table with gaps and categories to row-major batches.
#include "interop/table.hpp"
#include "support/inputs.hpp"

#include <sluice/interop/parquet.hpp>

void bench::define_workload() {
  for (const int threads : {1, 2}) add_table(input_folder(), {"parquet", "sluice", 2'000'000, threads});
}
