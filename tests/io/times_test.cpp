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

TEST_CASE("dates are read as spreadsheets write them") {
  const test::working_folder folder;
  for (const char* cell :
       {"2024/03/25 17:30", "25.03.2024 17:30", "3/25/2024 5:30 PM", "3/25/2024, 5:30:00\u202Fpm", "25-Mar-2024 17:30",
        "March 25, 2024 17:30", "25. Mar 2024 17:30", "Mar. 25 2024 05:30PM +00", "2024-Mar-25T17:30Z"})
    CHECK(read_cell<std::chrono::sys_seconds>(cell) == "{at: 2024-03-25T17:30:00Z}");
  CHECK(read_cell<std::chrono::sys_seconds>("3/3/2024 12:05 AM") == "{at: 2024-03-03T00:05:00Z}");
  for (const char* cell :
       {"13/13/2024", "3/25/2024 13:00 PM", "Ma 25 2024", "Mar Mar 2024", "3/25-2024", "3/25/202", "25 3 2024"})
    CHECK_MATCHES(read_cell<std::chrono::sys_days>(cell), "<data_loss: *expected a date*>");
}

TEST_CASE("each column's first rows settle the order of day and month, or the error names .date_format") {
  const test::working_folder folder;
  const auto read = [](const std::string& rows, const sl::csv_options& options = {}) {
    test::write_file("a.csv", "a,b\n" + rows);
    return read_with_errors(sl::csv_dataset("a.csv", options, sl::columns<"d", std::chrono::sys_days, 2>("a")) |
                            sl::ignore_errors() | sl::take(2));
  };
  CHECK(read("3/4/2024,3/4/2024\n25/4/2024,4/25/2024\n") ==
        "{d: [2024-04-03, 2024-03-04]} {d: [2024-04-25, 2024-04-25]}");
  const sl::skipped_records skipped;
  for (const char* rows : {"04.03.2024,2024-01-01\n", "3/4/2024,1/1/2024\n25/4/2024,1/1/2024\n4/25/2024,1/1/2024\n"})
    CHECK_MATCHES(read(rows, {.skip_bad = skipped}),
                  "<invalid_argument: *line 2: column \"a\": *day or its month first: set .date_format*");
  CHECK_MATCHES(read("3/25/24,1/1/2024\n"), "<*year of two digits: set .date_format*");
  for (const char* format : {"%m/%d/%y", "%-m/%-d/%Y %H:%M", "MM/DD/YY"})
    CHECK(read("3/4/24,3/4/69\n", {.date_format = format}) == "{d: [2024-03-04, 1969-03-04]}");
  CHECK(read("24/3/4,2024-03-04\n", {.date_format = "%y/%m/%d"}) == "{d: [2024-03-04, 2024-03-04]}");
  CHECK_MATCHES(sl::detail::date_fault("3/25/2024", sl::detail::date_order::of_format("", "%d/%m/%Y")),
                "*day first, as .date_format says*");
  CHECK_MATCHES(read_cell<std::chrono::sys_days>("45355"), "<data_loss: *count of days or seconds as a number>");
  CHECK_FAILS("*expected a .date_format such as*", read("", {.date_format = "%H:%M"}));
}

TEST_CASE("a partitioned folder's keys are columns, unless the file has them") {
  const test::working_folder folder;
  for (const auto& [part, rows] : {std::pair("t/day=2024-03-04/City=San%20Jos%C3%A9", "n;x\n1;1,5\n"),
                                   {"t/day=2024-03-05/city=__HIVE_DEFAULT_PARTITION__", "n;x\n2;2,5\n"},
                                   {"t/day=2024-03-06/city=Oslo", "n;city\n3;Bern\n"},
                                   {"t/_temporary", "n\n4\n"}}) {
    std::filesystem::create_directories(part);
    test::write_file(std::string(part) + "/part-0.csv", rows);
  }
  CHECK_READS(
      R"({day: 2024-03-04, n: 1, city: "San José"} {day: 2024-03-05, n: 2, city: "?"} {day: 2024-03-06, n: 3, city: "Bern"})",
      sl::csv_dataset("t", sl::column<"day", std::chrono::sys_days>(), sl::column<"n", int>(),
                      sl::column<"city", std::string>().or_default("?")));
}
