#pragma once
#include <sluice/core/bytes.hpp>
#include <sluice/core/state/codec.hpp>

#include <algorithm>
#include <bit>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>

// Text to numbers: correctly rounded, and the same in every locale.
namespace sluice::inline SLUICE_ABI::detail {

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

/// A 64-bit integer holds any number of so many digits.
inline constexpr std::size_t most_digits = 19;

inline constexpr auto powers_of_ten = [] {
  std::array<std::int64_t, most_digits> powers{1};
  for (std::size_t at = 1; at < powers.size(); ++at) powers[at] = 10 * powers[at - 1];
  return powers;
}();

/// Appends the last `count` of the eight characters before `end` to `digits`, all at once. False if one is no digit.
SLUICE_INLINE bool append_digits(const char* end, std::size_t count, std::uint64_t& digits) {
  constexpr std::uint64_t each_byte = 0x0101'0101'0101'0101;
  auto word = load_little<std::uint64_t>(end - 8);
  word = (word ^ ('0' * each_byte)) & (~std::uint64_t{0} << (64 - (8 * count)));
  // A byte above 9 has its top bit set, before or after this sum.
  if (((word | (word + ((0x80 - 10) * each_byte))) & (0x80 * each_byte)) != 0) return false;
  // Neighbours join into numbers of two, four and eight digits.
  word = ((10 * word) + (word >> 8U)) & 0x00FF'00FF'00FF'00FFU;
  word = ((100 * word) + (word >> 16U)) & 0x0000'FFFF'0000'FFFFU;
  word = ((10'000 * word) + (word >> 32U)) & 0xFFFF'FFFFU;
  digits = (digits * static_cast<std::uint64_t>(powers_of_ten[count])) + word;
  return true;
}

/// `digits` over 10 to the `places`. False if one division might not round it correctly.
template <std::floating_point T>
SLUICE_INLINE bool scale_digits(std::uint64_t digits, std::size_t places, T& out) {
  if constexpr (std::same_as<T, float>) {
    // The double is off by at most two steps, which matters only next to the middle between two floats.
    const double wide = static_cast<double>(digits) / static_cast<double>(powers_of_ten[places]);
    constexpr std::uint64_t middle = std::uint64_t{1} << 28U;
    const std::uint64_t dropped = std::bit_cast<std::uint64_t>(wide) % (2 * middle);
    out = static_cast<float>(wide);
    return dropped < middle - 4 || dropped > middle + 4;
  } else {
    out = static_cast<T>(digits) / static_cast<T>(powers_of_ten[places]);
    return digits <= std::uint64_t{1} << 53U;  // Both operands are then exact.
  }
}

/// The common case: an optional minus and some digits, for a float with `mark` among them. False for anything else.
template <arithmetic T>
SLUICE_INLINE bool parse_short_number(std::string_view text, T& out, char mark = '.') {
  if (text.empty() || text.size() > most_digits + 2) return false;
  const bool negative = text[0] == '-';
  const char* const first = text.data() + (negative ? 1 : 0);
  const char* const end = text.data() + text.size();
  const char* at = first;
  std::uint64_t digits = 0;
  const auto append_one_by_one = [&]() SLUICE_INLINE_LAMBDA {
    for (; at != end && is_digit(*at); ++at) digits = (10 * digits) + static_cast<unsigned>(*at - '0');
  };
  append_one_by_one();
  const std::size_t whole = to_size(at - first);
  if (whole == 0) return false;
  if constexpr (std::floating_point<T>) {
    if (at != end && *at++ != mark) return false;
    const std::size_t places = to_size(end - at);
    if (text.size() < 8) {
      append_one_by_one();
    } else {
      while (at != end) {
        const std::size_t count = std::min<std::size_t>(to_size(end - at), 8);
        at += count;
        if (!append_digits(at, count, digits)) return false;
      }
    }
    T magnitude = 0;
    if (at != end || whole + places > most_digits || !scale_digits(digits, places, magnitude)) return false;
    out = magnitude * static_cast<T>(1 - (2 * int{negative}));
  } else {
    if (at != end || whole >= most_digits) return false;
    const std::int64_t value = static_cast<std::int64_t>(digits) * (negative ? -1 : 1);
    if (!fits<T>(value)) return false;
    out = static_cast<T>(value);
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

using std::from_chars;
#ifndef __cpp_lib_to_chars
/// libc++ 19 has no `std::from_chars` for floats.
template <std::floating_point T>
std::from_chars_result from_chars(const char* first, const char* last, T& out) {
  static const locale_t plain_c = ::newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string text(first, last);
  if (!spells_float(text) || text[0] == '+' || is_space(text[0])) return {first, std::errc::invalid_argument};
  out = std::same_as<T, float> ? ::strtof_l(text.c_str(), nullptr, plain_c)
                               : static_cast<T>(::strtod_l(text.c_str(), nullptr, plain_c));
  return {last, std::isinf(out) && is_digit(text.back()) ? std::errc::result_out_of_range : std::errc{}};
}
#endif

/// Takes surrounding white space and a `+`. A bool is 0, 1, true, false, yes or no.
template <arithmetic T>
SLUICE_NOINLINE std::errc parse_any_number(std::string_view text, T& out) {
  text = trimmed(text);
  if constexpr (std::same_as<T, bool>) {
    out = is_one_of(text, {"1", "true", "t", "yes", "y"});
    return out || is_one_of(text, {"0", "false", "f", "no", "n"}) ? std::errc{} : std::errc::invalid_argument;
  } else {
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    const auto [end, fault] = from_chars(text.data(), text.data() + text.size(), out);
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

}  // namespace sluice::inline SLUICE_ABI::detail
