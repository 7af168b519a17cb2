#pragma once
#include <sluice/audio/sound_reader.hpp>
#include <sluice/core/bytes.hpp>

// Counts an MP3 file's frames. Its length is otherwise only estimated, or taken from a header that editors leave stale.
namespace sluice::inline SLUICE_ABI::detail {

/// Tags may be followed by zeros.
inline std::string_view after_id3_tags(std::string_view bytes) {
  while (bytes.starts_with("ID3")) {
    std::size_t size = 0;
    for (std::size_t at = 6; at < 10; ++at) size = (size << 7U) | (number_at(bytes, at, 1) & 0x7fU);
    size += (number_at(bytes, 5, 1) & 0x10U) != 0 ? 20U : 10U;  // A header, and perhaps a footer.
    if (size > bytes.size()) fail<data_loss>("it is cut");
    bytes.remove_prefix(std::min(bytes.find_first_not_of('\0', size), bytes.size()));
  }
  return bytes;
}

struct mp3_frame {
  static constexpr std::size_t most_bytes = 1441;

  std::size_t bytes;
  index_t samples;
  std::size_t rate;
  bool is_mono;

  /// The frame of layer III that starts here.
  static std::optional<mp3_frame> at(std::string_view start) {
    constexpr std::array<std::size_t, 16> mpeg_1{0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0};
    constexpr std::array<std::size_t, 16> mpeg_2{0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0};
    constexpr std::array<std::size_t, 4> rates{44'100, 48'000, 32'000, 0};
    const std::size_t header = number_at(start, 0, 4);
    const std::size_t version = (header >> 19U) & 3U;  // 3 is MPEG-1, 2 is MPEG-2 and 0 is MPEG-2.5.
    const std::size_t kilobits = (version == 3 ? mpeg_1 : mpeg_2)[(header >> 12U) & 15U];
    const std::size_t rate = rates[(header >> 10U) & 3U] >> (version == 0 ? 2 : 3 - version);
    if ((header & 0xffe6'0000U) != 0xffe2'0000U || version == 1 || kilobits == 0 || rate == 0) return std::nullopt;
    const index_t samples = version == 3 ? 1152 : 576;
    return mp3_frame{(to_size(samples) * 125 * kilobits / rate) + ((header >> 9U) & 1U), samples, rate,
                     ((header >> 6U) & 3U) == 3};
  }

  /// Where an encoder's header would be, in a first frame.
  [[nodiscard]] std::size_t xing_place() const {
    if (samples == 1152) return is_mono ? 21 : 36;
    return is_mono ? 13 : 21;
  }
};

/// The frames of a file without its tags, which also lie between files that were joined.
struct mp3_frames {
  std::string bytes;
  index_t count = 0;

  mp3_frames(std::string_view rest, const mp3_frame& first) {
    constexpr std::size_t id3v1_bytes = 128;
    bytes.reserve(rest.size());
    while (!(rest = after_id3_tags(rest)).empty()) {
      if (rest.starts_with("TAG")) {
        rest.remove_prefix(std::min(id3v1_bytes, rest.size()));
        continue;
      }
      if (rest.starts_with("APETAGEX")) {
        rest.remove_prefix(std::min(32 + number_at(rest, 12, 4, false), rest.size()));
        continue;
      }
      if (rest.starts_with("LYRICSBEGIN") || rest.find_first_not_of('\0') == std::string_view::npos) return;
      const std::optional<mp3_frame> frame = mp3_frame::at(rest);
      if (rest.size() < (frame ? frame->bytes : 4)) fail<data_loss>("it is cut within frame ", count);
      if (!frame) fail<data_loss>("it is damaged after frame ", count);
      if (frame->rate != first.rate || frame->is_mono != first.is_mono)
        fail<data_loss>("its rate or its channels change at frame ", count);
      bytes += rest.substr(0, frame->bytes);
      rest.remove_prefix(frame->bytes);
      ++count;
    }
  }
};

/// `file` starts with a frame.
inline sound_stream find_mp3_stream(std::string_view file) {
  const mp3_frame first = mp3_frame::at(file).value();
  const auto frames = std::make_shared<mp3_frames>(file, first);
  // A frame borrows bits from earlier ones, and after a seek libmpg123 prints that it lacks them.
  sound_stream stream{.bytes = frames->bytes, .owner = frames, .last_seek = 0};
  const std::string_view xing = file.substr(std::min(first.xing_place(), file.size()));
  if (xing.starts_with("Xing") || xing.starts_with("Info")) {
    const std::size_t flags = number_at(xing, 4, 4);
    const std::size_t stated_frames = (flags & 1U) != 0 ? number_at(xing, 8, 4) : 0;
    const std::size_t stated_bytes = (flags & 2U) != 0 ? number_at(xing, 8 + (4 * (flags & 1U)), 4) : 0;
    // A true header also says how much silence the encoder added, which the decoder then drops.
    if (--frames->count > 0 && std::cmp_equal(stated_frames, frames->count)) {
      // libmpg123 prints a warning if the size is off, as when it counts the tags.
      const auto size = swap_bytes(static_cast<std::uint32_t>(frames->bytes.size()));
      if ((flags & 2U) != 0 && first.xing_place() + 16 <= first.bytes)
        std::memcpy(&frames->bytes[first.xing_place() + 12], &size, sizeof size);
      return stream;
    }
    if (std::cmp_greater(stated_frames, frames->count) && stated_bytes > file.size())
      fail<data_loss>("it is cut: it has ", frames->count, " of its ", stated_frames, " frames");
    stream.bytes.remove_prefix(first.bytes);
  }
  stream.length = frames->count * first.samples;
  stream.claimed_size = to_size(frames->count + 1) * mp3_frame::most_bytes;
  return stream;
}

}  // namespace sluice::inline SLUICE_ABI::detail
