#pragma once
#include <boost/locale/utf.hpp>
#include <sluice/core/attributes.hpp>

#include <iterator>
#include <string>
#include <string_view>

// UTF-8 in memory, by the header-only part of Boost.Locale.
namespace sluice::inline SLUICE_ABI::detail {

using utf8_traits = boost::locale::utf::utf_traits<char>;

inline bool is_code_point(char32_t code) { return boost::locale::utf::is_valid_codepoint(code); }

inline void append_utf8(std::string& out, char32_t code) { utf8_traits::encode(code, std::back_inserter(out)); }

struct utf8_character {
  char32_t code = 0;
  /// 0 if the bytes are not UTF-8.
  std::size_t length = 0;
};

inline utf8_character first_character(std::string_view text) {
  const char* end = text.data();
  const char32_t code = utf8_traits::decode(end, text.data() + text.size());
  return is_code_point(code) ? utf8_character{code, static_cast<std::size_t>(end - text.data())} : utf8_character{};
}

inline bool is_utf8(std::string_view text) {
  for (const char *at = text.data(), *end = at + text.size(); at != end;) {
    if (!is_code_point(utf8_traits::decode(at, end))) return false;
  }
  return true;
}

}  // namespace sluice::inline SLUICE_ABI::detail
