// finetuning [CHATS TOKENIZER]: packs conversations for fine-tuning, and shows what the model would learn of the first.
// CHATS is JSON lines with "messages", and TOKENIZER a tokenizer.json that has ChatML's tokens.
#include <sluice/io.hpp>
#include <sluice/json.hpp>
#include <sluice/tokenizer.hpp>

#include <iostream>

namespace sl = sluice;
using namespace sl::literals;

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: finetuning CHATS TOKENIZER");
  const sl::bpe_tokenizer tokenizer(argv[2]);
  const sl::chat_format chat(tokenizer, sl::chat_style::chatml);
  const auto chats = sl::jsonl_dataset(argv[1], sl::columns<"roles", std::string, sl::dyn>("/messages/*/role"),
                                       sl::columns<"contents", std::string, sl::dyn>("/messages/*/content")) |
                     sl::map([=](const auto& row) { return chat(row["roles"_f], row["contents"_f]); });

  const auto [tokens, labels] = chats.pass().next().value();
  std::vector<int> learnt(labels.begin(), labels.end());
  std::erase(learnt, -100);
  std::cout << "the model reads:\n"
            << tokenizer.decode(tokens) << "and learns:\n"
            << tokenizer.decode(learnt) << "\n\n";

  sl::index_t slots = 0;
  sl::index_t filled = 0;
  sl::index_t labelled = 0;
  for (const auto& batch : chats | sl::shuffle(1000, {.seed = 1}) |
                               sl::pack<1024>({.bins = 64, .too_long = sl::too_long::truncate}) | sl::batch(4)) {
    if (slots == 0)
      std::cout << "cu_seqlens of the first batch: " << sl::cumulative_lengths(batch["segment_ids"_f]) << '\n';
    slots += batch["tokens"_f].size();
    filled += sl::sum(batch["segment_ids"_f] > 0);
    labelled += sl::sum(batch["labels"_f] != -100);
  }
  std::cout << filled << " of " << slots << " slots hold a token, and " << labelled << " a label\n";
} catch (const std::exception& e) {
  std::cerr << e.what() << '\n';
  return 1;
}
