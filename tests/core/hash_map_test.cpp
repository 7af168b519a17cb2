#include <sluice/core/hash_map.hpp>

#include <map>

#include "support/test.hpp"

namespace {

/// Sends every key to the same few groups, so that they overflow.
struct crowding_hash {
  std::uint64_t operator()(const std::string& key) const { return sl::fingerprint64(key) >> 4U; }
};

template <class Hash>
void check_against_std_map() {
  sl::detail::hash_map<std::string, int, Hash> tested;
  std::map<std::string, int> expected;
  std::mt19937 random(1);
  for (int step = 1; step <= 20'000; ++step) {
    const std::string key = "a key too long to lie in its string " + std::to_string(random() % 600);
    auto* const found = tested.find(key);
    if ((found != nullptr) != expected.contains(key)) FAIL("step " << step);
    if (found != nullptr) {
      tested.erase(found);
      expected.erase(key);
    } else {
      tested.add(key, expected[key] = step);
    }
    if (step % 5000 != 0) continue;
    const auto copy = tested;
    tested.clear();
    CHECK(tested.find(key) == nullptr);
    tested = copy;
    std::map<std::string, int> held;
    for (const auto& each : tested) held.insert(each);
    CHECK(held == expected);
    CHECK(tested.size() == expected.size());
  }
}

}  // namespace

TEST_CASE("a hash_map agrees with std::map as keys come and go") {
  check_against_std_map<sl::detail::key_hash>();
  check_against_std_map<crowding_hash>();
}
