#include "support/files.hpp"
#include "support/suite.hpp"

namespace {

void write_records(const std::string& name, const std::vector<std::string>& payloads, bool gzip = false) {
  sl::tfrecord_writer writer(name, {.gzip = gzip});
  for (const std::string& payload : payloads) writer.write(payload);
}

void check_file_source(const auto& make) {
  test::check_source([=](const test::setup& given) -> test::text_dataset {
    return make() | sl::map(test::as_text{}, {.threads = given.threads});
  });
}

}  // namespace

TEST_CASE("globs and folders are in natural order, and lists in their own") {
  const test::working_folder folder;
  for (const std::string name : {"10", "2", "01", "1a"}) test::write_file("d[1]/part-" + name + ".txt", name);
  test::write_file("d[1]/.hidden", "no");
  CHECK_READS(R"("01" "1a" "2" "10")", sl::text_line_dataset("d[1]"));
  CHECK_READS(R"("10" "01" "1a" "2" "10")", sl::text_line_dataset({"d[1]/part-10.txt", "d*/part-*.txt"}));
  CHECK_READS("", sl::text_line_dataset(std::vector<std::filesystem::path>{}));
  CHECK_FAILS("io_error: no file matches none/*", sl::text_line_dataset("none/*.txt"));
}

TEST_CASE("text lines keep blanks and inner CRs") {
  const test::working_folder folder;
  test::write_file("a.txt",
                   "\xEF\xBB\xBF"
                   "a\r\n\n b\rc\nlast");
  CHECK_READS("\"a\" \"\" \" b\rc\" \"last\"", sl::text_line_dataset("a.txt"));
  CHECK(read_with_errors(sl::text_line_dataset({"a.txt", "a.txt"}, {.max_record_bytes = 3}) | sl::skip(1) |
                         sl::take(3)) ==
        R"("" <data_loss: text_line_dataset: a.txt: line 3: it is longer than max_record_bytes, which is 3> "a")");
  const std::string packed = test::gzip("one\ntwo\n");
  for (std::size_t size = 3; size < packed.size(); ++size) {
    test::write_file("a.txt", packed.substr(0, size));
    CHECK_MATCHES(read_with_errors(sl::text_line_dataset("a.txt")), "*<data_loss: *the file is cut*>");
  }
  CHECK_MATCHES(read_with_errors(sl::text_line_dataset("a.txt")), R"("one" "two" <*line 3*>)");
}

TEST_CASE("a bad LIBSVM line says what is wrong") {
  const test::working_folder folder;
  test::write_file("a.svm", "+1 1:2\t3:4 # 9:9\n1 0:1\n1 4:1\n1 2:1 2:1\nx 1:1\n1 1:y\n1 7\n-1 qid:5\n");
  CHECK_MATCHES(read_with_errors(sl::libsvm_dataset("a.svm", 3, sl::index_base::one)),
                "{features: sparse[3]{[0]: 2, [2]: 4}, label: 1, qid: missing} <*a.svm: line 2: index 0 is "
                "outside*counted from 1> "
                "<*line 3: index 4 is outside*> <*line 4: *must rise> <*line 5: the label: *> <*line 6: index 1: *> "
                "<*line 7: expected index:value*> "
                "{features: sparse[3]{}, label: -1, qid: 5}");
}

TEST_CASE("a TFRecord file cut anywhere but between records is an error, and any flipped bit is noticed") {
  const test::working_folder folder;
  write_records("a.tfrecord", {"abc", "", "de"});
  const std::string whole = test::read_file("a.tfrecord");
  for (std::size_t at = 0; at < whole.size(); ++at) {
    test::write_file("b.tfrecord", whole.substr(0, at));
    const bool between = at == 0 || at == 19 || at == 35;
    CHECK(test::matches(read_with_errors(sl::tfrecord_dataset("b.tfrecord")),
                        "*b.tfrecord: record *: the file is cut*>") != between);
    test::write_file("b.tfrecord", whole.substr(0, at) + static_cast<char>(whole[at] ^ 4) + whole.substr(at + 1));
    CHECK_MATCHES(read_with_errors(sl::tfrecord_dataset("b.tfrecord")), "*fails its checksum*");
  }
  test::write_file("b.tfrecord", whole.substr(0, 12) + "X" + whole.substr(13, 30));
  const sl::skipped_records skipped;
  CHECK_READS(R"("" "abc" "" "de")", sl::tfrecord_dataset({"b.tfrecord", "a.tfrecord"}, {.skip_bad = skipped}));
  CHECK(skipped.count() == 2);
  CHECK(sl::detail::portable_crc32c("123456789") == 0xE3069283);
  std::string bytes;
  for (sl::philox random; bytes.size() < 1300; bytes += static_cast<char>(random())) {
    REQUIRE(sl::detail::masked_crc32c(bytes) == std::rotr(sl::detail::portable_crc32c(bytes), 15) + 0xA282EAD8U);
  }
}

TEST_CASE("a plain TFRecord file whose first length looks like gzip is read as plain") {
  const test::working_folder folder;
  write_records("a.tfrecord", {std::string(0x088b1f, 'x')});
  CHECK(sl::tfrecord_dataset("a.tfrecord").begin()->size() == 0x088b1f);
}

TEST_CASE("a writer that an exception interrupts leaves no file") {
  const test::working_folder folder;
  CHECK_THROWS([] {
    sl::tfrecord_writer writer("a.tfrecord");
    writer.write("abc");
    throw std::runtime_error("stop");
  }());
  CHECK(std::filesystem::is_empty("."));
}

TEST_CASE("examples are parsed by a schema") {
  const test::working_folder folder;
  write_records("a.tfrecord",
                {sl::serialize_example(sl::record{"id"_f = 7, "x"_f = counting<float, 2, 2>(),
                                                  "a/b"_f = sl::to_bytes(counting<short, 2>())}),
                 sl::serialize_example(sl::tensor_map{{"id", sl::to_tensor(-8)}, {"s", sl::to_tensor("hi")}})});
  const auto read = [](const auto&... features) {
    return read_with_errors(sl::tfrecord_dataset("a.tfrecord", features...));
  };
  CHECK(
      read(sl::feature<"id", int>(), sl::feature<"x", float, dyn, 2>(),
           sl::feature<"s", std::string>().or_default("none"), sl::feature<"t", std::optional<std::string>>("s"),
           sl::raw_feature<"raw", short, 2>("a/b").or_default({5, 6})) ==
      R"({id: 7, x: [[0, 1], [2, 3]], s: "none", t: missing, raw: [0, 1]} {id: -8, x: [], s: "hi", t: "hi", raw: [5, 6]})");
  CHECK_MATCHES(
      read(sl::feature<"x", float, 3>()),
      R"(<data_loss: *a.tfrecord: record 0: feature "x": expected the shape [3], got 4 values> <*record 1: feature "x": it is missing*>)");
  CHECK_MATCHES(read(sl::feature<"id", std::uint8_t>()), "{id: 7} <*-8 does not fit in uint8>");
  CHECK_MATCHES(read(sl::feature<"id", float>()), "<*expected a float list, got an int64 list>*");

  const auto parse = sl::parse_example(sl::feature<"k", std::int64_t, dyn>());
  CHECK_SHOWS("{k: [1, 300]}", parse("\x0a\x0e\x0a\x0c\x0a\x01k\x12\x07\x1a\x05\x08\x01\x08\xac\x02"));  // Not packed.
  CHECK_FAILS("data_loss: parse_example: *not a well-formed*", parse("\x0a\x05oops"));
  CHECK_FAILS("invalid_argument: *float64*", sl::serialize_example(sl::record{"x"_f = 0.1}));
}

TEST_CASE("random examples come back exactly") {
  const test::working_folder folder;
  sl::philox random(1);
  std::vector<std::string> payloads;
  std::vector<std::string> expected;
  for (int round = 0; round < 300; ++round) {
    const sl::record example{"n"_f = sl::zeros<std::int64_t, dyn>(random() % 200),
                             "x"_f = sl::zeros<float, dyn>(random() % 200), "s"_f = std::string(random() % 300, 'z')};
    for (auto& n : example["n"_f]) n = static_cast<std::int64_t>(std::uint64_t{random()} << (random() % 40));
    for (auto& x : example["x"_f]) x = random.uniform();
    payloads.push_back(sl::serialize_example(example));
    expected.push_back(to_string(example));
  }
  for (const bool gzip : {false, true}) {
    write_records("a.tfrecord", payloads, gzip);
    const auto parse = sl::parse_example(sl::feature<"n", std::int64_t, dyn>(), sl::feature<"x", float, dyn>(),
                                         sl::feature<"s", std::string>());
    CHECK(test::places((sl::tfrecord_dataset("a.tfrecord") | sl::map(parse)).pass()) == expected);
  }
}

TEST_CASE("suite: files") {
  const test::working_folder folder;
  test::write_file("1.csv", "\xEF\xBB\xBFx,y\n1,2\n\nbad,3\n4,5");
  test::write_file("2.csv", "y,x\n");
  test::write_file("3.csv", test::gzip("title\ny;x\n6;7\n8;9\n"));
  write_records("a.tfrecord", {"a", "b", "c"});
  check_file_source([] { return sl::csv_dataset("*.csv", sl::column<"x", int>()); });
  check_file_source([] { return sl::text_line_dataset("*.csv") | sl::shuffle(3, {.seed = 1}); });
  check_file_source([] { return sl::tfrecord_dataset("a.tfrecord") | sl::shard_evenly(2, 1); });
}

TEST_CASE("a long file resumes far in, unless it has changed") {
  const test::working_folder folder;
  std::string text = "\xEF\xBB\xBF";
  for (int line = 0; line < 40'000; ++line) text += std::to_string(line) + '\n';
  const auto iterator = [] {
    return (sl::text_line_dataset("a.txt") | sl::batch(30'000)).create_initializable_iterator();
  };
  for (const std::string& bytes : {text, test::gzip(text)}) {
    test::write_file("a.txt", bytes);
    auto first = iterator();
    auto second = iterator();
    first.initialize();
    first.get_next();
    sl::save("a.ckpt", first);
    sl::restore("a.ckpt", second);
    CHECK(second.get_next()(0) == "30000");
  }
  test::write_file("a.txt", test::gzip(text + "x"));
  auto changed = iterator();
  CHECK_FAILS("invalid_argument: *other data*", sl::restore("a.ckpt", changed));
}
