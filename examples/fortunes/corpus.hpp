#pragma once
#include <sluice/lookup.hpp>

// Six collections of fortunes, as texts and labels.
namespace corpus {

namespace sl = sluice;

inline constexpr std::array topics{"computers", "definitions", "politics", "science", "songs-poems", "startrek"};
inline constexpr sl::index_t classes = topics.size();

/// Fortunes are parted by lines that hold only `%`.
inline auto read_fortunes(const std::string& folder) {
  std::vector<std::string> texts;
  std::vector<sl::index_t> labels;
  for (std::size_t topic = 0; topic < topics.size(); ++topic) {
    std::string text;
    for (const std::string& line : sl::text_line_dataset(folder + '/' + topics[topic])) {
      if (line != "%") text += line + ' ';
      if (line == "%") texts.push_back(std::exchange(text, {}));
    }
    labels.resize(texts.size(), static_cast<sl::index_t>(topic));
  }
  return sl::from_tensor_slices(std::move(texts), std::move(labels));
}

inline auto words_of(std::string_view text) {
  return sl::split_words(text, {.separators = ".,;:!?\"()-", .lowercase = true});
}

}  // namespace corpus
