#include "support/files.hpp"
#include "support/test.hpp"

// Here, because this label runs on libc++ too.
TEST_CASE("text readers read floats with any standard library") {
  const test::working_folder folder;
  test::write_file("a.csv", "x\n0.12345678901234567\n-1.5e-7\n1e-999\n-inf\n1e999\n0x10\n");
  CHECK_READS("{x: 0.12345678901234566} {x: -1.5e-07} {x: 0} {x: -inf} ! !",
              sl::csv_dataset("a.csv", sl::column<"x", double>()));
}
