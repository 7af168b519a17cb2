#include "formats/parts.hpp"

namespace {

constexpr auto few = [](std::int64_t x) { return sl::range(10 * x, (10 * x) + (3 * x % 7)); };
constexpr auto few_shuffled = [](std::int64_t x) { return few(x) | sl::shuffle(3, {.seed = x}); };
constexpr auto lines_of = [](std::int64_t x) { return sl::text_line_dataset(x == 1 ? "lines.txt.gz" : "lines.txt"); };
constexpr auto lane_of_shuffle = [](index_t lane, index_t lanes) { return shuffled(14) | sl::shard(lanes, lane); };

/// Every inner dataset is the same shuffle, whose epochs go on from one to the next.
struct captured_shuffle {
  decltype(shuffled(0)) inner = shuffled(4);
  auto operator()(std::int64_t) const { return inner; }
};

}  // namespace

TEST_CASE("checkpoints of flat_map and interleave resume") {
  const std::vector<formats::named_pipeline> list{
      {"flat_map", [] { return iterate(sl::range(6) | sl::flat_map(few)); }},
      {"interleave", [] { return iterate(sl::range(6) | sl::interleave(few, 3, 2)); }},
      {.name = "interleave_inner_shuffle",
       .build = [] { return iterate(sl::range(6) | sl::interleave(few_shuffled, 3, 2)); },
       .draws_since = 2},
      // Version 1 saves the epochs of a captured shuffle only while an inner dataset is open.
      {.name = "interleave_captured_shuffle",
       .build = [] { return iterate(sl::range(3) | sl::interleave(captured_shuffle{}, 2)); },
       .next_pass_since = 2},
      {"interleave_files", [] { return iterate(sl::range(3) | sl::interleave(lines_of, 2, 2)); }},
      {.name = "interleave_threads",
       .build = [] { return iterate(sl::range(6) | sl::interleave(few, 3, 2, {.threads = 2})); },
       .since = 2},
      {.name = "distribute",
       .build = [] { return iterate(sl::distribute(lane_of_shuffle, {.lanes = 4, .ranks = 2, .rank = 1})); },
       .since = 2},
  };
  check_fixtures("nested", list);
}
