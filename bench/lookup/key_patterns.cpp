// Keys with patterns beside random ones, and building ten times the keys.
#include "support/tables.hpp"

void bench::define_workload() {
  using numbers = table_workload<std::int64_t>;
  using words = table_workload<std::string>;
  constexpr std::int64_t size = 1'000'000;
  constexpr std::int64_t universe = 1'111'111;
  numbers(size, universe, random_number).add_lookups("key_patterns.random");
  numbers(size, universe, [](std::int64_t i) { return i; }).add_lookups("key_patterns.sequential");
  numbers(size, universe, [](std::int64_t i) { return i << 12; }).add_lookups("key_patterns.stride_2^12");
  numbers(size, universe, [](std::int64_t i) { return i << 40; }).add_lookups("key_patterns.stride_2^40");
  // Each beside random keys of its own length.
  words(size, universe, [](std::int64_t i) {
    return (random_word(i) + std::to_string(hash(1, i))).substr(0, 15);
  }).add_lookups("key_patterns.random_15");
  words(size, universe, [](std::int64_t i) {
    return "user_id" + std::to_string(10'000'000 + i);
  }).add_lookups("key_patterns.prefix_15");
  words(size, universe, [](std::int64_t i) {
    return (random_word(i) + std::to_string(hash(1, i)) + std::to_string(hash(2, i))).substr(0, 36);
  }).add_lookups("key_patterns.random_36");
  words(size, universe, [](std::int64_t i) {
    return "https://example.com/catalog/" + std::to_string(10'000'000 + i);
  }).add_lookups("key_patterns.prefix_36");
  for (const std::int64_t count : {size, 10 * size}) {
    numbers(count, 0, random_number).add_builds("key_patterns.build.int64_" + std::to_string(count));
    words(count, 0, random_word).add_builds("key_patterns.build.string_" + std::to_string(count));
  }
}
