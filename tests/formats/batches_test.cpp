#include "formats/parts.hpp"

namespace {

constexpr auto ragged_row = [](std::int64_t x) { return sl::full<std::int64_t, dyn>(x, 1 + (x % 4)); };
auto ragged() { return sl::range(13) | sl::map(ragged_row); }
constexpr auto row_length = [](const auto& row) { return row.size(); };

}  // namespace

TEST_CASE("checkpoints of batches resume") {
  const std::vector<formats::named_pipeline> list{
      {"batch", [] { return iterate(sl::range(14) | sl::map(times_ten{}) | sl::batch(3)); }},
      {"batch_static", [] { return iterate(sl::range(14) | sl::batch<3>(sl::drop_remainder)); }},
      // After the first error it holds good rows and the second error.
      {"batch_holding", [] { return iterate(sl::range(14) | sl::map(times_ten{{5, 7}}) | sl::batch(4)); }},
      {"batch_threads",
       [] {
         return iterate(stream(14) | sl::shuffle(4, {.seed = 1}) |
                        sl::batch(3, {.drop_remainder = true, .threads = 2}));
       }},
      {"batch_threads_large_state", [] { return iterate(large_state() | sl::batch(2, {.threads = 2})); }},
      {"unbatch", [] { return iterate(ragged() | sl::unbatch()); }},
      {"padded_batch", [] { return iterate(ragged() | sl::padded_batch(3)); }},
      {"bucket_by_sequence_length",
       [] { return iterate(ragged() | sl::bucket_by_sequence_length(row_length, {2, 4}, {3, 2, 2})); }},
      {"batch_by_tokens",
       [] {
         return iterate(ragged() | sl::batch_by_tokens(row_length, 8, sl::pad_to_longest(), {.boundaries = {3}}));
       }},
  };
  check_fixtures("batches", list);
}
