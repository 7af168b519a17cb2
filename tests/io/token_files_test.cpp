#include "support/files.hpp"
#include "support/suite.hpp"

namespace {

template <class T>
std::string stored(std::initializer_list<T> values) {
  return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}

std::string index_of(char type, std::initializer_list<std::int32_t> lengths,
                     std::initializer_list<std::int64_t> offsets, std::initializer_list<std::int64_t> documents) {
  return std::string("MMIDIDX\0\0", 9) + stored<std::uint64_t>({1}) + type +
         stored<std::uint64_t>({lengths.size(), documents.size()}) + stored(lengths) + stored(offsets) +
         stored(documents);
}

}  // namespace

TEST_CASE("token files have Megatron's layout") {
  const test::working_folder folder;
  sl::token_file_writer out("web", {.vocabulary_size = 50'257});
  out.write({1, 2, 50'256});
  out.write(std::vector<int>{});
  CHECK_FAILS("invalid_argument: token_file_writer: expected ids in [0, 50257), got 50257 in document 2",
              out.write({4, 50'257}));
  out.write(sl::arange(5, 7));
  CHECK(!std::filesystem::exists("web.bin"));
  out.close();
  CHECK_FAILS("failed_precondition: *closed*", out.write({1}));
  CHECK(test::read_file("web.bin") == stored<std::uint16_t>({1, 2, 50'256, 5, 6}));
  CHECK(test::read_file("web.idx") == index_of(8, {3, 0, 2}, {0, 6, 6}, {0, 1, 2, 3}));
  for (const char* const name : {"web", "web.bin", "web.idx", ".", "w*"})
    CHECK_READS("[1, 2, 50256] [] [5, 6]", sl::token_documents(name));
  CHECK_READS("[1, 2, 50256] [50256, 5, 6]", sl::token_windows<3>("web.bin", {.stride = 2}));
  CHECK_READS("[1, 2] [50256, 5]", sl::token_windows("web", 2));
  CHECK_FAILS("invalid_argument: *its ids are uint16, but .type is int32",
              sl::token_windows<3>("web", {.type = sl::dtype::int32}));
  test::check_source(
      [](const test::setup&) -> test::text_dataset { return sl::token_documents("web") | sl::map(test::as_text{}); });

  sl::token_file_writer wide("wide");
  wide.write({70'000});
  wide.close();
  CHECK(test::read_file("wide.idx") == index_of(4, {1}, {0}, {0, 1}));
  CHECK_READS("[1, 2, 50256] [] [5, 6] [70000]", sl::token_documents("*.bin"));
}

TEST_CASE("a document may be several sequences, and damage is an error") {
  const test::working_folder folder;
  const std::string index = index_of(5, {1, 1, 1}, {0, 8, 16}, {0, 2, 3});
  test::write_file("a.idx", index);
  test::write_file("a.bin", stored<std::int64_t>({7, 8, std::int64_t{1} << 31U}));
  CHECK_MATCHES(read_with_errors(sl::token_documents("a")), "[7, 8] <data_loss: token_documents: a.bin: *above 2^31*>");
  for (std::size_t size = 0; size < index.size(); ++size) {
    test::write_file("a.idx", index.substr(0, size));
    CHECK_FAILS("data_loss: token_documents: a.idx: *cut*", sl::token_documents("a"));
  }
  test::write_file("a.idx", index_of(5, {1, 1, 1}, {0, 8, 8}, {0, 2, 3}));
  CHECK_FAILS("data_loss: *a.idx: the index is damaged", sl::token_documents("a"));
  test::write_file("a.idx", index);
  test::write_file("a.bin", stored<std::int64_t>({7, 8}));
  CHECK_FAILS("data_loss: *a.bin: it is cut*", sl::token_documents("a"));
}

TEST_CASE("a bare file needs its type, unless it has llm.c's header") {
  const test::working_folder folder;
  const std::string ids = stored<std::uint16_t>({1, 2, 3, 4, 5});
  test::write_file("train.bin", ids);
  CHECK_READS("[1, 2] [3, 4]", sl::token_windows<2>("train.bin", {.type = sl::dtype::uint16}));
  CHECK_FAILS("invalid_argument: token_windows: train.bin: *give .type*", sl::token_windows<2>("train.bin"));
  CHECK_FAILS("data_loss: *it is cut*", sl::token_windows<2>("train.bin", {.type = sl::dtype::int32}));
  test::write_file("train.bin", stored<std::int32_t>({20240520, 1, 5}) + std::string(1012, '\0') + ids);
  CHECK_READS("[1, 2] [3, 4]", sl::token_windows<2>("train.bin"));
}
