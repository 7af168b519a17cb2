#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/io/text/number.hpp>
#include <sluice/lookup/index_tables.hpp>

// Makes a vocabulary by counting the words of a dataset.
namespace sluice {

struct vocabulary_options {
  /// Rarer tokens are left out.
  detail::integer min_count = 1;
  /// At most this many tokens follow the reserved ones.
  std::optional<index_t> top_k{};
  /// These come first, whatever their counts.
  std::vector<std::string> reserved{};
};

/// The tokens of one pass over strings, or dense or sparse tensors of strings: the reserved ones, then the
/// commonest first. Ties go in byte order, so the order of the data does not matter.
template <dataset D>
  requires detail::passes<detail::keys_check<std::string, element_t<D>>>
[[nodiscard]] tensor<std::string, dyn> build_vocabulary(const D& tokens, const vocabulary_options& options = {}) {
  if (options.top_k.value_or(0) < 0)
    detail::fail("build_vocabulary: expected a top_k of 0 or more, got ", *options.top_k);
  using token = std::conditional_t<dataset<D>, std::string, D>;  // Dependent, so that only users compile the map.
  detail::flat_map<token, index_t> counts;
  for (const token& word : options.reserved) {
    if (!counts.emplace(word, 0).second)
      detail::fail("build_vocabulary: the reserved token ", detail::excerpt(word), " is repeated");
  }
  const auto count = [&](auto words, const auto&) {
    for (const std::string_view word : words) {
      const auto place = counts.find(word);
      ++(place != counts.end() ? place : counts.emplace(word, 0).first)->second;
    }
  };
  for (const auto& element : tokens) {
    if constexpr (detail::sparse<decltype(element)>) {
      count(element.values(), 0);
    } else {
      detail::with_keys<std::string>("build_vocabulary", element, count);
    }
  }
  for (const token& word : options.reserved) counts.erase(word);

  std::vector<std::pair<index_t, std::basic_string_view<typename token::value_type>>> ranked;
  for (const auto& [word, times] : counts) {
    if (times >= options.min_count) ranked.emplace_back(-times, word);
  }
  std::sort(ranked.begin(), ranked.end());
  ranked.resize(std::min(ranked.size(), detail::to_size(options.top_k.value_or(detail::max_index))));
  std::vector<token> words = options.reserved;
  for (const auto& entry : ranked) words.emplace_back(entry.second);
  return to_tensor(std::move(words));
}

/// One token a line, which `index_table_from_file` and TensorFlow read. A token that such a file cannot hold, or
/// a repeated one, throws.
template <tensor_like Words = tensor<std::string, dyn>>
  requires detail::passes<detail::input_check<Words, std::string, shape<dyn>>>
void write_vocabulary(const detail::path& path, Words&& words) {
  const auto all = detail::readable_as<std::string, shape<dyn>>("write_vocabulary", words);
  lookup_table_tensor_initializer(all, detail::positions_of(all))
      .initialize(hash_table<detail::value_of<decltype(all)>, index_t>(-1), "write_vocabulary");
  std::string text;
  for (const std::string& word : all) {
    const bool like_a_mark = text.empty() && (word.starts_with("\xEF\xBB\xBF") || word.starts_with("\xFF\xFE") ||
                                              word.starts_with("\xFE\xFF") || detail::starts_like_gzip(word));
    if (word.empty() || word.find('\n') != std::string::npos || word.ends_with('\r') || like_a_mark) {
      detail::fail("write_vocabulary: token ", &word - all.data(), ", ", detail::excerpt(word),
                   ", cannot be a line of a file");
    }
    text.append(word).push_back('\n');
  }
  detail::replacement_file out("write_vocabulary", path);
  out.write(text);
  out.commit();
}

}  // namespace sluice
