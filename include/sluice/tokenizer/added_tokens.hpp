#pragma once
#include <sluice/io/text/unicode.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

// Finds the tokens that are matched in the text before it is split, such as `<|endoftext|>`.
namespace sluice::inline SLUICE_ABI::detail {

/// What becomes of an added token's spelling in a text.
enum class spelling_use : std::uint8_t { token, text, refused };

struct added_token {
  std::int32_t id;
  spelling_use use;
  /// Whether it takes in the white space on that side.
  bool strips_left;
  bool strips_right;
};

class added_tokens {
public:
  /// `content` is not empty.
  void add(std::string_view content, const added_token& token) {
    starts_[static_cast<unsigned char>(content[0])] = true;
    std::size_t node = 0;
    for (const char c : content) node = children_.try_emplace(edge(node, c), children_.size() + 1).first->second;
    ends_[node] = token;
  }

  /// Calls `on_token(id)` for the longest match at each place, from the left, and `on_text` for what lies between.
  void split(std::string_view text, const auto& on_text, const auto& on_token) const {
    std::size_t done = 0;
    std::size_t spaces_end = 0;
    for (std::size_t at = 0; !ends_.empty() && (at = next_start(text, at)) < text.size();) {
      const auto [token, length] = longest_at(text.substr(at));
      std::string_view before = text.substr(done, at - std::min(at, done));
      at += length;
      if (token == nullptr || token->use == spelling_use::text) continue;
      if (token->use == spelling_use::refused) refuse(text.substr(at - length, length));
      if (token->strips_left) before = without_last_spaces(before);
      if (!before.empty()) on_text(before);
      on_token(token->id);
      // As in Hugging Face, the search goes on in the white space that a token has taken in.
      spaces_end = std::max(spaces_end, at);
      while (token->strips_right && space_length(text.substr(spaces_end)) > 0)
        spaces_end += space_length(text.substr(spaces_end));
      done = token->strips_right ? spaces_end : at;
    }
    if (done < text.size()) on_text(text.substr(done));
  }

private:
  [[noreturn]] SLUICE_COLD static void refuse(std::string_view spelling) {
    fail("bpe_tokenizer: the text holds ", spelling,
         ", which spells a special token. Make the tokenizer with "
         ".special_tokens_as_text = true to encode it as any text, or false to give it that token's id");
  }

  static std::size_t edge(std::size_t node, char c) { return (node << 8U) | static_cast<unsigned char>(c); }

  [[nodiscard]] std::size_t next_start(std::string_view text, std::size_t at) const {
    const auto starts_one = [&](char c) { return starts_[static_cast<unsigned char>(c)]; };
    return static_cast<std::size_t>(std::find_if(text.begin() + at, text.end(), starts_one) - text.begin());
  }

  /// With none, null and 1.
  [[nodiscard]] std::pair<const added_token*, std::size_t> longest_at(std::string_view text) const {
    std::pair<const added_token*, std::size_t> best{nullptr, 1};
    for (std::size_t length = 0, node = 0; length < text.size();) {
      const auto child = children_.find(edge(node, text[length++]));
      if (child == children_.end()) break;
      node = child->second;
      if (const auto end = ends_.find(node); end != ends_.end()) best = {&end->second, length};
    }
    return best;
  }

  /// The bytes of the first character, if Unicode calls it white space, and else 0.
  static std::size_t space_length(std::string_view text) {
    const auto [code, length] = first_character(text);
    const bool is_space = (code >= 0x2000 && code <= 0x200A) ||
                          std::u32string_view(U"\t\n\v\f\r \x85\xA0\x1680\x2028\x2029\x202F\x205F\x3000").find(code) !=
                              std::u32string_view::npos;
    return is_space ? length : 0;
  }

  static std::string_view without_last_spaces(std::string_view text) {
    for (std::size_t length = 1; length <= std::min<std::size_t>(text.size(), 3); ++length) {
      if (space_length(text.substr(text.size() - length)) == length) text.remove_suffix(std::exchange(length, 0));
    }
    return text;
  }

  std::array<bool, 256> starts_{};
  /// A tree of prefixes, whose root is node 0.
  boost::unordered_flat_map<std::size_t, std::size_t> children_;
  boost::unordered_flat_map<std::size_t, added_token> ends_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
