#pragma once
#include <sluice/tokenizer/model.hpp>
#include <sluice/tokenizer/section.hpp>

// Reads the steps of tokenizer.json that come before and after its model.
namespace sluice::inline SLUICE_ABI::detail {

class steps_reader {
public:
  steps_reader(const json_section& file, tokenizer_model& model) : file_(file), model_(model) {}

  void read_normalizer() {
    using action = normalizer_step::action;
    std::vector<normalizer_step>& steps = model_.normalizing.steps;
    std::size_t growth = 1;
    for (const json_section& step : few_steps("normalizer", "normalizers")) {
      if (step.type() == "Prepend") {
        step.allow({"type", "prepend"});
        steps.push_back({action::prepend, "", short_text(step, "prepend")});
      } else if (step.type() == "Replace") {
        steps.push_back(read_replace(step));
        growth *= std::max<std::size_t>(steps.back().to.size(), 1);
        if (growth > 64) step.refuse("content");
      } else {
        if (step.type() != "NFC" && step.type() != "NFKC") step.refuse("type");
        step.allow({"type"});
        steps.push_back({step.type() == "NFC" ? action::nfc : action::nfkc});
      }
    }
  }

  /// Any number of Splits and Digits, and then perhaps ByteLevel or Metaspace.
  void read_pre_tokenizer() {
    std::vector<json_section> steps = few_steps("pre_tokenizer", "pretokenizers");
    std::optional<json_section> last;
    if (!steps.empty() && is_one_of(steps.back().type(), {"bytelevel", "metaspace"})) last = steps.back();
    if (last) steps.pop_back();
    for (const json_section& step : steps)
      model_.splits.push_back(step.type() == "Digits" ? read_digits(step) : read_split(step));
    if (last) last->type() == "ByteLevel" ? read_byte_level(*last) : read_metaspace(*last);
    if (!model_.last_split && model_.lead.empty() && !model_.splits.empty()) {
      model_.last_split.emplace(std::move(model_.splits.back()));
      model_.splits.pop_back();
    }
  }

  /// These only add tokens when asked to, or move offsets.
  void read_post_processor() {
    for (const json_section& step : few_steps("post_processor", "processors")) {
      if (step.type() == "TemplateProcessing") {
        read_template(step);
      } else if (is_one_of(step.type(), {"robertaprocessing", "bertprocessing"})) {
        const auto id_of = [&](const char* key) { return id_in(step, key, step.get<simdjson::dom::array>(key).at(1)); };
        model_.ids_before.insert(model_.ids_before.begin(), id_of("cls"));
        model_.ids_after.push_back(id_of("sep"));
      } else {
        step.expect<std::string_view>("type", "ByteLevel");
      }
    }
  }

  /// Turns each token's spelling into the bytes that it stands for.
  void read_decoder() {
    for (const json_section& step : few_steps("decoder", "decoders")) {
      if (model_.is_byte_level) {
        step.expect<std::string_view>("type", "ByteLevel");
      } else if (step.type() == "Replace") {
        replace_in_tokens(read_replace(step));
      } else if (step.type() == "Metaspace") {
        replace_in_tokens({normalizer_step::action::replace, short_text(step, "replacement"), " "});
        model_.strips_first_space = lead_rule_of(step) != lead_rule::never;
      } else if (step.type() == "ByteFallback") {
        for (tokenizer_model::token& each : model_.tokens) {
          if (const std::optional<char> byte = fallback_byte(each.bytes)) each.bytes.assign(1, *byte);
        }
      } else if (step.type() == "Strip") {
        step.expect<std::string_view>("content", " ");
        step.expect<std::int64_t>("start", 1);
        step.expect<std::int64_t>("stop", 0);
        model_.strips_first_space = true;
      } else {
        step.expect<std::string_view>("type", "Fuse");
      }
    }
  }

private:
  [[nodiscard]] std::vector<json_section> few_steps(std::string_view key, std::string_view list) const {
    std::vector<json_section> steps = file_.steps(key, list);
    if (steps.size() > 64) file_.refuse(key);
    return steps;
  }

  static std::string short_text(const json_section& step, std::string_view key) {
    const auto text = step.get<std::string_view>(key);
    if (text.size() > 64 || (text.empty() && key != "content")) step.refuse(key);
    return std::string(text);
  }

  static normalizer_step read_replace(const json_section& step) {
    step.allow({"type", "pattern", "content"});
    const json_section pattern("the pattern of Replace", step.get<json_value>("pattern"));
    pattern.allow({"String"});
    return {normalizer_step::action::replace, short_text(pattern, "String"), short_text(step, "content")};
  }

  void replace_in_tokens(const normalizer_step& step) {
    if (step.to.size() > step.from.size()) file_.refuse("decoder");
    std::string room;
    for (tokenizer_model::token& each : model_.tokens) each.bytes = step.apply(each.bytes, room);
  }

  static split_step read_split(const json_section& step) {
    step.expect<std::string_view>("type", "Split");
    step.allow({"type", "pattern", "behavior", "invert"});
    const std::array<std::string_view, 5> names{"Isolated", "Removed", "MergedWithPrevious", "MergedWithNext",
                                                "Contiguous"};
    const auto place = std::find(names.begin(), names.end(), step.get<std::string_view>("behavior")) - names.begin();
    if (place == std::ssize(names)) step.refuse("behavior");
    const json_section pattern("the pattern of Split", step.get<json_value>("pattern"));
    pattern.allow({"Regex", "String"});
    return {split_pattern(pattern.find("String") ? literal_pattern(short_text(pattern, "String"))
                                                 : std::string(pattern.get<std::string_view>("Regex"))),
            static_cast<split_behavior>(place), step.get<bool>("invert", false)};
  }

  static split_step read_digits(const json_section& step) {
    step.allow({"type", "individual_digits"});
    return {split_pattern(step.get<bool>("individual_digits") ? R"(\p{N})" : R"(\p{N}+)")};
  }

  void read_byte_level(const json_section& step) {
    step.allow({"type", "add_prefix_space", "trim_offsets", "use_regex"});
    model_.is_byte_level = true;
    if (step.get<bool>("add_prefix_space")) model_.lead = " ";
    if (step.get<bool>("use_regex", true)) model_.last_split.emplace(split_step{split_pattern(gpt2_pattern)});
  }

  static lead_rule lead_rule_of(const json_section& step) {
    const auto scheme = step.get<std::string_view>("prepend_scheme", "always");
    if (scheme == "never" || !step.get<bool>("add_prefix_space", true)) return lead_rule::never;
    if (scheme != "always" && scheme != "first") step.refuse("prepend_scheme");
    return scheme == "first" ? lead_rule::first : lead_rule::always;
  }

  void read_metaspace(const json_section& step) {
    step.allow({"type", "replacement", "prepend_scheme", "add_prefix_space", "split", "str_rep"});
    model_.lead = short_text(step, "replacement");
    model_.leads = lead_rule_of(step);
    if (step.get<bool>("split", true))
      model_.last_split.emplace(
          split_step{split_pattern(literal_pattern(model_.lead)), split_behavior::merged_with_next});
  }

  [[nodiscard]] std::int32_t id_in(const json_section& step, const char* key,
                                   simdjson::simdjson_result<json_value> given) const {
    std::int64_t id = -1;
    if (given.get(id) != simdjson::SUCCESS || id < 0 || id >= std::ssize(model_.tokens)) step.refuse(key);
    return static_cast<std::int32_t>(id);
  }

  void read_template(const json_section& step) {
    const json_section specials("special_tokens", step.get<json_value>("special_tokens"));
    std::vector<std::int32_t> before;
    bool has_text = false;
    for (const json_value each : step.get<simdjson::dom::array>("single")) {
      const json_section piece("the template", each);
      if (piece.find("Sequence")) {
        if (std::exchange(has_text, true)) step.refuse("single");
        continue;
      }
      const auto name = json_section("the template", piece.get<json_value>("SpecialToken")).get<std::string_view>("id");
      for (json_value id :
           json_section("special_tokens", specials.get<json_value>(name)).get<simdjson::dom::array>("ids"))
        (has_text ? model_.ids_after : before).push_back(id_in(step, "special_tokens", json_value(id)));
    }
    if (!has_text) step.refuse("single");
    model_.ids_before.insert(model_.ids_before.begin(), before.begin(), before.end());
  }

  const json_section& file_;
  tokenizer_model& model_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
