#pragma once
#include "support/huge_pages.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

// The baselines for lookup tables, built from tensors of keys and values.
namespace bench {

template <class Key>
using boost_map = boost::unordered_flat_map<Key, std::int64_t, boost::hash<Key>, std::equal_to<Key>,
                                            huge_page_allocator<std::pair<const Key, std::int64_t>>>;

template <class Key>
struct boost_table {
  boost_map<Key> map;

  boost_table(const auto& keys, const auto& values) {
    map.reserve(static_cast<std::size_t>(keys.size()));
    for (std::int64_t i = 0; i < keys.size(); ++i) map.emplace(keys(i), values(i));
  }
};

/// A long `std::string` keeps its characters in a small allocation, which gets no huge pages. This packs them all
/// into one buffer, as sluice does.
struct packed_boost_table {
  std::vector<char, huge_page_allocator<char>> characters;
  boost_map<std::string_view> map;

  packed_boost_table(const auto& keys, const auto& values) {
    std::size_t bytes = 0;
    for (const auto& key : keys) bytes += key.size();
    characters.resize(bytes);
    map.reserve(static_cast<std::size_t>(keys.size()));
    char* next = characters.data();
    for (std::int64_t i = 0; i < keys.size(); ++i) {
      const std::size_t length = keys(i).copy(next, keys(i).size());
      map.emplace(std::string_view(next, length), values(i));
      next += length;
    }
  }
  packed_boost_table(const packed_boost_table&) = delete;
  packed_boost_table& operator=(const packed_boost_table&) = delete;
};

}  // namespace bench
