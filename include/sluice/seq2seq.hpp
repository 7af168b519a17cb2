#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// Samplers and decoders.
#include <sluice/seq2seq/beam_search.hpp>
#include <sluice/seq2seq/decoder.hpp>
#include <sluice/seq2seq/embedding_samplers.hpp>
#include <sluice/seq2seq/function_samplers.hpp>
#include <sluice/seq2seq/scheduled_output.hpp>
#include <sluice/seq2seq/schedules.hpp>
#include <sluice/tensor.hpp>
