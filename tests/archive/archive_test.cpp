#include "formats/parts.hpp"
#include "support/suite.hpp"

#include <sluice/archive.hpp>

namespace {

std::string archive_case(const std::string& name) { return SLUICE_TESTS "/archive/cases/" + name; }

auto samples(const std::string& files) {
  return sl::tar_dataset(files, sl::column<"image", std::string>("jpg;png"), sl::column<"label", int>("cls"),
                         sl::column<"mask", std::optional<std::string>>("seg.png"));
}
auto labels(const std::string& files, const sl::tar_options& options = {}) {
  return sl::tar_dataset(files, options, sl::column<"cls", int>());
}
auto ids(const std::string& file) { return sl::csv_dataset(file, sl::column<"id", int>()); }

constexpr std::array compressions{".zst", ".xz", ".bz2", ".lz4", ".gz"};

}  // namespace

TEST_CASE("members with one key make a sample, from any writer and in any compression") {
  const std::string expected = test::read(samples(archive_case("pax.tar")));
  CHECK(expected == R"({image: "first", label: 3, mask: missing} {image: "second", label: 4, mask: "mask"} )"
                    R"({image: "third", label: 5, mask: missing})");
  CHECK(test::read(samples(archive_case("gnu.tar"))) == expected);
  for (const std::string extension : compressions)
    CHECK(test::read(samples(archive_case("gnu.tar" + extension))) == expected);

  const auto keys = sl::tar_dataset(archive_case("pax.tar"), sl::column<"key", std::string>("__key__"),
                                    sl::column<"weight", float>().or_default(1));
  CHECK_MATCHES(test::read(keys), R"({key: "x^0", weight: 1} {key: "v1.0/1", weight: 1} {key: "ddd*/猫", weight: 1})");
  CHECK_FAILS("invalid_argument: tar_dataset: *needs a name*",
              sl::tar_dataset(archive_case("pax.tar"), sl::column<"cls", int>(0)));
}

TEST_CASE("a member keeps its name through a shuffle") {
  const auto names = samples(archive_case("pax.tar")) | sl::take(1) | sl::shuffle(4, {.seed = 1}) |
                     sl::map([](const auto& row) { return row["image"_f].path; });
  CHECK_MATCHES(test::read(names), "\"*/pax.tar: x^0.jpg\"");
}

TEST_CASE("a bad sample costs only itself") {
  CHECK_MATCHES(read_with_errors(labels(archive_case("faults.tar"))),
                "{cls: 1} <data_loss: tar_dataset: *faults.tar: sample 1: b.cls: expected int32, got \"cat\"> "
                "<*c has no member that ends in .cls*> <*d.cls is a link*> <*holds e.CLS twice> {cls: 6}");
  const sl::skipped_records skipped;
  CHECK_READS("{cls: 1} {cls: 6}", labels(archive_case("faults.tar"), {.skip_bad = skipped}));
  CHECK(skipped.count() == 4);
  CHECK_MATCHES(read_with_errors(labels(archive_case("pax.tar"), {.max_record_bytes = 1000})), "<*max_record_bytes*>");
}

TEST_CASE("a tar file that is cut or damaged is an error, and joined ones are read to the end") {
  const test::working_folder folder;
  const std::string whole = test::read_file(archive_case("pax.tar"));
  const std::size_t used = (whole.find_last_not_of('\0') + 512) / 512 * 512;
  for (std::size_t size = 128; size <= used; size += 128) {
    test::write_file("a.tar", whole.substr(0, size));
    CHECK_MATCHES(read_with_errors(labels("a.tar")), "*<data_loss: tar_dataset: a.tar: *cut*>");
  }
  test::write_file("a.tar", std::string(whole).replace(whole.find("v1.0/1.PNG"), 1, "w"));
  CHECK_MATCHES(read_with_errors(labels("a.tar")), "{cls: 3} <data_loss: *damaged*>");
  test::write_file("a.tar", whole + test::read_file(archive_case("gnu.tar")));
  CHECK_READS("{cls: [3, 4, 5, 3, 4, 5]}", labels("a.tar") | sl::batch(9));
  test::write_file("a.tar", "PK\3\4");
  CHECK_MATCHES(read_with_errors(labels("a.tar")), "<*a ZIP archive*>");
  test::write_file("a.tar", "");
  CHECK_READS("", labels("a.tar"));
}

TEST_CASE("every reader reads the other compressions, and reports a cut") {
  const test::working_folder folder;
  for (const std::string extension : compressions) {
    INFO(extension);
    const std::string packed = test::read_file(archive_case("rows.csv" + extension));
    std::int64_t total = 0;
    for (const auto& batch : ids(archive_case("rows.csv" + extension)) | sl::batch(4096))
      total += sl::sum(batch["id"_f]);
    CHECK(total == 299'995);
    CHECK_READS("", sl::text_line_dataset(archive_case("empty" + extension)));

    test::write_file("joined", packed + packed);
    CHECK_READS(R"("id")", sl::text_line_dataset("joined") | sl::skip(100'001) | sl::take(1));
    for (const std::size_t size : {std::size_t{10}, packed.size() / 2, packed.size() - 1}) {
      test::write_file("cut", packed.substr(0, size));
      CHECK_FAILS("data_loss: text_line_dataset: cut: *cut*", sl::count(sl::text_line_dataset("cut")));
    }
  }
}

TEST_CASE("tar files resume") {
  test::check_source([](const test::setup& given) -> test::text_dataset {
    return samples(archive_case("{pax.tar,gnu.tar.zst}")) | sl::map(test::as_text{}, {.threads = given.threads});
  });
  check_fixtures("archive", {{"tar_shuffle",
                              [] {
                                test::write_file("a.tar.zst", test::read_file(archive_case("gnu.tar.zst")));
                                return iterate(samples("a.tar.zst") | sl::shuffle(2, {.seed = 1}));
                              },
                              2}});
}

TEST_CASE("joined frames give every line, or an error") {
  const test::working_folder folder;
  const auto lines = [](const std::string& bytes) {
    test::write_file("joined", bytes);
    return sl::count(sl::text_line_dataset("joined"));
  };
  for (const std::string extension : compressions) {
    INFO(extension);
    const std::string rows = test::read_file(archive_case("rows.csv" + extension));
    const std::string empty = test::read_file(archive_case("empty" + extension));
    CHECK(lines(sl::detail::join(empty, rows, empty, std::string(8, '\0'), rows)) == 200'002);
    for (const std::string& second : {'X' + rows.substr(1), rows.substr(0, 3), rows.substr(0, 12)})
      CHECK_FAILS("data_loss: text_line_dataset: joined: *", lines(rows + second));
  }
  for (const char* name : {"long_window.zst", "old_format.lz4"}) {
    const std::string rows = test::read_file(archive_case(name));
    CHECK(lines(rows + rows) == 200'002);
    CHECK_FAILS("data_loss: *cut*", lines(rows.substr(0, rows.size() - 1)));
  }
}

TEST_CASE("a tar file whose members lie apart is refused") {
  const auto halves =
      sl::tar_dataset(archive_case("apart.tar"), {.skip_bad = sl::skipped_records()},
                      sl::column<"jpg", std::optional<std::string>>(), sl::column<"cls", std::optional<int>>());
  CHECK_FAILS("data_loss: *the members of a lie apart*sort the members*", sl::count(halves));
}
