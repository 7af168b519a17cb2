#pragma once
#include "support/boost_tables.hpp"
#include "support/workloads.hpp"

#include <malloc.h>

namespace bench {

inline std::int64_t random_number(std::int64_t i) { return static_cast<std::int64_t>(hash(7, i)); }

inline std::string random_word(std::int64_t i) {
  std::string word;
  for (auto digits = static_cast<std::uint64_t>(i); word.size() < 16; digits /= 26) {
    if (word.size() == 5) digits = hash(6, i);
    word += static_cast<char>('a' + (digits % 26));
  }
  return word.substr(0, static_cast<std::size_t>(5 + below(5, i, 12)));
}

/// From 20 to 80 bytes: one of 1000 hosts, a path, and five letters that make it unique.
inline std::string random_url(std::int64_t i) {
  std::string url = "http://" + random_word(below(40, i, 1000)).substr(0, 3) + ".com/";
  for (std::int64_t j = 0, length = below(41, i, 61); j < length; ++j)
    url += j % 8 == 7 ? '/' : static_cast<char>('a' + below(42, (64 * i) + j, 26));
  return url + random_word(i).substr(0, 5);
}

template <class Key>
class table_workload {
  static constexpr bool has_strings = std::is_same_v<Key, std::string>;

public:
  table_workload(std::int64_t size, std::int64_t universe, Key (*key)(std::int64_t))
      : keys_(sl::zeros<Key, sl::dyn>(size)),
        values_(sl::zeros<std::int64_t, sl::dyn>(size)),
        queries_(sl::zeros<Key, sl::dyn>(universe > 0 ? 4'000'000 : 0)) {
    for (std::int64_t i = 0; i < size; ++i) keys_(i) = key(values_(i) = i);
    for (std::int64_t q = 0; q < queries_.size(); ++q)
      queries_(q) = key(below(8, q, static_cast<std::uint64_t>(universe)));
  }

  void add_lookups(const std::string& name, bool with_boost = false) const {
    add_loop(name, "sluice", [table = ours()](const auto& batch) { return table.lookup(batch); });
    if (!with_boost) return;
    add_boost_loop<boost_table<Key>>(name, "boost_flat_map");
    if constexpr (has_strings) add_boost_loop<packed_boost_table>(name, "boost_flat_map_packed");
  }

  void add_builds(const std::string& name) const {
    add_build(name, "sluice", [*this] { return ours(); });
    add_build(name, "boost_flat_map", [*this] { return boost_table<Key>(keys_, values_); });
    if constexpr (has_strings)
      add_build(name, "boost_flat_map_packed", [*this] { return packed_boost_table(keys_, values_); });
  }

private:
  [[nodiscard]] sl::hash_table<Key, std::int64_t> ours() const {
    return {sl::lookup_table_tensor_initializer(keys_, values_), -1};
  }

  template <class Table>
  void add_boost_loop(const std::string& name, const char* peer) const {
    const auto table = std::make_shared<const Table>(keys_, values_);
    add_loop(name, peer, [table, out = sl::zeros<std::int64_t, 4096>()](const auto& batch) {
      std::transform(batch.begin(), batch.end(), out.begin(), [&map = table->map](const Key& key) {
        const auto place = map.find(key);
        return place == map.end() ? -1 : place->second;
      });
      return sl::slice<0>(out, 0, batch.size());
    });
  }

  void add_loop(const std::string& name, const char* peer, const auto& look_up) const {
    const auto pass = [queries = queries_, look_up](const auto& consume) {
      for (std::int64_t first = 0; first < queries.size(); first += 4096)
        consume(look_up(sl::slice<0>(queries, first, std::min<std::int64_t>(4096, queries.size() - first))));
    };
    add_batches({name, peer, queries_.size()}, pass,
                [](const auto& values) { return static_cast<double>(sl::sum(values)); });
  }

  void add_build(const std::string& name, const char* peer, const auto& build) const {
    const auto bytes_an_entry = [build, size = keys_.size()] {
      const auto in_use = [] { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd); };
      const double before = in_use();
      const auto table = build();
      return (in_use() - before) / static_cast<double>(size);
    };
    add({name, peer, keys_.size()}, bytes_an_entry, [build] { benchmark::DoNotOptimize(build()); });
  }

  sl::tensor<Key, sl::dyn> keys_;
  sl::tensor<std::int64_t, sl::dyn> values_;
  sl::tensor<Key, sl::dyn> queries_;
};

}  // namespace bench
