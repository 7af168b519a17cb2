#pragma once
#include <cstddef>
#include <string>
#include <string_view>

// Reading and checking UTF-8.
namespace sluice::detail {

constexpr bool is_code_point(char32_t code) { return code < 0xD800 || (code > 0xDFFF && code <= 0x10FFFF); }

inline void append_utf8(std::string& out, char32_t code) {
  const unsigned more = unsigned{code >= 0x80} + unsigned{code >= 0x800} + unsigned{code >= 0x10000};
  out += static_cast<char>(more == 0 ? code : (0xFF80U >> more) | (code >> (6 * more)));
  for (unsigned left = more; left > 0; --left) out += static_cast<char>(0x80U | ((code >> (6 * (left - 1))) & 0x3FU));
}

struct utf8_character {
  char32_t code = 0;
  /// 0 if the bytes are not UTF-8.
  std::size_t length = 0;
};

/// `text` must not be empty.
constexpr utf8_character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const std::size_t length = 2U + unsigned{lead >= 0xE0} + unsigned{lead >= 0xF0};
  if (lead < 0xC2 || lead > 0xF4 || length > text.size()) return {};
  char32_t code = lead & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if (next >> 6U != 2) return {};
    code = (code << 6U) | (next & 0x3FU);
  }
  const bool overlong = code < (length == 4 ? 0x10000 : 0x800) && length > 2;
  return is_code_point(code) && !overlong ? utf8_character{code, length} : utf8_character{};
}

constexpr bool is_utf8(std::string_view text) {
  for (std::size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = first_character(text).length;
    if (length == 0) return false;
  }
  return true;
}

}  // namespace sluice::detail
