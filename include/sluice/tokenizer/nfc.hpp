#pragma once
#include <sluice/io/text/unicode.hpp>

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <vector>

// Unicode's normal form C, for the stretches of a text that are not ASCII.
namespace sluice::inline SLUICE_ABI::detail {

inline int combining_class(utf8proc_int32_t code) { return utf8proc_get_property(code)->combining_class; }

/// By their classes. Those of one class keep their order.
inline void order_marks(std::span<utf8proc_int32_t> marks) {
  std::map<int, std::vector<utf8proc_int32_t>> by_class;
  for (const utf8proc_int32_t code : marks) by_class[combining_class(code)].push_back(code);
  auto out = marks.begin();
  for (const auto& [number, codes] : by_class) out = std::copy(codes.begin(), codes.end(), out);
}

/// In steps, since utf8proc's one call takes quadratic time to order a long run of combining marks.
inline void append_nfc(std::string_view text, std::vector<utf8proc_int32_t>& codes, std::string& out) {
  codes.clear();
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    text.remove_prefix(length);
    std::array<utf8proc_int32_t, 8> parts{};
    const auto count = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(code), parts.data(), std::ssize(parts),
                                               UTF8PROC_DECOMPOSE, nullptr);
    codes.insert(codes.end(), parts.begin(), parts.begin() + count);
  }
  const auto is_starter = [](utf8proc_int32_t code) { return combining_class(code) == 0; };
  for (auto first = codes.begin(); (first = std::find_if_not(first, codes.end(), is_starter)) != codes.end();) {
    const auto last = std::find_if(first, codes.end(), is_starter);
    if (last - first > 1) order_marks({first, last});
    first = last;
  }
  // utf8proc 2.8 takes U+11A7 after a Hangul syllable for a part of it, and loses it. It composes with nothing.
  for (auto first = codes.begin(); first != codes.end();) {
    const auto last = std::find(first + 1, codes.end(), 0x11A7);
    const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
    std::for_each_n(first, utf8proc_normalize_utf32(&*first, last - first, options),
                    [&](utf8proc_int32_t code) { append_utf8(out, static_cast<char32_t>(code)); });
    first = last;
  }
}

/// The text itself if it needs no work, and else a view of `room`. The text is valid UTF-8.
inline std::string_view to_nfc(std::string_view text, std::string& room) {
  // Characters below U+0300 are in this form, and do not combine with what precedes them.
  const auto may_change = [](char c) { return static_cast<unsigned char>(c) >= 0xCC; };
  const auto is_continuation = [](char c) { return (c & 0xC0) == 0x80; };
  std::vector<utf8proc_int32_t> codes;
  room.clear();
  for (std::string_view rest = text;;) {
    std::string_view::const_iterator first = std::find_if(rest.begin(), rest.end(), may_change);
    if (first == rest.end()) return room.empty() ? text : std::string_view(room.append(rest));
    const std::string_view::const_iterator last =
        std::find_if(first, rest.end(), [](char c) { return (c & 0x80) == 0; });
    while (first != rest.begin() && is_continuation(*--first)) {
    }
    append_nfc({first, last}, codes, room.append(rest.begin(), first));
    rest = {last, rest.end()};
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail
