#pragma once
#include <sluice/tokenizer/added_tokens.hpp>
#include <sluice/tokenizer/merges.hpp>
#include <sluice/tokenizer/split_pattern.hpp>

// All that a tokenizer knows, and how its file spells bytes.
namespace sluice::inline SLUICE_ABI::detail {

struct any_text_hash {
  using is_transparent = void;
  std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
};
using ids_by_text = boost::unordered_flat_map<std::string, std::int32_t, any_text_hash, std::equal_to<>>;

/// A vocabulary spells each byte as a visible character: as itself, or else as the next one from U+0100 on. This gives
/// the bytes of such a spelling, or nothing if it is none.
inline std::optional<std::string> bytes_spelled_by(std::string_view spelling) {
  static constexpr auto byte_of = [] {
    std::array<int, 256 + 68> all{};
    for (std::size_t byte = 0, next = 256; byte < 256; ++byte) {
      const bool is_visible = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
      all[byte] = -1;
      all[is_visible ? byte : next++] = static_cast<int>(byte);
    }
    return all;
  }();
  std::string bytes;
  while (!spelling.empty()) {
    const auto [code, length] = first_character(spelling);
    if (length == 0 || code >= byte_of.size() || byte_of[code] < 0) return std::nullopt;
    bytes += static_cast<char>(byte_of[code]);
    spelling.remove_prefix(length);
  }
  return bytes;
}

/// Text goes through these members in their order.
struct tokenizer_model {
  added_tokens raw_tokens;
  bool normalizes = false;
  added_tokens normalized_tokens;
  std::vector<split_pattern> splits;
  bool adds_prefix_space = false;
  /// The one that makes the words.
  std::optional<split_pattern> last_split;
  /// Whether a word that is a token is taken whole, whatever the merges would make of it.
  bool ignores_merges = false;
  ids_by_text ids_of_bytes;
  merge_table merges;

  struct token {
    /// Empty for an id that is not used.
    std::string bytes;
    bool is_special = false;
  };
  std::vector<token> tokens;
  /// Added tokens, and any others that are not spelled as bytes.
  ids_by_text ids_of_names;

  [[nodiscard]] std::optional<std::int32_t> find(std::string_view spelling) const {
    if (const auto named = ids_of_names.find(spelling); named != ids_of_names.end()) return named->second;
    const std::optional<std::string> bytes = bytes_spelled_by(spelling);
    const auto found = bytes ? ids_of_bytes.find(*bytes) : ids_of_bytes.end();
    return found != ids_of_bytes.end() ? std::optional(found->second) : std::nullopt;
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
