// From compressed JSON lines to packed batches of token ids, as for training a language model.
#include "support/harness.hpp"
#include "support/inputs.hpp"

#include <sluice/archive.hpp>
#include <sluice/json.hpp>
#include <sluice/tokenizer.hpp>

#include <cstdio>

namespace sl = sluice;
using namespace sl::literals;

void bench::define_workload() {
  const sl::bpe_tokenizer tokenizer(input_folder() + "/tokenizer.json", {.special_tokens_as_text = false});
  const auto rows = sl::jsonl_dataset(input_folder() + "/part-*.jsonl.zst", sl::column<"text", std::string>());
  sl::index_t bytes = 0;
  for (const auto& row : rows) bytes += std::ssize(row["text"_f]);

  const auto encode = [=](const auto& row) { return tokenizer(row["text"_f]); };
  const auto documents = [&](int threads) { return rows | sl::map(encode, {.threads = threads}); };
  const auto digest = [](const auto& batch) {
    return static_cast<double>(sl::sum(sl::sum<0>(batch["tokens"_f]) * sl::arange(1, 2049)));
  };
  for (const int threads : {1, 2}) {
    const auto batches = documents(threads) | sl::pack<2048>({.separator = 0, .drop_remainder = true}) | sl::batch(16);
    const auto pass = [=](const auto& consume) {
      tokenizer.clear_cache();
      for (const auto& batch : batches) consume(batch);
    };
    add_batches({"tokens", "sluice", bytes, threads}, pass, digest);
  }

  for (const int bins : {0, 1, 8, 64}) {
    double filled = 0;
    double slots = 0;
    for (const auto& sequence : documents(2) | sl::pack<2048>({.separator = 0, .bins = bins})) {
      filled += static_cast<double>(sl::sum(sequence["segment_ids"_f] > 0));
      slots += 2048;
    }
    (void)std::fprintf(stderr, "with %d bins, pack fills %.2f%% of the slots\n", bins, 100 * filled / slots);
  }
}
