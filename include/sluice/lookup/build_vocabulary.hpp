#pragma once
#include <sluice/core/files/replacement_file.hpp>
#include <sluice/data/dataset.hpp>
#include <sluice/io/text/number.hpp>
#include <sluice/lookup/index_tables.hpp>

// Makes a vocabulary by counting the words of a dataset.
namespace sluice::inline SLUICE_ABI {

struct vocabulary_options {
  /// Rarer tokens are left out.
  detail::integer min_count = 1;
  /// At most this many tokens follow the reserved ones.
  std::optional<index_t> top_k{};
  /// These come first, whatever their counts.
  std::vector<std::string> reserved{};
};

/// How often each token has come. Fill several in one loop over the data, and give each to `build_vocabulary`.
template <std::same_as<std::string> Token = std::string>  // A template, so that only its users compile it.
class token_counts {
public:
  /// A string, or a dense or sparse tensor of them.
  template <class Tokens>
    requires detail::passes<detail::keys_check<Token, Tokens>>
  void add(const Tokens& tokens) {
    if constexpr (detail::sparse<Tokens>) {
      add(tokens.values());
    } else {
      detail::with_keys<Token>("token_counts", tokens, [&](auto words, const auto&) {
        for (const std::string_view word : words) {
          auto* const place = counts_.find(word);
          ++(place != nullptr ? place : counts_.add(word, 0))->second;
        }
      });
    }
  }
  template <class Tokens>
    requires(!detail::passes<detail::keys_check<Token, Tokens>>)
  auto add(const Tokens&) -> mistake<detail::keys_check<Token, Tokens>>;

  /// Pairs of a token and its count, in no order.
  [[nodiscard]] auto begin() const { return counts_.begin(); }
  [[nodiscard]] auto end() const { return counts_.end(); }

private:
  detail::key_map<Token, index_t> counts_;
};

/// The reserved tokens, and then the commonest first. Ties go in byte order, so the order of the data does not matter.
template <class Token>
[[nodiscard]] tensor<std::string, dyn> build_vocabulary(const token_counts<Token>& counts,
                                                        const vocabulary_options& options = {}) {
  if (options.top_k.value_or(0) < 0)
    detail::fail("build_vocabulary: expected a top_k of 0 or more, got ", *options.top_k);
  detail::key_map<Token, bool> reserved;
  for (const Token& word : options.reserved) {
    if (reserved.find(word) != nullptr)
      detail::fail("build_vocabulary: the reserved token ", detail::excerpt(word), " is repeated");
    reserved.add(word, true);
  }
  std::vector<std::pair<index_t, std::basic_string_view<typename Token::value_type>>> ranked;
  for (const auto& [word, times] : counts) {
    if (times >= options.min_count && reserved.find(word) == nullptr) ranked.emplace_back(-times, word);
  }
  std::sort(ranked.begin(), ranked.end());
  ranked.resize(std::min(ranked.size(), detail::to_size(options.top_k.value_or(detail::max_index))));
  std::vector<Token> words = options.reserved;
  for (const auto& entry : ranked) words.emplace_back(entry.second);
  return to_tensor(std::move(words));
}

/// The same from one pass over strings, or dense or sparse tensors of strings.
template <dataset D>
  requires detail::passes<detail::keys_check<std::string, element_t<D>>>
[[nodiscard]] tensor<std::string, dyn> build_vocabulary(const D& tokens, const vocabulary_options& options = {}) {
  token_counts<std::conditional_t<dataset<D>, std::string, D>> counts;
  (void)build_vocabulary(counts, options);  // Bad options are refused before the pass.
  for (const auto& element : tokens) counts.add(element);
  return build_vocabulary(counts, options);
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

template <dataset D>
  requires(!detail::passes<detail::keys_check<std::string, element_t<D>>>)
auto build_vocabulary(const D&, const vocabulary_options& = {})
    -> mistake<detail::keys_check<std::string, element_t<D>>>;

}  // namespace sluice::inline SLUICE_ABI
