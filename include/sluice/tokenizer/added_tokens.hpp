#pragma once
#include <sluice/tokenizer/characters.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

// Finds the tokens that are matched in the text before it is split, such as `<|endoftext|>`.
namespace sluice::inline SLUICE_ABI::detail {

struct added_token {
  std::int32_t id;
  bool is_special;
  /// Whether it takes in the white space on that side.
  bool strips_left;
  bool strips_right;
};

class added_tokens {
public:
  /// `content` is not empty.
  void add(std::string_view content, const added_token& token) {
    only_start_ = ends_.empty() || only_start_ == content[0] ? std::optional(content[0]) : std::nullopt;
    starts_[static_cast<unsigned char>(content[0])] = true;
    std::size_t node = 0;
    for (const char c : content) node = children_.try_emplace(edge(node, c), children_.size() + 1).first->second;
    ends_[node] = token;
  }

  /// Calls `on_token(token, spelling)` for the longest match at each place, from the left, if `is_token` says so of the
  /// same two. Calls `on_text` for what lies between.
  void split(std::string_view text, const auto& is_token, const auto& on_text, const auto& on_token) const {
    std::size_t done = 0;
    std::size_t spaces_end = 0;
    for (std::size_t at = 0; !ends_.empty() && (at = next_start(text, at)) < text.size();) {
      const auto [token, length] = longest_at(text.substr(at));
      std::string_view before = text.substr(done, at - std::min(at, done));
      at += length;
      const std::string_view spelling = text.substr(at - length, length);
      if (token == nullptr || !is_token(*token, spelling)) continue;
      if (token->strips_left) before = without_last(before, space_length);
      if (!before.empty()) on_text(before);
      on_token(*token, spelling);
      // As in Hugging Face, the search goes on in the white space that a token has taken in.
      spaces_end = std::max(spaces_end, at);
      while (token->strips_right && space_length(text.substr(spaces_end)) > 0)
        spaces_end += space_length(text.substr(spaces_end));
      done = token->strips_right ? spaces_end : at;
    }
    if (done < text.size()) on_text(text.substr(done));
  }

private:
  static std::size_t edge(std::size_t node, char c) { return (node << 8U) | static_cast<unsigned char>(c); }

  [[nodiscard]] std::size_t next_start(std::string_view text, std::size_t at) const {
    if (only_start_) return text.find(*only_start_, at);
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

  std::array<bool, 256> starts_{};
  /// If all start alike, the search is much faster.
  std::optional<char> only_start_;
  /// A tree of prefixes, whose root is node 0.
  boost::unordered_flat_map<std::size_t, std::size_t> children_;
  boost::unordered_flat_map<std::size_t, added_token> ends_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
