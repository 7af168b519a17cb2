// Batched look-ups beside a loop over Boost's flat map. In the `build` rows the checksum is bytes an entry.
#include "support/tables.hpp"

namespace {

template <class Key>
void compare(const std::string& name, std::int64_t size, std::int64_t universe, Key (*key)(std::int64_t)) {
  const bench::table_workload<Key> data(size, universe, key);
  data.add_lookups("lookup." + name, true);
  data.add_builds("lookup.build." + name);
}

}  // namespace

void bench::define_workload() {
  compare("string", 1'000'000, 1'111'111, random_word);
  compare("url", 1'000'000, 1'111'111, random_url);
  compare("int64", 4'000'000, 4'444'444, random_number);
}
