#include "support/files.hpp"
#include "support/test.hpp"

#include <map>

namespace {

/// Only what a file system must have.
struct in_memory : sl::file_system {
  struct source : sl::file_source {
    explicit source(std::string text) : bytes(std::move(text)) {}
    [[nodiscard]] std::uint64_t size() const override { return bytes.size(); }
    [[nodiscard]] std::string version() const override { return bytes.substr(0, 8); }
    void read_at(std::uint64_t offset, std::span<char> out) override { bytes.copy(out.data(), out.size(), offset); }

    std::string bytes;
  };

  std::vector<sl::file_info> list(const std::string& folder) override {
    std::vector<sl::file_info> found;
    for (const auto& [url, bytes] : files) {
      if (url.starts_with(folder)) found.push_back({url.substr(folder.size()), bytes.size(), bytes.substr(0, 8)});
    }
    return found;
  }
  std::optional<sl::file_info> stat(const std::string& url) override {
    if (!files.contains(url)) return std::nullopt;
    return sl::file_info{url, files.at(url).size(), files.at(url).substr(0, 8)};
  }
  std::unique_ptr<sl::file_source> open(const std::string& url) override {
    if (!files.contains(url)) throw sl::io_error(url + ": it is not there");
    return std::make_unique<source>(files.at(url));
  }

  std::map<std::string, std::string> files;
};

}  // namespace

TEST_CASE("a registered file system serves readers, patterns and checkpoints") {
  const test::working_folder folder;
  CHECK_FAILS("io_error: *memory://a/b: no file system reads memory://*remote.hpp*",
              sl::text_line_dataset("memory://a/b"));
  const auto system = std::make_shared<in_memory>();
  system->files = {{"memory://a/part-10", "c\n"}, {"memory://a/part-2", test::gzip("a\nb\n")}};
  sl::register_file_system("memory", system);

  const auto open = [] { return sl::text_line_dataset("memory://a/part-*").create_initializable_iterator(); };
  auto first = open();
  first.initialize();
  CHECK(first.next() == "a");
  sl::save("state", first);
  auto second = open();
  sl::restore("state", second);
  CHECK(test::spaced(test::places(second)) == R"("b" "c")");

  system->files["memory://a/part-10"] = "d\n";
  auto third = open();
  CHECK_FAILS("invalid_argument: restore: *", sl::restore("state", third));
  CHECK_FAILS("io_error: read_file: memory://a/x: it is not there", sl::read_file("memory://a/x"));
  CHECK_FAILS("io_error: save: memory://a/x: this file system can only be read", sl::save("memory://a/x", 1));
  CHECK_FAILS("invalid_argument: register_file_system: *", sl::register_file_system("memory://", system));
}
