#include "allocation/heap.hpp"
#include "support/files.hpp"
#include "support/test.hpp"

TEST_CASE("reading a file takes flat memory, and nothing is allocated for a row") {
  const test::working_folder folder;
  const auto table = [](std::size_t rows) {
    std::string text = "x,y,note\n";
    while (rows-- > 0) text += R"(1.5,2.5,"a ""quoted"" note",)" + std::string(500, ' ') + '\n';
    test::write_file("a.csv", text);
    return sl::csv_dataset("a.csv", sl::columns<"x", float, dyn>("x", 2)) | sl::batch(20);
  };
  const std::size_t small = test::peak_of_pass(table(2500));
  CHECK(test::peak_of_pass(table(25'000)) <= small + (small / 20));
  CHECK(test::steady_allocations(table(10'000), 200) == 0);
}

TEST_CASE("past a limit, the refusal allocates little") {
  const test::working_folder folder;
  std::string huge;
  sl::detail::append_little(huge, std::uint64_t{1} << 40U);
  sl::detail::append_little(huge, sl::detail::masked_crc32c(huge));
  test::write_file("a.tfrecord", huge);
  // NOLINTNEXTLINE(bugprone-string-constructor)
  test::write_file("a.txt", test::gzip(std::string(20'000'000, 'x')));
  const test::heap_use heap;
  CHECK_MATCHES(read_with_errors(sl::tfrecord_dataset("a.tfrecord")), "<*max_record_bytes*>");
  CHECK_MATCHES(read_with_errors(sl::text_line_dataset("a.txt", {.max_record_bytes = 1000})), "<*max_record_bytes*>");
  CHECK(heap.peak() < 300'000);
}
