#pragma once
#include <sluice/io/text/number.hpp>
#include <sluice/io/text/unicode.hpp>
#include <sluice/tensor/tensor.hpp>

// Splitting text into the words that a table looks up.
namespace sluice::inline SLUICE_ABI {

struct word_options {
  /// Bytes that part words as white space does, such as punctuation.
  std::string separators{};
  /// ASCII letters only, as `tf.strings.lower` does by default.
  bool lowercase = false;
};

namespace detail {

/// `each(emit)` calls `emit` with each piece, and is run twice.
template <class Each>
tensor<std::string, dyn> collect_pieces(const Each& each) {
  index_t count = 0;
  each([&](std::string_view) { ++count; });
  auto pieces = tensor_access::allocate<std::string>(shape<dyn>(count), scratch());
  std::string* out = pieces.data();
  each([&](std::string_view piece) { *out++ = piece; });
  return pieces;
}

struct word_splitter {
  SLUICE_ON_DEMAND
  [[nodiscard]] tensor<std::string, dyn> operator()(std::string_view text, const word_options& options = {}) const {
    std::array<bool, 256> parts{};
    for (const std::string_view bytes : {std::string_view(" \t\n\v\f\r"), std::string_view(options.separators)}) {
      for (const char c : bytes) parts[static_cast<unsigned char>(c)] = true;
    }
    auto words = collect_pieces([&](const auto& emit) {
      for (std::size_t start = 0, end = 0; end <= text.size(); ++end) {
        if (end < text.size() && !parts[static_cast<unsigned char>(text[end])]) continue;
        if (end > start) emit(text.substr(start, end - start));
        start = end + 1;
      }
    });
    for (std::string& word : words) {
      if (options.lowercase) std::transform(word.begin(), word.end(), word.begin(), to_lower);
    }
    return words;
  }
};

struct character_splitter {
  SLUICE_ON_DEMAND
  [[nodiscard]] tensor<std::string, dyn> operator()(std::string_view text) const {
    return collect_pieces([&](const auto& emit) {
      for (std::size_t at = 0, length = 0; at < text.size(); at += length) {
        length = first_character(text.substr(at)).length;
        if (length == 0) fail("split_characters: byte ", at, " of ", excerpt(text), " is not UTF-8");
        emit(text.substr(at, length));
      }
    });
  }
};

}  // namespace detail

/// The runs of text between ASCII white space. Being an object, it can be passed to `map`.
inline constexpr detail::word_splitter split_words;
/// The code points of UTF-8 text, each as a string. Other bytes throw `invalid_argument`.
inline constexpr detail::character_splitter split_characters;

}  // namespace sluice::inline SLUICE_ABI
