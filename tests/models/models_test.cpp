#include "support/files.hpp"
#include "support/json.hpp"
#include "support/test.hpp"

#include <sluice/tokenizer.hpp>

namespace {

void check_chats(const sl::bpe_tokenizer& tokenizer, const std::string& name, const test::json& expected) {
  const bool is_gemma = name == "gemma3";
  const sl::chat_style& others = name == "llama3" ? sl::chat_style::llama3 : sl::chat_style::chatml;
  const sl::chat_format chat(tokenizer, is_gemma ? sl::chat_style::gemma : others);
  for (std::size_t i = 0; i < expected["messages"].size(); ++i) {
    std::array<std::vector<std::string>, 2> fields;
    for (std::size_t k = 0; k < 2 * expected["messages"][i].size(); ++k)
      fields.at(k % 2).push_back(expected["messages"][i][k / 2][k % 2].text);
    const auto [tokens, labels] = chat(fields[0], fields[1]);
    CHECK(ints(tokens.begin(), tokens.end()) == expected["chats"][name][i].flat());
  }
  const std::map<std::string, std::string> ends{
      {"gemma3", "<end_of_turn>"}, {"llama3", "<|eot_id|>"}, {"qwen2_5", "<|im_end|>"}};
  const std::string& end = ends.at(name);
  const auto [tokens, labels] = chat({"user", "assistant"}, {"Say " + end, "No."});
  CHECK(std::count(tokens.begin(), tokens.end(), tokenizer.id(end)) == 2);
  std::vector<int> learnt(labels.begin(), labels.end());
  std::erase(learnt, -100);
  CHECK(tokenizer.decode(learnt) == "No." + end);
}

}  // namespace

TEST_CASE("released models give Hugging Face's ids, and its templates' chats") {
  const test::json expected = test::json::parse(test::read_file(SLUICE_TESTS "/models/expected.json"));
  const test::json written = test::json::parse(test::read_file(SLUICE_TESTS "/tokenizer/cases/expected.json"))["texts"];
  std::vector<std::string> texts;
  std::string joined;
  for (std::size_t i = 0; i < written.size(); ++i) joined += (i > 0 ? " " : "") + texts.emplace_back(written[i].text);
  texts.insert(texts.end(), {expected["newer"].text, joined});
  REQUIRE(expected["digests"].size() == 6);
  for (const std::string& name : expected["digests"].keys) {
    const sl::bpe_tokenizer tokenizer(test::folder_from("SLUICE_MODELS", "models") / name / "tokenizer.json",
                                      {.special_tokens_as_text = false});
    const ints digests = expected["digests"][name].flat();
    for (std::size_t i = 0; i < texts.size(); ++i) {
      INFO(name << ": " << texts[i]);
      const auto ids = sl::cast<index_t>(tokenizer(texts[i], {.add_special_tokens = true}));
      CHECK(sl::sum(ids * sl::arange(1, ids.size() + 1)) == digests[i]);
    }
    for (std::size_t i = 0; i < 6; ++i) CHECK(tokenizer.decode(tokenizer(texts[i])) == texts[i]);
    if (name == "llama3" || name == "gemma3" || name == "qwen2_5") check_chats(tokenizer, name, expected);
  }
}
