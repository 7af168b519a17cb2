#pragma once
#include <sluice/audio/containers.hpp>
#include <sluice/audio/resample.hpp>
#include <sluice/audio/sound.hpp>
#include <sluice/core/record.hpp>
#include <sluice/tensor/ops/transpose.hpp>

// `decode_audio`, an expression that decodes only the samples that are asked of it.
namespace sluice::inline SLUICE_ABI {

struct decode_audio_options {
  /// The samples in a second of the result. It must be stated.
  detail::integer rate = 0;
  /// A longer sound is refused from its header.
  double max_seconds = 12 * 3600;
};

struct decode_audio_channels_options {
  double max_seconds = decode_audio_options{}.max_seconds;
};

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail {

/// A file whose header has been read.
class encoded_sound {
public:
  encoded_sound(const char* operation, file_bytes file, double max_seconds)
      : operation_(operation), file_(std::move(file)) {
    if (!(max_seconds > 0)) fail(operation, ": expected max_seconds above 0, got ", max_seconds);
    with_name([&] { read_header(max_seconds); });
  }
  encoded_sound(const encoded_sound&) = delete;
  encoded_sound& operator=(const encoded_sound&) = delete;
  ~encoded_sound() = default;

  [[nodiscard]] index_t rate() const { return rate_; }
  [[nodiscard]] index_t channels() const { return channels_; }
  [[nodiscard]] index_t length_at(index_t rate) const { return ceil_div(length_ * rate, rate_); }

  /// One channel at `rate`, from the sample `first` on.
  SLUICE_NOINLINE void write_mixed(index_t rate, index_t first, std::span<float> out) const {
    with_name([&] {
      sound_reader reader(stream_);
      if (rate != rate_) {
        resampler(reader, length_, rate).write(first, out);
      } else {
        reader.skip_to(first);
        reader.read_mixed(out);
      }
      if (first + std::ssize(out) < length_at(rate)) check_end();
    });
  }
  void write_interleaved(float* out) const {
    with_name([&] { sound_reader(stream_).read(out, length_); });
  }

private:
  void read_header(double max_seconds) {
    constexpr double most_samples = 0x1p33;
    stream_ = find_stream(file_);
    sound_reader reader(stream_);
    rate_ = reader.rate();
    channels_ = reader.channels();
    is_flac_ = reader.is_flac();
    if (rate_ < least_rate || rate_ > most_rate)
      fail<data_loss>("expected a rate from ", least_rate, " to ", most_rate, ", got ", rate_);
    const auto most = static_cast<index_t>(std::min(max_seconds * static_cast<double>(rate_), most_samples));
    const std::optional<index_t> stated = stream_.length ? stream_.length : reader.stated_length();
    length_ = stated && (*stated > most || !stream_.must_be_counted) ? *stated : reader.skip(most + 1);
    if (length_ < 0) fail<data_loss>("its header is damaged");
    if (static_cast<double>(length_) > max_seconds * static_cast<double>(rate_))
      fail<data_loss>("its ", ceil_div(length_, rate_), " seconds are more than max_seconds, which is ", max_seconds);
    if (static_cast<double>(length_) * static_cast<double>(channels_) > most_samples)
      fail<data_loss>("it has more than 2^33 samples");
    // Only silence packs this well, so the length is checked before memory is taken for it.
    if (length_ / 16 > std::ssize(file_)) check_end();
  }

  /// A cut FLAC file shows only at its end.
  void check_end() const {
    if (!is_flac_) return;
    sound_reader reader(stream_);
    float last = 0;
    reader.skip_to(std::max<index_t>(length_ - 32'768, 0));  // libFLAC may search the whole file for its last frame.
    reader.decode_to(length_ - 1);
    reader.read_mixed({&last, 1});
  }

  void with_name(const auto& work) const try { work(); } catch (const data_loss& fault) {
    fail<data_loss>(operation_, ": ", file_.path, file_.path.empty() ? "" : ": ", fault.what());
  }

  const char* operation_;
  file_bytes file_;
  sound_stream stream_;
  index_t rate_ = 0;
  index_t channels_ = 0;
  index_t length_ = 0;
  bool is_flac_ = false;
};

}  // namespace sluice::inline SLUICE_ABI::detail

namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

struct decode_audio_op : kernel {
  std::shared_ptr<const encoded_sound> sound;
  index_t sound_rate;

  SLUICE_INLINE static region<1> cover(const region<1>& part, const auto&) { return part; }
  SLUICE_INLINE void write(const region<1>& part, float* out, const auto&) const {
    sound->write_mixed(sound_rate, part.start[0], {out, to_size(part.count[0])});
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// The bytes of a WAV, FLAC, Ogg Vorbis, Opus or MP3 file as a lazy `float[dyn]`: the mean of its channels, at `.rate`.
/// The header is read at once. A cut or damaged file throws `data_loss`, here or when the samples are computed.
template <class Bytes>
  requires detail::passes<detail::bytes_check<Bytes>>
[[nodiscard]] auto decode_audio(Bytes&& bytes, const decode_audio_options& options = {}) {
  const index_t rate = detail::checked_rate("decode_audio", options.rate);
  auto sound = std::make_shared<const detail::encoded_sound>(
      "decode_audio", detail::keep_bytes(std::forward<Bytes>(bytes)), options.max_seconds);
  const shape<dyn> size(sound->length_at(rate));
  return detail::make_expression<float>(size, detail::decode_audio_op{{}, std::move(sound), rate});
}
template <class Bytes>
  requires(!detail::passes<detail::bytes_check<Bytes>>)
auto decode_audio(Bytes&&, const decode_audio_options& = {}) -> mistake<detail::bytes_check<Bytes>>;

/// A record of the "samples" as they are stored, `float[channels, time]`, and their "rate". It decodes at once.
template <class Bytes>
  requires detail::passes<detail::bytes_check<Bytes>>
[[nodiscard]] auto decode_audio_channels(Bytes&& bytes, const decode_audio_channels_options& options = {}) {
  using namespace literals;
  const detail::encoded_sound sound("decode_audio_channels", detail::keep_bytes(std::forward<Bytes>(bytes)),
                                    options.max_seconds);
  const auto interleaved = zeros<float, dyn, dyn>(sound.length_at(sound.rate()), sound.channels());
  sound.write_interleaved(interleaved.data());
  return record{"samples"_f = eval(transpose(interleaved)), "rate"_f = sound.rate()};
}
template <class Bytes>
  requires(!detail::passes<detail::bytes_check<Bytes>>)
auto decode_audio_channels(Bytes&&, const decode_audio_channels_options& = {}) -> mistake<detail::bytes_check<Bytes>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
