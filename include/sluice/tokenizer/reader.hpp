#pragma once
#include <sluice/core/integer.hpp>
#include <sluice/tokenizer/model.hpp>
#include <sluice/tokenizer/nfc.hpp>
#include <sluice/tokenizer/section.hpp>

#include <span>

// Reads tokenizer.json. Whatever could change an id is either followed or refused by name.
namespace sluice::inline SLUICE_ABI::detail {

class tokenizer_reader {
public:
  /// Throws `data_loss`.
  SLUICE_COLD static tokenizer_model read(const std::string& json, spelling_use special_use) {
    simdjson::dom::parser parser;
    json_value root;
    if (const auto fault = parser.parse(json).get(root); fault != simdjson::SUCCESS)
      fail<data_loss>("it is not JSON. ", simdjson::error_message(fault));
    const json_section file("the file", root);
    file.allow({"version", "truncation", "padding", "added_tokens", "normalizer", "pre_tokenizer", "post_processor",
                "decoder", "model"});
    file.expect<std::string_view>("version", "1.0");
    for (const char* key : {"truncation", "padding"}) {
      if (file.find(key)) file.refuse(key);
    }
    tokenizer_reader reader(json.size());
    reader.read_model({"model", file.get<json_value>("model")});
    reader.read_normalizer(file);
    reader.read_pre_tokenizer(file);
    check_later_steps(file);
    if (file.find("added_tokens")) {
      for (const json_value each : file.get<simdjson::dom::array>("added_tokens"))
        reader.read_added_token({"added_tokens", each}, special_use);
    }
    return std::move(reader.model_);
  }

private:
  explicit tokenizer_reader(std::size_t file_size) : id_limit_(file_size) {}

  void read_model(const json_section& model) {
    model.expect<std::string_view>("type", "BPE");
    // An unknown token would stand for a byte that has none of its own, which `encode` refuses.
    model.allow({"type", "dropout", "unk_token", "continuing_subword_prefix", "end_of_word_suffix", "fuse_unk",
                 "byte_fallback", "ignore_merges", "vocab", "merges"});
    model.expect("dropout", 0.0);
    model.expect<std::string_view>("continuing_subword_prefix", "");
    model.expect<std::string_view>("end_of_word_suffix", "");
    model.expect("byte_fallback", false);
    model_.ignores_merges = model.get<bool>("ignore_merges", false);
    for (const auto [spelling, number] : model.get<simdjson::dom::object>("vocab")) add_to_vocabulary(spelling, number);
    next_id_ = std::ssize(model_.ids_of_bytes) + std::ssize(model_.ids_of_names);
    for (const json_value merge : model.get<simdjson::dom::array>("merges")) add_merge(merge);
  }

  void add_to_vocabulary(std::string_view spelling, json_value number) {
    std::int32_t id = 0;
    if (!convert_json(number, id) || spelling.empty() || !token_at(id).bytes.empty() || model_.find(spelling))
      fail<data_loss>("its vocabulary has ", excerpt(spelling), " as ", shown_json(number),
                      ", which is empty, repeated or no id");
    const std::optional<std::string> bytes = bytes_spelled_by(spelling);
    token_at(id).bytes = bytes.value_or(std::string(spelling));
    (bytes ? model_.ids_of_bytes : model_.ids_of_names).emplace(token_at(id).bytes, id);
    if (bytes && bytes->size() == 1) model_.merges.add_byte(bytes->front(), id);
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
    model_.merges.add_merge(*ids[0], *ids[1], *ids[2]);
  }

  void read_normalizer(const json_section& file) {
    for (const json_section& step : file.steps("normalizer", "normalizers")) {
      step.expect<std::string_view>("type", "NFC");
      step.allow({"type"});
      model_.normalizes = true;
    }
  }

  /// Any number of Splits, and then ByteLevel.
  void read_pre_tokenizer(const json_section& file) {
    constexpr std::size_t most_steps = 64;
    const std::vector<json_section> steps = file.steps("pre_tokenizer", "pretokenizers");
    if (steps.empty() || steps.size() > most_steps) file.refuse("pre_tokenizer");
    for (const json_section& step : std::span(steps).first(steps.size() - 1)) {
      step.expect<std::string_view>("type", "Split");
      step.allow({"type", "pattern", "behavior", "invert"});
      step.expect<std::string_view>("behavior", "Isolated");
      step.expect("invert", false);
      const json_section pattern("the pattern of Split", step.get<json_value>("pattern"));
      pattern.allow({"Regex"});
      model_.splits.emplace_back(pattern.get<std::string_view>("Regex"));
    }
    const json_section& last = steps.back();
    last.expect<std::string_view>("type", "ByteLevel");
    last.allow({"type", "add_prefix_space", "trim_offsets", "use_regex"});
    model_.adds_prefix_space = last.get<bool>("add_prefix_space");
    if (last.get<bool>("use_regex", true)) {
      model_.last_split.emplace(gpt2_pattern);
    } else if (!model_.adds_prefix_space && !model_.splits.empty()) {
      model_.last_split.emplace(std::move(model_.splits.back()));
      model_.splits.pop_back();
    }
  }

  /// These post-processors only add special tokens when asked to, or move offsets.
  static void check_later_steps(const json_section& file) {
    for (const json_section& step : file.steps("post_processor", "processors")) {
      if (!is_one_of(step.type(), {"bytelevel", "templateprocessing", "robertaprocessing", "bertprocessing"}))
        step.refuse("type");
    }
    for (const json_section& step : file.steps("decoder", "decoders"))
      step.expect<std::string_view>("type", "ByteLevel");
  }

  void read_added_token(const json_section& added, spelling_use special_use) {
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
    const added_token rule{static_cast<std::int32_t>(id), is_special ? special_use : spelling_use::token,
                           added.get<bool>("lstrip", false), added.get<bool>("rstrip", false)};
    if (!added.get<bool>("normalized", !is_special)) return model_.raw_tokens.add(content, rule);
    std::string room;
    model_.normalized_tokens.add(model_.normalizes ? to_nfc(content, room) : content, rule);
  }

  tokenizer_model::token& token_at(index_t id) {
    if (to_size(id) >= id_limit_) fail<data_loss>("the id ", id, " is negative, or far above the number of tokens");
    if (to_size(id) >= model_.tokens.size()) model_.tokens.resize(to_size(id) + 1);
    return model_.tokens[to_size(id)];
  }

  tokenizer_model model_;
  std::size_t id_limit_;
  index_t next_id_ = 0;
};

}  // namespace sluice::inline SLUICE_ABI::detail
