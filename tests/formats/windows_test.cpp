#include "formats/parts.hpp"

namespace {

auto overlapping() { return sl::window(3, {.shift = 2}); }
auto windows() { return sl::range(16) | overlapping(); }

struct first_and_last {
  std::int64_t operator()(const auto& window) const { return (100 * window[0]) + window[window.size() - 1]; }
};
struct starts_off_thirds {
  bool operator()(const auto& window) const { return window[0] % 3 != 0; }
};

}  // namespace

TEST_CASE("checkpoints of windows resume") {
  const std::vector<formats::named_pipeline> list{
      {"adjacent", [] { return iterate(sl::range(14) | sl::window(3)); }},
      {"shift_below_size", [] { return iterate(windows()); }},
      {"shift_above_size", [] { return iterate(sl::range(21) | sl::window(2, {.shift = 5})); }},
      {"stride", [] { return iterate(sl::range(12) | sl::window(3, {.shift = 2, .stride = 2})); }},
      {"drop_remainder", [] { return iterate(sl::range(12) | sl::window(4, {.shift = 2, .drop_remainder = true})); }},
      {"drop_remainder_gaps",
       [] { return iterate(sl::range(23) | sl::window(2, {.shift = 5, .stride = 3, .drop_remainder = true})); }},
      {"too_short", [] { return iterate(sl::range(2) | sl::window(4, sl::drop_remainder)); }},
      {"after_skip", [] { return iterate(sl::range(16) | sl::skip(3) | overlapping()); }},
      {"after_take", [] { return iterate(sl::range(16) | sl::take(11) | overlapping()); }},
      {"after_zip", [] { return iterate(sl::zip_shortest(sl::range(10), sl::range(20, 40)) | overlapping()); }},
      {"after_map", [] { return iterate(sl::range(12) | sl::map(times_ten{{5}}) | overlapping()); }},
      {"after_shuffle", [] { return iterate(shuffled(12) | overlapping()); }},
      {"after_stream", [] { return iterate(stream(12) | overlapping()); }},
      {"then_shuffle", [] { return iterate(windows() | sl::shuffle(3, {.seed = 1})); }},
      {"then_shuffle_all", [] { return iterate(windows() | sl::shuffle(sl::everything, {.seed = 1})); }},
      {"then_map_shuffle", [] { return iterate(windows() | sl::map(first_and_last{}) | sl::shuffle(3, {.seed = 1})); }},
      {"then_filter", [] { return iterate(windows() | sl::filter(starts_off_thirds{})); }},
      {"then_padded_batch", [] { return iterate(windows() | sl::padded_batch(3)); }},
  };
  check_fixtures("windows", list);
}
