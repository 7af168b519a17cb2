#include "support/files.hpp"
#include "support/test.hpp"

#include <list>
#include <thread>

namespace {

using words = std::vector<std::string>;
using id_table = sl::hash_table<std::string, std::int64_t>;

template <class Key>
void check_against_a_map(const std::vector<Key>& universe) {
  for (const std::size_t count :
       {std::size_t{0}, std::size_t{1}, std::size_t{13}, std::size_t{839}, universe.size() / 2}) {
    const auto table = sl::index_table_from_tensor(std::span(universe).first(count));
    const auto found = table.lookup(universe);
    const auto positions = counting<index_t, dyn>(universe.size());
    CHECK(sl::all(found == sl::where(positions < count, positions, -1)));
    const auto [keys, values] = table.export_entries();
    CHECK(keys.size() == static_cast<index_t>(count));
    CHECK(sl::all(table.lookup(keys) == values));
  }
}

}  // namespace

TEST_CASE("tables of every fullness find exactly their keys") {
  ints wide;
  std::vector<std::int16_t> narrow;
  words texts;
  for (int i = 0; i < 6000; ++i) {
    wide.push_back(std::int64_t{i - 20} * (std::int64_t{1} << 32));
    narrow.push_back(static_cast<std::int16_t>(i - 20));
    // Every length, each with a change in every place.
    texts.emplace_back(static_cast<std::size_t>(1 + (i % 40)), '\0');
    texts.back()[static_cast<std::size_t>(i / 40) % texts.back().size()] = static_cast<char>(1 + (i / 40));
  }
  texts[0] = "";
  check_against_a_map(wide);
  check_against_a_map(narrow);
  check_against_a_map(texts);
}

TEST_CASE("keys of any kind give values of their shape") {
  const auto table = sl::index_table_from_tensor({"a", "b"});
  CHECK(table.lookup("b") == 1);
  CHECK(is<sl::tensor<index_t, 2>>(table.lookup(std::array{"b", "z"})));
  CHECK_SHOWS("[1, -1]", table.lookup({"b", "z"}));
  CHECK_SHOWS("[[1], [0]]", table.lookup(std::list<std::vector<std::string_view>>{{"b"}, {"a"}}));
  CHECK_SHOWS("[0]", table.lookup(std::variant<words, std::array<const char*, 1>>(words{"a"})));
  CHECK_SHOWS("sparse[9]{[3]: -1}", table.lookup(sl::sparse_tensor<std::string, 1>({{3}}, {"z"}, {9})));
  CHECK_FAILS("invalid_argument: lookup: expected keys of string, got int32[1]",
              table.lookup(sl::any_tensor(counting<int, 1>())));
}

TEST_CASE("the tensor initializer has the reference's members") {
  const sl::lookup_table_tensor_initializer initializer(Eigen::Vector2i(5, 6), std::vector{0.5f, 1.5f});
  STATIC_REQUIRE(sl::table_initializer<decltype(initializer), sl::hash_table<int, float>>);
  STATIC_REQUIRE(!sl::table_initializer<decltype(initializer), sl::hash_table<int, double>>);
  STATIC_REQUIRE(sl::table_initializer<sl::lookup_table_text_file_initializer<int, float>, sl::hash_table<int, float>>);
  CHECK_SHOWS("([5, 6], [0.5, 1.5])", std::tuple(initializer.keys(), initializer.values()));
  CHECK((initializer.keys_data_type() == sl::dtype::int32 && initializer.values_data_type() == sl::dtype::float32));
  CHECK_FAILS(R"(failed_precondition: mine: the key "a" is repeated at positions 0 and 2, with the values 1 and 3)",
              sl::lookup_table_tensor_initializer(words{"a", "b", "a"}, ints{1, 2, 3}).initialize(id_table(0), "mine"));
}

TEST_CASE("a pipeline shares its table, and threads read it while it is restored") {
  const test::working_folder folder;
  id_table table(-1);
  const auto ids =
      sl::from_range(words{"a b", "b z"}) | sl::map(sl::split_words) | sl::map(table, {.threads = 2}) | sl::batch(2);
  sl::lookup_table_tensor_initializer(words{"a", "b"}, ints{0, 1}).initialize(table);
  CHECK_READS("[[0, 1], [1, -1]]", ids);

  sl::save("a.ckpt", sl::index_table_from_tensor({"z", "b"}));
  std::jthread reader([=] {
    while (table.lookup("z") != 0) std::this_thread::yield();
  });
  sl::restore("a.ckpt", table);
  CHECK_READS("[[-1, 1], [1, 0]]", ids);
}

TEST_CASE("tables save and restore, and refuse another kind") {
  const test::working_folder folder;
  const sl::vocabulary_table vocabulary(sl::index_table_from_tensor({"a", "b"}), 5);
  sl::mutable_hash_table<std::int64_t, sl::tensor<float, 2>> vectors({-1, -1});
  vectors.insert({7, 8}, {{1, 2}, {3, 4}});
  sl::save("a.ckpt", vocabulary, vectors);

  sl::vocabulary_table<std::string> served(5);
  sl::vocabulary_table<std::string> other(6);
  sl::mutable_hash_table<std::int64_t, sl::tensor<float, 2>> restored({0, 0});
  CHECK_FAILS("invalid_argument: *6 buckets*5 buckets*", sl::restore("a.ckpt", other, restored));
  CHECK(restored.size() == 0);
  sl::restore("a.ckpt", served, restored);
  CHECK_SHOWS(to_string(vocabulary.lookup({"b", "zebra"})), served.lookup({"b", "zebra"}));
  CHECK_SHOWS("[[3, 4], [0, 0]]", restored.lookup({8, 9}));
}

TEST_CASE("a mutable table reuses rows, and takes a default for each key") {
  sl::mutable_hash_table<std::string, std::int64_t> table(-1);
  table.insert({"a", "b", "c"}, {1, 2, 3});
  table.remove("a");
  table.insert("d", 4);
  table.insert("e", 5);
  CHECK_SHOWS("[-1, 2, 3, 4, 5]", table.lookup({"a", "b", "c", "d", "e"}));
  CHECK_SHOWS("[10, 2]", table.lookup({"a", "b"}, {10, 20}));
  CHECK_FAILS("invalid_argument: insert: *[2]*got [1]", table.insert(words{"x", "y"}, ints{1}));
  CHECK(table.size() == 4);
}

TEST_CASE("a vocabulary is built, written and read back") {
  const test::working_folder folder;
  const auto tokens = sl::from_range(words{"The cat, the DOG", "a dog <unk> b"}) | sl::map([](std::string_view line) {
                        return sl::split_words(line, {.separators = ",", .lowercase = true});
                      });
  const auto vocabulary = sl::build_vocabulary(tokens, {.top_k = 4, .reserved = {"<pad>", "<unk>"}});
  CHECK_SHOWS(R"(["<pad>", "<unk>", "dog", "the", "a", "b"])", vocabulary);
  CHECK_SHOWS(R"(["dog", "the"])", sl::build_vocabulary(tokens, {.min_count = 2}));
  sl::write_vocabulary("v.txt", vocabulary);
  CHECK(test::read_file("v.txt") == "<pad>\n<unk>\ndog\nthe\na\nb\n");
  CHECK(sl::index_table_from_file("v.txt", -1, {.offset = 10}).lookup("dog") == 12);
  CHECK_FAILS("invalid_argument: write_vocabulary: token 1*", sl::write_vocabulary("v.txt", {"a", "b\nc"}));
  CHECK_SHOWS(R"(["a", "é", "水", "🌊"])", sl::split_characters("aé水🌊"));
  CHECK_FAILS("invalid_argument: split_characters: byte 1 *", sl::split_characters("a\xC0\x80"));
}

TEST_CASE("tensor initializers compare and print") {
  const sl::lookup_table_tensor_initializer first(std::vector<std::string>{"a"}, ints{1});
  CHECK(first == sl::lookup_table_tensor_initializer(std::vector<std::string>{"a"}, ints{1}));
  CHECK(first != sl::lookup_table_tensor_initializer(std::vector<std::string>{"a"}, ints{2}));
  std::ostringstream out;
  out << first;
  CHECK(out.str() == R"(lookup_table_tensor_initializer(["a"], [1]))");
}

TEST_CASE("hashed_cross gives TensorFlow's ids") {
  const auto recorded =
      sl::csv_dataset(SLUICE_TESTS "/lookup/crosses.csv", sl::column<"word", std::string>().or_default(""),
                      sl::columns<"numbers", index_t, 4>("number"));
  CHECK(sl::count(recorded) == 24);
  for (const auto& [word, numbers] : recorded) {
    CHECK(sl::hashed_cross(numbers(1), word, numbers(0)) == numbers(2));
    CHECK(sl::hashed_cross(numbers(1), numbers(0), word, word) == numbers(3));
  }
  CHECK(sl::hashed_cross(1000, "Oslo", std::vector{3, -1})(1) == sl::hashed_cross(1000, "Oslo", index_t{-1}));
  CHECK_FAILS("*a number of buckets above 0*", sl::hashed_cross(0, 1, 2));
}
