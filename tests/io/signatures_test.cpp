#include "support/files.hpp"
#include "support/test.hpp"

namespace {

std::string zlib_of(std::string_view bytes, int level) {
  uLongf size = compressBound(bytes.size());
  std::string out(size, '\0');
  compress2(reinterpret_cast<Bytef*>(out.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(),
            level);
  return out.substr(0, size);
}

}  // namespace

TEST_CASE("every reader refuses a format that it cannot read, by name") {
  using namespace std::string_literals;
  const test::working_folder folder;
  const std::vector<std::pair<std::string, std::string>> starts{
      {"zstd", "\x28\xB5\x2F\xFD\4\x58"},
      {"zstd", "\x50\x2A\x4D\x18\4\0\0\0"s},
      {"xz", "\xFD\x37zXZ\0\0\4"s},
      {"bzip2", "BZh91AY&SY"},
      {"bzip2", "BZh9\x17rE8P\x90"},
      {"lz4", "\4\x22\x4D\x18\x64\x40"},
      {"zip", "PK\3\4\x14"},
      {"Parquet", "PAR1\x15\4\x15"},
      {"Arrow", "ARROW1\0\0"s},
      {"tar", "a.txt" + std::string(252, '\0') + "ustar  \0"s}};
  for (const auto& [name, start] : starts) {
    const std::string refusal = "*data_loss: *: a: *" + name + "*";
    for (const std::string& bytes : {start, start + "\n1,2\n3,4\n5,6\n", test::gzip(start)}) {
      test::write_file("a", bytes);
      CHECK_MATCHES(read_with_errors(sl::text_line_dataset("a")), '<' + refusal);
      CHECK_MATCHES(read_with_errors(sl::text_line_dataset("a", {.encoding = sl::text_encoding::bytes})),
                    '<' + refusal);
      CHECK_MATCHES(read_with_errors(sl::csv_dataset("a", sl::column<"x", int>(0))), '<' + refusal);
      CHECK_MATCHES(read_with_errors(sl::libsvm_dataset("a", 1, sl::index_base::one)), '<' + refusal);
      CHECK_MATCHES(read_with_errors(sl::tfrecord_dataset("a")), '<' + refusal);
      CHECK_FAILS(refusal, sl::read_npy("a"));
      CHECK_FAILS(refusal, sl::read_idx<float, 1>("a"));
      if (name != "zip" && bytes.starts_with(start)) CHECK_FAILS(refusal, sl::read_npz("a"));
    }
  }
  test::write_file("a", test::gzip(test::gzip("a\n")));
  CHECK_MATCHES(read_with_errors(sl::text_line_dataset("a")), "<data_loss: *compressed with gzip*>");
}

TEST_CASE("what only looks like a signature is read") {
  const test::working_folder folder;
  for (const std::string line : {"PAR1,PAR2", "BZh9", "PK", "x^2", "x^2 + y^2 = 1", "x y z", "x\xDA\x86", "ARROW1"}) {
    for (const std::string& text : {line, line + std::string(2000, ' ')}) {
      test::write_file("a", text);
      CHECK(sl::text_line_dataset("a").pass().next() == text);
    }
  }
  for (const std::size_t length : {0x5DU, 0x9D1FU, 0x9C78U}) {
    sl::tfrecord_writer("a").write(std::string(length, 'x'));
    CHECK(sl::tfrecord_dataset("a").begin()->size() == length);
  }
}

TEST_CASE("gzip may be padded with zeros, and ZLIB may be empty") {
  const test::working_folder folder;
  for (const std::size_t zeros : {1U, 512U, 200'000U}) {
    const std::string padded = test::gzip("a\n") + std::string(zeros, '\0');
    test::write_file("a", padded + padded);
    CHECK_READS(R"("a" "a")", sl::text_line_dataset("a"));
    test::write_file("a", padded + "rubbish");
    CHECK_MATCHES(read_with_errors(sl::text_line_dataset("a")), R"("a" <data_loss: *damaged*>)");
  }
  sl::write_npy("a", counting<int, 3>());
  test::write_file("a", test::gzip(test::read_file("a")) + std::string(100, '\0'));
  CHECK_SHOWS("[0, 1, 2]", sl::read_npy("a"));

  for (const int level : {0, 1, 3, 6, 9}) {
    test::write_file("a", zlib_of("", level));
    CHECK_READS("", sl::tfrecord_dataset("a"));
    CHECK_READS("", sl::text_line_dataset("a"));
    test::write_file("a", zlib_of("b\nc\n", level));
    CHECK_READS(R"("b" "c")", sl::text_line_dataset("a"));
  }
}

TEST_CASE("multi-label LIBSVM and a SequenceExample's lists are said not to be read") {
  const test::working_folder folder;
  test::write_file("a.svm", "1,3 1:2\n 1:2\n2 1:2\n");
  CHECK_MATCHES(read_with_errors(sl::libsvm_dataset("a.svm", 1, sl::index_base::one)),
                "<*line 1: *multi-label files are not read> <*line 2: *multi-label*> {*label: 2*}");

  // The context has `id`, and the list `k` one step.
  const std::string sequence =
      sl::serialize_example(sl::record{"id"_f = 7}) + "\x12\x0d\x0a\x0b\x0a\x01k\x12\x06\x0a\x04\x1a\x02\x08\x01";
  CHECK_SHOWS("{id: 7, other: []}",
              sl::parse_example(sl::feature<"id", int>(), sl::feature<"other", int, dyn>())(sequence));
  const std::string refusal = R"(data_loss: *feature "k": *SequenceExample's feature lists, which are not read)";
  CHECK_FAILS(refusal, sl::parse_example(sl::feature<"k", int, dyn>())(sequence));
  CHECK_FAILS(refusal, sl::parse_example(sl::feature<"k", int>().or_default(0))(sequence));
}
