#pragma once
#include "support/workloads.hpp"

#include <sluice/archive.hpp>
#include <sluice/json.hpp>
#include <sluice/tokenizer.hpp>

// From compressed JSON lines to packed batches of token ids.
namespace bench {

inline auto text_rows(const std::string& folder) {
  return sl::jsonl_dataset(folder + "/part-*.jsonl.zst", sl::column<"text", std::string>());
}

inline auto documents(const std::string& folder, const sl::bpe_tokenizer& tokenizer, int threads) {
  return text_rows(folder) | sl::tokenize<"text">(tokenizer, {.threads = threads});
}

/// The items are the text's bytes.
inline void add_tokens(const std::string& folder, const sl::bpe_tokenizer& tokenizer, label row) {
  for (const auto& each : text_rows(folder)) row.items += std::ssize(each["text"_f]);
  const auto batches = documents(folder, tokenizer, row.threads) |
                       sl::pack<2048>({.separator = 0, .drop_remainder = true}) | sl::batch(16);
  const auto pass = [=](const auto& consume) {
    tokenizer.clear_cache();
    for (const auto& batch : batches) consume(batch);
  };
  add_batches(row, pass, [](const auto& batch) {
    return static_cast<double>(sl::sum(sl::sum<0>(batch["tokens"_f]) * sl::arange(1, 2049)));
  });
}

}  // namespace bench
