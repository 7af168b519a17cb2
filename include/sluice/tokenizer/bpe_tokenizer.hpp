#pragma once
#include <sluice/core/error_kinds.hpp>
#include <sluice/core/stated_bool.hpp>
#include <sluice/io/read_file.hpp>
#include <sluice/tensor/expr/elementwise.hpp>
#include <sluice/tokenizer/encoder.hpp>
#include <sluice/tokenizer/reader.hpp>

// `bpe_tokenizer`, which gives the ids that Hugging Face's library gives.
namespace sluice::inline SLUICE_ABI {

struct bpe_tokenizer_options {
  /// Whether a special token's spelling, such as `<|endoftext|>`, is encoded like any other text or gets that token's
  /// id. Unless this is stated, a text that holds one is an error.
  detail::stated_bool<false> special_tokens_as_text{};
};

struct encode_text_options {
  /// Whether to add the tokens of the tokenizer's template, such as BOS.
  bool add_special_tokens = false;
};

struct decode_text_options {
  bool skip_special_tokens = false;
};

namespace detail {

template <class Ids>
using token_ids_check =
    check_all<typed_check<Ids>, integer_domain<input_value<Ids>>,
              check<input_shape<Ids>::rank == 1, diagnostic::wrong_rank<input_shape<Ids>, diagnostic::rank<1>>>>;

/// What becomes of a special token's spelling in a text.
enum class spelling_use : std::uint8_t { token, text, refused };

struct tokenizer_access;

}  // namespace detail

/// Byte-pair encoding, as GPT, Llama, Qwen, Mistral and Gemma use it. It is a shared handle, which any number of
/// threads may call.
class bpe_tokenizer {
public:
  /// Throws `data_loss`, with its name, for anything in the file that is not supported.
  explicit bpe_tokenizer(const detail::path& tokenizer_json, const bpe_tokenizer_options& options = {}) {
    const file_bytes json = detail::read_whole("bpe_tokenizer", tokenizer_json, max_file_bytes);
    if (options.special_tokens_as_text.is_stated)
      use_ = options.special_tokens_as_text ? detail::spelling_use::text : detail::spelling_use::token;
    try {
      state_ = std::make_shared<state>(detail::tokenizer_reader::read(json));
    } catch (...) {
      detail::rethrow_with(detail::join("bpe_tokenizer: ", json.path, ": "));
    }
  }

  /// The ids of Hugging Face's `encode`. Text that is not UTF-8 throws.
  [[nodiscard]] tensor<std::int32_t, dyn> operator()(std::string_view text,
                                                     const encode_text_options& options = {}) const {
    return encode(text, use_, options.add_special_tokens);
  }
  template <tensor_like X>
    requires(!detail::text<X>)
  auto operator()(const X&, const encode_text_options& = {}) const
      -> mistake<diagnostic::wrong_element_type<X, diagnostic::one_string>>;

  /// The tokens' bytes, joined. If the ids end inside a character, so does the result.
  template <tensor_like Ids = tensor<index_t, dyn>>
    requires detail::passes<detail::token_ids_check<Ids>>
  [[nodiscard]] std::string decode(const Ids& ids, const decode_text_options& options = {}) const {
    std::string text;
    const auto& tokens = state_->model.tokens;
    for (const auto id : detail::readable(ids)) {
      const auto place = static_cast<std::size_t>(+id);
      if (place >= tokens.size() || tokens[place].bytes.empty())
        detail::fail<out_of_range>("decode: no token has the id ", +id);
      if (!options.skip_special_tokens || !tokens[place].is_special) text += tokens[place].bytes;
    }
    if (state_->model.strips_first_space && text.starts_with(' ')) text.erase(0, 1);
    return text;
  }
  template <tensor_like Ids>
    requires(!detail::passes<detail::token_ids_check<Ids>>)
  [[nodiscard]] auto decode(const Ids&, const decode_text_options& = {}) const -> mistake<detail::token_ids_check<Ids>>;

  /// The id of a token as the file spells it, such as `<|endoftext|>` or `Ġthe`.
  [[nodiscard]] std::int32_t id(std::string_view token) const {
    const std::optional<std::int32_t> found = state_->model.find(token);
    if (!found) detail::fail("bpe_tokenizer: no token is spelled ", detail::excerpt(token));
    return *found;
  }

  /// One more than the largest id, added tokens included.
  [[nodiscard]] index_t size() const { return std::ssize(state_->model.tokens); }

  /// Forgets the words met so far. It changes no id.
  void clear_cache() const { state_->encoders.clear_caches(); }

private:
  friend detail::tokenizer_access;

  static constexpr index_t max_file_bytes = index_t{1} << 30U;
  static constexpr std::size_t max_text_bytes = std::size_t{1} << 30U;

  struct state {
    explicit state(detail::tokenizer_model read) : model(std::move(read)) {}

    detail::encoder_pool encoders;
    detail::tokenizer_model model;
  };

  /// `use(encoder)`, once the text is known to be fit for one.
  template <class Use>
  [[nodiscard]] std::invoke_result_t<Use, detail::text_encoder&> with_encoder(std::string_view text,
                                                                              const Use& use) const {
    if (text.size() > max_text_bytes)
      detail::fail("bpe_tokenizer: expected at most 1 GiB of text, got ", text.size(), " bytes");
    if (!simdjson::validate_utf8(text)) refuse_text(text);
    return state_->encoders.with_encoder(state_->model, use);
  }

  static tensor<std::int32_t, dyn> to_tensor(std::span<const std::int32_t> ids) {
    auto made = detail::tensor_access::allocate<std::int32_t>(shape<dyn>(ids.size()), detail::scratch());
    std::copy(ids.begin(), ids.end(), made.data());
    return made;
  }

  [[nodiscard]] tensor<std::int32_t, dyn> encode(std::string_view text, detail::spelling_use use,
                                                 bool adds_template) const {
    const detail::token_test is_token = [use](const detail::added_token& token, std::string_view spelling) {
      if (token.is_special && use == detail::spelling_use::refused) refuse_spelling(spelling);
      return !token.is_special || use == detail::spelling_use::token;
    };
    return with_encoder(
        text, [&](detail::text_encoder& encoder) { return to_tensor(encoder.encode(text, is_token, adds_template)); });
  }

  [[noreturn]] SLUICE_COLD static void refuse_spelling(std::string_view spelling) {
    detail::fail("bpe_tokenizer: the text holds ", spelling,
                 ", which spells a special token. Make the tokenizer with "
                 ".special_tokens_as_text = true to encode it as any text, or false to give it that token's id");
  }
  [[noreturn]] SLUICE_COLD static void refuse_text(std::string_view text) {
    std::size_t at = 0;
    while (const std::size_t length = detail::first_character(text.substr(at)).length) at += length;
    detail::fail("bpe_tokenizer: the text is not UTF-8 at byte ", at);
  }

  std::shared_ptr<state> state_;
  detail::spelling_use use_ = detail::spelling_use::refused;
};

/// For `tokenize` and `chat_format`.
struct detail::tokenizer_access {
  static const tokenizer_model& model(const bpe_tokenizer& of) { return of.state_->model; }
  static auto encode(const bpe_tokenizer& by, std::string_view text, spelling_use use, bool adds_template) {
    return by.encode(text, use, adds_template);
  }
  static auto with_encoder(const bpe_tokenizer& of, std::string_view text, const auto& use) {
    return of.with_encoder(text, use);
  }
  static auto to_tensor(std::span<const std::int32_t> ids) { return bpe_tokenizer::to_tensor(ids); }
};

}  // namespace sluice::inline SLUICE_ABI
