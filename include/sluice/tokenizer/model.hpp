#pragma once
#include <sluice/tokenizer/added_tokens.hpp>
#include <sluice/tokenizer/merges.hpp>
#include <sluice/tokenizer/normalizer.hpp>
#include <sluice/tokenizer/seams.hpp>
#include <sluice/tokenizer/split_step.hpp>
#include <sluice/tokenizer/word_cache.hpp>

#include <charconv>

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

/// The byte that a spelling such as `<0x0A>` stands for.
inline std::optional<char> fallback_byte(std::string_view spelling) {
  unsigned char byte = 0;
  const bool is_byte = spelling.size() == 6 && spelling.starts_with("<0x") && spelling[5] == '>' &&
                       std::from_chars(&spelling[3], &spelling[5], byte, 16).ptr == &spelling[5];
  return is_byte ? std::optional(static_cast<char>(byte)) : std::nullopt;
}

using short_word_cache = word_cache<16, 4, 17>;

/// Which parts of a text get a lead.
enum class lead_rule : std::uint8_t { always, first, never };

/// Text goes through these members in their order.
struct tokenizer_model {
  added_tokens raw_tokens;
  normalizer normalizing;
  added_tokens normalized_tokens;
  std::vector<split_step> splits;
  /// If it is not empty, it takes the place of each space, and is put before a part that does not start with it.
  std::string lead;
  lead_rule leads = lead_rule::always;
  /// The one that makes the words.
  std::optional<split_step> last_split;
  /// Whether the vocabulary spells bytes, and not characters.
  bool is_byte_level = false;
  /// Whether a word that is a token is taken whole, whatever the merges would make of it.
  bool ignores_merges = false;
  std::size_t longest_token = 0;
  ids_by_text ids_of_bytes;
  std::unique_ptr<seam_finder> seams = std::make_unique<seam_finder>();
  merge_table merges;
  /// What each thread's cache starts as: the ids of the words that are tokens.
  short_word_cache vocabulary_words;
  /// The template's, which are added on request.
  std::vector<std::int32_t> ids_before;
  std::vector<std::int32_t> ids_after;

  /// Of the file.
  std::uint64_t digest = 0;
  bool strips_first_space = false;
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
    const std::optional<std::string> bytes = bytes_of_spelling(spelling);
    return bytes ? find_bytes(*bytes) : std::nullopt;
  }
  [[nodiscard]] std::optional<std::string> bytes_of_spelling(std::string_view spelling) const {
    return is_byte_level ? bytes_spelled_by(spelling) : std::string(spelling);
  }
  [[nodiscard]] std::optional<std::int32_t> whole_word(std::string_view word) const {
    return ignores_merges && word.size() <= longest_token ? find_bytes(word) : std::nullopt;
  }
  [[nodiscard]] std::optional<std::int32_t> find_bytes(std::string_view bytes) const {
    const auto found = ids_of_bytes.find(bytes);
    return found != ids_of_bytes.end() ? std::optional(found->second) : std::nullopt;
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
