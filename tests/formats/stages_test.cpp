#include "formats/parts.hpp"

namespace {

/// Throws at 4.
struct not_thirds {
  bool operator()(std::int64_t x) const { return times_ten{{4}}(x) % 3 != 0; }
};
constexpr auto below_six = [](std::int64_t x) { return x < 6; };
constexpr auto running_sum = [](std::int64_t sum, std::int64_t x) { return std::pair(sum + x, sum); };

struct differences {
  struct pass {
    std::int64_t last = 0;
    std::optional<std::int64_t> next(auto& input) {
      const auto x = input.next();
      return x ? std::optional(*x - std::exchange(last, *x)) : std::nullopt;
    }
    void save(sl::state_writer& out) const { out.write(last); }
    void restore(sl::state_reader& in) { in.read(last); }
  };
  [[nodiscard]] static pass start() { return {}; }
};

}  // namespace

TEST_CASE("checkpoints of stages that take one element at a time resume") {
  const std::vector<formats::named_pipeline> list{
      {"map", [] { return iterate(sl::range(6) | sl::map(times_ten{{4}})); }},
      {"map_threads", [] { return iterate(sl::range(6) | sl::map(times_ten{{4}}, {.threads = 2})); }},
      {"random_map", [] { return iterate(sl::range(6) | sl::random_map(add_draw{}, {.seed = 1})); }},
      {"random_map_threads",
       [] { return iterate(sl::range(6) | sl::random_map(add_draw{}, {.seed = 1, .stream = 3, .threads = 2})); }},
      {"random_map_no_seed", [] { return iterate(sl::range(6) | sl::random_map(add_draw{})); }},
      {"filter", [] { return iterate(sl::range(12) | sl::filter(not_thirds{})); }},
      // The shuffle asks for many at once, so the filter holds those after its error.
      {"filter_holding",
       [] { return iterate(sl::range(12) | sl::filter(not_thirds{}) | sl::shuffle(8, {.seed = 1})); }},
      {"take_while", [] { return iterate(sl::range(9) | sl::take_while(below_six)); }},
      {"take", [] { return iterate(sl::range(9) | sl::take(5)); }},
      {"skip", [] { return iterate(sl::range(9) | sl::skip(3)); }},
      {"shard", [] { return iterate(sl::range(14) | sl::shard(3, 1)); }},
      // Also what `mpi_group::shuffle` builds.
      {"shard_evenly",
       [] { return iterate(sl::range(13) | sl::shuffle(sl::everything, {.seed = 1}) | sl::shard_evenly(3, 1)); }},
      {"split_first", [] { return iterate(sl::split(sl::range(12), 5, {.seed = 1}).first); }},
      {"split_second", [] { return iterate(sl::split(sl::range(12), 5, {.seed = 1}).second); }},
      {"concatenate", [] { return iterate(sl::range(3) | sl::concatenate(shuffled(6))); }},
      {"enumerate", [] { return iterate(sl::range(6) | sl::enumerate(5)); }},
      {"unique", [] { return iterate(sl::from_range(ints{3, 1, 3, 4, 1, 5, 4, 9, 3}) | sl::unique()); }},
      {"scan", [] { return iterate(sl::range(6) | sl::scan(std::int64_t{0}, running_sum)); }},
      {"custom_stage", [] { return iterate(shuffled(6) | sl::custom_stage(differences{})); }},
      {"profile", [] { return iterate(sl::range(8) | sl::profile(sl::profiler()) | sl::shuffle(4, {.seed = 1})); }},
      {"progress", [] { return iterate(shuffled(6) | sl::progress({.out = nullptr})); }},
      {.name = "permute", .build = [] { return iterate(sl::range(11) | sl::permute({.seed = 1})); }, .since = 2},
      {.name = "ignore_errors",
       .build = [] { return iterate(sl::range(6) | sl::map(times_ten{{4}}) | sl::ignore_errors()); },
       .since = 2},
  };
  check_fixtures("stages", list);
}
