#include "support/test.hpp"

namespace {

std::vector<std::uint32_t> words_of(sl::philox random, std::size_t count) {
  std::vector<std::uint32_t> words(count);
  std::ranges::generate(words, random);
  return words;
}

}  // namespace

TEST_CASE("philox gives TensorFlow's words") {
  STATIC_REQUIRE(std::uniform_random_bit_generator<sl::philox>);
  CHECK(words_of({0, 0}, 4) == std::vector<std::uint32_t>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(words_of({1, 2}, 5) == std::vector<std::uint32_t>{0xe73404cf, 0x8cedc5d3, 0x3f071736, 0x0a0afddd, 0xb7b4c173});
  CHECK(sl::philox(-1) == sl::philox(87654321, 2147483646));
}

TEST_CASE("discarding equals drawing") {
  const auto all = words_of(sl::philox(5), 12);
  for (std::size_t skipped = 0; skipped < all.size(); ++skipped) {
    sl::philox random(5);
    random.discard(skipped);
    CHECK(random() == all[skipped]);
  }
}

TEST_CASE("the vectorised generator equals the plain one, also where the counter carries") {
  for (const std::uint64_t first : {std::uint64_t{0}, std::uint64_t{0xFFFFFFFD}}) {
    std::array<std::uint32_t, 128> words{};
    sl::detail::philox_fill(0x1234567890, 0xFEDCBA9876, first, words);
    sl::philox random(0x1234567890, 0xFEDCBA9876);
    random.discard(4 * first);
    CHECK(std::vector(words.begin(), words.end()) == words_of(random, words.size()));
  }
}
