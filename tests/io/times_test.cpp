#include "support/files.hpp"
#include "support/test.hpp"

namespace {

template <class T>
std::string read_cell(const std::string& cell) {
  test::write_file("a.csv", "n,at\n1,\"" + cell + "\"\n");
  return read_with_errors(sl::csv_dataset("a.csv", sl::column<"at", T>()));
}

}  // namespace

TEST_CASE("times are read in UTC, and rounded down to the unit that is asked for") {
  using namespace std::chrono;
  const test::working_folder folder;
  for (const char* cell :
       {"2024-03-04T17:30:00Z", "2024-03-04 17:30", "2024/3/4 17:30:00.9", "20240304T173000",
        "2024-03-04T19:00:00+01:30", "2024-03-04 09:30:00 -0800", "2024-03-05T01:30+08", "2024-03-04 17:30:00 UTC"})
    CHECK(read_cell<sys_seconds>(cell) == "{at: 2024-03-04T17:30:00Z}");
  CHECK(read_cell<sys_days>("1969-12-31T23:59:59") == "{at: 1969-12-31}");
  CHECK(read_cell<sys_time<milliseconds>>("1969-12-31T23:59:59.9876") == "{at: 1969-12-31T23:59:59.987Z}");
  CHECK(read_cell<std::optional<sys_days>>("NaT") == "{at: missing}");
  CHECK(read_cell<milliseconds>("-0:00:01.5") == "{at: -1500 ms}");
  CHECK_MATCHES(read_cell<sys_time<nanoseconds>>("9999-12-31"), "<data_loss: *does not fit in time<ns>>");
  for (const char* cell : {"2023-02-29", "2024-03-04T25:00", "1709573400", "2024-03-04 17:30 PST"})
    CHECK_MATCHES(read_cell<sys_seconds>(cell), "<data_loss: *column \"at\": expected a date*>");
}

TEST_CASE("times batch and resume") {
  const test::working_folder folder;
  test::write_file("a.csv", "at\n2024-01-01\n2024-01-02\n2024-01-03\n2024-01-04\n");
  const auto batches = sl::csv_dataset("a.csv", sl::column<"at", std::chrono::sys_days>()) |
                       sl::shuffle(3, {.seed = 1, .reshuffle = false}) | sl::batch(1);
  auto it = batches.create_initializable_iterator();
  it.initialize();
  CHECK(is<sl::tensor<std::chrono::sys_days, dyn>>(it.get_next()["at"_f]));
  sl::save("a.ckpt", it);
  auto resumed = batches.create_initializable_iterator();
  sl::restore("a.ckpt", resumed);
  test::check_resumes(resumed, it, 1);
}
