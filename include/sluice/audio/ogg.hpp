#pragma once
#include <sluice/audio/sound.hpp>
#include <sluice/audio/sound_reader.hpp>
#include <sluice/core/bytes.hpp>

#include <boost/crc.hpp>

// Checks an Ogg file's pages: libogg skips a damaged one in silence, and a seek trusts the positions that they state.
namespace sluice::inline SLUICE_ABI::detail {

struct ogg_page {
  static constexpr std::size_t header = 27;

  std::string_view bytes;

  /// The page that `rest` starts with.
  ogg_page(std::string_view rest, std::size_t number) {
    constexpr std::size_t checksum_place = 22;
    if (rest.empty()) fail<data_loss>("it is cut, or was split without marking its last page as the end");
    bytes = rest;
    std::size_t size = header + number_at(rest, header - 1, 1);
    for (const char length : segments()) size += static_cast<unsigned char>(length);
    if (size > rest.size()) fail<data_loss>("it is cut within page ", number);
    bytes = rest.substr(0, size);
    boost::crc_optimal<32, 0x04c1'1db7> sum;
    for (const std::string_view part :
         {bytes.substr(0, checksum_place), std::string_view("\0\0\0\0", 4), bytes.substr(checksum_place + 4)})
      sum.process_bytes(part.data(), part.size());
    if (sum.checksum() != number_at(bytes, checksum_place, 4, false))
      fail<data_loss>("it is damaged: page ", number, " has a wrong checksum");
  }

  [[nodiscard]] bool continues_packet() const { return (number_at(bytes, 5, 1) & 1U) != 0; }
  [[nodiscard]] bool is_last() const { return (number_at(bytes, 5, 1) & 4U) != 0; }
  /// The samples up to its last whole packet, or -1 if it has none.
  [[nodiscard]] index_t position() const { return load_little<index_t>(&bytes[6]); }
  [[nodiscard]] std::string_view stream() const { return bytes.substr(14, 4); }
  [[nodiscard]] std::size_t number() const { return number_at(bytes, 18, 4, false); }
  /// A length for each. One below 255 ends a packet.
  [[nodiscard]] std::string_view segments() const {
    return bytes.substr(std::min(header, bytes.size()), number_at(bytes, header - 1, 1));
  }
  [[nodiscard]] std::string_view body() const { return bytes.substr(header + segments().size()); }
};

/// Adds up the samples of Opus packets, at the 48 kHz that positions count in.
struct opus_clock {
  index_t samples = 0;

  void add(const ogg_page& page) {
    bool starts_packet = !page.continues_packet();
    std::string_view body = page.body();
    for (const char each : page.segments()) {
      const auto length = static_cast<unsigned char>(each);
      if (starts_packet) current_ = ++packets_ > 2 ? samples_in(body) : 0;  // The first two are headers.
      starts_packet = length < 255;
      samples += starts_packet ? current_ : 0;
      body.remove_prefix(length);
    }
  }

private:
  /// RFC 6716, section 3.1.
  static index_t samples_in(std::string_view packet) {
    const std::size_t mode = number_at(packet, 0, 1) >> 3U;
    const std::array<std::size_t, 4> frames{1, 2, 2, number_at(packet, 1, 1) & 63U};
    std::size_t each = mode < 16 ? 480U << (mode % 2) : 120U << (mode % 4);
    if (mode < 12) each = std::array<std::size_t, 4>{480, 960, 1920, 2880}[mode % 4];
    return static_cast<index_t>(each * frames[number_at(packet, 0, 1) % 4]);
  }

  index_t packets_ = 0;
  index_t current_ = 0;
};

/// A Vorbis file that was trimmed without decoding counts from another start, which only a trial shows.
inline bool seeks_truly(const sound_stream& stream) {
  sound_reader in_order(stream);
  std::array<float, 512> expected{};
  std::array<float, 512> found{};
  for (index_t place = 4 * in_order.rate(); place < std::min(stream.last_seek, 60 * in_order.rate());
       place += in_order.rate()) {
    in_order.decode_to(place);
    in_order.read_mixed(expected);
    if (expected == found) continue;  // Silence tells nothing.
    sound_reader jumping(stream);
    jumping.skip_to(place);
    jumping.read_mixed(found);
    return expected == found;
  }
  return false;
}

/// Seeking is allowed only if the positions are exact. Those of a sound that was copied out of WebM are rounded.
inline sound_stream find_ogg_stream(std::string_view file) {
  constexpr index_t short_seconds = 30;
  const ogg_page first(file, 0);
  const bool is_opus = first.body().starts_with("OpusHead");
  // Vorbis goes on by quarters of its blocks.
  const index_t step = std::max<index_t>((index_t{1} << (number_at(first.body(), 28, 1) % 16)) / 4, 1);
  opus_clock clock;
  bool is_exact = true;
  std::array<index_t, 2> positions{};
  std::string_view rest = file;
  for (std::size_t number = 0;; ++number) {
    const ogg_page page(rest, number);
    rest.remove_prefix(page.bytes.size());
    if (page.stream() != first.stream() || (page.is_last() && rest.starts_with("OggS")))
      fail<data_loss>("it holds several Ogg streams, and only one would be read");
    if (page.number() != number) fail<data_loss>("it is damaged: page ", number, " is missing");
    if (page.is_last()) break;
    if (is_opus) clock.add(page);
    if (page.position() == -1) continue;
    is_exact = is_exact && (is_opus ? page.position() == clock.samples : page.position() % step == 0);
    positions = {positions[1], page.position()};
  }
  if (!is_exact || is_opus) return {.bytes = file, .last_seek = is_exact ? max_index : 0, .must_be_counted = !is_exact};
  // libsndfile lands beside its place in the last page of Vorbis.
  sound_stream stream{.bytes = file, .last_seek = positions[0]};
  const auto rate = static_cast<index_t>(number_at(first.body(), 12, 4, false));
  const bool is_long = rate >= least_rate && stream.last_seek >= short_seconds * rate;
  stream.must_be_counted = is_long && !seeks_truly(stream);
  if (!is_long || stream.must_be_counted) stream.last_seek = 0;
  return stream;
}

}  // namespace sluice::inline SLUICE_ABI::detail
