#pragma once
#include <sluice/io/text/number.hpp>
#include <sluice/io/text/unicode.hpp>
#include <sluice/tokenizer/unicode_table.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <vector>

// What kind of character a code point is, by a table of our own, so that ids do not depend on a library's version.
namespace sluice::inline SLUICE_ABI::detail {

/// The text there is valid UTF-8.
SLUICE_INLINE utf8_character valid_character(const char* at) {
  const auto byte = [&](int i) -> char32_t { return static_cast<unsigned char>(at[i]); };
  if (byte(0) < 0x80) return {byte(0), 1};
  if (byte(0) < 0xE0) return {((byte(0) & 0x1FU) << 6U) | (byte(1) & 0x3FU), 2};
  const char32_t middle = ((byte(1) & 0x3FU) << 6U) | (byte(2) & 0x3FU);
  if (byte(0) < 0xF0) return {((byte(0) & 0xFU) << 12U) | middle, 3};
  return {((byte(0) & 7U) << 18U) | (middle << 6U) | (byte(3) & 0x3FU), 4};
}

constexpr bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

/// The first byte from `at` on that is not ASCII, or `end`.
SLUICE_INLINE const char* skip_ascii(const char* at, const char* end) {
  for (std::array<std::uint64_t, 2> some{}; end - at >= 16 && (*at & 0x80) == 0; at += 16) {
    std::memcpy(some.data(), at, sizeof some);
    if (((some[0] | some[1]) & 0x8080808080808080) != 0) break;
  }
  while (at < end && (*at & 0x80) == 0) ++at;
  return at;
}

class characters {
public:
  enum kind : std::uint8_t {
    letter = 1,
    /// Marks, and letters that have no case, count as both.
    upper = 2,
    lower = 4,
    number = 8,
    space = 16,
    /// CR or LF, which are spaces too.
    line_end = 32,
    /// Neither a letter, a number nor a space.
    symbol = 64,
    /// PCRE2 may know it as another category.
    unsettled = 128,
  };

  static const characters& table() {
    static const auto* const made = new characters;
    return *made;
  }

  [[nodiscard]] SLUICE_INLINE unsigned kind_of(char32_t code) const { return kinds_[code]; }
  [[nodiscard]] bool is_left_alone(char32_t code) const { return run_of(code).is_left_alone; }

  /// A settled character of the same category and as many bytes, or else the character itself.
  [[nodiscard]] char32_t stand_in(char32_t code) const {
    const auto found = stand_ins_.find({run_of(code).category, bytes_of(code)});
    return found != stand_ins_.end() ? found->second : code;
  }

private:
  struct run {
    char32_t first;
    std::string_view category;
    bool is_left_alone;
  };

  SLUICE_COLD characters() {
    stand_ins_ = {{{"Cn", 3}, 0xFDD0}, {{"Cn", 4}, 0x1FFFE}};  // These will never be assigned.
    for (std::string_view rest = unicode_runs; !rest.empty();) {
      const std::string_view category = rest.substr(0, 2);
      rest.remove_prefix(2);
      const auto take = [&](char mark) { return rest.starts_with(mark) && (rest.remove_prefix(1), true); };
      const bool is_unsettled = take('+');
      const auto first = static_cast<char32_t>(kinds_.size());
      runs_.push_back({first, category, take('!')});
      std::size_t count = 0;
      for (; !rest.empty() && is_digit(rest[0]); rest.remove_prefix(1)) count = (10 * count) + to_size(rest[0] - '0');
      kinds_.resize(first + std::max<std::size_t>(count, 1),
                    static_cast<std::uint8_t>(kind_in(category) | (is_unsettled ? unsettled : 0)));
      if (!is_unsettled) stand_ins_.try_emplace({category, bytes_of(first)}, first);
    }
    for (const char32_t code : std::u32string_view(U"\t\v\f\x85")) kinds_[code] = space;
    kinds_['\n'] = kinds_['\r'] = space | line_end;
  }

  static int kind_in(std::string_view category) {
    if (category == "Ll") return letter | lower;
    if (category == "Lu" || category == "Lt") return letter | upper;
    if (category[0] == 'L' || category[0] == 'M') return (category[0] == 'L' ? letter : symbol) | upper | lower;
    if (category[0] == 'N') return number;
    return category[0] == 'Z' ? space : symbol;
  }
  static int bytes_of(char32_t code) { return utf8_traits::width(code); }

  [[nodiscard]] const run& run_of(char32_t code) const {
    return *(std::partition_point(runs_.begin(), runs_.end(), [&](const run& each) { return each.first <= code; }) - 1);
  }

  std::vector<std::uint8_t> kinds_;
  std::vector<run> runs_;
  std::map<std::pair<std::string_view, int>, char32_t> stand_ins_;
};

/// The bytes of the first character, if it is white space, and else 0.
inline std::size_t space_length(std::string_view text) {
  const auto [code, length] = first_character(text);
  return length > 0 && (characters::table().kind_of(code) & characters::space) != 0 ? length : 0;
}

/// `length_of` is like `space_length`.
std::string_view without_last(std::string_view text, const auto& length_of) {
  for (std::size_t length = 1; length <= std::min<std::size_t>(text.size(), 3); ++length) {
    if (length_of(text.substr(text.size() - length)) == length) text.remove_suffix(std::exchange(length, 0));
  }
  return text;
}

}  // namespace sluice::inline SLUICE_ABI::detail
