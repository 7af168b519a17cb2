#include <sys/stat.h>
#include <unistd.h>

#include <future>
#include <thread>

#include "support/files.hpp"
#include "support/test.hpp"

namespace {

/// A pipe with no name, as a shell's.
class test_pipe {
public:
  test_pipe() { REQUIRE(::pipe(ends_.data()) == 0); }
  test_pipe(const test_pipe&) = delete;
  test_pipe& operator=(const test_pipe&) = delete;
  ~test_pipe() {
    close();
    ::close(ends_[0]);
  }

  [[nodiscard]] std::string path() const { return "/dev/fd/" + std::to_string(ends_[0]); }
  void write(std::string_view bytes) const {
    if (::write(ends_[1], bytes.data(), bytes.size()) != std::ssize(bytes)) throw std::runtime_error("cannot write");
  }
  void close() { ::close(std::exchange(ends_[1], -1)); }

private:
  std::array<int, 2> ends_{};
};

/// Each piece must give an element before the next is written. A read that waits for more never returns.
void check_arrival(const auto& open, const std::vector<std::string>& pieces, const std::vector<std::string>& wanted) {
  test_pipe pipe;
  const auto dataset = open(pipe.path());
  auto pass = dataset.pass();
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    pipe.write(pieces[i]);
    CHECK(pass.next() == wanted[i]);
  }
  pipe.close();
  CHECK(!pass.next());
}

auto lines_of(const std::string& path) { return sl::text_line_dataset(path); }

}  // namespace

TEST_CASE("a pipe's records arrive as they are written") {
  using namespace std::string_literals;
  check_arrival(lines_of, {"\n", "a\nb", "c\n"}, {"", "a", "bc"});
  check_arrival(lines_of, {"ab\n", "c\n"}, {"ab", "c"});
  check_arrival(lines_of, {"\xEF\xBB\xBFx\n", "y\n"}, {"x", "y"});
  check_arrival(lines_of, {"\xFF\xFEx\0\n\0y"s, "\0\n\0"s}, {"x", "y"});
  check_arrival(lines_of, {test::gzip("a\n"), test::gzip("b\n")}, {"a", "b"});
  const test::working_folder folder;
  sl::tfrecord_writer("a").write("r");
  const std::string record = test::read_file("a");
  check_arrival([](const auto& path) { return sl::tfrecord_dataset(path); }, {record, record}, {"r", "r"});
}

TEST_CASE("a pipe gives what a file would, however its bytes are parted") {
  const test::working_folder folder;
  sl::philox random(1);
  std::string text;
  for (std::size_t line = 0; line < 3000; ++line)
    text += std::string(line == 1000 ? 700'000 : random() % 200, static_cast<char>('a' + (line % 26))) + '\n';
  test::write_file("a", text);
  const auto wanted = test::places(lines_of("a").pass());
  for (const std::string& bytes : {text, test::gzip(text)}) {
    test_pipe pipe;
    const std::jthread writer([&] {
      for (std::size_t at = 0, size = 1; at < bytes.size(); at += size, size = 1 + (random() % (at < 20 ? 2 : 900)))
        pipe.write(std::string_view(bytes).substr(at, size));
      pipe.close();
    });
    const auto copy = [](std::string_view line) { return std::string(line); };
    CHECK(test::places((lines_of(pipe.path()) | sl::map(copy, {.threads = 2})).pass()) == wanted);
  }
}

TEST_CASE("a second pass over a pipe is an error") {
  const std::string refusal = "<failed_precondition: text_line_dataset: *: it is a pipe, which can be read only once*>";
  test_pipe pipe;
  pipe.write("a\nb\n");
  pipe.close();
  CHECK_MATCHES(read_with_errors(lines_of(pipe.path()) | sl::repeat(2)), R"("a" "b" )" + refusal);
  CHECK_MATCHES(read_with_errors(lines_of(pipe.path())), refusal);

  const test::working_folder folder;
  REQUIRE(::mkfifo("named", 0600) == 0);
  for (int round = 0; round < 2; ++round) {  // Each new writer can have a new dataset.
    const std::jthread writer([] { sl::detail::file("test", "named", O_WRONLY).write("c\n"); });
    const auto lines = lines_of("named");
    CHECK_READS(R"("c")", lines);
    CHECK_MATCHES(read_with_errors(lines), refusal);
  }

  test_pipe cached;
  cached.write("d\n");
  cached.close();
  CHECK_READS(R"("d" "d")", lines_of(cached.path()) | sl::cache() | sl::repeat(2));
}

TEST_CASE("dropping a pass ends its wait for a pipe") {
  const test::working_folder folder;
  REQUIRE(::mkfifo("no_writer", 0600) == 0);
  test::write_file("first.txt", "whole\n");
  const test_pipe idle;
  idle.write("hal");
  for (const std::string& path : {idle.path(), std::string("no_writer")}) {
    const auto lines = sl::text_line_dataset({std::string("first.txt"), path}) | sl::prefetch(2);
    CHECK(lines.pass().next() == "whole");
  }
}
