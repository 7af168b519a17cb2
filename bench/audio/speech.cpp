// From FLAC files to bucketed, padded batches of log-mel features, as for training on LibriSpeech.
#include "support/harness.hpp"
#include "support/inputs.hpp"

#include <sluice/audio.hpp>

void bench::define_workload() {
  namespace sl = sluice;
  const sl::mel_spectrogram<80> mel({.rate = 16'000, .fft_size = 400, .hop = 160});
  const auto features = [=](const std::string& name) {
    return sl::log(mel(sl::decode_audio(sl::read_file(name), {.rate = 16'000})) + 1e-6f);
  };
  const auto frames = [](const auto& clip) { return clip.extent(0); };
  const auto digest = [](const auto& batch) { return sl::sum(sl::abs(sl::cast<double>(batch))); };
  const auto clips = sl::from_range(sl::list_files(input_folder())) | sl::permute({.seed = 1}) | sl::map(features);
  for (const int threads : {1, 2}) {
    const auto buckets = sl::bucket_by_sequence_length(frames, {500, 900, 1300}, {16, 16, 16, 16},
                                                       sl::pad_to_longest(0.f), {.threads = threads});
    add_dataset({"speech", "sluice", 512, threads}, clips | buckets, digest);
  }
}
