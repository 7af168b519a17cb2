#pragma once
#include <sluice/core/error.hpp>
#include <sluice/core/files/url.hpp>

#include <algorithm>
#include <charconv>
#include <vector>

// How S3 spells addresses and answers.
namespace sluice::inline SLUICE_ABI::detail::remote {

inline bool is_s3(std::string_view url) { return url.starts_with("s3://"); }

/// Whether it has only letters, digits and those other characters, and so cannot bend an address or a message.
inline bool is_plain(std::string_view text, std::string_view others) {
  return std::all_of(text.begin(), text.end(), [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           others.find(c) != std::string_view::npos;
  });
}

/// In upper case, as a signature needs.
inline std::string percent_encoded(std::string_view text, std::string_view kept = "-_.~") {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    encoded += is_plain({&c, 1}, kept) ? std::string{c} : std::string{'%', digits[byte >> 4U], digits[byte & 15U]};
  }
  return encoded;
}

/// A listing spells a space `+`.
inline std::string decoded_key(std::string key) {
  std::replace(key.begin(), key.end(), '+', ' ');
  return percent_decoded(key);
}

struct s3_name {
  explicit s3_name(std::string_view url) : bucket(origin_of(url).substr(5)) {
    const std::string_view rest = url.substr(5 + bucket.size());
    if (bucket.empty() || !is_plain(bucket, "-._") || !(rest.empty() || rest[0] == '/'))
      fail<io_error>("expected s3://bucket/key");
    key = rest.substr(rest.empty() ? 0 : 1);
  }

  /// Amazon wants the bucket in the host's name, but its certificate does not cover one with a dot.
  [[nodiscard]] std::string address(std::string_view endpoint, std::string_view region) const {
    const std::string path = percent_encoded(key, "-_.~/");
    if (!endpoint.empty()) return join(endpoint.substr(0, endpoint.find_last_not_of('/') + 1), '/', bucket, '/', path);
    const std::string host = join("s3.", region, region.starts_with("cn-") ? ".amazonaws.com.cn" : ".amazonaws.com");
    const bool fits_host = bucket.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
    return fits_host ? join("https://", bucket, '.', host, '/', path) : join("https://", host, '/', bucket, '/', path);
  }

  std::string bucket;
  std::string key;
};

/// What each element of that name holds. S3's have no attributes below the root, and none nests in its like.
inline std::vector<std::string_view> elements(std::string_view xml, std::string_view name) {
  const std::string open = join('<', name, '>');
  const std::string close = join("</", name, '>');
  std::vector<std::string_view> found;
  for (std::size_t at = 0; (at = xml.find(open, at)) != std::string_view::npos;) {
    at += open.size();
    found.push_back(xml.substr(at, xml.find(close, at) - at));
  }
  return found;
}

/// The first such element's text, or nothing.
inline std::string text_of(std::string_view xml, std::string_view name) {
  const std::vector<std::string_view> found = elements(xml, name);
  std::string text(found.empty() ? "" : found[0]);
  for (std::size_t at = 0; (at = text.find('&', at)) != std::string::npos; ++at) {
    for (const auto& [entity, meaning] : {std::pair<std::string_view, const char*>{"&amp;", "&"},
                                          {"&lt;", "<"},
                                          {"&gt;", ">"},
                                          {"&quot;", "\""},
                                          {"&#34;", "\""},
                                          {"&apos;", "'"},
                                          {"&#39;", "'"}}) {
      if (text.compare(at, entity.size(), entity) != 0) continue;
      text.replace(at, entity.size(), meaning);
      break;
    }
  }
  return text;
}

/// Headers and listings quote an ETag in different ways.
inline std::string unquoted(std::string etag) {
  std::erase(etag, '"');
  return etag;
}

}  // namespace sluice::inline SLUICE_ABI::detail::remote
