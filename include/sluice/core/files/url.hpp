#pragma once
#include <sluice/core/attributes.hpp>

#include <charconv>
#include <string>
#include <string_view>

// Tells a URL from a path, and keeps a URL's secrets out of messages.
namespace sluice::inline SLUICE_ABI::detail {

/// The `s3` of `s3://bucket/key`, or nothing for a path.
inline std::string_view scheme_of(std::string_view name) {
  const std::size_t end = name.find_first_of(":/");
  return end != std::string_view::npos && end > 1 && name.substr(end, 3) == "://" ? name.substr(0, end) : "";
}
inline bool is_url(std::string_view name) { return !scheme_of(name).empty(); }

/// The `s3://bucket` of a URL.
inline std::string_view origin_of(std::string_view url) {
  return url.substr(0, url.find_first_of("/?#", scheme_of(url).size() + 3));
}

SLUICE_ON_DEMAND
std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const bool is_escape = text[i] == '%' && i + 2 < text.size() &&
                           std::from_chars(&text[i + 1], &text[i + 2] + 1, byte, 16).ptr == &text[i + 2] + 1;
    decoded += is_escape ? static_cast<char>(byte) : text[i];
    i += is_escape ? 2 : 0;
  }
  return decoded;
}

/// A name without a URL's password, and without a web address's query, which may hold a signature.
SLUICE_ON_DEMAND
std::string shown_name(std::string_view name) {
  const std::string_view scheme = scheme_of(name);
  if (scheme.empty()) return std::string(name);
  std::string shown(name.substr(0, scheme.starts_with("http") ? name.find('?') : name.size()));
  const std::size_t at = origin_of(name).rfind('@');
  if (at != std::string_view::npos) shown.erase(scheme.size() + 3, at - scheme.size() - 2);
  return shown;
}
SLUICE_PRECOMPILE(shown_name);

}  // namespace sluice::inline SLUICE_ABI::detail
