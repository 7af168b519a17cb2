#pragma once
#include <sluice/io/text/number.hpp>

// Numbers as spreadsheets write them: with a decimal point or comma, and perhaps the other between thousands.
namespace sluice::inline SLUICE_ABI::detail {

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

/// A number with a point as an integer's digits, if it is whole. pandas writes `3.0`, and R `1e+05`.
SLUICE_ON_DEMAND
std::string as_whole_number(const std::string& number) {
  const std::size_t e = std::min(number.find_first_of("eE"), number.size());
  int exponent = 0;
  if (e < number.size() && parse_any_number(number.substr(e + 1), exponent) != std::errc{}) return number;
  std::string digits = number.substr(0, e);
  const std::size_t point = std::min(digits.find('.'), e);
  digits.erase(point, 1);
  const std::size_t sign = digits.starts_with('-') || digits.starts_with('+') ? 1 : 0;
  if (digits.size() == sign || digits.find_first_not_of("0123456789", sign) != std::string::npos) return number;
  // Beyond 40 more zeros, no type fits.
  const auto whole = to_size(
      std::clamp<index_t>(static_cast<index_t>(point) + exponent, static_cast<index_t>(sign), std::ssize(digits) + 40));
  if (digits.find_first_not_of('0', whole) != std::string::npos) return number;
  digits.resize(std::max(whole, sign + 1), '0');
  return digits;
}

/// A column's decimal mark. Most numbers show their own, but such as `1,234` are read only as far as it is trusted.
struct decimal_mark {
  char mark = '.';
  enum : std::uint8_t {
    doubtful,
    /// For floats only. `1,000` as an integer is more likely a thousand.
    customary,
    likely,
    /// The other mark groups thousands.
    certain,
  } trust = likely;

  /// Empty, or what is wrong with the cell.
  template <arithmetic T>
  SLUICE_NOINLINE std::string parse(std::string_view cell, T& out) const {
    if (mark == '.' && trust != doubtful && parse_any_number(cell, out) == std::errc{}) return {};
    const std::string number = without_typography(trimmed(cell));
    const bool ours = number.find(other_mark(mark)) == std::string_view::npos;
    const char implied = implied_mark(number);
    std::string plain = plain_number(number, trust == certain || implied == 0 || implied == '?' ? mark : implied);
    if constexpr (std::integral<T>) plain = as_whole_number(plain);
    const bool trusted = trust == certain || (ours && trust >= (std::integral<T> ? likely : customary));
    if (implied == '?' && !trusted && number.find_first_not_of("0123456789+-.,") == std::string_view::npos)
      return join(excerpt(number), " is ambiguous: set .decimal to '.' or ','");
    const std::errc fault = parse_any_number(plain, out);
    if (fault == std::errc{}) return {};
    const bool marked = !ours && number.find_first_not_of("0123456789+-.,") == std::string_view::npos;
    return number_fault<T>(fault, cell) +
           (marked && trust == certain ? join(" in a file whose decimal mark is '", mark, "' (see .decimal)") : "");
  }
};

/// With either mark.
inline bool spells_number(std::string_view cell) {
  if (spells_float(cell)) return true;
  if (cell.size() > 100 || !is_digit(cell.back()) ||
      cell.find_first_not_of("0123456789+-.,eE\u2212\u00A0\u202F") != std::string_view::npos)
    return false;
  const std::string plain = without_typography(cell);
  return spells_float(plain_number(plain, implied_mark(plain) == '.' ? '.' : ','));
}

/// What the numbers of a column, or of a file, show of their decimal mark.
struct mark_evidence {
  index_t points = 0;
  index_t commas = 0;
  /// Such as `35`, and such as `1,500`. Whoever writes the first would write a fraction as `1,5`.
  bool has_bare = false;
  bool has_padded = false;

  void add(std::string_view number) {
    const char implied = implied_mark(number);
    const bool has_both = number.find('.') != std::string_view::npos && number.find(',') != std::string_view::npos;
    if (implied == '.' || implied == ',') (implied == '.' ? points : commas) += has_both ? 2 : 1;
    has_bare = has_bare || implied == 0;
    has_padded = has_padded || (implied == '?' && number.ends_with('0'));
  }

  /// For this column. One cell more or less can make an error of a value, but never another value.
  SLUICE_ON_DEMAND
  [[nodiscard]] decimal_mark settle(const mark_evidence& file, char delimiter) const {
    const char customary = delimiter == ';' ? ',' : '.';
    const bool own = points + commas > 1;
    const mark_evidence& shown = own ? *this : file;
    const auto [fewer, more] = std::minmax(shown.points, shown.commas);
    if (more == 0 && (delimiter == ',' || delimiter == ' ')) return {customary, decimal_mark::likely};
    if (more == 0) return {customary, has_bare && has_padded ? decimal_mark::doubtful : decimal_mark::customary};
    if (fewer == more) return {customary, decimal_mark::doubtful};
    const char mark = shown.points == more ? '.' : ',';
    // Other columns may hold lists or versions, so they do not overrule the custom of a comma or a semicolon.
    const bool overrules = more > 1 && (own || (delimiter != ',' && delimiter != ';'));
    return {mark, fewer == 0 && (mark == customary || overrules) ? decimal_mark::certain : decimal_mark::likely};
  }
};

/// What R, pandas, SQL and spreadsheets write for a missing number.
inline bool spells_missing(std::string_view cell) {
  return is_one_of(trimmed(cell), {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n"});
}

}  // namespace sluice::inline SLUICE_ABI::detail
