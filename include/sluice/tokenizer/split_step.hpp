#pragma once
#include <sluice/tokenizer/split_pattern.hpp>

// One of Hugging Face's `Split`s: a pattern, and what becomes of its matches.
namespace sluice::inline SLUICE_ABI::detail {

enum class split_behavior : std::uint8_t { isolated, removed, merged_with_previous, merged_with_next, contiguous };

struct split_step {
  split_pattern pattern;
  split_behavior behavior = split_behavior::isolated;
  /// What lies between the matches is taken for them.
  bool is_inverted = false;

  /// Null unless this step gives just the words of a pattern that we know. Those leave nothing between their matches.
  [[nodiscard]] const word_rules* known() const {
    const bool keeps_matches =
        behavior == split_behavior::isolated || (behavior == split_behavior::removed && is_inverted);
    return keeps_matches ? pattern.known() : nullptr;
  }

  /// Calls `visit(part)` for each part, none of which is empty.
  void split(std::string_view text, match_state& state, const auto& visit) const {
    std::string_view held;
    bool was_match = false;
    pattern.for_each_stretch(text, state, [&](std::string_view next, bool is_match) {
      is_match = is_match != is_inverted;
      if (!held.empty() && joins(was_match, is_match)) {
        held = {held.data(), held.size() + next.size()};
      } else {
        if (!held.empty()) visit(held);
        held = behavior == split_behavior::removed && is_match ? "" : next;
      }
      was_match = is_match;
    });
    if (!held.empty()) visit(held);
  }

private:
  [[nodiscard]] bool joins(bool was_match, bool is_match) const {
    if (behavior == split_behavior::merged_with_previous) return is_match && !was_match;
    if (behavior == split_behavior::merged_with_next) return was_match && !is_match;
    return behavior == split_behavior::contiguous && was_match == is_match;
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
