#pragma once
#include <sluice/core/usage.hpp>

// How the operations on sound are written, for the error of a call that is written otherwise.
namespace sluice::inline SLUICE_ABI {

SLUICE_USAGE(decode_audio, "decode_audio(bytes,", "{.rate = 16'000})");
SLUICE_OPTIONS(decode_audio, "rate, max_seconds");
SLUICE_USAGE(spec_augment, "philox random(seed);", "spec_augment(features, random)");
SLUICE_USAGE(write_wav, "write_wav(path, sound, rate)");

}  // namespace sluice::inline SLUICE_ABI
