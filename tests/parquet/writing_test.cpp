#include "support/files.hpp"
#include "support/test.hpp"

#include <sluice/interop/parquet.hpp>

namespace {

/// Stretches with no gaps, with only gaps, and with scattered ones.
auto rows_with_gaps(index_t count) {
  return sl::range(count) | sl::map([](index_t i) {
           const bool is_gap =
               i / 700 % 3 == 1 || (i / 700 % 3 == 2 && sl::detail::combine_hashes(1, sl::detail::to_size(i)) % 7 == 0);
           return sl::record{
               "n"_f = is_gap ? std::nullopt : std::optional(i),
               "word"_f = is_gap ? std::nullopt : std::optional(std::string(1, static_cast<char>('a' + (i % 5))))};
         });
}
auto read_with_gaps(const std::string& file) {
  return sl::parquet_dataset(file, sl::column<"n", std::optional<index_t>>(),
                             sl::column<"word", std::optional<std::string>>());
}

}  // namespace

TEST_CASE("what write_parquet writes is read back, over many pages and groups") {
  const test::working_folder folder;
  const auto rows = rows_with_gaps(50'001);
  sl::write_parquet("a.parquet", rows | sl::batch(999), {.group_rows = 45'000});
  CHECK((test::places(read_with_gaps("a.parquet").pass()) == test::places(rows.pass())));
  index_t total = 0;
  for (const auto& row : rows) total += row["n"_f].value_or(-3);
  for (const auto& row : sl::parquet_dataset("a.parquet", sl::column<"n", index_t>().or_default(-3)))
    total -= row["n"_f];
  CHECK(total == 0);
  sl::write_parquet("a.parquet", rows_with_gaps(0) | sl::batch(9));
  CHECK(read_with_gaps("a.parquet").size() == 0);
}

TEST_CASE("a damaged page with no checksum is refused or read") {
  const test::working_folder folder;
  const std::string whole = test::read_file(SLUICE_TESTS "/parquet/cases/polars_none.parquet");
  for (std::size_t place = 4; place < 700; ++place) {
    std::string damaged = whole;
    damaged[place] = static_cast<char>(~damaged[place]);
    test::write_file("a.parquet", damaged);
    const auto rows = sl::parquet_dataset(
        "a.parquet", sl::column<"id", std::optional<int>>(), sl::columns<"x", float, 2>("x0").or_default(0),
        sl::column<"price", std::optional<double>>(), sl::column<"city", std::optional<std::string>>());
    REQUIRE(test::places(rows.pass()).size() == 10);
  }
}

TEST_CASE("times and padded batches are written, and a failure leaves the old file") {
  using namespace std::chrono;
  const test::working_folder folder;
  const auto rows =
      sl::range(1, 4) | sl::map([](index_t i) {
        return sl::record{"day"_f = sys_days(days(i)), "at"_f = sys_time<minutes>(minutes(i)), "ids"_f = sl::arange(i)};
      });
  sl::write_parquet("a.parquet", rows | sl::padded_batch(2));
  const auto back = sl::parquet_dataset("a.parquet", sl::column<"day", sys_days>(), sl::column<"at", sys_seconds>(),
                                        sl::columns<"ids", int, dyn>());
  const std::string expected =
      "{day: 1970-01-02, at: 1970-01-01T00:01:00Z, ids: [0, 0]} * {day: 1970-01-04, at: 1970-01-01T00:03:00Z, ids: [0, "
      "1, 2]}";
  CHECK_MATCHES(test::read(back), expected);
  const auto failing =
      sl::range(3) | sl::map([](index_t i) { return sl::record{"text"_f = std::string(i < 2 ? "a" : "\xFF")}; });
  CHECK_FAILS("*write_parquet: a.parquet: expected each batch to have the columns of the first*",
              sl::write_parquet("a.parquet", failing | sl::batch(2)));
  CHECK_MATCHES(test::read(back), expected);
  CHECK(std::distance(std::filesystem::directory_iterator("."), {}) == 1);
}

TEST_CASE("a partitioned folder's keys are columns") {
  const test::working_folder folder;
  for (const std::string part : {"t/year=2024/city=New%20York", "t/year=2025/city=__HIVE_DEFAULT_PARTITION__"}) {
    std::filesystem::create_directories(part);
    sl::write_parquet(part + "/part-0.parquet", rows_with_gaps(1) | sl::batch(1));
  }
  test::write_file("t/_SUCCESS", "");
  const auto cities = sl::index_table_from_tensor(std::vector<std::string>{"Oslo", "New York"});
  CHECK_READS(
      R"({year: 2024, n: 0, city: "New York", id: 1} {year: 2025, n: 0, city: missing, id: -1})",
      sl::parquet_dataset("t", sl::column<"year", int>(), sl::column<"n", int>(),
                          sl::column<"city", std::optional<std::string>>(), sl::column_ids<"id">(cities, "city")));
  CHECK_READS("{year: 2024} {year: 2025}", sl::parquet_dataset("t", sl::column<"year", int>()));
  CHECK_FAILS("data_loss: *the folder of column \"city\": expected int32*",
              sl::parquet_dataset("t", sl::column<"city", int>()));
}
