#pragma once
#include <sluice/tokenizer/characters.hpp>

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <map>
#include <span>
#include <vector>

// Unicode's normal forms C and KC, for the stretches of a text that they may change.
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
inline void append_normal_form(std::string_view text, bool is_compatible, std::vector<utf8proc_int32_t>& codes,
                               std::string& out) {
  codes.clear();
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    text.remove_prefix(length);
    std::array<utf8proc_int32_t, 24> parts{};
    const auto form = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | (is_compatible ? UTF8PROC_COMPAT : 0));
    const auto count =
        utf8proc_decompose_char(static_cast<utf8proc_int32_t>(code), parts.data(), std::ssize(parts), form, nullptr);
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

/// The characters below U+10000 that the form keeps, and that combine with nothing before them.
template <bool Compatible>
SLUICE_COLD std::bitset<0x10000> find_steady_characters() {
  std::bitset<0x10000> steady;
  std::vector<utf8proc_int32_t> codes;
  for (char32_t code = 0; code < steady.size(); ++code) {
    const bool is_mark = (characters::table().kind_of(code) & characters::symbol) != 0 &&
                         (characters::table().kind_of(code) & characters::lower) != 0;
    const bool is_hangul_part = code >= 0x1100 && code <= 0x11FF;
    if (is_mark || is_hangul_part || !is_code_point(code)) continue;
    std::string given;
    std::string formed;
    append_utf8(given, code);
    append_normal_form(given, Compatible, codes, formed);
    steady[code] = formed == given;
  }
  return steady;
}

/// The text itself if it needs no work, and else a view of `room`, which is empty. The text is valid UTF-8.
template <bool Compatible>
std::string_view to_normal_form(std::string_view text, std::string& room) {
  static const std::bitset<0x10000> steady = find_steady_characters<Compatible>();
  const auto may_change = [](char32_t code) {
    return (code >= steady.size() || !steady[code]) && !characters::table().is_left_alone(code);
  };
  const char* const end = text.data() + text.size();
  const char* copied = text.data();
  std::vector<utf8proc_int32_t> codes;
  for (const char* at = copied; (at = skip_ascii(at, end)) < end;) {
    const char* first = at;
    while (at < end && may_change(valid_character(at).code)) at += valid_character(at).length;
    if (at == first) {
      at += valid_character(at).length;
      continue;
    }
    const char* before = first;
    while (before > copied && is_continuation(*--before)) {
    }
    if (!characters::table().is_left_alone(valid_character(before).code)) first = before;
    append_normal_form({first, at}, Compatible, codes, room.append(std::exchange(copied, at), first));
  }
  return copied == text.data() ? text : std::string_view(room.append(copied, end));
}

}  // namespace sluice::inline SLUICE_ABI::detail
