// Encodes English and Chinese on one thread with released models' tokenizers. Each pass starts with no word cached.
#include "support/harness.hpp"
#include "support/inputs.hpp"

#include <sluice/json.hpp>
#include <sluice/tokenizer.hpp>

// bench/run builds this file against the last release too.
#ifndef SLUICE_SIDE
#define SLUICE_SIDE "sluice"
#endif

namespace sl = sluice;
using namespace sl::literals;

namespace {

void add_model(const std::string& model, const std::string& language, const std::vector<std::string>& texts) try {
  const char* const models = std::getenv("SLUICE_MODELS");  // NOLINT(concurrency-mt-unsafe)
  const sl::bpe_tokenizer tokenizer(std::string(models != nullptr ? models : ".") + '/' + model + "/tokenizer.json",
                                    {.special_tokens_as_text = true});
  sl::index_t bytes = 0;
  for (const std::string& text : texts) bytes += std::ssize(text);
  const auto pass = [=](const auto& consume) {
    tokenizer.clear_cache();
    for (const std::string& text : texts) consume(tokenizer(text));
  };
  bench::add_batches({"encode." + model + '.' + language, SLUICE_SIDE, bytes}, pass, [](const auto& ids) {
    return static_cast<double>(sl::sum(sl::cast<sl::index_t>(ids) * (sl::arange(ids.size()) % 7 + 1)));
  });
} catch (const sl::data_loss&) {
  if (std::string_view(SLUICE_SIDE) == "sluice") throw;  // The release reads only some.
}

}  // namespace

void bench::define_workload() {
  for (const std::string language : {"english", "chinese"}) {
    std::vector<std::string> texts;
    for (const auto& row :
         sl::jsonl_dataset(input_folder() + '/' + language + ".jsonl", sl::column<"text", std::string>()))
      texts.push_back(row["text"_f]);
    for (const char* const model : {"gpt2", "llama3", "qwen2_5", "gpt4o", "llama2", "gemma3"})
      add_model(model, language, texts);
  }
}
