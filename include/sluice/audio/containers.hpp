#pragma once
#include <sluice/audio/mp3.hpp>
#include <sluice/io/media_bytes.hpp>

#include <boost/crc.hpp>

// Tells a sound file's format, and finds the cuts and the damage that libsndfile would pass over in silence.
namespace sluice::inline SLUICE_ABI::detail {

/// libsndfile shortens the data to what is there.
inline sound_stream find_wav_stream(std::string_view bytes) {
  // A program that writes to a pipe cannot know the size, and states about the most that fits.
  const auto is_placeholder = [](std::size_t size) { return size >= 0x7fff'0000; };
  std::size_t long_size = 0;
  for (std::size_t at = 12; at + 8 <= bytes.size();) {
    const std::string_view name = bytes.substr(at, 4);
    const std::size_t size = number_at(bytes, at + 4, 4, false);
    at += 8;
    if (name == "ds64") long_size = number_at(bytes, at + 8, 8, false);
    if (name == "fmt " && number_at(bytes, at, 2, false) == 0x55) fail<data_loss>("it is a WAV file that holds MP3");
    if (name == "data") {
      const std::size_t stated = is_placeholder(size) ? long_size : size;
      if (stated > bytes.size() - at)
        fail<data_loss>("it is cut: it has ", bytes.size() - at, " of its ", stated, " bytes of samples");
      if (size != 0 || number_at(bytes, 4, 4, false) + 8 == bytes.size()) return {bytes};
      // Its writer never came back to state the size, and libsndfile would give no samples.
      const auto mended = std::make_shared<std::string>(bytes);
      return {mended->replace(at - 4, 4, 4, '\xff'), mended};
    }
    at += size + (size % 2);
  }
  fail<data_loss>("it is cut before its samples");
}

/// libogg skips a damaged page, which would move all later samples.
inline void check_ogg(std::string_view bytes) {
  constexpr std::size_t header = 27;
  constexpr std::size_t checksum_place = 22;
  constexpr std::size_t is_last_page = 4;
  const std::string_view stream = bytes.substr(std::min<std::size_t>(14, bytes.size()), 4);
  for (std::size_t number = 0;; ++number) {
    const std::size_t segments = number_at(bytes, header - 1, 1);
    std::size_t size = header + segments;
    for (std::size_t i = 0; i < segments; ++i) size += number_at(bytes, header + i, 1);
    if (size > bytes.size()) fail<data_loss>("it is cut");
    boost::crc_optimal<32, 0x04c1'1db7> sum;
    for (const std::string_view part : {bytes.substr(0, checksum_place), std::string_view("\0\0\0\0", 4),
                                        bytes.substr(checksum_place + 4, size - checksum_place - 4)})
      sum.process_bytes(part.data(), part.size());
    if (sum.checksum() != number_at(bytes, checksum_place, 4, false))
      fail<data_loss>("it is damaged: page ", number, " has a wrong checksum");
    const bool ends = (number_at(bytes, 5, 1) & is_last_page) != 0;
    if (bytes.substr(14, 4) != stream || (ends && bytes.substr(size).starts_with("OggS")))
      fail<data_loss>("it holds several Ogg streams, and only one would be read");
    if (number_at(bytes, 18, 4, false) != number) fail<data_loss>("it is damaged: page ", number, " is missing");
    if (ends) return;
    bytes.remove_prefix(size);
  }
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
  if (bytes.starts_with("OggS")) return check_ogg(bytes), sound_stream{bytes};
  if ((bytes.starts_with("RIFF") || bytes.starts_with("RF64")) && bytes.find("WAVE") == 8)
    return find_wav_stream(bytes);
  if (mp3_frame::at(bytes)) return find_mp3_stream(bytes);
  fail<data_loss>(why_no_sound(file));
}

}  // namespace sluice::inline SLUICE_ABI::detail
