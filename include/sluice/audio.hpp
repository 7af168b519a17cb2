#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// Sound: decoding, resampling, log-mel features and their augmentation. Link with libsndfile and soxr.
#include <sluice/audio/decode.hpp>
#include <sluice/audio/mel_spectrogram.hpp>
#include <sluice/audio/spec_augment.hpp>
#include <sluice/audio/usage.hpp>
#include <sluice/audio/whisper.hpp>
#include <sluice/audio/write_wav.hpp>
#include <sluice/data.hpp>
#include <sluice/io/files.hpp>
#include <sluice/io/read_file.hpp>
#include <sluice/tensor.hpp>
