#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// BPE from Hugging Face's tokenizer.json. Link with simdjson, PCRE2 and utf8proc.
#include <sluice/tensor.hpp>
#include <sluice/tokenizer/bpe_tokenizer.hpp>
#include <sluice/tokenizer/chat_format.hpp>
#include <sluice/tokenizer/tokenize.hpp>
