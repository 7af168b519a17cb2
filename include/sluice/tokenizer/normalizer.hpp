#pragma once
#include <sluice/tokenizer/normal_forms.hpp>

// What a tokenizer does to a text before it splits it.
namespace sluice::inline SLUICE_ABI::detail {

/// Appends the text with `to` in place of each `from`.
inline void append_replaced(std::string_view text, std::string_view from, std::string_view to, std::string& out) {
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos; text.remove_prefix(at + from.size()))
    out.append(text.substr(0, at)).append(to);
  out.append(text);
}

struct normalizer_step {
  enum class action : std::uint8_t { nfc, nfkc, prepend, replace };

  action does;
  std::string from{};
  std::string to{};

  /// The text itself, or a view of `room`.
  std::string_view apply(std::string_view text, std::string& room) const {
    room.clear();
    if (does == action::nfc) return to_normal_form<false>(text, room);
    if (does == action::nfkc) return to_normal_form<true>(text, room);
    if (does == action::prepend) return text.empty() ? text : room.append(to).append(text);
    append_replaced(text, from, to, room);
    return room;
  }
};

struct normalizer {
  /// Each step writes to the room that the text is not in.
  using rooms = std::array<std::string, 2>;

  std::vector<normalizer_step> steps;

  std::string_view apply(std::string_view text, rooms& in) const {
    for (const normalizer_step& step : steps) text = step.apply(text, in[text.data() == in[0].data() ? 1 : 0]);
    return text;
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
