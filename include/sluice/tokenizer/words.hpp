#pragma once
#include <sluice/tokenizer/characters.hpp>

#include <array>

// The split patterns of the common models, as plain code that finds one word at a time.
namespace sluice::inline SLUICE_ABI::detail {

/// How the patterns that we know differ.
struct word_rules {
  enum family_name : std::uint8_t { gpt2, llama3, gpt4o };

  family_name family = gpt2;
  /// The most digits in a word. GPT-2 has no limit.
  int digits = 3;
  bool has_contractions = true;
};

inline constexpr std::string_view gpt2_pattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

SLUICE_COLD inline std::string pattern_of(const word_rules& rules) {
  if (rules.family == word_rules::gpt2) return std::string(gpt2_pattern);
  const std::string contraction = "(?i:'s|'t|'re|'ve|'m|'ll|'d)";
  const std::string ending = rules.has_contractions ? contraction + '?' : "";
  const char* const lead = R"([^\r\n\p{L}\p{N}]?)";
  const char* const upper = R"([\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}])";
  const char* const lower = R"([\p{Ll}\p{Lm}\p{Lo}\p{M}])";
  const bool is_llama = rules.family == word_rules::llama3;
  return join(is_llama ? join(contraction, '|', lead, R"(\p{L}+)")
                       : join(lead, upper, '*', lower, '+', ending, '|', lead, upper, '+', lower, '*', ending),
              R"(|\p{N})", rules.digits == 3 ? "{1,3}" : "", R"(| ?[^\s\p{L}\p{N}]+[\r\n)", is_llama ? "" : "/",
              R"(]*|\s*[\r\n]+|\s+(?!\S)|\s+)");
}

/// Those of GPT-2, Llama 3, Qwen, GPT-4o and Mistral.
inline constexpr std::array<word_rules, 5> known_rules{{{word_rules::gpt2},
                                                        {word_rules::llama3},
                                                        {word_rules::llama3, 1},
                                                        {word_rules::gpt4o},
                                                        {word_rules::gpt4o, 1, false}}};

template <word_rules::family_name Family>
class word_finder {
public:
  word_finder(const word_rules& rules, const char* end) : rules_(rules), end_(end) {}

  /// The end of the word that starts at `first`.
  [[nodiscard]] SLUICE_NOINLINE const char* word_end(const char* first) const {
    const character own = at(first);
    if (Family != word_rules::gpt4o) {
      if (const char* const last = contraction_end(first); last != first) return last;
    }
    const character next = at(own.end);
    if constexpr (Family == word_rules::gpt2) {
      const unsigned kind =
          (*first == ' ' ? next : own).kind & (characters::letter | characters::number | characters::symbol);
      return kind != 0 ? run_end(own.end, kind) : spaces_end(first);
    } else {
      if (const char* const last = letters_end(first, own, next)) return last;
      if (own.is(characters::number)) return digits_end(own.end);
      if (!(*first == ' ' ? next : own).is(characters::symbol)) return spaces_end(first);
      const char* last = run_end(own.end, characters::symbol);
      while (last < end_ && (*last == '\n' || *last == '\r' || (Family == word_rules::gpt4o && *last == '/'))) ++last;
      return last;
    }
  }

  /// Past an apostrophe and s, t, m, d, re, ve or ll, if those are there.
  [[nodiscard]] const char* contraction_end(const char* first) const {
    if (end_ - first < 2 || *first != '\'' || !rules_.has_contractions) return first;
    const auto letter = [&](int i) { return Family == word_rules::gpt2 ? first[i] : to_lower(first[i]); };
    if (letter(1) == 's' || letter(1) == 't' || letter(1) == 'm' || letter(1) == 'd') return first + 2;
    if (end_ - first < 3) return first;
    const bool is_long_s = Family != word_rules::gpt2 && std::string_view(first + 1, 2) == "\u017F";
    const bool has_two =
        letter(1) == 'l' ? letter(2) == 'l' : (letter(1) == 'r' || letter(1) == 'v') && letter(2) == 'e';
    return is_long_s || has_two ? first + 3 : first;
  }

private:
  struct character {
    /// Past the end of the text, it is 0.
    unsigned kind;
    const char* end;

    [[nodiscard]] bool is(unsigned wanted) const { return (kind & wanted) != 0; }
  };

  [[nodiscard]] SLUICE_INLINE character at(const char* place) const {
    if (place >= end_) return {0, place};
    const auto [code, length] = valid_character(place);
    return {table_.kind_of(code), place + length};
  }

  [[nodiscard]] SLUICE_INLINE const char* run_end(const char* place, unsigned wanted) const {
    for (character each = at(place); each.is(wanted); each = at(place)) place = each.end;
    return place;
  }

  /// Letters, perhaps after one other character. Null if there are none.
  [[nodiscard]] SLUICE_INLINE const char* letters_end(const char* first, character own, character next) const {
    const bool may_lead = !own.is(characters::line_end | characters::letter | characters::number);
    if constexpr (Family == word_rules::llama3) {
      return (may_lead ? next : own).is(characters::letter) ? run_end(own.end, characters::letter) : nullptr;
    } else {
      const char* last = may_lead ? cased_end(own.end) : nullptr;
      if (last == nullptr) last = cased_end(first);
      if (last == nullptr && (may_lead ? next : own).is(characters::upper)) last = run_end(own.end, characters::upper);
      return last != nullptr ? contraction_end(last) : nullptr;
    }
  }

  /// Any capitals and then at least one small letter. Null if there are none.
  [[nodiscard]] SLUICE_INLINE const char* cased_end(const char* place) const {
    const char* last_small = nullptr;
    character each = at(place);
    for (; each.is(characters::upper); each = at(each.end))
      last_small = each.is(characters::lower) ? each.end : last_small;
    return each.is(characters::lower) ? run_end(each.end, characters::lower) : last_small;
  }

  [[nodiscard]] const char* digits_end(const char* last) const {
    for (int count = 1; count < rules_.digits && at(last).is(characters::number); ++count) last = at(last).end;
    return last;
  }

  /// White space ends with its last line end. With none, its last character belongs to the word that follows.
  [[nodiscard]] const char* spaces_end(const char* first) const {
    const char* last_start = first;
    const char* last = first;
    const char* after_line = nullptr;
    for (character each = at(first); each.is(characters::space); each = at(last)) {
      last_start = std::exchange(last, each.end);
      if (Family != word_rules::gpt2 && each.is(characters::line_end)) after_line = last;
    }
    if (after_line != nullptr) return after_line;
    return last == end_ || last_start == first ? last : last_start;
  }

  word_rules rules_;
  const char* end_;
  const characters& table_ = characters::table();
};

}  // namespace sluice::inline SLUICE_ABI::detail
