#pragma once
#include <sluice/core/files/file.hpp>
#include <sluice/core/fingerprint.hpp>
#include <sluice/core/ranges.hpp>
#include <sluice/data/node/digest.hpp>
#include <sluice/data/runtime/lane_sharing.hpp>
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

/// In no order. Each question to a store takes a while, so a name is taken for a file, a folder or a pattern by its
/// look.
template <class Later = void>
std::vector<std::string> find_urls(const std::string& given, bool empty_markers) {
  const bool was_listed = listed_files<Later>::digest(given).has_value();
  const std::vector<std::string> choices = was_listed ? std::vector{given} : expand_braces(given);
  const bool is_web = scheme_of(given).starts_with("http");
  file_finder finder(empty_markers);
  early_files<Later> early(choices.size() > 1 ? choices : std::span<const std::string>(), 1);
  std::vector<std::string> names;
  for (const std::string& choice : choices) {
    early.before_next();
    const bool is_pattern =
        has_wildcard(is_web ? shown_name(choice).substr(origin_of(shown_name(choice)).size()) : choice);
    const bool may_be_file = was_listed || is_web || (!choice.ends_with('/') && choice.find('*') == std::string::npos);
    if (const auto status = may_be_file ? file_finder::examine(choice) : std::nullopt;
        status && S_ISREG(status->st_mode)) {
      names.push_back(choice);
      continue;
    }
    std::vector<std::string> found;
    if (is_pattern || !is_web || choice.ends_with('/'))
      found = is_pattern ? finder.find(choice) : finder.files_in(with_final_slash(choice));
    if (found.empty() && !is_pattern) fail<io_error>("no file matches ", shown_name(choice));
    names.insert(names.end(), found.begin(), found.end());
  }
  return names;
}

/// In no order.
SLUICE_ON_DEMAND
std::vector<std::string> find_paths(const std::string& given, bool empty_markers) {
  struct stat status{};
  const bool exists = ::stat(given.c_str(), &status) == 0;
  if (exists && !S_ISDIR(status.st_mode)) return {given};
  file_finder finder(empty_markers);
  if (exists) return finder.files_in(with_final_slash(given));
  std::vector<std::string> names = finder.find(given);  // A folder's name may itself hold braces.
  const bool literal_braces = !names.empty();
  for (const std::string& choice : expand_braces(given)) {
    if (choice == given) continue;
    const std::vector<std::string> found = finder.find(choice);
    if (found.empty() && !literal_braces && !has_wildcard(choice))
      fail<io_error>("no file matches ", choice, ", of ", given);
    names.insert(names.end(), found.begin(), found.end());
  }
  return names;
}

/// `list_files`. Readers take the empty markers too, which give no rows: their checkpoints count files by place.
SLUICE_ON_DEMAND
SLUICE_COLD std::vector<std::string> find_files(const path& pattern, bool empty_markers) {
  const std::string& given = pattern.name;
  std::vector<std::string> names = is_url(given) ? find_urls(given, empty_markers) : find_paths(given, empty_markers);
  if (names.empty()) fail<io_error>("no file matches ", shown_name(given));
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

/// The files that some patterns match.
struct found_files {
  std::vector<std::string> patterns;
  std::vector<std::string> names;
  std::uint64_t hash_of_names = 0;
};

/// The lanes of a job get one list between them.
template <class Later = void>
SLUICE_COLD std::shared_ptr<const found_files> find_all_files(const std::vector<std::string>& patterns) {
  using list = deferred<found_files, Later>;
  const auto find = [&] {
    const auto found = std::make_shared<list>(list{patterns, {}});
    early_files<Later> early(patterns.size() > 1 ? patterns : std::span<const std::string>(), 1);
    for (const std::string& pattern : patterns) {
      early.before_next();
      for (std::string& name : find_files(pattern, true)) found->names.push_back(std::move(name));
    }
    for (const std::string& name : found->names)
      found->hash_of_names = combine_hashes(found->hash_of_names, fingerprint64(name));
    return std::shared_ptr<const list>(found);
  };
  // Comparing a long list is quicker than hashing it.
  const auto known =
      shared_by_lanes<list>(patterns.empty() ? "" : join(patterns.size(), patterns.front(), patterns.back()), find);
  return known->patterns == patterns ? known : find();
}
SLUICE_PRECOMPILE(find_all_files);

/// A parameter that takes a path, a pattern, a folder, or a list of these, which keeps its order.
class file_list {
public:
  template <std::convertible_to<path> Pattern>
  file_list(const Pattern& pattern) : found_(find_all_files({path(pattern).name})) {}
  SLUICE_ON_DEMAND
  file_list(std::initializer_list<path> patterns) : found_(find(patterns)) {}
  template <std::ranges::input_range Patterns>
    requires(!std::convertible_to<Patterns, path> && std::convertible_to<std::ranges::range_value_t<Patterns>, path>)
  file_list(const Patterns& patterns) : found_(find(patterns)) {}

  [[nodiscard]] const std::vector<std::string>& names() const { return found_->names; }
  [[nodiscard]] std::uint64_t hash_of_names() const { return found_->hash_of_names; }

private:
  template <class Patterns>
  static std::shared_ptr<const found_files> find(const Patterns& patterns) {
    if constexpr (std::same_as<Patterns, std::vector<std::string>>) {
      return find_all_files(patterns);
    } else {
      std::vector<std::string> texts;
      for (const auto& pattern : patterns)
        texts.push_back(path(pattern).name);  // NOLINT(performance-inefficient-vector-operation): it may have no size
      return find_all_files(texts);
    }
  }

  std::shared_ptr<const found_files> found_;
};

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
