// From compressed JSON lines to packed batches of token ids, as for training a language model.
#include "tokenizer/tokens.hpp"

#include "support/inputs.hpp"

#include <sluice/archive.hpp>
#include <sluice/json.hpp>
#include <sluice/tokenizer.hpp>

#include <cstdio>

void bench::define_workload() {
  const sl::bpe_tokenizer tokenizer(input_folder() + "/tokenizer.json", {.special_tokens_as_text = false});
  for (const int threads : {1, 2}) add_tokens(input_folder(), tokenizer, {"tokens", "sluice", 0, threads});

  for (const int bins : {0, 1, 8, 64}) {
    double filled = 0;
    double slots = 0;
    for (const auto& sequence :
         documents(input_folder(), tokenizer, 2) | sl::pack<2048>({.separator = 0, .bins = bins})) {
      filled += static_cast<double>(sl::sum(sequence["segment_ids"_f] > 0));
      slots += 2048;
    }
    (void)std::fprintf(stderr, "with %d bins, pack fills %.2f%% of the slots\n", bins, 100 * filled / slots);
  }
}
