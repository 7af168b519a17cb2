// Where TensorFlow is wrong or unhelpful: a case for each row of the table in docs/lookup.md.
#include "support/files.hpp"
#include "support/test.hpp"

namespace {

using number_table = sl::hash_table<std::int64_t, std::int64_t>;

void fill(const number_table& table, const ints& keys, const ints& values) {
  sl::lookup_table_tensor_initializer(keys, values).initialize(table);
}

template <class Value>
sl::hash_table<std::string, Value> from_columns(const std::string& text) {
  test::write_file("t.txt", text);
  return {sl::lookup_table_text_file_initializer<std::string, Value>("t.txt", 0, 1), Value{}};
}

}  // namespace

TEST_CASE("initialising again compares the contents") {
  const number_table table(-1);
  fill(table, {1, 2}, {10, 20});
  fill(table, {2, 1}, {20, 10});
  CHECK_FAILS("failed_precondition: *other entries", fill(table, {1, 2}, {10, 21}));
  CHECK(table.lookup(2) == 20);
}

TEST_CASE("a failed initialisation leaves nothing") {
  const number_table table(-1);
  CHECK_FAILS("failed_precondition: *", fill(table, {1, 2, 2}, {1, 2, 3}));
  CHECK(table.size() == 0);
  CHECK_FAILS("failed_precondition: lookup: the table is not initialized", table.lookup(1));
  fill(table, {5}, {6});
  CHECK_SHOWS("[-1, 6]", table.lookup({1, 5}));
}

TEST_CASE("a file is read every time, without its byte-order mark") {
  const test::working_folder folder;
  CHECK(from_columns<int>("a\t1").lookup("a") == 1);
  CHECK(from_columns<int>("\xEF\xBB\xBF"
                          "a\t2")
            .lookup("a") == 2);
}

TEST_CASE("empty tensors and files make empty tables") {
  const test::working_folder folder;
  const number_table table(-1);
  CHECK_FAILS("failed_precondition: *", table.export_entries());
  fill(table, {}, {});
  CHECK(table.lookup(0) == -1);
  CHECK_SHOWS("{keys: [], values: []}", from_columns<int>("").export_entries());
}

TEST_CASE("buckets test for presence, and refuse ids that would collide") {
  CHECK(sl::vocabulary_table(sl::index_table_from_tensor({"a", "b"}, 0), 3).lookup("a") == 0);
  const number_table table(-1);
  fill(table, {7, 8}, {0, 2});
  CHECK_FAILS("invalid_argument: *the key 8 has the id 2*", sl::vocabulary_table(table, 1));
}

TEST_CASE("NaN agrees with NaN, and a bad number names its file, line and column") {
  const test::working_folder folder;
  CHECK(from_columns<float>("a\tnan\na\tnan\n").size() == 1);
  CHECK_FAILS(R"(invalid_argument: *t.txt: line 2: column 1: "1e99" does not fit in float32)",
              from_columns<float>("a\t1\nb\t1e99"));
  CHECK_FAILS(R"(invalid_argument: *line 1: column 1: expected float32, got "0x10")", from_columns<float>("a\t0x10"));
  CHECK_FAILS(R"(failed_precondition: *t.txt: the key "a" is repeated on lines 1 and 3*)",
              from_columns<int>("a\t1\nb\t2\na\t3"));
}

TEST_CASE("any hashable key goes with any value") {
  const test::working_folder folder;
  CHECK(sl::index_table_from_tensor(std::vector{5, 6}).lookup(6) == 1);
  CHECK(from_columns<bool>("a\ttrue").lookup("a"));
  CHECK(sl::index_table_from_tensor(std::vector{0.5, 1.5}).lookup(1.5) == 1);
  sl::mutable_hash_table<std::string, std::string> names("?");
  names.insert("a", "b");
  CHECK_SHOWS(R"(sparse[3]{[0]: "b", [2]: "?"})",
              names.lookup(sl::sparse_tensor<std::string, 1>({{0}, {2}}, {"a", "z"}, {3})));
  sl::mutable_hash_table<std::pair<int, int>, float> grid(0);
  grid.insert(std::pair(1, 2), 3);
  CHECK(grid.lookup(std::pair(1, 2)) == 3);
}
