#include "support/files.hpp"
#include "support/test.hpp"

namespace {

const std::string_view two_by_two_int16("\0\0\x0b\2\0\0\0\2\0\0\0\2\0\1\1\0\xff\xff\0\4", 20);

std::string idx_error(std::string_view bytes) {
  test::write_file("a.idx", bytes);
  return test::error_of([] { (void)sl::read_idx<std::int16_t, dyn, 2>("a.idx"); });
}

}  // namespace

TEST_CASE("IDX files are read plain or gzipped, whatever their name") {
  const test::working_folder folder;
  for (const std::string& bytes : {std::string(two_by_two_int16), test::gzip(two_by_two_int16)}) {
    test::write_file("a.idx", bytes);
    CHECK_SHOWS("[[1, 256], [-1, 4]]", sl::read_idx<std::int16_t, dyn, 2>(std::filesystem::path("a.idx")));
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      CHECK_MATCHES(idx_error(bytes.substr(0, size)), "data_loss: read_idx: a.idx: the file is cut*");
    }
  }
}

TEST_CASE("a mistyped IDX file is refused with both types") {
  const test::working_folder folder;
  test::write_file("a.idx", two_by_two_int16);
  CHECK_FAILS("invalid_argument: read_idx: a.idx: expected uint8[?, 2], but the file holds int16[2, 2]",
              sl::read_idx<std::uint8_t, dyn, 2>("a.idx"));
  CHECK_FAILS("invalid_argument: *expected int16[?], but*", sl::read_idx<std::int16_t, dyn>("a.idx"));
  CHECK_MATCHES(idx_error("x,y\n1,2\n"), "data_loss: *not an IDX file*");
  CHECK_MATCHES(idx_error(std::string(two_by_two_int16) + "x"), "data_loss: *more bytes follow*");
  CHECK_FAILS("io_error: read_idx: none.idx: cannot open*", sl::read_idx<float, 1>("none.idx"));
}

TEST_CASE("the real Fashion-MNIST labels are read") {
  const auto labels = sl::read_idx<std::uint8_t, dyn>("/usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz");
  CHECK(labels.size() == 10'000);
  CHECK(sl::sum(labels) == 45'000);
}
