#pragma once
#include <sluice/core/files/file.hpp>
#include <sluice/core/fingerprint.hpp>
#include <sluice/core/ranges.hpp>
#include <sluice/data/node/digest.hpp>
#include <sluice/io/patterns.hpp>
#include <sluice/io/text/number.hpp>

// The files that a reader is given, in their order.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// Runs of digits compare as numbers, so part 2 comes before part 10.
inline bool natural_less(std::string_view a, std::string_view b) {
  const auto take_part = [](std::string_view& text) {
    if (!is_digit(text[0])) return std::exchange(text, text.substr(1)).substr(0, 1);
    while (text.size() > 1 && text[0] == '0' && is_digit(text[1])) text.remove_prefix(1);
    const std::size_t length = std::min(text.find_first_not_of("0123456789"), text.size());
    return std::exchange(text, text.substr(length)).substr(0, length);
  };
  std::string_view x = a;
  std::string_view y = b;
  while (!x.empty() && !y.empty()) {
    const std::string_view p = take_part(x);
    const std::string_view q = take_part(y);
    if (p != q) return is_digit(p[0]) && is_digit(q[0]) && p.size() != q.size() ? p.size() < q.size() : p < q;
  }
  return x.empty() && y.empty() ? a < b : x.empty();
}

/// `list_files`. Readers take the empty markers too, which give no rows: their checkpoints count files by place.
SLUICE_ON_DEMAND
SLUICE_COLD std::vector<std::string> find_files(const path& pattern, bool empty_markers) {
  const std::string& given = pattern.name;
  struct stat status{};
  const bool exists = ::stat(given.c_str(), &status) == 0;
  if (exists && !S_ISDIR(status.st_mode)) return {given};
  const std::string wanted = exists ? escape_glob(given) + (given.ends_with('/') ? "*" : "/*") : given;
  file_finder finder(empty_markers);
  std::vector<std::string> names = finder.find(wanted);  // A folder's name may itself hold braces.
  const bool literal_braces = !names.empty();
  for (const std::string& choice : expand_braces(wanted)) {
    if (choice == wanted) continue;
    const std::vector<std::string> found = finder.find(choice);
    if (found.empty() && !literal_braces && !has_wildcard(choice))
      fail<io_error>("no file matches ", choice, ", of ", given);
    names.insert(names.end(), found.begin(), found.end());
  }
  if (names.empty()) fail<io_error>("no file matches ", given);
  std::sort(names.begin(), names.end(), natural_less);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}
SLUICE_PRECOMPILE(find_files);

}  // namespace detail

/// The files that match a pattern such as `train/**/*.{jpg,png}`, or those in a folder, in natural order: part 2
/// before part 10. Hidden files, markers such as `_SUCCESS` and what a killed writer left are passed over. No match,
/// or a folder that cannot be read, throws `io_error`.
SLUICE_ON_DEMAND
[[nodiscard]] std::vector<std::string> list_files(const detail::path& pattern) {
  return detail::find_files(pattern, false);
}

namespace detail {

/// A parameter that takes a path, a pattern, a folder, or a list of these, which keeps its order.
struct file_list {
  std::vector<std::string> names;

  template <std::convertible_to<path> Pattern>
  file_list(const Pattern& pattern) : names(find_files(pattern, true)) {}
  SLUICE_ON_DEMAND
  file_list(std::initializer_list<path> patterns) { add(patterns); }
  template <std::ranges::input_range Patterns>
    requires(!std::convertible_to<Patterns, path> && std::convertible_to<std::ranges::range_value_t<Patterns>, path>)
  file_list(const Patterns& patterns) {
    add(patterns);
  }

  [[nodiscard]] std::uint64_t hash_of_names() const {
    std::uint64_t hash = 0;
    for (const std::string& name : names) hash = combine_hashes(hash, fingerprint64(name));
    return hash;
  }

private:
  void add(const auto& patterns) {
    for (const auto& pattern : patterns) {
      for (std::string& name : find_files(pattern, true)) names.push_back(std::move(name));
    }
  }
};

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
