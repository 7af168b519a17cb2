#pragma once
#include <sluice/audio/mp3.hpp>
#include <sluice/audio/ogg.hpp>
#include <sluice/io/media_bytes.hpp>

// Tells a sound file's format, and finds the cuts and the damage that libsndfile would pass over in silence.
namespace sluice::inline SLUICE_ABI::detail {

/// libsndfile shortens the data to what is there.
inline sound_stream find_wav_stream(std::string_view bytes) {
  // A program that writes to a pipe cannot know the size, and states about the most that fits.
  const auto is_placeholder = [](std::size_t size) { return size >= 0x7fff'0000; };
  std::size_t long_size_place = 0;
  for (std::size_t at = 12; at + 8 <= bytes.size();) {
    const std::string_view name = bytes.substr(at, 4);
    const std::size_t size = number_at(bytes, at + 4, 4, false);
    at += 8;
    if (name == "ds64") long_size_place = at + 8;
    if (name == "fmt " && number_at(bytes, at, 2, false) == 0x55) fail<data_loss>("it is a WAV file that holds MP3");
    if (name == "data") {
      std::size_t stated = is_placeholder(size) ? 0 : size;
      if (long_size_place > 0 && is_placeholder(size)) stated = number_at(bytes, long_size_place, 8, false);
      if (stated > bytes.size() - at)
        fail<data_loss>("it is cut: it has ", bytes.size() - at, " of its ", stated, " bytes of samples");
      if (stated != 0 || number_at(bytes, 4, 4, false) + 8 == bytes.size()) return {bytes};
      // Its writer never came back to state the size, and libsndfile would give no samples.
      const auto mended = std::make_shared<std::string>(bytes);
      const std::uint64_t rest = bytes.size() - at;
      if (long_size_place > 0 && long_size_place + 8 < at) mended->replace(long_size_place, 8, bytes_of(&rest, 1));
      return {mended->replace(at - 4, 4, 4, '\xff'), mended};
    }
    at += size + (size % 2);
  }
  fail<data_loss>("it is cut before its samples");
}

SLUICE_COLD inline std::string why_no_sound(std::string_view bytes) {
  const auto other = [](const char* name) { return join("it is ", name, " file, which is not read"); };
  if (bytes.starts_with("FORM")) return other("an AIFF");
  if (bytes.starts_with("NIST_1A")) return other("a NIST SPHERE");
  if (bytes.starts_with("\x1a\x45\xdf\xa3")) return other("a WebM or Matroska");
  if (bytes.find("ftyp") == 4) return other("an M4A or MP4");
  return why_no_media(bytes).value_or("it is no WAV, FLAC, Ogg Vorbis, Opus or MP3 file");
}

/// Throws `data_loss`, without the file's name.
inline sound_stream find_stream(std::string_view file) {
  const std::string_view bytes = after_id3_tags(file);
  if (bytes.starts_with("fLaC")) return {bytes};
  if (bytes.starts_with("OggS")) return find_ogg_stream(bytes);
  if ((bytes.starts_with("RIFF") || bytes.starts_with("RF64")) && bytes.find("WAVE") == 8)
    return find_wav_stream(bytes);
  if (mp3_frame::at(bytes)) return find_mp3_stream(bytes);
  fail<data_loss>(why_no_sound(file));
}

}  // namespace sluice::inline SLUICE_ABI::detail
