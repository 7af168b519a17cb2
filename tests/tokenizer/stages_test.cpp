#include "support/files.hpp"
#include "support/suite.hpp"

#include <sluice/tokenizer.hpp>

namespace {

sl::bpe_tokenizer small_tokenizer(const std::string& name) {
  return sl::bpe_tokenizer(SLUICE_TESTS "/tokenizer/cases/" + name + ".json");
}

}  // namespace

TEST_CASE("tokenize takes plain text, and its checkpoint knows the tokenizer") {
  const test::working_folder folder;
  const sl::bpe_tokenizer tokenizer = small_tokenizer("qwen");
  const auto texts = sl::from_range(std::vector<std::string>{"a<|end|>", "b"});
  const auto first = *(texts | sl::tokenize(tokenizer, {.add_special_tokens = true})).pass().next();
  CHECK(tokenizer.decode(first) == "<|end|>a<|end|>");
  CHECK(sl::sum(first == 0) == 1);

  const auto rows = texts | sl::map([](const std::string& text) { return sl::record{"text"_f = text}; });
  const auto open = [&](const char* name) {
    return (rows | sl::tokenize<"text">(small_tokenizer(name))).create_initializable_iterator();
  };
  sl::save("state", open("gpt2"));
  auto same = open("gpt2");
  auto other = open("spaced");
  CHECK_NOTHROW(sl::restore("state", same));
  CHECK_FAILS("invalid_argument: restore: state: *tokenize*", sl::restore("state", other));

  test::check_stage([&](const test::setup& given) -> test::text_dataset {
    return test::indexable_input(given) | sl::map(test::as_text{}) | sl::tokenize(tokenizer) | sl::map(test::as_text{});
  });
}

TEST_CASE("a chat in a style of one's own") {
  const sl::bpe_tokenizer tokenizer = small_tokenizer("qwen");
  const sl::chat_style style{
      .roles = {{"system", "", "\n"}, {"user", "Q:", "\n"}, {"assistant", "<think>", "<|end|>\n", true}},
      .default_system = "Be brief."};
  const sl::chat_format chat(tokenizer, style);
  const auto [tokens, labels] =
      chat({"user", "assistant", "user", "assistant"}, {"<|end|><think>", "the gate", "?", ""});
  CHECK(tokenizer.decode(tokens) == "Be brief.\nQ:<|end|><think>\n<think>the gate<|end|>\nQ:?\n<think><|end|>\n");
  CHECK((sl::sum(tokens == 0) == 2 && sl::sum(tokens == tokenizer.id("<think>")) == 2));
  CHECK(sl::all(sl::where(labels == -100, tokens, labels) == tokens));
  std::vector<int> learnt(labels.begin(), labels.end());
  std::erase(learnt, -100);
  CHECK(tokenizer.decode(learnt) == "the gate<|end|><|end|>");

  CHECK_FAILS("invalid_argument: chat_format: no role is called \"human\". There are: system, user, assistant",
              chat({"human"}, {"a"}));
  CHECK_FAILS("invalid_argument: chat_format: *got 1 and 2", chat({"user"}, {"a", "b"}));
  CHECK_FAILS("invalid_argument: *not UTF-8*", chat({"user"}, {"\xFF"}));
  CHECK_FAILS("invalid_argument: chat_format: *<|im_start|>, which is no added token*",
              sl::chat_format(tokenizer, sl::chat_style::chatml));
}
