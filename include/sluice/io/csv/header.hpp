#pragma once
#include <sluice/io/csv/cells.hpp>
#include <sluice/io/csv/options.hpp>

#include <map>

// Finds columns by name in a header, in one pass and without holding its cells.
namespace sluice::inline SLUICE_ABI::detail {

/// Without case, a leading `#`, spaces, underscores and hyphens.
inline std::string folded_name(std::string_view name) {
  std::string key;
  for (std::size_t at = name.size() > 1 && name[0] == '#' ? 1 : 0; at < name.size(); ++at) {
    const auto next = static_cast<unsigned char>(at + 1 < name.size() ? name[at + 1] : 0);
    if (name[at] == '\xC2' && next == 0xA0) {  // A no-break space.
      ++at;
    } else if (name[at] == '\xC3' && next >= 0x80 && next <= 0x9E) {  // An accented capital.
      key += {name[at++], static_cast<char>(next + 0x20)};
    } else if (!is_space(name[at]) && name[at] != '_' && name[at] != '-') {
      key += to_lower(name[at]);
    }
  }
  return key;
}

struct header_match {
  /// Where each request's run begins.
  std::vector<std::size_t> starts;
  std::size_t names_found = 0;
  /// Why the header will not do.
  std::string fault;
};

/// A name matches exactly or, if no cell does, loosely. The header's first cell stands above the column `first`.
template <std::same_as<csv_request> Request>
header_match match_header(const std::vector<Request>& requests, std::string_view header, const csv_syntax& syntax,
                          std::size_t first) {
  std::multimap<std::string, std::size_t> wanted;
  for (std::size_t r = 0; r < requests.size(); ++r) {
    if (requests[r].source.header) wanted.emplace(folded_name(*requests[r].source.header), r);
  }
  std::vector<std::vector<std::size_t>> exact(requests.size());
  std::vector<std::vector<std::size_t>> loose(requests.size());
  std::string names;
  std::size_t width = 0;
  (void)syntax.each_cell(header, [&](std::size_t column, const csv_cell& cell) {
    const std::string name = syntax.text_of(cell);
    if (column < 30) names += join(column == 0 ? "" : ", ", excerpt(name));
    for (auto [at, end] = wanted.equal_range(folded_name(name)); at != end; ++at) {
      std::vector<std::size_t>& places = (name == requests[at->second].source.header ? exact : loose)[at->second];
      if (places.size() < 2) places.push_back(first + column);
    }
    width = first + column + 1;
  });

  header_match match;
  for (std::size_t r = 0; r < requests.size(); ++r) {
    const Request& request = requests[r];
    if (!request.source.header) exact[r] = {to_size(request.source.position)};
    const std::vector<std::size_t>& places = exact[r].empty() ? loose[r] : exact[r];
    match.starts.push_back(places.empty() ? 0 : places[0]);
    match.names_found += places.empty() ? 0U : 1U;
    if (!match.fault.empty()) continue;
    const std::string name = excerpt(request.source.header.value_or(request.field));
    if (places.empty()) {
      match.fault = join("no column is called ", name, "; the likeliest header has ", names,
                         " (see .delimiter, .skip_lines, .header_from and .encoding, or ask by position)");
    } else if (places.size() > 1) {
      match.fault =
          join("columns ", places[0], " and ", places[1], " are both called ", name, ": ask for one by position");
    } else if (places[0] + request.count > width) {
      match.fault = join(name, " needs ", places[0] + request.count, " columns, but there are ", width);
    }
  }
  return match;
}

}  // namespace sluice::inline SLUICE_ABI::detail
