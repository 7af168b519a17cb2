#include "support/files.hpp"
#include "support/test.hpp"

namespace {

std::string cities(std::string_view bytes, const sl::csv_options& options = {}) {
  test::write_file("a.csv", bytes);
  return read_with_errors(
      sl::csv_dataset("a.csv", options, sl::column<"city", std::string>(), sl::column<"unit_price", double>()));
}

std::string pairs(std::string_view bytes, const sl::csv_options& options = {}) {
  test::write_file("a.csv", bytes);
  return read_with_errors(sl::csv_dataset("a.csv", options, sl::columns<"x", double, 2>(0)) |
                          sl::map([](const auto& row) { return row["x"_f]; }));
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes(sl::detail::bytes_of(text.data(), text.size()));
  for (std::size_t at = 0; big_endian && at < bytes.size(); at += 2) std::swap(bytes[at], bytes[at + 1]);
  return bytes;
}

}  // namespace

TEST_CASE("ordinary files need no options") {
  const test::working_folder folder;
  const std::u16string wide = u"\uFEFFcity\tunit_price\r\nOslo\t1.5\r\nKöln 🌊\t-2000\r\n";
  for (const std::string& bytes : std::vector<std::string>{
           "city,unit_price\nOslo,1.5\nKöln 🌊,-2000\n",
           "\uFEFFcity,unit_price\r\nOslo,1.5\r\nKöln 🌊,-2e3",
           "city,unit_price\rOslo,1.5\rKöln 🌊,-2000\r",
           "\ncity,unit_price\n\nOslo,1.5\n,\n  \nKöln 🌊,-2000\n\n",
           "Prices, by city\n,,\n\"City \", Unit Price\nOslo, +1.5 \nKöln 🌊, \"-2000\"\n",
           "note,UNIT-PRICE,city,\n\"two\nlines\",1.5,Oslo,\n5\" pipe,-2000,Köln 🌊\n",
           "sep=;\ncity;unit_price\nOslo;1,5\nKöln 🌊;-2.000,00\n",
           "city,unit_price\nOslo,1.5,\nKöln 🌊,\"-2,000\",,\n",
           "city,unit_price\nOslo,\"1,5\"\nKöln 🌊,-2000\n",
           "unit_price, city\n1.5, Oslo\n\u22122\u00A0000, Köln 🌊\n",
           "city|unit_price\nOslo|1.5\nKöln 🌊|-2000\n",
           test::gzip("city,unit_price\nOslo,1.5\n") + test::gzip("Köln 🌊,-2000\n"),
           utf16(wide, false),
           utf16(wide, true),
       }) {
    INFO(bytes);
    CHECK(cities(bytes) == R"({city: "Oslo", unit_price: 1.5} {city: "Köln 🌊", unit_price: -2000})");
  }
}

TEST_CASE("columns by position find their own header and delimiter") {
  const test::working_folder folder;
  for (const char* bytes : {"1.5,2\n3,4\n", "x,y\n1.5,2\n3,4\n", "Title\nx,y\n1.5,2\n3,4\n", "Title,\n1.5,2\n3,4\n",
                            "1,5;2\n3;4\n", "1,5\t2\t9\n3\t4\t9"}) {
    INFO(bytes);
    CHECK(pairs(bytes) == "[1.5, 2] [3, 4]");
  }
  CHECK(pairs("0,1\n3,4\n", {.header = true}) == "[3, 4]");
  CHECK(pairs("1 2\n", {.delimiter = ' '}) == "[1, 2]");
  CHECK(pairs("9,9\n1,2\n", {.skip_lines = 1}) == "[1, 2]");
  CHECK(pairs("") == "");
  CHECK(pairs("x,2\n3,4\n") ==
        R"(<data_loss: csv_dataset: a.csv: line 1: column 0: expected float64, got "x"> [3, 4])");
  CHECK_MATCHES(read_with_errors(sl::csv_dataset("a.csv", sl::column<"s", std::string>(0))),
                "<invalid_argument: *set .header>");

  test::write_file("a.csv", "price\n1,5\n\"\"\n2\n");
  CHECK_READS("{price: 1.5} {price: missing} {price: 2}",
              sl::csv_dataset("a.csv", sl::column<"price", std::optional<float>>()));
}

TEST_CASE("a doubt names the option that settles it") {
  const test::working_folder folder;
  CHECK_MATCHES(pairs("1.234;2\n"), R"(<data_loss: *line 1: column 0: "1.234" is ambiguous: set .decimal*>)");
  CHECK(pairs("1.234;2\n", {.decimal = '.'}) == "[1.234, 2]");
  CHECK(pairs("1.234;2\n", {.decimal = ','}) == "[1234, 2]");
  CHECK(pairs("1,234;2\n") == "[1.234, 2]");
  CHECK_MATCHES(pairs("\"1,234\",2\n"), "<*ambiguous*>");
  CHECK_MATCHES(pairs("1.5;2\n", {.decimal = ','}), "<*decimal mark is ','*>");
  CHECK_MATCHES(cities("city,unit_price\nK\xF6ln,1\n"), R"(<*line 2: column "city": *not UTF-8: set .encoding*>)");
  CHECK(cities("city,unit_price\nK\xF6ln \x80,1\n", {.encoding = sl::text_encoding::windows_1252}) ==
        R"({city: "Köln €", unit_price: 1})");
  CHECK_MATCHES(cities("city,unit_price\n\"Oslo,1\nBern,2\n"),
                "<data_loss: *line 2: the file ends inside quotes*.quote = 0>");
  CHECK(cities("city,unit_price\n\"Oslo,1\n", {.quote = 0}) == R"({city: ""Oslo", unit_price: 1})");
  CHECK_MATCHES(cities("city,price\n"),
                R"(<invalid_argument: csv_dataset: a.csv: no column is called "unit_price"; *"city", "price"*>)");
  CHECK_MATCHES(cities("City,CITY,unit_price\n"), R"(<invalid_argument: *columns 0 and 1 are both called "city"*>)");
}

TEST_CASE("a missing cell is missing, and nan in a text column is text") {
  const test::working_folder folder;
  test::write_file("a.csv", "s,x,n,b\nnan,NaN,3.0,True\n,,NA,no\n");
  CHECK_READS(
      R"({s: ["nan", missing], x: [missing, missing], n: [3, -1], b: [true, false]})",
      sl::csv_dataset("a.csv", sl::column<"s", std::optional<std::string>>(), sl::column<"x", std::optional<float>>(),
                      sl::column<"n", int>().or_default(-1), sl::column<"b", bool>()) |
          sl::batch(2));
  CHECK_MATCHES(read_with_errors(sl::csv_dataset("a.csv", sl::column<"y", float>("x"))),
                R"({y: nan} <*line 3: column "x": the cell is missing*>)");
  CHECK_READS(R"({has: [[true], [false]], s: ["nan", "?"], v: [[3], [nan]]})",
              sl::csv_dataset("a.csv", {{.name = "s", .type = sl::dtype::string, .default_value = "?"},
                                        {.name = "v", .source = 2, .count = 1, .present = "has"}}) |
                  sl::batch(2));
}

TEST_CASE("a bad row names its line and column, and costs only itself") {
  const test::working_folder folder;
  CHECK(
      cities("city,unit_price\n\"a\nb\",x\nc\nd,1,2\n\"e\"f,1\ng,1e999\nh,1\n") ==
      R"(<data_loss: csv_dataset: a.csv: line 2: column "unit_price": expected float64, got "x"> )"
      R"(<data_loss: csv_dataset: a.csv: line 4: expected 2 cells, got 1> <data_loss: csv_dataset: a.csv: line 5: expected 2 cells, got 3> )"
      R"(<data_loss: csv_dataset: a.csv: line 6: text follows a closing quote. If quotes are text, set .quote = 0> )"
      R"(<data_loss: csv_dataset: a.csv: line 7: column "unit_price": "1e999" does not fit in float64> {city: "h", unit_price: 1})");

  const sl::skipped_records skipped;
  CHECK(pairs("1,2\n3\n4,5\n6,\"7\n", {.skip_bad = skipped}) == "[1, 2] [4, 5]");
  CHECK(skipped.count() == 2);
  CHECK_MATCHES(skipped.messages().at(0), "*line 2: expected 2 cells, got 1");
  test::write_file("a.csv", "x\nbad\nworse\n");
  CHECK_READS("", sl::csv_dataset("a.csv", {.skip_bad = skipped}, sl::column<"x", int>()) | sl::repeat());
}

TEST_CASE("numbers are correctly rounded") {
  sl::philox random(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string text = std::to_string((std::uint64_t{random()} * random()) >> (random() % 64));
    text.insert(1 + (random() % text.size()), "." + std::string(random() % 2 * (random() % 8), '0'));
    float single = 0;
    double real = 0;
    const bool right = sl::detail::parse_number(text, single) == std::errc{} && single == std::stof(text) &&
                       sl::detail::parse_number(text, real) == std::errc{} && real == std::stod(text);
    if (!right) FAIL(text);
  }
  float tiny = 1;
  CHECK((sl::detail::parse_number("-1e-60", tiny) == std::errc{} && tiny == 0 && std::signbit(tiny)));
  std::uint8_t small = 0;
  CHECK(sl::detail::parse_number("256", small) == std::errc::result_out_of_range);
}

TEST_CASE("a number next to the middle between two floats is rounded once") {
  sl::philox random(2);
  for (int round = 0; round < 20'000; ++round) {
    const float below = std::ldexp(sl::uniform(random, 1.F, 2.F), sl::uniform(random, -8, 60));
    const double middle = (double{below} + double{std::nextafter(below, 2 * below)}) / 2;
    std::array<char, 64> written{};
    char* const end =
        std::to_chars(written.data(), written.data() + written.size(), middle, std::chars_format::fixed, 20).ptr;
    const std::string text = std::string(written.data(), end).substr(0, sl::uniform(random, 16U, 22U));
    float value = 0;
    CAPTURE(text);
    REQUIRE((sl::detail::parse_number(text, value) == std::errc{} && value == std::stof(text)));
  }
}

TEST_CASE("a stray byte anywhere among a number's digits is refused") {
  for (std::size_t length = 4; length <= 20; ++length) {
    for (std::size_t at = 2; at < length; ++at) {
      for (const char stray : {'/', ':', '.', ',', '\0', '\x7F', '\xB5', '\xFF'}) {
        std::string text = std::string("0.123456789012345678").substr(0, length);
        text[at] = stray;
        float value = 0;
        if (sl::detail::parse_number(text, value) != std::errc::invalid_argument) FAIL(text);
      }
    }
  }
  std::int64_t whole = 0;
  CHECK(sl::detail::parse_number("18446744073709551617", whole) == std::errc::result_out_of_range);
  double real = 0;
  CHECK((sl::detail::parse_number("1844674407.3709551617", real) == std::errc{} && real == 1844674407.3709551617));
}

TEST_CASE("random tables come back exactly, across chunks and on threads") {
  const test::working_folder folder;
  for (std::int64_t seed = 0; seed < 8; ++seed) {
    sl::philox random(seed);
    const char delimiter = ",;\t|"[seed % 4];
    std::string bytes = std::string("text") + delimiter + "x\n";
    std::vector<std::string> texts;
    std::vector<double> numbers;
    for (int row = 0; row < 1500; ++row) {
      texts.emplace_back();
      bytes += '"';
      for (auto length = random() % (row == 700 ? 300'000 : 90); length > 0; --length) {
        texts.back() += "ab ,;\t|\"\r\n"[random() % 10];
        bytes.append(texts.back().ends_with('"') ? 2 : 1, texts.back().back());
      }
      numbers.push_back(std::ldexp(static_cast<double>(random()) - 2e9, static_cast<int>(random() % 100) - 70));
      bytes += std::string("\"") + delimiter + to_string(numbers.back()) + (seed < 4 ? "\n" : "\r\n");
    }
    test::write_file("a.csv", bytes);
    const auto table = sl::csv_dataset("a.csv", sl::column<"text", std::string>(), sl::column<"x", double>());
    for (auto at = 0; const auto& [text, x] : table | sl::batch(500, {.threads = 2})) {
      CHECK(std::equal(text.begin(), text.end(), texts.begin() + at));
      CHECK(std::equal(x.begin(), x.end(), numbers.begin() + at));
      at += 500;
    }
    CHECK(sl::reduce(table, 0, [](int rows, const auto&) { return rows + 1; }) == 1500);
  }
}

TEST_CASE("a list of fields that have names of their own is no mistake") {
  const test::working_folder folder;
  test::write_file("a.csv", "x,y\n1,2\n");
  const sl::csv_field x{.name = "x"};
  const sl::csv_field y{.name = "y"};
  const sl::csv_options options;
  CHECK_READS("{x: 1}", sl::csv_dataset("a.csv", {x}));
  CHECK_READS("{x: 1, y: 2}", sl::csv_dataset("a.csv", {x, y}, options));
}
