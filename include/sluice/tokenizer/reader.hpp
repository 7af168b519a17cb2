#pragma once
#include <sluice/core/fingerprint.hpp>
#include <sluice/core/integer.hpp>
#include <sluice/tokenizer/steps_reader.hpp>

// Reads tokenizer.json. Whatever could change an id is either followed or refused by name.
namespace sluice::inline SLUICE_ABI::detail {

class tokenizer_reader {
public:
  /// Throws `data_loss`.
  SLUICE_COLD static tokenizer_model read(const std::string& json) {
    simdjson::dom::parser parser;
    json_value root;
    if (const auto fault = parser.parse(json).get(root); fault != simdjson::SUCCESS)
      fail<data_loss>("it is not JSON, or not a tokenizer.json. ", simdjson::error_message(fault));
    const json_section file("the file", root);
    file.allow({"version", "truncation", "padding", "added_tokens", "normalizer", "pre_tokenizer", "post_processor",
                "decoder", "model"});
    file.expect<std::string_view>("version", "1.0");
    for (const char* key : {"truncation", "padding"}) {
      if (file.find(key)) file.refuse(key);
    }
    tokenizer_reader reader(json.size());
    steps_reader steps(file, reader.model_);
    const json_section model("model", file.get<json_value>("model"));
    model.expect<std::string_view>("type", "BPE");
    steps.read_normalizer();
    steps.read_pre_tokenizer();
    reader.read_model(model);
    if (file.find("added_tokens")) {
      for (const json_value each : file.get<simdjson::dom::array>("added_tokens"))
        reader.read_added_token({"added_tokens", each});
    }
    steps.read_post_processor();
    steps.read_decoder();
    reader.model_.digest = fingerprint64(json);
    return std::move(reader.model_);
  }

private:
  explicit tokenizer_reader(std::size_t file_size) : id_limit_(std::min(file_size, to_size(id_limit))) {}

  void read_model(const json_section& model) {
    // An unknown token would stand for a byte that has none of its own, which `encode` refuses.
    model.allow({"type", "dropout", "unk_token", "continuing_subword_prefix", "end_of_word_suffix", "fuse_unk",
                 "byte_fallback", "ignore_merges", "vocab", "merges"});
    model.expect("dropout", 0.0);
    model.expect<std::string_view>("continuing_subword_prefix", "");
    model.expect<std::string_view>("end_of_word_suffix", "");
    if (model_.is_byte_level) model.expect("byte_fallback", false);
    falls_back_ = model.get<bool>("byte_fallback", false);
    model_.ignores_merges = model.get<bool>("ignore_merges", false);
    for (const auto [spelling, number] : model.get<simdjson::dom::object>("vocab")) add_to_vocabulary(spelling, number);
    next_id_ = std::ssize(model_.ids_of_bytes) + std::ssize(model_.ids_of_names);
    for (const json_value merge : model.get<simdjson::dom::array>("merges")) add_merge(merge);
    model_.merges.finish();
    // Low ids are the common words, so they take their places last.
    for (std::size_t id = std::min<std::size_t>(model_.tokens.size(), 100'000); id-- > 0;)
      cache_word(model_.tokens[id].bytes);
  }

  void cache_word(std::string_view word) try {
    if (word.empty() || word.size() > short_word_cache::longest_word || !is_utf8(word)) return;
    std::array<std::int32_t, short_word_cache::longest_word> ids{};
    const std::optional<std::int32_t> whole = model_.whole_word(word);
    const std::int32_t* const end = whole ? &(ids[0] = *whole) + 1 : model_.merges.encode(word, ids.data());
    const short_word_cache::key key = short_word_cache::key_of(word, word.data() + word.size());
    model_.vocabulary_words.place_of(key).keep(key, ids.data(), end);
  } catch (const invalid_argument&) {  // NOLINT(bugprone-empty-catch): a text that has this word gets the error
  }

  void add_to_vocabulary(std::string_view spelling, json_value number) {
    std::int32_t id = 0;
    if (!convert_json(number, id) || spelling.empty() || !token_at(id).bytes.empty() || model_.find(spelling))
      fail<data_loss>("its vocabulary has ", excerpt(spelling), " as ", shown_json(number),
                      ", which is empty, repeated or no id");
    const std::optional<std::string> bytes = model_.bytes_of_spelling(spelling);
    token_at(id).bytes = bytes.value_or(std::string(spelling));
    (bytes ? model_.ids_of_bytes : model_.ids_of_names).emplace(token_at(id).bytes, id);
    model_.longest_token = std::max(model_.longest_token, token_at(id).bytes.size());
    if (model_.is_byte_level) {
      if (bytes && bytes->size() == 1) model_.merges.add_byte(bytes->front(), id);
    } else if (const std::optional<char> byte = falls_back_ ? fallback_byte(spelling) : std::nullopt) {
      model_.merges.add_byte(*byte, id);
    } else if (first_character(spelling).length == spelling.size()) {
      model_.merges.add_character(first_character(spelling).code, id);
    }
  }

  /// `"a b"` or `["a", "b"]`.
  void add_merge(json_value merge) {
    std::string_view left;
    std::string_view right;
    if (merge.get(left) == simdjson::SUCCESS) {
      if (left.starts_with("#version")) return;
      const std::size_t gap = left.find(' ');
      if (gap != std::string_view::npos) right = std::exchange(left, left.substr(0, gap)).substr(gap + 1);
    } else if (merge.at(0).get(left) != simdjson::SUCCESS || merge.at(1).get(right) != simdjson::SUCCESS ||
               merge.at(2).error() == simdjson::SUCCESS) {
      right = {};
    }
    const std::array ids{model_.find(left), model_.find(right), model_.find(std::string(left).append(right))};
    if (!ids[0] || !ids[1] || !ids[2])
      fail<data_loss>("the merge ", excerpt(simdjson::minify(merge)), " is not of two tokens that make a third");
    if (falls_back_ && (fallback_byte(left) || fallback_byte(right)))
      fail<data_loss>("the merge ", excerpt(simdjson::minify(merge)), " is of a byte's token, which is not supported");
    model_.merges.add_merge(*ids[0], *ids[1], *ids[2]);
    model_.seams->add_merge(token_at(*ids[0]).bytes, token_at(*ids[1]).bytes);
  }

  void read_added_token(const json_section& added) {
    added.allow({"id", "content", "single_word", "lstrip", "rstrip", "normalized", "special"});
    added.expect("single_word", false);
    const auto content = added.get<std::string_view>("content");
    if (content.empty() || content.size() > 1024) added.refuse("content");
    // Hugging Face would give it this id, whatever the file says.
    const index_t id = model_.find(content).value_or(next_id_);
    if (added.get<std::int64_t>("id") != id || (!model_.find(content) && !token_at(id).bytes.empty()))
      fail<data_loss>("the added token ", excerpt(content), " has an id that is taken or out of order");
    next_id_ = std::max(next_id_, id + 1);

    const bool is_special = added.get<bool>("special", false);
    if (token_at(id).bytes.empty()) token_at(id).bytes = content;
    token_at(id).is_special = is_special;
    model_.ids_of_names.emplace(content, static_cast<std::int32_t>(id));
    const added_token rule{static_cast<std::int32_t>(id), is_special, added.get<bool>("lstrip", false),
                           added.get<bool>("rstrip", false)};
    if (!added.get<bool>("normalized", !is_special)) return model_.raw_tokens.add(content, rule);
    normalizer::rooms rooms;
    const std::string_view normalized = model_.normalizing.apply(content, rooms);
    normalized.empty() ? added.refuse("content") : model_.normalized_tokens.add(normalized, rule);
  }

  tokenizer_model::token& token_at(index_t id) {
    if (to_size(id) >= id_limit_) fail<data_loss>("the id ", id, " is negative, or far above the number of tokens");
    if (to_size(id) >= model_.tokens.size()) model_.tokens.resize(to_size(id) + 1);
    return model_.tokens[to_size(id)];
  }

  tokenizer_model model_;
  std::size_t id_limit_;
  index_t next_id_ = 0;
  bool falls_back_ = false;
};

}  // namespace sluice::inline SLUICE_ABI::detail
