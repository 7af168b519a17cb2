#pragma once
#include <sluice/core/state/codec.hpp>

#include <algorithm>
#include <charconv>

// Text to numbers: correctly rounded, and the same in every locale.
namespace sluice::detail {

constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::transform(lower.begin(), lower.end(), lower.begin(), to_lower);
  return lower;
}

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// Whether `text` is one of `words`, which are in lower case, in any case.
inline bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
    return std::equal(text.begin(), text.end(), word.begin(), word.end(),
                      [](char a, char b) { return to_lower(a) == b; });
  });
}

/// For a message: in quotes, on one line, and cut if it is long.
SLUICE_COLD inline std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown(text.substr(0, longest));
  std::replace_if(shown.begin(), shown.end(), [](unsigned char c) { return c < ' '; }, '?');
  return join('"', shown, text.size() > longest ? "...\"" : "\"");
}

/// The common case: an optional minus and a few digits, for a float with `mark` among them. Both the digits and
/// their power of ten are then exact, so one division rounds correctly. False for anything else.
template <arithmetic T>
SLUICE_INLINE bool parse_short_number(std::string_view text, T& out, char mark = '.') {
  if (text.empty() || text.size() > 18) return false;
  const bool negative = text[0] == '-';
  const char* const first = text.data() + (negative ? 1 : 0);
  const char* const end = text.data() + text.size();
  const char* at = first;
  std::int64_t digits = 0;
  for (; at != end && is_digit(*at); ++at) digits = (10 * digits) + (*at - '0');
  if (at == first) return false;
  if constexpr (std::floating_point<T>) {
    static constexpr std::array<double, 17> powers{1e0, 1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7, 1e8,
                                                   1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16};
    const char* const fraction = at != end && *at == mark ? ++at : end;
    for (; at != end && is_digit(*at); ++at) digits = (10 * digits) + (*at - '0');
    const auto places = to_size(end - fraction);
    constexpr bool single = std::same_as<T, float>;
    if (at != end || digits > (std::int64_t{1} << (single ? 24U : 53U)) || (single && places > 10)) return false;
    out = static_cast<T>(digits) / static_cast<T>(powers[places]) * static_cast<T>(1 - (2 * int{negative}));
  } else {
    digits = negative ? -digits : digits;
    if (at != end || !fits<T>(digits)) return false;
    out = static_cast<T>(digits);
  }
  return true;
}

/// Whether the text is written as a float, of any size.
inline bool spells_float(std::string_view text) {
  const auto skip_one = [&](std::string_view of) {
    const bool is_there = !text.empty() && of.find(text[0]) != std::string_view::npos;
    text.remove_prefix(is_there ? 1 : 0);
    return is_there;
  };
  const auto skip_digits = [&] {
    const std::size_t count = to_size(std::find_if_not(text.begin(), text.end(), is_digit) - text.begin());
    text.remove_prefix(count);
    return count > 0;
  };
  text = trimmed(text);
  skip_one("+-");
  if (is_one_of(text, {"inf", "infinity", "nan"})) return true;
  const bool has_whole = skip_digits();
  if (!(skip_one(".") && skip_digits()) && !has_whole) return false;
  if (!skip_one("eE")) return text.empty();
  skip_one("+-");
  return skip_digits() && text.empty();
}

/// Of a number beyond a float's range, whether it is beyond the small end.
inline bool is_tiny(std::string_view number) {
  const std::size_t e = std::min(number.find_first_of("eE"), number.size());
  auto magnitude =
      static_cast<double>(std::min(number.find('.'), e)) - static_cast<double>(number.find_first_of("123456789"));
  double exponent = 0;
  for (const char c : number.substr(e)) exponent = is_digit(c) ? (10 * exponent) + (c - '0') : exponent;
  magnitude += number.find('-', e) == std::string_view::npos ? exponent : -exponent;
  return magnitude < 0;
}

/// Takes surrounding white space and a `+`. A bool is 0, 1, true, false, yes or no.
template <arithmetic T>
SLUICE_NOINLINE std::errc parse_any_number(std::string_view text, T& out) {
  text = trimmed(text);
  if constexpr (std::same_as<T, bool>) {
    out = is_one_of(text, {"1", "true", "t", "yes", "y"});
    return out || is_one_of(text, {"0", "false", "f", "no", "n"}) ? std::errc{} : std::errc::invalid_argument;
  } else {
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), out);
    if (end != text.data() + text.size()) return std::errc::invalid_argument;
    if constexpr (std::floating_point<T>) {
      if (fault == std::errc::result_out_of_range && is_tiny(text)) {
        out = text.starts_with('-') ? -T{0} : T{0};
        return {};
      }
    }
    return fault;
  }
}

template <arithmetic T>
SLUICE_INLINE std::errc parse_number(std::string_view text, T& out) {
  return parse_short_number(text, out) ? std::errc{} : parse_any_number(text, out);
}

template <arithmetic T>
SLUICE_COLD std::string number_fault(std::errc fault, std::string_view text) {
  if (fault == std::errc::result_out_of_range) return join(excerpt(text), " does not fit in ", type_name<T>());
  return join("expected ", type_name<T>(), ", got ", excerpt(text));
}

}  // namespace sluice::detail
