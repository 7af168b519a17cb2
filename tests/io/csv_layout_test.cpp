// The rule that settles a file's delimiter, header and decimal marks.
#include "support/files.hpp"
#include "support/test.hpp"

namespace {

using maybe_number = std::optional<double>;

/// One column of a file that holds `bytes`.
template <class T>
std::string cells_of(std::string_view bytes, sl::detail::column_source source, const sl::csv_options& options = {}) {
  test::write_file("a.csv", bytes);
  return read_with_errors(sl::csv_dataset("a.csv", options, sl::column<"x", T>(std::move(source))) |
                          sl::map([](const auto& row) { return row["x"_f]; }));
}

}  // namespace

TEST_CASE("a row of data never becomes the header") {
  const test::working_folder folder;
  CHECK(cells_of<std::string>("id,text\n1,a\n2,b|text|c\n", "text") == R"("a" "b|text|c")");
  for (const char* bytes : {"id,kind\n1,news\n2,text\n3,image\n", "id,kind\n\n1,text\n2,news\n3,image\n",
                            "id,kind\n1,news\nnone given,text\n3,image\n", "word,kind\nfoo,text\nbar,\n",
                            "kind\nnews\ntext\n", "kind\nnews\nimage\ntext,video\n", "id,tags\n1,a|text|b\n2,c|d|e\n",
                            "\"id\",\"kind\"\n\"1\",5,\"text\"\n\"2\",6,\"news\"\n"}) {
    INFO(bytes);
    CHECK_MATCHES(cells_of<std::string>(bytes, "text"), R"(<invalid_argument: *no column is called "text"*>)");
  }
}

TEST_CASE("titles and comments above the header are passed over") {
  const test::working_folder folder;
  for (const char* above :
       {"Price\n", "Price,,\n,,\n", "Prices, by city\n", "Prices, by city, in euros\n\n", "Year,2024\nAuthor,Kim\n\n",
        "# Exported: today\n# Source: a, b\n", "Prices\nof\ntoday\n\n"}) {
    for (const char* table : {"city,price,n\nOslo,1.5,1\nBern,2,1\n", "city;price;n\nOslo;1,5;1\nBern;2,0;1\n"}) {
      const std::string bytes = std::string(above) + table;
      INFO(bytes);
      CHECK(cells_of<double>(bytes, "price") == "1.5 2");
      CHECK(cells_of<double>(bytes, 1) == "1.5 2");
    }
    CHECK(cells_of<std::string>(above + std::string("city,land,sea\nOslo,a,b\nBern,c,d\nRiga,e,f\n"), "city") ==
          R"("Oslo" "Bern" "Riga")");
  }
  CHECK(cells_of<int>("Report\ncity,2020\nOslo,7\n", "2020") == "7");
  CHECK_MATCHES(cells_of<int>("a,b\nb,a\n1,2\n", "a"), "<*the header may be line 1 or 2: set .skip_lines>");
}

TEST_CASE("the delimiter splits the longest run of rows") {
  const test::working_folder folder;
  for (const char* header : {"x,y\n", ""}) {
    CHECK(cells_of<maybe_number>(header + std::string("1,7\n,7\n1,7\n"), 0) == "1 missing 1");
    CHECK(cells_of<maybe_number>(header + std::string(",7\n1,7\n1,\n"), 0) == "missing 1 1");
  }
  CHECK(cells_of<double>("1,5;2,5\n3,5;4,5\n", 0) == "1.5 3.5");
  CHECK(cells_of<int>("1,a;b\n2,c;d\n", 0) == "1 2");
  CHECK(cells_of<int>("id,code\n1,\"a;\nb;\nc;\nd;\"\n", "id") == "1");
  CHECK(cells_of<std::string>("last, first;city\nA, B;C\n", "city") == R"("C")");
  CHECK_MATCHES(cells_of<std::string>("a;b,c\nx;y,z\n", "c"), "<*its delimiter may be ';' or ',': set .delimiter>");
}

TEST_CASE("a file of one column has no delimiter") {
  const test::working_folder folder;
  CHECK(cells_of<double>("price\n1,5\n2,5\n", "price") == "1.5 2.5");
  CHECK(cells_of<double>("1,5\n2\n3\n", 0) == "1.5 2 3");
  CHECK(cells_of<int>("Price, EUR\n1\n2\n", "Price, EUR") == "1 2");
  CHECK(cells_of<std::string>("text\nyes, no\nup; down\n", "text") == R"("yes, no" "up; down")");
  CHECK(cells_of<std::string>("phone number\n555 1234\n", "phone number") == R"("555 1234")");
  CHECK(cells_of<std::string>("text\na\nb\nc, d\n", 0, {.header = true}) == R"("a" "b" "c, d")");
  CHECK_MATCHES(cells_of<double>("price\n1,5\n2,5\n", 0), "<*its delimiter may be ',' or none: set .delimiter*>");
  CHECK_MATCHES(cells_of<double>("1 000\n2 500\n", 0), "<*its delimiter may be ' ' or none*>");
}

TEST_CASE("a bad first row is no header") {
  const test::working_folder folder;
  for (const char* bytes :
       {"?,a\n1,b\n2,c\n", "12kg,a\n1,b\n2,c\n", "oops,5\n1,6\n2,7\n", "oops,c\n1,b\n2,c\n", "#DIV/0!,a\n1,b\n2,c\n"}) {
    INFO(bytes);
    CHECK_MATCHES(cells_of<maybe_number>(bytes, 0), "<data_loss: *line 1: column 0: expected float64*> 1 2");
  }
  CHECK_MATCHES(cells_of<int>("id,2020\n1,5\n", 1), "<data_loss: *line 1: *may be a header or data: set .header> 5");
  CHECK(cells_of<int>("2020-01,2020-02\n1,5\n", 1) == "5");
  CHECK(cells_of<bool>("seen\nyes\nno\n", 0) == "true false");
  CHECK(cells_of<int>("x,y\n", 0).empty());
}

TEST_CASE("neither the wanted columns nor one stray cell can change a number") {
  const test::working_folder folder;
  CHECK(cells_of<double>("place\tn\trate\nA\t1.234\t0,5\nB\t12.000\t1,25\n", "n") == "1234 12000");
  CHECK_MATCHES(cells_of<int>("id;n\n1;1,000\n2;35\n", "n"), "<*ambiguous: set .decimal*> 35");
  CHECK(cells_of<double>("n\tm\n1.234\t1\n2.345\t2\n", "n") == "1.234 2.345");
  CHECK_MATCHES(cells_of<double>("n\tm\n1.234\t1\n1,5\t2\n", "n"), "<*ambiguous: set .decimal*> 1.5");
  CHECK(cells_of<double>("n\tm\n1.234\t1\n0.5\t2\n0.25\t1,5\n", "n") == "1.234 0.5 0.25");
}

TEST_CASE("what R and NumPy write is read") {
  const test::working_folder folder;
  CHECK(cells_of<int>("\"n\"\n99999\n1e+05\n-1.25e2\n", "n") == "99999 100000 -125");
  CHECK_MATCHES(cells_of<int>("n\n1e-1\n1e10\n", "n"), "<*expected int32*> <*does not fit in int32>");
  for (const char* bytes :
       {"\"a\"\t\"b\"\n\"1\"\t10\t\n\"2\"\t20\t0.5\n", "\"a\" \"b\"\n\"x\" 10 \"p q\"\n\"y\" 20 NA\n",
        "\"\",\"a\"\n\"1\",10\n\"2\",20\n", "\"a\"\n\"1\" 10\n\"2\" 20\n", "# a,b\n10,1\n20,2\n",
        "# Made by hand\n# b a\n1.0e+00 1.0e+01\n2.0e+00 2.0e+01\n", "  b   a\n  1  10\n 22  20\n"}) {
    INFO(bytes);
    CHECK(cells_of<int>(bytes, "a") == "10 20");
  }
  CHECK(cells_of<double>("1.5 2.5\n3.5 nan\n", 1) == "2.5 nan");
  CHECK(cells_of<double>("# x y\n1.5 2.5\n", 0) == "1.5");
  CHECK_MATCHES(cells_of<int>("a,b\nx,1,2\n", "a"), "<*expected 2 cells, got 3: *set .row_names>");
  CHECK(cells_of<int>("a,b\nx,1,2\n", "a", {.row_names = true}) == "1");
}

TEST_CASE("lines end in any mix of LF, CRLF and CR") {
  const test::working_folder folder;
  CHECK(cells_of<std::string>("a,b\r1,x\r\n2,\"y\rz\"\n3,w\r", "b") == "\"x\" \"y\rz\" \"w\"");
  test::write_file("a.txt", "a\rb\r\n\nc\n");
  CHECK_READS(R"("a" "b" "" "c")", sl::text_line_dataset("a.txt", {.cr_ends_line = true}));
  test::write_file("a.txt", "a\rb\rc\n");
  CHECK_READS(R"("a" "b" "c")", sl::text_line_dataset("a.txt"));
  CHECK_READS("\"a\rb\rc\"", sl::text_line_dataset("a.txt", {.cr_ends_line = false}));
  test::write_file("a.txt", "a\rb\r\nc\n");
  CHECK(sl::index_table_from_file("a.txt").lookup("c") == 2);
}

TEST_CASE("empty rows, empty parts and parts without a header") {
  const test::working_folder folder;
  CHECK(cells_of<maybe_number>("a,b\n1,2\n\"\",\"\"\n,\n3,4\n", "a") == "1 missing 3");
  CHECK(cells_of<maybe_number>("a,b\n,\n\n3,4\n", "a", {.keep_empty_rows = true}) == "missing 3");
  for (const char* bytes : {"", "\n\n", "\uFEFF", ",,\n"}) CHECK(cells_of<int>(bytes, "a").empty());

  test::write_file("part-0.csv", "a;b\n");
  test::write_file("part-1.csv", "1,5;x\n");
  test::write_file("part-2.csv", "");
  test::write_file("part-3.csv", "2;a\n");
  const sl::csv_options one_header{.header_from = "part-0.csv"};
  CHECK_READS("{a: 1.5} {a: 2}", sl::csv_dataset("part-*", one_header, sl::column<"a", double>()));
  CHECK_READS("{a: 2}", sl::csv_dataset("part-3.csv", one_header, sl::column<"a", double>()));
}

TEST_CASE("a wanted column may lie beyond very many") {
  const test::working_folder folder;
  const std::string gap(100'000, ',');
  CHECK(cells_of<int>("a" + gap + "z\n1" + gap + "2\n", "z") == "2");
  CHECK_MATCHES(cells_of<int>("a,b\n1,2\n" + gap + "x\n3,4\n", "a"), "1 <*expected 2 cells, got 100001> 3");
}
