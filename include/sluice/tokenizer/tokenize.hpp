#pragma once
#include <sluice/data/node/digest.hpp>
#include <sluice/data/stages/map.hpp>
#include <sluice/tokenizer/bpe_tokenizer.hpp>

// `tokenize`, the stage that turns texts into ids.
namespace sluice::inline SLUICE_ABI {

struct tokenize_options {
  /// Whether to add the tokens of the tokenizer's template, such as BOS.
  bool add_special_tokens = false;
  detail::integer threads = 1;
};

namespace detail {

/// Takes the element itself if `Name` is empty.
template <fixed_string Name>
struct text_to_ids {
  bpe_tokenizer tokenizer;
  bool adds_special_tokens;

  static decltype(auto) text_of(const auto& element) {
    if constexpr (Name.view().empty()) {
      return element;
    } else {
      return element[field_name<Name>{}];
    }
  }
  template <class Element>
  tensor<std::int32_t, dyn> operator()(const Element& element) const {
    return tokenizer_access::encode(tokenizer, text_of(element), spelling_use::text, adds_special_tokens);
  }
};

template <class Input, fixed_string Name>
struct tokenize_node : map_node<Input, text_to_ids<Name>, true> {
  void describe(stage_info& out) const {
    const text_to_ids<Name>& encode = *this->function;
    out.set("tokenize", {{"% tokens", encode.tokenizer.size()}, encode.adds_special_tokens});
    if (!Name.view().empty()) out.arguments.emplace_back(Name.view());
    out.keeps_places = true;
    out.addresses.push_back(this->function.identity());
  }
  void digest(digester& out) const { out.add(tokenizer_access::model((*this->function).tokenizer).digest); }
};

}  // namespace detail

/// The ids of each text, or of each record's field `Name`. A special token's spelling in it is plain text. A checkpoint
/// is refused under another tokenizer.
template <fixed_string Name = "">
[[nodiscard]] auto tokenize(const bpe_tokenizer& tokenizer, const tokenize_options& options = {}) {
  using function = detail::text_to_ids<Name>;
  return detail::node_stage(
      [encode = detail::box<function>({tokenizer, options.add_special_tokens}),
       threads = detail::thread_count("tokenize", options.threads)]<class Input>(const Input& input) {
        using element = detail::element_of<Input>;
        if constexpr (Name.view().empty() ? detail::text<element> : requires(const element& each) {
                        { each[field_name<Name>{}] } -> std::convertible_to<std::string_view>;
                      }) {
          return detail::tokenize_node<Input, Name>{{{input}, encode, threads}};
        } else {
          return detail::refusal<diagnostic::name_a_field_of_text_as_in_tokenize_text<element>>{};
        }
      });
}

}  // namespace sluice::inline SLUICE_ABI
