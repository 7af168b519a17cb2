#include "support/files.hpp"
#include "support/suite.hpp"

namespace {

auto shuffled_lines(const std::string& name) { return sl::text_line_dataset(name) | sl::shuffle(3, {.seed = 2}); }

auto lines_of_job(index_t lane_count, index_t ranks, index_t rank) {
  const auto lane_of = [](index_t lane, index_t lanes) {
    return sl::shard_files("parts", shuffled_lines, lane, lanes, {.seed = 1});
  };
  return sl::distribute(lane_of, {.lanes = lane_count, .ranks = ranks, .rank = rank});
}

}  // namespace

TEST_CASE("the lanes read every line once an epoch, with more files than lanes or fewer") {
  const test::working_folder folder;
  std::filesystem::create_directory("parts");
  test::write_file("parts/_SUCCESS", "");
  std::multiset<std::string> expected;
  for (int part = 0; part < 5; ++part) {
    std::string text;
    for (int line = 0; line < 7; ++line) text += *expected.insert(std::to_string((10 * part) + line)) + '\n';
    test::write_file("parts/" + std::to_string(part), text);
  }
  for (const index_t lanes : {2, 4, 6, 12}) {
    const std::array ranks{lines_of_job(lanes, 2, 0), lines_of_job(lanes, 2, 1)};
    std::set<std::set<std::string>> shares;
    for (int epoch = 0; epoch < 4; ++epoch) {
      std::set<std::string> first;
      for (const std::string& line : ranks[0]) CHECK(first.insert(line).second);
      std::multiset<std::string> found(first.begin(), first.end());
      for (const std::string& line : ranks[1]) found.insert(line);
      CHECK(found == expected);
      shares.insert(first);
    }
    CHECK(shares.size() > 1);
  }
  test::check_source([](const test::setup&) -> test::text_dataset { return lines_of_job(6, 2, 1); });
  CHECK_FAILS("invalid_argument: shard_files: expected a lane in [0, 2), got 2",
              sl::shard_files("parts", shuffled_lines, 2, 2));
}

TEST_CASE("read_file gives a file's bytes and its name") {
  const test::working_folder folder;
  test::write_file("a.gz", test::gzip("text"));
  CHECK(sl::read_file("a.gz") == test::gzip("text"));
  CHECK(sl::read_file("a.gz").path == "a.gz");
  CHECK(sl::read_file("/dev/null").empty());
  CHECK_FAILS("data_loss: read_file: /dev/zero: *max_bytes, which is 100",
              sl::read_file("/dev/zero", {.max_bytes = 100}));
  CHECK_FAILS("io_error: read_file: b: cannot open*", sl::read_file("b"));
}
