#pragma once
#include <sluice/audio/sound.hpp>
#include <sluice/core/files/replacement_file.hpp>
#include <sluice/tensor/ops/transpose.hpp>

// `write_wav`, so that people can listen to what a pipeline makes.
namespace sluice::inline SLUICE_ABI::detail {

inline void write_wav_samples(const path& location, std::span<const float> interleaved, index_t channels,
                              index_t rate) {
  constexpr index_t most_channels = 64;
  constexpr index_t ieee_floats = 3;
  const auto bytes = static_cast<index_t>(interleaved.size_bytes());
  if (channels < 1 || channels > most_channels)
    fail("write_wav: expected [channels, time] with 1 to ", most_channels, " channels, got ", channels);
  if (bytes >= 0x7fff'0000) fail("write_wav: expected under 2 GiB of samples, got ", bytes, " bytes");
  for (const float sample : interleaved) {
    if (!std::isfinite(sample)) fail("write_wav: the sound holds ", sample);
  }
  std::string header;
  const auto add = [&](std::string_view name, std::initializer_list<index_t> words) {
    header += name;
    for (const index_t word : words) append_little(header, static_cast<std::uint32_t>(word));
  };
  const auto pair_of = [](index_t low, index_t high) { return low + (high * 65'536); };
  add("RIFF", {bytes + 50});
  add("WAVEfmt ", {18, pair_of(ieee_floats, channels), rate, rate * channels * 4, pair_of(channels * 4, 32)});
  header.append(2, '\0');
  add("fact", {4, bytes / 4 / channels});
  add("data", {bytes});
  replacement_file out("write_wav", location);
  out.write(header);
  out.write(bytes_of(interleaved.data(), interleaved.size()));
  out.commit();
}

template <class X>
using wav_check = floats_check<X, input_shape<X>::rank == 2 ? 2 : 1>;

}  // namespace sluice::inline SLUICE_ABI::detail

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// Writes `float[time]` or `float[channels, time]` as 32-bit floats, so that nothing is rounded or clipped.
template <tensor_like X>
  requires detail::passes<detail::wav_check<X>>
void write_wav(const detail::path& location, const X& sound, detail::integer rate) {
  detail::check_same_rate("write_wav", sound, detail::checked_rate("write_wav", rate));
  const auto interleaved = eval(transpose(sound));
  const index_t channels = detail::input_shape<X>::rank == 2 ? interleaved.shape().extents().back() : 1;
  detail::write_wav_samples(location, {interleaved.data(), detail::to_size(interleaved.size())}, channels, rate);
}
template <tensor_like X>
  requires(!detail::passes<detail::wav_check<X>>)
auto write_wav(const detail::path&, const X&, detail::integer) -> mistake<detail::wav_check<X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
