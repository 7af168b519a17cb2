#pragma once
#include <sluice/core/meta.hpp>

#include <string>

// A parameter that takes a file's name in any of the usual types.
namespace sluice::inline SLUICE_ABI::detail {

/// A parameter that takes a string or a `std::filesystem::path`, without the cost of including the latter.
struct path {
  std::string name;

  template <text Name>
  path(const Name& given) : name(std::string_view(given)) {}
  template <class Path>
    requires(!text<Path>) && requires(const Path& given) { std::string(given.native()); }
  path(const Path& given) : name(given.native()) {}
};

}  // namespace sluice::inline SLUICE_ABI::detail
