#include "support/files.hpp"
#include "support/json.hpp"
#include "support/test.hpp"

#include <sluice/tokenizer.hpp>

namespace {

std::string tokenizer_case(const std::string& name) { return SLUICE_TESTS "/tokenizer/cases/" + name + ".json"; }

ints ids_of(const sl::bpe_tokenizer& tokenizer, std::string_view text) {
  const auto ids = tokenizer(text);
  return {ids.begin(), ids.end()};
}

/// A tokenizer whose file has `to` in place of the first `from`.
sl::bpe_tokenizer edited(const std::string& name, const std::string& from, const std::string& to) {
  std::string json = test::read_file(tokenizer_case(name));
  test::write_file("edited.json", json.replace(json.find(from), from.size(), to));
  return sl::bpe_tokenizer("edited.json");
}

std::vector<std::string> words_of(const sl::detail::split_pattern& pattern, std::string_view text) {
  sl::detail::match_state state;
  std::vector<std::string> words;
  pattern.for_each_stretch(text, state, [&](std::string_view word, bool) { words.emplace_back(word); });
  return words;
}

std::vector<std::string> words_of(const sl::detail::word_rules& rules, std::string_view text) {
  using sl::detail::word_rules;
  std::vector<std::string> words;
  const auto add = [&](std::string_view word) { words.emplace_back(word); };
  if (rules.family == word_rules::gpt2) sl::detail::for_each_word<word_rules::gpt2>(text, rules, add);
  if (rules.family == word_rules::llama3) sl::detail::for_each_word<word_rules::llama3>(text, rules, add);
  if (rules.family == word_rules::gpt4o) sl::detail::for_each_word<word_rules::gpt4o>(text, rules, add);
  return words;
}

}  // namespace

TEST_CASE("the ids are Hugging Face's, with and without the cache") {
  const test::json expected = test::json::parse(test::read_file(tokenizer_case("expected")));
  const test::json& cases = expected["ids"];
  REQUIRE(cases.size() == 18);
  for (const std::string& key : cases.keys) {
    const sl::bpe_tokenizer tokenizer(tokenizer_case(key.substr(0, key.find(' '))),
                                      {.special_tokens_as_text = key.ends_with("as_text")});
    for (int round = 0; round < 3; ++round) {
      for (std::size_t i = 0; i < cases[key].size(); ++i) {
        const std::string& text = expected["texts"][i].text;
        INFO(key << ": " << text);
        CHECK(ids_of(tokenizer, text) == cases[key][i].flat());
        if (key == "gpt2 as_text") CHECK(tokenizer.decode(tokenizer(text)) == text);
      }
      if (round == 1) tokenizer.clear_cache();
    }
  }
}

TEST_CASE("the common patterns split as their regular expressions do") {
  const std::array pieces{" ", " ", "\n",     "\r", "\t", "'",      "'",  "s",          "T",         "r",
                          "e", "L", "l",      "v",  "1",  "234",    "-",  "/",          "\x1C",      "é",
                          "É", "٣", "\u2003", "ſ",  "—",  "\u0301", "河", "\U00010D50", "\U00010D40"};
  const unsigned ascii_pieces = 19;
  sl::philox random(1);
  for (const sl::detail::word_rules& rules : sl::detail::known_rules) {
    const sl::detail::split_pattern plain(sl::detail::pattern_of(rules));
    for (unsigned i = 0; i < 3000; ++i) {
      std::string text;
      for (int left = sl::uniform(random, 1, 150); left > 0; --left) {
        const bool may_leave_ascii = sl::uniform(random, 0U, 1 + (i % 3 * 10)) == 0;
        text += pieces.at(sl::uniform(random, 0U, may_leave_ascii ? pieces.size() : ascii_pieces));
      }
      REQUIRE(words_of(rules, text) == words_of(plain, text));
    }
  }
}

TEST_CASE("decode, id and size") {
  const sl::bpe_tokenizer tokenizer(tokenizer_case("qwen"));
  CHECK(tokenizer.size() == 710);
  CHECK((tokenizer.id("<|end|>") == 0 && tokenizer.id("<think>") == 708));
  CHECK(ids_of(tokenizer, " the") == ints{tokenizer.id("Ġthe")});
  CHECK(tokenizer.decode({tokenizer.id("Ġthe"), 0, 708}) == " the<|end|><think>");
  CHECK(tokenizer.decode(std::vector{0, 708}, {.skip_special_tokens = true}) == "<think>");
  CHECK_FAILS("out_of_range: decode: no token has the id -1", tokenizer.decode({-1}));
  CHECK_FAILS("out_of_range: decode: no token has the id 710", tokenizer.decode({710}));
  CHECK_FAILS("invalid_argument: *no token is spelled \"<eos>\"", tokenizer.id("<eos>"));
  CHECK_FAILS("invalid_argument: *not UTF-8 at byte 4", tokenizer("aé \xED\xA0\x80"));
}

TEST_CASE("a word of a megabyte is encoded whole") {
  const sl::bpe_tokenizer tokenizer(tokenizer_case("qwen"));
  for (const std::string unit : {"gate", " ", "河"}) {
    std::string word;
    while (word.size() < 1'000'000) word += unit;
    CHECK((tokenizer.decode(tokenizer(word)) == word));
  }
  std::string marks = "q";
  std::string ordered = "q";
  for (int i = 0; i < 50'000; ++i) marks += "\u0301\u0316";
  for (int i = 0; i < 100'000; ++i) ordered += i < 50'000 ? "\u0316" : "\u0301";
  CHECK((tokenizer.decode(tokenizer(marks)) == ordered));
}

TEST_CASE("threads share a tokenizer") {
  const sl::bpe_tokenizer tokenizer(tokenizer_case("llama3"));
  const auto encode = [=](index_t i) {
    return tokenizer("the gate's " + std::string(sl::detail::to_size(i), 'r') + "iver");
  };
  CHECK(test::read(sl::range(400) | sl::map(encode, {.threads = 4})) ==
        test::read(sl::range(400) | sl::map(encode, {})));
}

TEST_CASE("whatever else the file holds is refused by name") {
  const test::working_folder folder;
  const std::vector<std::array<std::string, 3>> edits{
      {R"("type":"BPE")", R"("type":"Unigram")", "model has \"Unigram\" as its type"},
      {R"("type":"NFC")", R"("type":"NFD")", "normalizer has \"NFD\""},
      {R"("type":"Split")", R"("type":"Punctuation")", "pre_tokenizer has \"Punctuation\""},
      {R"("type":"ByteLevel")", R"("type":"Whitespace")", "pre_tokenizer has \"Whitespace\""},
      {R"("decoder":{"type":"ByteLevel")", R"("decoder":{"type":"WordPiece")", "decoder has \"WordPiece\""},
      {R"("TemplateProcessing")", R"("Other")", "post_processor has \"Other\""},
      {R"("Isolated")", R"("Other")", "\"Other\" as its behavior"},
      {R"("dropout":null)", R"("dropout":0.1)", "0.1 as its dropout"},
      {R"("byte_fallback":false)", R"("byte_fallback":true)", "byte_fallback"},
      {R"("end_of_word_suffix":null)", R"("end_of_word_suffix":"</w>")", "end_of_word_suffix"},
      {R"("truncation":null)", R"("truncation":{})", "truncation"},
      {R"("padding":null)", R"("future":1)", "1 as its future"},
      {R"("single_word":false)", R"("single_word":true)", "single_word"},
      {R"("id":708)", R"("id":950)", "\"<think>\" has an id"},
      {R"("!":1)", R"("!":2)", "repeated"},
      {R"("!":1)", R"("!":2000000000)", "far above"},
      {R"("merges":[)", R"("merges":[["a","nothing"],)", "the merge"},
      {R"("Regex":")", R"("Regex":"\\w+|)", "its split pattern has"},
      {R"("Regex":")", R"("Regex":"a*|)", "can match nothing"},
      {R"("Regex":")", R"("Regex":"()", "split pattern is not supported"},
      {"{", "", "not JSON"},
  };
  for (const auto& edit : edits)
    CHECK_FAILS("data_loss: bpe_tokenizer: edited.json: *" + edit[2] + '*', edited("qwen", edit[0], edit[1]));
  CHECK_FAILS("io_error: bpe_tokenizer: missing.json: *", sl::bpe_tokenizer("missing.json"));
  CHECK_FAILS("invalid_argument: *no token for the byte 126", edited("qwen", R"("~":)", R"("~~~":)")("a~"));
}

TEST_CASE("a special token's spelling is refused, unless its meaning is stated") {
  const sl::bpe_tokenizer tokenizer(tokenizer_case("qwen"));
  CHECK_FAILS("invalid_argument: *holds <|end|>*.special_tokens_as_text*", tokenizer("the <|end|>"));
  CHECK(ids_of(tokenizer, "<think>") == ints{708});
}

TEST_CASE("tokens are found in the white space that another takes in, and a repeated group may be long") {
  const test::working_folder folder;
  test::write_file("a.json", R"json({"added_tokens": [
    {"id": 2, "content": "<b>", "rstrip": true, "normalized": false}, {"id": 3, "content": "  ", "normalized": false}],
    "pre_tokenizer": {"type": "Sequence", "pretokenizers": [
      {"type": "Split", "pattern": {"Regex": "(?:\\r?\\n)+|."}, "behavior": "Isolated"},
      {"type": "ByteLevel", "add_prefix_space": false, "use_regex": false}]},
    "model": {"type": "BPE", "vocab": {"Ċ": 0, "Ġ": 1}, "merges": []}})json");
  const sl::bpe_tokenizer tokenizer("a.json");
  CHECK(ids_of(tokenizer, "<b> ") == ints{2});
  CHECK(ids_of(tokenizer, "<b>   ") == ints{2, 3, 1});
  CHECK(tokenizer(std::string(1'000'000, '\n')).size() == 1'000'000);
}
