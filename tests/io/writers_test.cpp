#include <sys/stat.h>

#include <functional>

#include "support/files.hpp"
#include "support/test.hpp"

namespace {

/// Calls `check(write)` for each of the library's writers, in an empty folder.
void for_each_writer(const std::function<void(void (*)(const std::string&))>& check) {
  using name = const std::string&;
  for (const auto write : {+[](name path) { sl::save(path, 1); }, +[](name path) { sl::write_npy(path, 1); },
                           +[](name path) { sl::write_vocabulary(path, std::vector<std::string>{"a"}); },
                           +[](name path) { sl::tfrecord_writer(path).close(); }}) {
    const test::working_folder folder;
    check(write);
  }
}

struct stat status_of(const char* name) {
  struct stat status{};
  REQUIRE(::stat(name, &status) == 0);
  return status;
}

}  // namespace

TEST_CASE("writers keep a file's mode and owner") {
  for_each_writer([](auto write) {
    test::write_file("usual", "");
    write("a");
    CHECK(status_of("a").st_mode == status_of("usual").st_mode);
    if (::geteuid() == 0) REQUIRE(::chown("a", 1234, 5678) == 0);
    for (const mode_t mode : {0600U, 0666U, 0444U, 0750U}) {
      REQUIRE(::chmod("a", mode) == 0);
      const struct stat before = status_of("a");
      write("a");
      const struct stat after = status_of("a");
      CHECK((after.st_mode == before.st_mode && after.st_uid == before.st_uid && after.st_gid == before.st_gid));
    }
  });
}

TEST_CASE("what will replace a private file is private while it is written") {
  const test::working_folder folder;
  test::write_file("a", "");
  REQUIRE(::chmod("a", 0600) == 0);
  const sl::tfrecord_writer writer("a");
  for (const auto& entry : std::filesystem::directory_iterator("."))
    CHECK(entry.status().permissions() == std::filesystem::perms(0600));
}

TEST_CASE("writers write through symbolic links") {
  namespace fs = std::filesystem;
  for_each_writer([](auto write) {
    write("plain");
    test::write_file("disk/old", "old");
    fs::create_directory("links");
    fs::create_symlink("../disk/old", "links/first");
    fs::create_symlink(fs::absolute("links/first"), "second");
    fs::create_symlink("../disk/new", "links/ahead");
    fs::create_symlink("loop", "loop");
    write("second");
    write("links/ahead");
    CHECK_FAILS("io_error: *: loop: cannot open*", write("loop"));
    for (const char* name : {"links/first", "second", "links/ahead", "loop"}) CHECK(fs::is_symlink(name));
    for (const char* name : {"disk/old", "disk/new"}) CHECK(test::read_file(name) == test::read_file("plain"));
  });
}

TEST_CASE("writers replace only plain files") {
  namespace fs = std::filesystem;
  for_each_writer([](auto write) {
    REQUIRE(::mkfifo("pipe", 0600) == 0);
    fs::create_symlink("pipe", "link");
    fs::create_directory("folder");
    for (const std::string name : {"pipe", "link", "folder"})
      CHECK_FAILS("io_error: *: " + name + ": it is not a plain file*", write(name));
    CHECK((fs::is_fifo("pipe") && fs::is_symlink("link") && fs::is_directory("folder")));
    CHECK(std::distance(fs::directory_iterator("."), {}) == 3);
    CHECK_FAILS("io_error: *: none/a: cannot open: No such*", write("none/a"));
    write(std::string(255, 'n'));
    CHECK(fs::exists(std::string(255, 'n')));
  });
}
