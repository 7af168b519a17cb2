#pragma once
#include <sluice/core/files/replacement_file.hpp>
#include <sluice/io/text/number.hpp>

#include <dirent.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

// Finds the files that a pattern matches. It is not glob(3), which has no `**` and passes over some folders that it
// may not enter.
namespace sluice::inline SLUICE_ABI::detail {

inline std::string with_final_slash(const std::string& folder) {
  return folder.empty() || folder.ends_with('/') ? folder : folder + '/';
}

/// A pattern that matches only this name.
inline std::string escape_glob(std::string_view name) {
  std::string pattern;
  for (const char c : name) {
    if (std::string_view("*?[{\\").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

/// The first of `marks` from `from` on that is neither escaped nor inside brackets, or else the pattern's size.
inline std::size_t find_mark(std::string_view pattern, std::string_view marks, std::size_t from = 0) {
  for (; from < pattern.size() && marks.find(pattern[from]) == std::string_view::npos; ++from) {
    if (pattern[from] == '\\') {
      ++from;
    } else if (pattern[from] == '[') {
      const std::size_t end = pattern.find_first_of("]/", from + 2);
      if (end != std::string_view::npos && pattern[end] == ']') from = end;
    }
  }
  return std::min(from, pattern.size());
}

inline bool has_wildcard(std::string_view pattern) { return find_mark(pattern, "*?[") < pattern.size(); }

inline constexpr std::size_t most_patterns = 1'000'000;

/// The numbers that `000..146` stands for, with any zeros in front. Nothing if the text is no such range.
SLUICE_ON_DEMAND
std::vector<std::string> numbers_in(std::string_view range) {
  const std::size_t dots = range.find("..");
  if (dots == std::string_view::npos || range.find_first_not_of("0123456789.") != std::string_view::npos) return {};
  const std::array ends{range.substr(0, dots), range.substr(dots + 2)};
  index_t first = 0;
  index_t last = 0;
  if (!parse_short_number(ends[0], first) || !parse_short_number(ends[1], last)) return {};
  if (last < first) std::swap(first, last);
  if (to_size(last - first) >= most_patterns) fail("list_files: {", range, "} gives over ", most_patterns, " patterns");
  const auto is_padded = [](std::string_view end) { return end.size() > 1 && end[0] == '0'; };
  const std::size_t width = is_padded(ends[0]) || is_padded(ends[1]) ? std::max(ends[0].size(), ends[1].size()) : 0;
  std::vector<std::string> numbers;
  for (; first <= last; ++first) {
    std::string& digits = numbers.emplace_back(join(first));
    digits.insert(0, width - std::min(width, digits.size()), '0');
  }
  return numbers;
}

/// The pattern with each choice of one pair of braces. Nothing if no pair holds a comma or a range.
SLUICE_ON_DEMAND
std::vector<std::string> choices_of(const std::string& pattern) {
  std::vector<std::vector<std::size_t>> open;  // Where each brace opened, and its commas.
  for (std::size_t at = 0; (at = find_mark(pattern, "{,}", at)) < pattern.size(); ++at) {
    if (pattern[at] == '{') open.emplace_back();
    if (open.empty()) continue;
    std::vector<std::size_t>& cuts = open.back();
    cuts.push_back(at);
    if (pattern[at] != '}') continue;
    std::vector<std::string> choices;
    for (std::size_t i = 1; i < cuts.size(); ++i)
      choices.push_back(pattern.substr(cuts[i - 1] + 1, cuts[i] - cuts[i - 1] - 1));
    if (choices.size() == 1) choices = numbers_in(choices[0]);
    for (std::string& each : choices) each = join(pattern.substr(0, cuts[0]), each, pattern.substr(at + 1));
    if (!choices.empty()) return choices;
    open.pop_back();
  }
  return {};
}

/// The patterns that one with braces stands for.
SLUICE_ON_DEMAND
std::vector<std::string> expand_braces(const std::string& pattern) {
  std::vector<std::string> done;
  // Each with the product of the choices that led to it, which shows early that there will be too many.
  for (std::vector left{std::pair(pattern, std::size_t{1})}; !left.empty();) {
    auto [next, ways] = std::move(left.back());
    left.pop_back();
    const std::vector<std::string> choices = choices_of(next);
    for (std::size_t i = choices.size(); i-- > 0;) left.emplace_back(choices[i], ways * choices.size());
    if (choices.empty()) done.push_back(std::move(next));
    if (std::max(ways, done.size() + left.size()) > most_patterns)
      fail("list_files: ", pattern, ": its braces give over ", most_patterns, " patterns");
  }
  return done;
}
SLUICE_PRECOMPILE(expand_braces);

/// What Hadoop and Spark leave beside their parts. Other names with an underscore, such as `_DSC1.jpg`, are data.
inline bool is_marker(const std::string& path) {
  const char* const name = path.c_str() + (path.rfind('/') + 1);
  const std::array markers{"_SUCCESS",   "_metadata",       "_common_metadata",  "_temporary",
                           "_delta_log", "_started_[0-9]*", "_committed_[0-9]*", "_committed_vacuum[0-9]*"};
  return *name == '_' &&
         std::any_of(markers.begin(), markers.end(), [&](const char* each) { return ::fnmatch(each, name, 0) == 0; });
}

/// A template, so that only its users compile it.
template <std::same_as<std::string> Name>
class basic_file_finder {
public:
  using paths = std::vector<Name>;
  using listed = listed_files<deferred<void, Name>>;

  /// With `empty_markers`, a wildcard matches a marker that holds nothing.
  explicit basic_file_finder(bool empty_markers) : empty_markers_(empty_markers) {}

  /// In no order, and perhaps more than once. Braces are ordinary characters here.
  SLUICE_COLD paths find(std::string_view pattern) {
    paths folders{is_url(pattern) ? join(origin_of(pattern), '/') : ""};
    pattern.remove_prefix(std::min(folders[0].size(), pattern.size()));
    for (std::size_t end = 0; (end = pattern.find('/')) != std::string_view::npos; pattern.remove_prefix(end + 1))
      folders = step(folders, std::string(pattern.substr(0, end)), true);
    return pattern.empty() ? paths{} : step(folders, std::string(pattern), false);
  }

  /// With a final slash, as `folder` must have.
  paths folders_in(const std::string& folder) { return match({folder}, "*", true); }

  /// A folder's files, and those of the `key=value` folders into which Spark and Hive divide a table.
  paths files_in(const std::string& folder) {
    paths found = match({folder}, "*", false);
    for (const std::string& part : match({folder}, "?*=*", true)) {
      for (std::string& name : files_in(part)) found.push_back(std::move(name));
    }
    return found;
  }

  /// Nothing if there is no such file. Any other failure could hide files, so it throws.
  static std::optional<struct stat> examine(const std::string& name) {
    struct stat status{};
    if (is_url(name)) {
      const auto found = on_behalf_of("list_files", [&] { return file_system_of(name).stat(name); });
      if (!found) return std::nullopt;
      if (!found->is_folder) listed::note(name, *found);
      status.st_mode = found->is_folder ? S_IFDIR : S_IFREG;
      status.st_size = static_cast<off_t>(found->size);
      return status;
    }
    if (::stat(name.empty() ? "." : name.c_str(), &status) == 0) return status;
    if (errno != ENOENT && errno != ENOTDIR && errno != ELOOP && errno != ENAMETOOLONG) refuse(name, "examine");
    return std::nullopt;
  }

private:
  struct entry {
    std::string name;
    unsigned char type;
  };

  struct open_folder {
    explicit open_folder(const std::string& name) : handle(::opendir(name.c_str())) {}
    open_folder(const open_folder&) = delete;
    open_folder& operator=(const open_folder&) = delete;
    ~open_folder() {
      if (handle != nullptr) ::closedir(handle);
    }

    DIR* handle;
  };

  [[noreturn]] static void refuse(const std::string& name, const char* action) {
    const int code = errno;
    fail<io_error>("list_files: ", name, ": cannot ", action, ": ", std::generic_category().message(code));
  }

  static bool is_folder(const std::string& name, unsigned char type) {
    if (type != DT_LNK && type != DT_UNKNOWN) return type == DT_DIR;
    const auto status = examine(name);
    return status && S_ISDIR(status->st_mode);
  }

  /// The files, or the folders with a final slash, that one part of a pattern matches.
  paths step(const paths& folders, const std::string& part, bool wants_folders) {
    std::size_t star = find_mark(part, "*");
    while (star < part.size() && part[star + 1] != '*') star = find_mark(part, "*", star + 1);
    if (star == part.size()) return match(folders, part, wants_folders);
    if (part.find_first_not_of('*') == std::string::npos)
      return wants_folders ? descend(folders) : match(descend(folders), "*", false);
    // `a**b` is `a*b` or `a*/**/*b`.
    const std::string before = part.substr(0, star + 1);
    const std::string after = part.substr(std::min(part.find_first_not_of('*', star), part.size()));
    paths found = match(folders, before + after, wants_folders);
    for (std::string& deeper : step(descend(match(folders, before, true)), '*' + after, wants_folders))
      found.push_back(std::move(deeper));
    return found;
  }

  paths match(const paths& folders, const std::string& part, bool wants_folders) {
    paths found;
    const auto add = [&](const std::string& name, unsigned char type) {
      if (is_folder(name, type) == wants_folders) found.push_back(wants_folders ? name + '/' : name);
    };
    if (has_wildcard(part)) {
      for (const std::string& folder : folders) {
        for (const entry& each : entries_of(folder)) {
          if (matches(part, folder, each.name)) add(folder + each.name, each.type);
        }
      }
      return found;
    }
    std::string name = part;
    for (std::size_t at = 0; (at = name.find('\\', at)) != std::string::npos; ++at) name.erase(at, 1);
    for (const std::string& folder : folders) {
      if (is_url(folder) && wants_folders) {  // A store need not have a folder for what is in it.
        add(folder + name, DT_DIR);
        continue;
      }
      // A broken link is listed, so that opening it fails.
      if (struct stat link{}; name.empty() || examine(folder + name) || ::lstat((folder + name).c_str(), &link) == 0)
        add(folder + name, DT_UNKNOWN);
    }
    return found;
  }

  /// Like a hidden file, a marker or a writer's leftover is matched only by a part that spells out what makes it one.
  [[nodiscard]] bool matches(const std::string& part, const std::string& folder, const std::string& name) const {
    if (::fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) != 0) return false;
    if (is_temporary_name(name)) return part.find(".tmp") != std::string::npos;
    if (part.starts_with('_') || !is_marker(name)) return true;
    const auto status = examine(folder + name);
    return empty_markers_ && status && S_ISREG(status->st_mode) && status->st_size == 0;
  }

  /// These folders and all below them. Links are followed last, and only to a folder that is not yet among them.
  paths descend(const paths& roots) {
    std::map<Name, bool> seen;
    paths all;
    paths links;
    const auto add = [&](const std::string& folder) {
      if (is_url(folder)) return all.push_back(folder);
      const auto status = examine(folder);
      if (status && seen.emplace(identity_of(*status), true).second) all.push_back(folder);
    };
    for (const std::string& root : roots) add(root);
    for (std::size_t next = 0; next < all.size(); ++next) {
      const std::string folder = all[next];  // NOLINT(performance-unnecessary-copy-initialization): `all` grows
      for (const entry& each : entries_of(folder)) {
        if (each.type == DT_REG || !matches("*", folder, each.name) || !is_folder(folder + each.name, each.type))
          continue;
        each.type == DT_LNK ? links.push_back(folder + each.name + '/') : add(folder + each.name + '/');
      }
      if (next + 1 < all.size()) continue;
      for (const std::string& link : std::exchange(links, {})) add(link);
    }
    return all;
  }

  /// Each folder is read once, and sorted so that every machine takes the same of two links.
  const std::vector<entry>& entries_of(const std::string& folder) {
    const auto [place, is_new] = listings_.try_emplace(folder);
    std::vector<entry>& entries = place->second;
    if (!is_new) return entries;
    entries = is_url(folder) ? list_url(folder) : list_path(folder.empty() ? "." : folder);
    std::sort(entries.begin(), entries.end(), [](const entry& a, const entry& b) { return a.name < b.name; });
    return entries;
  }

  static std::vector<entry> list_url(const std::string& folder) {
    std::vector<entry> entries;
    for (const file_info& each : on_behalf_of("list_files", [&] { return file_system_of(folder).list(folder); })) {
      if (!each.is_folder) listed::note(folder + each.name, each);
      entries.push_back({each.name, static_cast<unsigned char>(each.is_folder ? DT_DIR : DT_REG)});
    }
    return entries;
  }

  static std::vector<entry> list_path(const std::string& name) {
    std::vector<entry> entries;
    const open_folder listing(name);
    if (listing.handle == nullptr) refuse(name, "read the folder");
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this listing
    for (const dirent* next = nullptr; errno = 0, (next = ::readdir(listing.handle)) != nullptr;) {
      const std::string_view found = next->d_name;
      if (found != "." && found != "..") entries.push_back({std::string(found), next->d_type});
    }
    if (errno != 0) refuse(name, "read the folder");
    return entries;
  }

  bool empty_markers_;
  std::map<Name, std::vector<entry>> listings_;
};

using file_finder = basic_file_finder<std::string>;

}  // namespace sluice::inline SLUICE_ABI::detail
