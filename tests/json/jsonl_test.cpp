#include "formats/parts.hpp"
#include "support/suite.hpp"

#include <sluice/json.hpp>

namespace {

/// What a file of these bytes gives.
std::string read_jsonl(const std::string& bytes, const auto&... columns) {
  const test::working_folder folder;
  test::write_file("a.jsonl", bytes);
  return read_with_errors(sl::jsonl_dataset("a.jsonl", columns...));
}

auto line_ids(const char* files, const sl::jsonl_options& options = {}) {
  return sl::jsonl_dataset(files, options, sl::column<"id", int>());
}

}  // namespace

TEST_CASE("lines read the same however they were saved") {
  const std::string first = R"({"id": 1, "text": "caf\u00e9 \ud83d\ude00"})";
  const std::string second = R"( {"other": [{"id": 9}], "text": "", "id": 2.0} )";
  const std::array forms{first + '\n' + second,
                         "\xEF\xBB\xBF" + first + "\r\n \t\r\n\n\xEF\xBB\xBF" + second + "\r\n\n",
                         first + '\r' + second + '\r', test::gzip(first + '\n' + second + '\n')};
  for (const std::string& bytes : forms) {
    CHECK(read_jsonl(bytes, sl::column<"id", int>(), sl::column<"text", std::string>()) ==
          R"({id: 1, text: "café 😀"} {id: 2, text: ""})");
  }
}

TEST_CASE("fields may be nested, optional, or have a default") {
  const auto language = sl::column<"language", std::optional<std::string>>("/meta/a~1b~0/1");
  const auto score = sl::column<"score", float>().or_default(-1);
  CHECK(read_jsonl(R"({"meta": {"a/b~": ["x", "en"]}, "score": 3, "ok": true}
                      {"meta": null, "score": null, "ok": 0}
                      {"meta": {"a/b~": []}, "ok": false})",
                   language, score, sl::column<"ok", bool>()) ==
        R"({language: "en", score: 3, ok: true} {language: missing, score: -1, ok: false} )"
        R"({language: missing, score: -1, ok: false})");
  CHECK(read_jsonl("[0, 18446744073709551615]", sl::column<"n", std::uint64_t>(1)) == "{n: 18446744073709551615}");
  CHECK_FAILS("invalid_argument: column: in the pointer /a~b*", read_jsonl("", sl::column<"n", int>("/a~b")));
}

TEST_CASE("arrays are tensors") {
  CHECK_MATCHES(
      read_jsonl(R"({"ids": [1, 2, 3]}
                              {"ids": []}
                              {"ids": [1, null]}
                              {"ids": 4})",
                 sl::columns<"ids", int, dyn>()),
      "{ids: [1, 2, 3]} {ids: []} <*line 3: field \"ids\": an item is missing*> <*expected an array on axis 0, got 4>");
  CHECK_MATCHES(read_jsonl(R"({"x": [[1, null], [3.5, 4]]}
                              {}
                              {"x": [[1, 2], [3, 4, 5]]}
                              {"x": [[1]]})",
                           sl::columns<"x", float, dyn, 2>().or_default(0)),
                "{x: [[1, 0], [3.5, 4]]} {x: []} <*expected 2 values on axis 1, got 3> <*on axis 1, got 1>");
  CHECK(read_jsonl(R"({"w": ["a", "b"]})", sl::columns<"w", std::string, 2>(),
                   sl::columns<"v", int, dyn>("v", 2).or_default(7)) == R"({w: ["a", "b"], v: [7, 7]})");
}

TEST_CASE("a bad line names its file, line and field, and costs only itself") {
  const test::working_folder folder;
  const std::vector<std::pair<std::string, std::string>> faults{
      {R"({"id": "1"})", R"(field "id": expected int32, got "1": read a number in quotes as a std::string)"},
      {R"({"id": 1.5})", "*expected int32, got 1.5"},
      {R"({"id": true})", "*expected int32, got true"},
      {R"({"id": 3000000000})", "*expected int32, got 3000000000"},
      {R"({"ID": 1})", R"(field "id": it is missing or null*)"},
      {R"({"id": 1, "id": 2})", "*comes twice"},
      {R"([{"id": 1}])", "*expected an object*got an array"},
      {R"({"id": 1}{"id": 2})", "*is not JSON*"},
      {R"({"id": 1, "text": "cut)", "*is not JSON*"},
      {R"({"id": NaN})", "*expected int32, got NaN"},
      {R"({"id": 1, "x": NaNa})", "*is not JSON*"},
      {R"({"id": 1},)", "*Each line must be one whole value."},
      {"{\"id\": 1, \"x\": \"\xE9\"}", "*UTF-8*"},
      {std::string(1024, '[') + '1' + std::string(1024, ']'), "it is nested more than 1023 levels deep"},
  };
  for (const auto& [line, reason] : faults) {
    test::write_file("a.jsonl", "{\"id\": 7}\n\n" + line + "\n{\"id\": 8}\n");
    CHECK_MATCHES(read_with_errors(line_ids("a.jsonl")),
                  "{id: 7} <data_loss: jsonl_dataset: a.jsonl: line 3: " + reason + "> {id: 8}");
    const sl::skipped_records skipped;
    CHECK_READS("{id: 7} {id: 8}", line_ids("a.jsonl", {.skip_bad = skipped}));
    CHECK(skipped.count() == 1);
  }
  CHECK_MATCHES(read_jsonl(R"({"x": 1e39})", sl::column<"x", float>()), "<*expected float32, got 1e*39>");
}

TEST_CASE("a document of 50 MB is read, and one past the limit is refused") {
  const test::working_folder folder;
  test::write_file("a.jsonl", R"({"id": 1, "text": ")" + std::string(50 << 20, 'a') + "\"}\n");
  CHECK((*sl::jsonl_dataset("a.jsonl", sl::column<"text", std::string>()).begin())["text"_f].size() == 50 << 20);
  CHECK_MATCHES(read_with_errors(line_ids("a.jsonl", {.max_record_bytes = 1000})), "<*line 1: *max_record_bytes*>");
}

TEST_CASE("JSON lines resume") {
  static constexpr auto write = [] {
    test::write_file("0.jsonl", "{\"id\": 1}\n\n{\"id\": 2}\nbad\n{\"id\": 3}");
    test::write_file("1.jsonl", test::gzip("{\"id\": 4}\r\n{\"id\": 5}\r\n"));
  };
  check_fixtures("json", {{"jsonl", [] { return write(), iterate(line_ids("{0,1}.jsonl")); }, 2}});
  const test::working_folder folder;
  write();
  test::check_source([](const test::setup& given) -> test::text_dataset {
    return line_ids("*.jsonl", {.skip_bad = sl::skipped_records()}) |
           sl::map(test::as_text{}, {.threads = given.threads});
  });
}

TEST_CASE("what Python writes matters only in a field that is wanted") {
  const std::string line =
      R"({"a": NaN, "b": [-Infinity], "\udc00": 1267650600228229401496703205376, "c": "\\\ud83d", "d": "NaN \\ud83d \ud83d\ude00"})";
  CHECK(read_jsonl(line, sl::column<"d", std::string>()) == R"({d: "NaN \ud83d 😀"})");
  CHECK(read_jsonl(line, sl::column<"a", float>(), sl::columns<"b", double, dyn>()) == "{a: nan, b: [-inf]}");
  CHECK_MATCHES(read_jsonl(line, sl::column<"c", std::string>()), "<*got a string with half of a surrogate pair>");
  CHECK(read_jsonl(R"({"a": 1267650600228229401496703205376})", sl::column<"a", float>()) == "{a: 1.2676506e+30}");
  CHECK(read_jsonl(R"({"a": "2024-03-04"})", sl::column<"a", std::chrono::sys_days>()) == "{a: 2024-03-04}");
}

TEST_CASE("a file that is one array is read row by row") {
  const auto id = sl::column<"id", int>();
  const std::string rows = "[\n {\"id\": 1, \"x\": \"],\\\"\"},\n {\"x\": [{}, 2],\n  \"id\": 2}\n]\n";
  CHECK(read_jsonl(rows, id) == "{id: 1} {id: 2}");
  CHECK(read_jsonl("[]" + rows + " [ ]" + rows, id) == "{id: 1} {id: 2} {id: 1} {id: 2}");
  CHECK(read_jsonl("[]", id).empty());
  CHECK_MATCHES(read_jsonl("[{\"id\": 1},\n7,\n{\"id\": 3}]", id), "{id: 1} <*line 2: *expected an object*> {id: 3}");
  for (std::size_t size = 4; size < rows.size() - 1; ++size)
    CHECK_MATCHES(read_jsonl(rows.substr(0, size), id), "*the file is cut*");

  const test::working_folder folder;
  test::write_file("a.json", rows);
  auto it = sl::jsonl_dataset("a.json", id).create_initializable_iterator();
  it.initialize();
  (void)it.next();
  sl::save("a.ckpt", it);
  sl::restore("a.ckpt", it);
  CHECK(test::spaced(test::places(it)) == "{id: 2}");
}

TEST_CASE("a star in a pointer is an axis") {
  const test::working_folder folder;
  test::write_file("a.jsonl",
                   R"({"messages": [{"role": "user", "ids": [1, 2]}, {"ids": [3, 4], "role": "assistant"}], "*": 5}
{"messages": [], "*": 6}
{"messages": [{"ids": [1, 2]}], "*": 7})");
  CHECK_MATCHES(
      read_with_errors(sl::jsonl_dataset("a.jsonl", sl::columns<"roles", std::string, dyn>("/messages/*/role"),
                                         sl::columns<"ids", int, dyn, 2>("/messages/*/ids"),
                                         sl::column<"n", int>("/*"))),
      R"({roles: ["user", "assistant"], ids: [[1, 2], [3, 4]], n: 5} {roles: [], *n: 6} <data_loss: *line 3: *an item is missing*>)");
  CHECK_FAILS("invalid_argument: *more stars*",
              sl::jsonl_dataset("a.jsonl", sl::columns<"x", int, dyn>("/messages/*/ids/*")));
}

TEST_CASE("the first rows settle the order of dates, and folders give fields") {
  const test::working_folder folder;
  std::filesystem::create_directories("t/shop=7");
  const auto read = [](const std::string& rows, const sl::jsonl_options& options = {}) {
    test::write_file("t/shop=7/a.json", rows);
    return read_with_errors(
        sl::jsonl_dataset("t", options, sl::column<"d", std::chrono::sys_days>(), sl::column<"shop", int>()));
  };
  for (const char* rows : {"{\"d\": \"3/4/2024\"}\n{\"d\": \"25/4/2024\", \"shop\": 8}",
                           R"([{"d": "3/4/2024"}, {"d": "25/4/2024", "shop": 8}])"})
    CHECK(read(rows) == "{d: 2024-04-03, shop: 7} {d: 2024-04-25, shop: 8}");
  CHECK_MATCHES(read(R"({"d": "3/4/2024"})"), "<invalid_argument: *field \"d\": *set .date_format*");
  CHECK_MATCHES(read(R"({"d": "2024-02-30"})"), "<data_loss: *expected a date that exists*");
  CHECK_MATCHES(read(R"({"d": 1709510400})"), "<data_loss: *expected a time in a string, got 1709510400>");
  CHECK_MATCHES(read(R"({"d": "2024-03-04", "shop": "8"})"), "<data_loss: *number in quotes as a std::string>");
  CHECK(read(R"({"d": "3/4/2024"})", {.date_format = "%m/%d/%Y"}) == "{d: 2024-03-04, shop: 7}");
}

TEST_CASE("COCO's annotations give each image its boxes") {
  const test::working_folder folder;
  test::write_file("a.jpg", "a");
  test::write_file("b.jpg", "b");
  const std::string images =
      R"({"images": [{"id": 9, "file_name": "b.jpg"}, {"id": 2, "file_name": "a.jpg", "width": 5, "height": 3}], "annotations": [)";
  test::write_file("a.json", images + R"({"image_id": 9, "bbox": [1, 2, 3, 4.5], "category_id": 18, "iscrowd": 0},
                                          {"image_id": 9, "bbox": [0, 0, 9, 9], "category_id": 1, "iscrowd": 1}]})");
  CHECK_MATCHES(test::read(sl::coco_dataset(".", "a.json")),
                R"({image: "a", boxes: []*, labels: []} {image: "b", boxes: [[1, 2, 4, 6.5]], labels: [18]})");
  CHECK_SHOWS("[3, 5]", sl::coco_dataset(".", "a.json").pass().next().value()["image"_f].labelled_size.value());
  CHECK_MATCHES(test::read(sl::coco_dataset(".", "a.json", {.keep_crowds = true})), "*labels: [18, 1]}");
  test::write_file("a.json", images + R"({"image_id": 3, "bbox": [1, 2, 3, 4], "category_id": 1}]})");
  CHECK_FAILS("data_loss: coco_dataset: a.json: *image 3, which is not listed", sl::coco_dataset(".", "a.json"));
  test::write_file("a.json", images + R"({"image_id": 2, "bbox": [1, 2, 3], "category_id": 1}]})");
  CHECK_FAILS("data_loss: coco_dataset: a.json: expected x, y, width and height as \"bbox\"*",
              sl::coco_dataset(".", "a.json"));
}
