#include "formats/parts.hpp"
#include "support/suite.hpp"

#include <sluice/interop/parquet.hpp>

namespace {

std::string parquet_case(const std::string& name) { return SLUICE_TESTS "/parquet/cases/" + name + ".parquet"; }

auto row_ids(const sl::detail::file_list& files, const sl::parquet_options& options = {}) {
  return sl::parquet_dataset(files, options, sl::column<"id", int>()) |
         sl::map([](const auto& row) { return row["id"_f]; });
}

auto every_kind(const std::string& file) {
  return sl::parquet_dataset(
      file, sl::column<"bytes", std::string>("/image/bytes").or_default("-"),
      sl::columns<"x", float, 2>("x0").or_default(9), sl::column<"price", std::optional<double>>(),
      sl::column<"city", std::optional<std::string>>(), sl::column<"kind", std::string>(), sl::column<"sold", bool>(),
      sl::column<"day", std::chrono::sys_days>(), sl::column<"time", std::chrono::sys_seconds>(),
      sl::columns<"ids", int, dyn>(), sl::columns<"point", double, 2>());
}

}  // namespace

TEST_CASE("every kind of column reads the same from pyarrow and Polars, in each compression") {
  const std::vector<std::string> expected = test::places(every_kind(parquet_case("pyarrow_none")).pass());
  REQUIRE(expected.size() == 10);
  CHECK(expected[1] ==
        R"({bytes: "-", x: [0.5, -1], price: 1.1, city: "Llanfairpwllgwyngyll", kind: "b", sold: false, )"
        "day: 1970-01-02, time: 1970-01-01T00:00:01Z, ids: [0], point: [1, 2]}");
  CHECK_MATCHES(expected[2], "*price: missing, city: missing*");
  CHECK_MATCHES(expected[9], R"(*x: [9, -9], price: 9.1, city: "Oslo", kind: "b", sold: false, day: 1970-01-10*)");
  CHECK((*every_kind(parquet_case("polars_none")).begin())["bytes"_f] == std::string("\xFF\0", 2));
  const std::vector<std::string> files = sl::list_files(parquet_case("{pyarrow,polars}_*"));
  CHECK(files.size() == 12);
  for (const std::string& file : files) CHECK(test::places(every_kind(file).pass()) == expected);
  CHECK(every_kind(parquet_case("{pyarrow,polars}_*")).size() == 120);
}

TEST_CASE("lists feed pack") {
  const auto lists = sl::parquet_dataset(parquet_case("polars_zstd"), sl::columns<"tokens", int, dyn>("ids"));
  CHECK_MATCHES(test::read(lists | sl::pack<6>() | sl::take(1)), "{tokens: [0, 0, 1, 0, 1, 2], *");
}

TEST_CASE("lanes share out the rows evenly") {
  const sl::detail::file_list files{parquet_case("pyarrow_lz4"), parquet_case("empty"), parquet_case("polars_lz4")};
  for (const index_t lanes : {1, 3, 32}) {
    ints found;
    for (index_t lane = 0; lane < lanes; ++lane) {
      const auto share = row_ids(files, {.lane = lane, .lanes = lanes});
      CHECK(share.size().value() - (20 / lanes) <= 1);
      for (const int id : share) found.push_back(id);
    }
    CHECK(to_string(found) == to_string(sl::arange(20) % 10));
  }
}

TEST_CASE("a wrong column or schema is refused at once, with its file") {
  const std::string file = parquet_case("pyarrow_none");
  CHECK_FAILS("data_loss: parquet_dataset: *none.parquet: no column is called \"ID\". There are: id, x0, *",
              sl::parquet_dataset(file, sl::column<"ID", int>()));
  CHECK_FAILS("*column \"time\" is timestamp, which cannot be read as int64: ask for a sys_time*",
              sl::parquet_dataset(file, sl::column<"time", std::int64_t>()));
  CHECK_FAILS("*column \"cost\" is decimal*", sl::parquet_dataset(file, sl::column<"cost", int>()));
  CHECK_FAILS("*other.parquet: column \"id\" is float64*", row_ids({file, parquet_case("other")}));
  CHECK_FAILS("*other.parquet: its schema differs from that of *: it has \"id\" in place of \"x0\"",
              sl::parquet_dataset({file, parquet_case("other")}, sl::column<"second", double>(1)));
}

TEST_CASE("decimals are doubles, and parts may differ in their integers' width") {
  CHECK_READS("{cost: 9}",
              sl::parquet_dataset(parquet_case("pyarrow_none"), sl::column<"cost", double>()) | sl::skip(9));
  CHECK_READS("9 1", row_ids({parquet_case("pyarrow_none"), parquet_case("narrow")}) | sl::skip(9));
}

TEST_CASE("a damaged row group costs only its rows, and skipping does not read it") {
  const test::working_folder folder;
  std::string bytes = test::read_file(parquet_case("pyarrow_none"));
  test::write_file("cut.parquet", bytes.substr(0, bytes.size() - 20));
  CHECK_FAILS("data_loss: parquet_dataset: cut.parquet: it is damaged*", row_ids("cut.parquet"));

  bytes[bytes.find(std::string("\2\0\0\0\0\0\0\0\3", 9))] = 7;
  test::write_file("bad.parquet", bytes);
  CHECK_READS("! ! ! ! 4 5 6 7 8 9", row_ids("bad.parquet"));
  CHECK_MATCHES(read_with_errors(row_ids("bad.parquet")),
                "<data_loss: parquet_dataset: bad.parquet: row 0: it is damaged*CRC*");
  CHECK_READS("[5, 6, 7, 8, 9]", row_ids("bad.parquet") | sl::skip(5) | sl::batch(9, {.threads = 3}));
  const sl::skipped_records skipped;
  CHECK_READS("4 5 6 7 8 9", row_ids("bad.parquet", {.skip_bad = skipped}));
  CHECK(skipped.count() == 4);
}

TEST_CASE("Parquet files resume") {
  test::check_source([](const test::setup& given) -> test::text_dataset {
    return row_ids(parquet_case("pyarrow_{lz4,zstd}"), {.lane = 1, .lanes = 2}) |
           sl::batch(3, {.threads = given.threads}) | sl::map(test::as_text{});
  });
  check_fixtures("parquet", {{"parquet", [] { return iterate(row_ids(parquet_case("pyarrow_snappy"))); }, 2}});
}

TEST_CASE("a file that is away is tried again, and one that is replaced is refused") {
  const test::working_folder folder;
  const std::string bytes = test::read_file(parquet_case("pyarrow_none"));
  test::write_file("a.parquet", bytes);
  const auto ids = row_ids("a.parquet") | sl::ignore_errors();
  const std::string expected = test::read(ids);
  std::filesystem::rename("a.parquet", "away");
  auto pass = ids.pass();
  CHECK_FAILS("io_error: *a.parquet*", pass.next());
  test::write_file("a.parquet", bytes);
  CHECK(test::spaced(test::places(pass)) == expected);
  test::write_file("a.parquet", test::read_file(parquet_case("polars_none")));
  CHECK_FAILS("failed_precondition: *a.parquet: it has been replaced*", ids.pass().next());
}

TEST_CASE("Spark's far times, and nulls in lists of one length, are read") {
  using namespace std::chrono;
  const auto read = [](const auto& column) {
    return read_with_errors(sl::parquet_dataset(parquet_case("quirks"), column));
  };
  CHECK(read(sl::column<"far", sys_days>()) == "{far: 2020-01-01} {far: 9999-12-31} {far: 0001-01-01}");
  CHECK_MATCHES(read(sl::column<"far", sys_time<nanoseconds>>()), "<data_loss: *too far from 1970*");
  CHECK_MATCHES(read(sl::column<"fine", sys_time<nanoseconds>>()), "{fine: 1970-01-01T00:00:00.000000001Z} *");
  CHECK_MATCHES(read(sl::column<"wait", seconds>()), "{wait: 90 s} *");
  CHECK_READS("{point: [1, 2]} {point: [0, 0]} {point: [3, 4]}",
              sl::parquet_dataset(parquet_case("null_list"), sl::columns<"point", float, 2>().or_default(0)));
}

TEST_CASE("a star in a pointer reads a field of each struct in a list") {
  const auto chats = sl::parquet_dataset(
      parquet_case("chats"), sl::columns<"contents", std::string, dyn>("/messages/*/content").or_default("?"),
      sl::columns<"ids", int, dyn, 2>("/messages/*/more/ids").or_default(0));
  CHECK_MATCHES(read_with_errors(chats),
                R"({contents: ["Hi", "Hello"], ids: [[1, 2], [3, 4]]} {contents: [], ids: []*} )"
                R"({contents: ["?", "?"], ids: [[0, 0], [0, 0]]})");
  CHECK_FAILS("data_loss: *no column is called \"text\". There are: role, content, more",
              sl::parquet_dataset(parquet_case("chats"), sl::columns<"x", std::string, dyn>("/messages/*/text")));
}
