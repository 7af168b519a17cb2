#pragma once
#include <sluice/core/error.hpp>
#include <sluice/io/text/number.hpp>
#include <sluice/tokenizer/words.hpp>

#ifndef PCRE2_CODE_UNIT_WIDTH
#define PCRE2_CODE_UNIT_WIDTH 8
#endif
#include <pcre2.h>

#include <memory>

// Cuts text into words at the matches of a regular expression.
namespace sluice::inline SLUICE_ABI::detail {

template <auto Free>
struct freed_by {
  void operator()(auto* object) const { Free(object); }
};

/// Hugging Face's patterns are Oniguruma's. This spells one for PCRE2, or throws where the two would differ.
SLUICE_COLD inline std::string pattern_for_pcre2(std::string_view pattern) {
  std::string out;
  int depth = 0;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const std::string_view rest = pattern.substr(at);
    const auto starts = [&](std::initializer_list<std::string_view> marks) {
      return std::any_of(marks.begin(), marks.end(), [&](std::string_view mark) { return rest.starts_with(mark); });
    };
    const bool differs = starts({"\\w", "\\W", "\\b", "\\B", "\\h", "\\H", "\\v", "\\G", "\\K", "\\Q", "\\C"}) ||
                         (depth > 0 ? starts({"&&", "[:", "[^"})
                                    : starts({"}+", "{,", "(*"}) ||
                                          (starts({"(?"}) && !starts({"(?:", "(?i:", "(?=", "(?!", "(?<", "(?>"})));
    if (differs) fail<data_loss>("its split pattern has ", excerpt(rest.substr(0, 4)), ", which is not supported");
    if (starts({"\\s", "\\S"})) {
      out += pattern[++at] == 's' ? "\\p{White_Space}" : "\\P{White_Space}";  // PCRE2's own has U+180E too.
    } else if (starts({"\\p{", "\\P{"})) {
      const std::size_t end = std::min(rest.find('}'), rest.size() - 1);
      // A longer name than a category's is a script's, which PCRE2 would widen to its extensions.
      out += join(rest.substr(0, 3), end > 5 ? "sc:" : "", rest.substr(3, end - 2));
      at += end;
    } else if (starts({"\\"})) {
      out += pattern.substr(at++, 2);
    } else if (rest[0] == '[' || (rest[0] == ']' && depth > 0)) {
      if (rest[0] == '[' ? depth++ == 0 : --depth == 0) out += rest[0];  // A set within a set is their union.
    } else {
      out += rest[0];
    }
  }
  return out;
}

/// A pattern that matches only this text.
inline std::string literal_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text)
    pattern += std::string_view(R"(\^$.|?*+()[]{})").find(c) != std::string_view::npos ? join('\\', c) : join(c);
  return pattern;
}

/// What one thread needs to match any pattern.
struct match_state {
  match_state() {
    if (!found || !limits) throw std::bad_alloc();
    pcre2_set_match_limit(limits.get(), UINT32_MAX);  // The usual limit is below the length of a long word.
  }

  /// A repeated group takes room for each repetition, and PCRE2's own stack has 32 kB. False if this was done before.
  bool enlarge_stack() {
    if (stack) return false;
    stack.reset(pcre2_jit_stack_create(std::size_t{1} << 20U, std::size_t{1} << 31U, nullptr));
    pcre2_jit_stack_assign(limits.get(), nullptr, stack.get());
    return stack != nullptr;
  }
  void release_stack() {
    if (stack) pcre2_jit_stack_assign(limits.get(), nullptr, nullptr);
    stack.reset();
  }

  std::unique_ptr<pcre2_jit_stack, freed_by<pcre2_jit_stack_free>> stack;
  std::unique_ptr<pcre2_match_data, freed_by<pcre2_match_data_free>> found{pcre2_match_data_create(1, nullptr)};
  std::unique_ptr<pcre2_match_context, freed_by<pcre2_match_context_free>> limits{pcre2_match_context_create(nullptr)};
};

class split_pattern {
public:
  SLUICE_COLD explicit split_pattern(std::string_view pattern) {
    for (const word_rules& each : known_rules) known_ = pattern == pattern_of(each) ? &each : known_;
    has_categories_ = pattern.find('\\') != std::string_view::npos;
    const std::string spelled = "(*LF)" + pattern_for_pcre2(pattern);
    int fault = 0;
    PCRE2_SIZE offset = 0;
    code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(spelled.data()), spelled.size(),
                              PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE, &fault, &offset, nullptr));
    if (!code_) fail<data_loss>("its split pattern is not supported: ", message_of(fault));
    std::uint32_t may_be_empty = 0;
    pcre2_pattern_info(code_.get(), PCRE2_INFO_MATCHEMPTY, &may_be_empty);
    if (may_be_empty != 0) fail<data_loss>("its split pattern can match nothing, which is not supported");
    pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);
  }

  /// Null unless it is the pattern of one of the common models.
  [[nodiscard]] const word_rules* known() const { return known_; }

  /// Calls `visit(stretch, is_match)` for each match, and for what lies between two. The text is valid UTF-8.
  void for_each_stretch(std::string_view text, match_state& state, const auto& visit) const {
    const std::string changed = has_categories_ ? with_stand_ins(text) : "";
    const std::string_view searched = changed.empty() ? text : changed;
    for (std::size_t done = 0; done < text.size();) {
      const auto [first, end] = next_match(searched, done, state);
      if (first > done) visit(text.substr(done, first - done), false);
      if (end > first) visit(text.substr(first, end - first), true);
      done = end;
    }
  }

private:
  static std::string message_of(int fault) {
    std::array<PCRE2_UCHAR, 256> message{};
    pcre2_get_error_message(fault, message.data(), message.size());
    return reinterpret_cast<const char*>(message.data());
  }

  /// A copy in which PCRE2 sees every character's category as we do, or nothing if it does so in the text itself.
  SLUICE_NOINLINE static std::string with_stand_ins(std::string_view text) {
    const characters& table = characters::table();
    const char* const end = text.data() + text.size();
    std::string changed;
    for (const char* at = text.data(); (at = skip_ascii(at, end)) < end; at += valid_character(at).length) {
      const char32_t code = valid_character(at).code;
      if ((table.kind_of(code) & characters::unsettled) == 0) continue;
      if (changed.empty()) changed = text;
      utf8_traits::encode(table.stand_in(code), changed.begin() + (at - text.data()));
    }
    return changed;
  }

  /// With none, both are the end of the text.
  SLUICE_NOINLINE std::pair<std::size_t, std::size_t> next_match(std::string_view text, std::size_t from,
                                                                 match_state& state) const {
    const int status = pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), from,
                                   PCRE2_NO_UTF_CHECK, state.found.get(), state.limits.get());
    if (status == PCRE2_ERROR_JIT_STACKLIMIT && state.enlarge_stack()) return next_match(text, from, state);
    if (status == PCRE2_ERROR_NOMATCH) return {text.size(), text.size()};
    if (status < 0) fail("bpe_tokenizer: cannot split the text at byte ", from, ": ", message_of(status));
    const PCRE2_SIZE* const bounds = pcre2_get_ovector_pointer(state.found.get());
    return {bounds[0], bounds[1]};
  }

  const word_rules* known_ = nullptr;
  bool has_categories_;
  std::unique_ptr<pcre2_code, freed_by<pcre2_code_free>> code_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
