#pragma once
#include <sluice/io/text/number.hpp>

// Numbers as spreadsheets write them: with a decimal point or comma, and perhaps the other between thousands.
namespace sluice::detail {

constexpr char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

/// The decimal mark that a number's spelling implies, 0 if it has no mark, or '?' for such as `1,234`.
constexpr char implied_mark(std::string_view number) {
  if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
  const std::size_t first = number.find_first_of(".,");
  const std::size_t last = number.find_last_of(".,");
  if (first == std::string_view::npos) return 0;
  if (first != last) return number[first] == number[last] ? other_mark(number[last]) : number[last];
  const bool like_thousands = first >= 1 && first <= 3 && number[0] != '0' && number.size() == first + 4 &&
                              is_digit(number[first + 1]) && is_digit(number[first + 2]) && is_digit(number[first + 3]);
  return like_thousands ? '?' : number[first];
}

/// With a decimal point and no grouping. Marks that do not stand between thousands are left, so as not to parse.
inline std::string plain_number(std::string_view number, char decimal) {
  std::string plain;
  const std::size_t whole = std::min(number.find_first_of(join(decimal, "eE")), number.size());
  const std::size_t first = number.find_first_not_of("+-");
  bool grouped = whole > first && number[first] != '0' && (whole - first) % 4 != 0;
  for (std::size_t at = first; grouped && at < whole; ++at)
    grouped = (whole - at) % 4 == 0 ? number[at] == other_mark(decimal) : is_digit(number[at]);
  for (std::size_t at = 0; at < number.size(); ++at) {
    if (number[at] == decimal) {
      plain += '.';
    } else if (number[at] != other_mark(decimal)) {
      plain += number[at];
    } else if (!grouped || at >= whole) {
      plain += ',';
    }
  }
  return plain;
}

/// With a hyphen for a true minus sign, and without the no-break spaces that stand between thousands.
inline std::string without_typography(std::string_view number) {
  std::string plain(number);
  if (plain.starts_with("\u2212")) plain.replace(0, 3, "-");
  for (const std::string_view space : {"\u00A0", "\u202F"}) {
    for (std::size_t at = plain.find(space); at != std::string::npos; at = plain.find(space, at))
      plain.erase(at, space.size());
  }
  return plain;
}

/// A file's decimal mark. Until an option or the file's own numbers settle it, it is only the customary one.
struct decimal_mark {
  char mark = '.';
  bool settled = false;

  /// Empty, or what is wrong with the cell.
  template <arithmetic T>
  SLUICE_NOINLINE std::string parse(std::string_view cell, T& out) const {
    if (mark == '.' && parse_any_number(cell, out) == std::errc{}) return {};
    const std::string number = without_typography(trimmed(cell));
    const bool ours = number.find(other_mark(mark)) == std::string_view::npos;
    const char implied = implied_mark(number);
    std::string plain = plain_number(number, settled || implied == 0 || implied == '?' ? mark : implied);
    if constexpr (std::integral<T>) {  // pandas writes 3.0 in an integer column that has gaps.
      const std::size_t point = plain.find('.');
      if (point > 0 && point != std::string::npos && plain.find_first_not_of('0', point + 1) == std::string::npos)
        plain.resize(point);
    }
    const std::errc fault = parse_any_number(plain, out);
    if (fault == std::errc{} && !ours && !settled && implied == '?') {
      return join(excerpt(number), " is ambiguous: set .decimal to '.' or ','");
    }
    if (fault == std::errc{}) return {};
    const bool marked = !ours && number.find_first_not_of("0123456789+-.,") == std::string_view::npos;
    return number_fault<T>(fault, cell) +
           (marked && settled ? join(" in a file whose decimal mark is '", mark, "' (see .decimal)") : "");
  }
};

/// What R, pandas, SQL and spreadsheets write for a missing number.
inline bool spells_missing(std::string_view cell) {
  return is_one_of(trimmed(cell), {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n"});
}

}  // namespace sluice::detail
