#pragma once
#include <sluice/io/text/number.hpp>

#include <simdjson.h>

// Python writes values that a strict parser refuses: NaN, Infinity, integers of any size and half a surrogate pair.
// Each is wrapped in an object, so that it matters only if its field is wanted.
namespace sluice::inline SLUICE_ABI::detail {

/// The place after the string that opens at `start`, or `npos` if it does not close.
inline std::size_t json_string_end(std::string_view text, std::size_t start) {
  for (std::size_t at = text.find('"', start + 1); at != std::string_view::npos; at = text.find('"', at + 1)) {
    const std::size_t backslashes = at - 1 - text.find_last_not_of('\\', at - 1);
    if (backslashes % 2 == 0) return at + 1;
  }
  return std::string_view::npos;
}

/// Writes U+FFFD for each, and says whether there was one.
inline bool replace_lone_surrogates(std::string& quoted) {
  const auto is_half = [&](std::size_t at, std::string_view third_digits) {
    return at + 6 < quoted.size() && quoted.compare(at, 2, "\\u") == 0 && to_lower(quoted[at + 2]) == 'd' &&
           third_digits.find(to_lower(quoted[at + 3])) != std::string_view::npos;
  };
  bool is_found = false;
  for (std::size_t at = quoted.find('\\'); at != std::string::npos; at = quoted.find('\\', at + 2)) {
    if (is_half(at, "89ab") && is_half(at + 6, "cdef")) {
      at += 6;
    } else if (is_half(at, "89abcdef")) {
      quoted.replace(at + 2, 4, "FFFD");
      is_found = true;
    }
  }
  return is_found;
}

inline bool is_python_number(std::string_view word) {
  const std::string_view digits = word.substr(word.starts_with('-') ? 1 : 0);
  if (word == "NaN" || digits == "Infinity") return true;
  if (digits.size() < most_digits || digits[0] == '0' || !std::all_of(digits.begin(), digits.end(), is_digit))
    return false;
  std::int64_t with_sign = 0;
  std::uint64_t without_sign = 0;
  return parse_any_number(word, with_sign) != std::errc{} && parse_any_number(word, without_sign) != std::errc{};
}

SLUICE_NOINLINE inline std::string wrap_python_values(std::string_view line) {
  const auto wrapped = [](std::string_view words) { return join(R"({"\u0000":")", words, "\"}"); };
  std::string out;
  for (std::size_t at = 0, end = 0; at < line.size(); at = end) {
    if (line[at] == '"') {
      end = std::min(json_string_end(line, at), line.size());
      std::string quoted(line.substr(at, end - at));
      const std::size_t next = line.find_first_not_of(" \t\r\n", end);
      const bool is_key = next < line.size() && line[next] == ':';
      out += replace_lone_surrogates(quoted) && !is_key ? wrapped("a string with half of a surrogate pair") : quoted;
    } else {
      end = std::clamp(line.find_first_of("\",:[]{} \t\r\n", at), at + 1, line.size());
      const std::string_view word = line.substr(at, end - at);
      is_python_number(word) ? out += wrapped(word) : out += word;
    }
  }
  return out;
}

/// How a value that was wrapped is spelled.
inline std::optional<std::string_view> python_value(simdjson::dom::element value) {
  std::string_view words;
  if (value.at_key(std::string_view("\0", 1)).get(words) != simdjson::SUCCESS) return std::nullopt;
  return words;
}

}  // namespace sluice::inline SLUICE_ABI::detail
