#pragma once
#include <sluice/lookup/tensor_initializer.hpp>
#include <sluice/lookup/text_file_initializer.hpp>

// Tables between words and their positions in a list, or their lines in a file.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class Words>
auto positions_of(const Words& words) {
  auto positions = tensor_access::allocate<index_t>(words.shape());
  std::iota(positions.begin(), positions.end(), index_t{0});
  return positions;
}

}  // namespace detail

/// Word `i` gives `i`. A repeated word throws `failed_precondition`.
template <detail::typed_input Words = tensor<std::string, dyn>>
[[nodiscard]] auto index_table_from_tensor(Words&& words, index_t default_value = -1) {
  const auto all = detail::readable(words);
  hash_table<detail::input_value<Words>, index_t> table(default_value);
  lookup_table_tensor_initializer(all, detail::positions_of(all)).initialize(table, "index_table_from_tensor");
  return table;
}

/// `i` gives word `i`.
template <tensor_like Words = tensor<std::string, dyn>>
  requires detail::passes<detail::input_check<Words, std::string, shape<dyn>>>
[[nodiscard]] auto index_to_string_table_from_tensor(Words&& words, std::string default_value = "UNK") {
  const auto all = detail::readable_as<std::string, shape<dyn>>("index_to_string_table_from_tensor", words);
  return hash_table<index_t, detail::value_of<decltype(all)>>(
      lookup_table_tensor_initializer(detail::positions_of(all), all), std::move(default_value));
}

/// Each line gives its number, from 0.
template <detail::line_value Key = std::string>
[[nodiscard]] auto index_table_from_file(const detail::path& path, index_t default_value = -1,
                                         const text_file_options& options = {}) {
  hash_table<Key, index_t> table(default_value);
  lookup_table_text_file_initializer<Key, index_t>(path, whole_line, line_number, options)
      .initialize(table, "index_table_from_file");
  return table;
}

/// Each number gives its line.
template <std::same_as<std::string> Value = std::string>  // A template, so that only its users compile it.
[[nodiscard]] auto index_to_string_table_from_file(const detail::path& path, std::string default_value = "UNK",
                                                   const text_file_options& options = {}) {
  hash_table<index_t, Value> table(std::move(default_value));
  lookup_table_text_file_initializer<index_t, Value>(path, line_number, whole_line, options)
      .initialize(table, "index_to_string_table_from_file");
  return table;
}

}  // namespace sluice::inline SLUICE_ABI
