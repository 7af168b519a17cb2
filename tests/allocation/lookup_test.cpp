#include "allocation/heap.hpp"
#include "support/test.hpp"

TEST_CASE("looking up strings copies none of them") {
  const std::string word(100, 'w');
  const auto table = sl::index_table_from_tensor({word});
  const std::vector<std::vector<std::string_view>> views{{word, word}, {word, word}};
  const auto look = [&] {
    return sl::sum(table.lookup(views)) + sl::sum(table.lookup(views[0])) + table.lookup(word.c_str());
  };
  CHECK(look() == 0);
  const test::heap_use heap;
  (void)look();
  CHECK(heap.allocations() == 0);
}
