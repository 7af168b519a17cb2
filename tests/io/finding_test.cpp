#include <unistd.h>

#include "support/files.hpp"
#include "support/test.hpp"

namespace {

void make_files(std::initializer_list<const char*> names) {
  for (const char* name : names) test::write_file(name, name);
}

std::string listed(const std::string& pattern) { return test::spaced(sl::list_files(pattern)); }

/// Root may read any folder, so it acts as another user while this lives.
struct unprivileged {
  const bool was_root = ::geteuid() == 0;

  unprivileged() { REQUIRE((!was_root || ::seteuid(65534) == 0)); }
  unprivileged(const unprivileged&) = delete;
  unprivileged& operator=(const unprivileged&) = delete;
  ~unprivileged() {
    if (was_root && ::seteuid(0) != 0) std::abort();
  }
};

}  // namespace

TEST_CASE("two stars match at every depth") {
  const test::working_folder folder;
  make_files({"t/top.txt", "t/10/y.txt", "t/2/y.txt", "t/2/a/m.txt", "t/2/a/m.csv", "t/.git/no.txt", "t/2/a/a/z.txt"});
  const std::string all = "t/2/a/a/z.txt t/2/a/m.txt t/2/y.txt t/10/y.txt t/top.txt";
  for (const char* pattern : {"t/**/*.txt", "**/*.txt", "t/**.txt", "t/**/**/*.txt", "t/***/*.txt", "t**t"})
    CHECK(listed(pattern) == all);
  CHECK(listed("t/2/**") == "t/2/a/a/z.txt t/2/a/m.csv t/2/a/m.txt t/2/y.txt");
  CHECK(listed("t/**/a/**/*.txt") == "t/2/a/a/z.txt t/2/a/m.txt");
  CHECK(listed("t/**/y.txt") == "t/2/y.txt t/10/y.txt");
  CHECK(listed("t/*/*.txt") == "t/2/y.txt t/10/y.txt");
  const std::string here = std::filesystem::current_path();
  CHECK(listed(here + "/t/**/m.c?v") == here + "/t/2/a/m.csv");
}

TEST_CASE("two stars follow links, and take each folder once") {
  const test::working_folder folder;
  make_files({"t/real/a.txt", "disk/deep/b.txt"});
  std::filesystem::create_directory_symlink("real", "t/latest");
  std::filesystem::create_directory_symlink("..", "t/real/loop");
  std::filesystem::create_directory_symlink("../disk", "t/more");
  CHECK(listed("t/**/*.txt") == "t/more/deep/b.txt t/real/a.txt");
  std::filesystem::create_symlink("gone", "t/broken.txt");
  CHECK_MATCHES(read_with_errors(sl::text_line_dataset("t/*.txt")), "<io_error: *t/broken.txt: cannot open*>");
}

TEST_CASE("braces give choices") {
  const test::working_folder folder;
  make_files({"a/1.jpg", "a/2.png", "a/3.jpeg", "a/4.gif", "b/c/5.jpg", "x{1,2}/6.jpg", "y{1}/7.jpg"});
  CHECK(listed("a/*.{png,jpg,bmp}") == "a/1.jpg a/2.png");
  CHECK(listed("{a,b/c}/*.{jp{,e}g,j*}") == "a/1.jpg a/3.jpeg b/c/5.jpg");
  CHECK(listed("a/{2.png,1.jpg}") == "a/1.jpg a/2.png");
  for (const char* pattern : {"x{1,2}", "x{1,2}/*", "x\\{1,2}/*", "x[{]1,2}/*", "x{1,2}/6.jpg"})
    CHECK(listed(pattern) == "x{1,2}/6.jpg");
  CHECK(listed("y{1}/*.{jpg,png}") == "y{1}/7.jpg");
  CHECK_FAILS("io_error: no file matches a/9.jpg, of a/{1,9}.jpg", sl::list_files("a/{1,9}.jpg"));
  std::string many = "*";
  for (int pair = 0; pair < 40; ++pair) many += "{a,b}";
  CHECK_FAILS("invalid_argument: list_files: *over 1000000 patterns", sl::list_files(many));
}

TEST_CASE("a folder that cannot be read is an error") {
  namespace fs = std::filesystem;
  const test::working_folder folder;
  make_files({"t/open/a.txt", "t/shut/a.txt"});
  for (const char* name : {".", "t", "t/open"}) fs::permissions(name, fs::perms(0755));
  fs::permissions("t/shut", fs::perms::none);
  {
    const unprivileged user;
    for (const char* pattern : {"t/shut", "t/*/*.txt", "t/*/a.txt", "t/**/*.txt", "t/{open,shut}/*", "t/shut/a.txt"})
      CHECK_FAILS("io_error: list_files: t/shut/*: cannot *: Permission denied", sl::list_files(pattern));
    CHECK(listed("t/o*/*") == "t/open/a.txt");
  }
  fs::permissions("t/shut", fs::perms::owner_all);
}

TEST_CASE("markers and the leftovers of writers are no data") {
  const test::working_folder folder;
  make_files({"d/_DSC1", "d/p0", "d/p0.tmp", "d/p0.tmp4242-0", "d/.p0.tmp1-1", "d/_SUCCESS", "d/_committed_12",
              "d/_metadata", "d/_temporary/0/p1"});
  for (const char* pattern : {"d", "d/*", "d/**"}) {
    CHECK(listed(pattern) == "d/_DSC1 d/p0 d/p0.tmp");
    CHECK_READS(R"("d/_DSC1" "d/p0" "d/p0.tmp")", sl::text_line_dataset(pattern));
  }
  CHECK(listed("d/_S*") == "d/_SUCCESS");
  CHECK(listed("d/*.tmp?*") == "d/p0.tmp4242-0");
  CHECK(listed("d/p0.tmp4242-0") == "d/p0.tmp4242-0");

  for (const char* name : {"e/_SUCCESS", "e/p0"}) test::write_file(name, "");
  test::write_file("e/p1", test::gzip(""));
  CHECK(listed("e") == "e/p0 e/p1");
  CHECK(sl::open_parts("e", [](const std::string& name) { return name; }).size() == 2);
  CHECK_READS("", sl::text_line_dataset("e"));
  CHECK_READS("", sl::tfrecord_dataset("e"));
  CHECK_READS("", sl::libsvm_dataset("e", 1, sl::index_base::one));
}

TEST_CASE("a shard that is still being written is not read") {
  const test::working_folder folder;
  sl::tfrecord_writer("part-0").write("old");
  sl::tfrecord_writer unfinished("part-0");
  unfinished.write(std::string(1 << 20, 'x'));
  for (const char* pattern : {".", "part-*", "**"}) CHECK_READS(R"("old")", sl::tfrecord_dataset(pattern));
  for (const auto& entry : std::filesystem::directory_iterator("."))
    CHECK((entry.path() == "./part-0" || entry.path().string().starts_with("./.")));
}

TEST_CASE("braces may hold a range of numbers") {
  const test::working_folder folder;
  for (const char* name : {"s-008.tar", "s-009.tar", "s-010.tar", "s-011.tar", "s-9.tar", "s-10.tar"})
    test::write_file(name, "x");
  CHECK(test::spaced(sl::list_files("s-{008..010}.tar")) == "s-008.tar s-009.tar s-010.tar");
  CHECK(test::spaced(sl::list_files("s-{9..10}.{tar,t*}")) == "s-9.tar s-10.tar");
  CHECK_FAILS("io_error: no file matches s-012.tar, of *", sl::list_files("s-{008..012}.tar"));
  CHECK_FAILS("invalid_argument: *over 1000000 patterns", sl::list_files("s-{0..99999999999}.tar"));
}
