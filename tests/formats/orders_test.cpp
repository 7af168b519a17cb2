#include "formats/parts.hpp"

TEST_CASE("checkpoints of shuffles, epochs, caches and read-ahead resume") {
  const std::vector<formats::named_pipeline> list{
      {"shuffle_replayed", [] { return iterate(sl::range(12) | sl::shuffle(4, {.seed = 1})); }},
      // After 64 draws for each slot, the positions are saved instead.
      {"shuffle_long_run",
       [] { return iterate(sl::range(272) | sl::shuffle(3, {.seed = 1, .reshuffle = true}) | sl::skip(260)); }},
      {"shuffle_twice", [] { return iterate(shuffled(12) | sl::shuffle(4, {.seed = 2})); }},
      {"shuffle_once",
       [] { return iterate(sl::range(8) | sl::shuffle(sl::everything, {.seed = 1, .reshuffle = false})); }},
      {"shuffle_no_seed", [] { return iterate(sl::range(8) | sl::shuffle(8)); }},
      {"shuffle_stream", [] { return iterate(stream(12) | sl::shuffle(4, {.seed = 1})); }},
      {"repeat", [] { return iterate(shuffled(5) | sl::repeat(3)); }},
      {"repeat_endless", [] { return iterate(shuffled(5) | sl::repeat() | sl::take(14)); }},
      // It fills in the first pass, and is full in the second.
      {"cache", [] { return iterate(shuffled(6) | sl::cache()); }},
      {"cache_spoiled", [] { return iterate(sl::range(6) | sl::map(times_ten{{1}}) | sl::cache()); }},
      {"prefetch_last", [] { return iterate(stream(12) | sl::shuffle(4, {.seed = 1}) | sl::prefetch(3)); }},
      {"prefetch_large_state", [] { return iterate(large_state() | sl::prefetch(8)); }},
      {"prefetch_repeat", [] { return iterate(shuffled(5) | sl::prefetch(3) | sl::repeat(3)); }},
      {"prefetch_shuffle", [] { return iterate(sl::range(12) | sl::prefetch(3) | sl::shuffle(4, {.seed = 1})); }},
      {"any_dataset_last", [] { return iterate(shuffled(6).create_handle()); }},
      {"any_dataset_repeat", [] { return iterate(shuffled(5).create_handle() | sl::repeat(3)); }},
      {"any_dataset_shuffle", [] { return iterate(sl::range(12).create_handle() | sl::shuffle(4, {.seed = 1})); }},
      {"any_dataset_of_stream_shuffle",
       [] { return iterate(stream(12).create_handle() | sl::shuffle(4, {.seed = 1})); }},
  };
  check_fixtures("orders", list);
}
