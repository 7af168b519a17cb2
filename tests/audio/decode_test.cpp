#include "support/files.hpp"
#include "support/test.hpp"

#include <sluice/audio.hpp>

namespace {

using sound = sl::tensor<float, dyn>;
constexpr std::array formats{"16.wav", "ulaw.wav", "24.flac", "vorbis.ogg", "opus.ogg", "layer3.mp3"};

sl::file_bytes sound_case(const std::string& name) { return sl::read_file(SLUICE_TESTS "/audio/cases/" + name); }
sound samples_of(const std::string& bytes, int rate = 8000) { return sl::decode_audio(bytes, {.rate = rate}); }
std::string decoding_error(const std::string& bytes) {
  return test::error_of([&] { (void)sl::eval(sl::decode_audio(bytes, {.rate = 8000, .max_seconds = 60})); });
}
float distance(const auto& a, const auto& b) { return sl::max(sl::abs(a - b)); }

/// Two tones, which lie below half of every rate that is tried.
sound tones(int rate, double seconds) {
  sound made = sl::zeros<float, dyn>(std::lround(rate * seconds));
  for (index_t i = 0; i < made.size(); ++i) {
    const double turns = 2 * std::numbers::pi * static_cast<double>(i) / rate;
    made(i) = static_cast<float>((0.4 * std::sin(441.3 * turns)) + (0.2 * std::sin(2999.1 * turns)));
  }
  return made;
}

std::string encoded(const sound& samples, int rate, int format) {
  const test::working_folder folder;
  SF_INFO info{.frames = 0, .samplerate = rate, .channels = 1, .format = format, .sections = 0, .seekable = 0};
  SNDFILE* const file = sf_open("sound", SFM_WRITE, &info);
  REQUIRE(sf_writef_float(file, samples.data(), samples.size()) == samples.size());
  sf_close(file);
  return test::read_file("sound");
}

constexpr int flac = int{SF_FORMAT_FLAC} | int{SF_FORMAT_PCM_16};
constexpr int mp3 = int{SF_FORMAT_MPEG} | int{SF_FORMAT_MPEG_LAYER_III};
constexpr int vorbis = int{SF_FORMAT_OGG} | int{SF_FORMAT_VORBIS};
constexpr int opus = int{SF_FORMAT_OGG} | int{SF_FORMAT_OPUS};

}  // namespace

TEST_CASE("each format gives soundfile's samples") {
  const sl::tensor_map expected = sl::read_npz(SLUICE_TESTS "/audio/cases/expected.npz");
  for (const char* const name : formats) {
    INFO(name);
    const auto stored = sl::as<float, 2, 2400>(expected.at(name));
    const auto [samples, rate] = sl::decode_audio_channels(sound_case(name));
    CHECK(rate == 8000);
    CHECK(distance(samples, stored) < 1e-4f);
    CHECK(distance(samples_of(sound_case(name)), sl::mean<0>(samples)) == 0);
    CHECK_FAILS("data_loss: decode_audio: *cases/*: its 1 seconds are more than max_seconds, which is 0.2",
                sl::decode_audio(sound_case(name), {.rate = 8000, .max_seconds = 0.2}));
  }
}

TEST_CASE("resampling keeps tones, and a slice has the bits of the whole") {
  for (const auto& [from, to] : {std::pair(44'100, 16'000), {8000, 16'000}, {48'000, 8000}, {11'025, 8001}}) {
    INFO(from << " to " << to);
    const auto lazy = sl::decode_audio(encoded(tones(from, 17), from, flac), {.rate = to});
    const sound whole = lazy;
    REQUIRE(whole.size() == 17 * to);
    CHECK(sl::max(sl::slice<0>(sl::abs(whole - tones(to, 17)), 200, whole.size() - 400)) < 1e-4f);
    for (const int start : {0, (8 * to) - 50, (16 * to) + 3, (17 * to) - 100})
      CHECK(distance(sl::slice<0>(lazy, start, 100), sl::slice<0>(whole, start, 100)) == 0);
  }
  CHECK(samples_of(encoded(sound{0.5f}, 44'100, flac)).size() == 1);
}

TEST_CASE("a slice of each format is that part of the whole") {
  sl::philox random(1);
  for (const int format : {int{SF_FORMAT_WAV} | int{SF_FORMAT_GSM610}, flac, vorbis, opus, mp3}) {
    const auto lazy =
        sl::decode_audio(encoded(tones(16'000, format == vorbis ? 50 : 12), 16'000, format), {.rate = 16'000});
    const sound whole = lazy;
    for (int round = 0; round < 40; ++round) {
      const index_t start = round == 0 ? whole.size() - 500 : sl::uniform(random, 0, whole.size() - 500);
      INFO(format << " from " << start);
      REQUIRE(distance(sl::slice<0>(lazy, start, 500), sl::slice<0>(whole, start, 500)) <=
              (format == opus ? 1e-5f : 0));
    }
  }
}

TEST_CASE("an Ogg file whose pages state other positions is sliced by decoding") {
  for (const auto& [format, shift] : {std::pair(opus, 24), {vorbis, 5}, {vorbis, -256}}) {
    std::string bytes = encoded(tones(16'000, format == opus ? 8 : 50), 16'000, format);
    CHECK(sl::detail::find_stream(bytes).last_seek > 0);
    for (std::size_t at = 0, size = 0, number = 0; at < bytes.size(); at += size, ++number) {
      const sl::detail::ogg_page page(std::string_view(bytes).substr(at), number);
      size = page.bytes.size();
      // A trimmed file counts from another start. In one that was copied, the pages between are rounded.
      const bool is_shifted = shift < 0 ? number > 1 : number > 3 && !page.is_last();
      const index_t position = page.position() + (is_shifted ? shift : 0);
      std::memcpy(&bytes[at + 6], &position, 8);
      std::memset(&bytes[at + 22], 0, 4);
      const std::uint32_t sum = boost::crc<32, 0x04c1'1db7, 0, 0, false, false>(&bytes[at], size);
      std::memcpy(&bytes[at + 22], &sum, 4);
    }
    const auto lazy = sl::decode_audio(bytes, {.rate = 16'000});
    const index_t start = lazy.size() * 3 / 4;
    CHECK(distance(sl::slice<0>(lazy, start, 500), sl::slice<0>(sl::eval(lazy), start, 500)) == 0);
  }
}

TEST_CASE("a slice decodes only its part, and still finds a cut") {
  const std::string whole = encoded(tones(8000, 30), 8000, flac);
  std::string damaged = whole;
  damaged[damaged.size() / 3] ^= 1;
  const auto part_of = [](const std::string& bytes) {
    return sl::eval(sl::slice<0>(sl::decode_audio(bytes, {.rate = 8000}), 160'000, 800));
  };
  CHECK(distance(part_of(damaged), part_of(whole)) == 0);
  CHECK_FAILS("data_loss: *damaged*", samples_of(damaged));
  CHECK_FAILS("data_loss: *cut*", part_of(whole.substr(0, whole.size() - 9)));
}

TEST_CASE("an MP3 file has all of its frames, whatever it states") {
  // Loud noise and then silence, so that the first frames' size gives far too short an estimate.
  sl::philox random(1);
  const sound noise = sl::pad<0>(0.2f * sl::normal_like(sl::zeros<float, dyn>(8000), random), 0, 72'000, 0.f);
  const std::string whole = encoded(noise, 8000, mp3);
  const std::string bare = whole.substr(sl::detail::mp3_frame::at(whole).value().bytes);
  const sound all = samples_of(bare);
  CHECK(samples_of(whole).size() == 80'000);
  CHECK(all.size() == 141 * 576);
  CHECK(distance(sl::slice<0>(all, 1105, 80'000), samples_of(whole)) < 1e-5f);
  for (const char count : {'\x05', '\xf0'}) {
    std::string stale = whole;
    stale[whole.find("Xing") + 11] = count;
    CHECK(distance(samples_of(stale), all) == 0);
  }
  const std::string tagged = std::string("ID3\3\0\0\0\0\0\4abcd", 14) + whole + "TAG" + std::string(125, ' ');
  CHECK(distance(samples_of(tagged), samples_of(whole)) == 0);
  CHECK(samples_of(tagged + tagged).size() == (2 * all.size()) + 576);
}

TEST_CASE("a file that was written to a pipe is read to its end") {
  for (const char* const size : {"\xff\xff\xff\xff", "\0\xf0\xff\x7f", "\0\0\0\0"}) {
    std::string wav = sound_case("16.wav");
    wav.replace(4, 4, size, 4).replace(40, 4, size, 4);
    CHECK(samples_of(wav).size() == 2400);
  }
  std::string rf64 = encoded(tones(8000, 1), 8000, int{SF_FORMAT_RF64} | int{SF_FORMAT_PCM_16});
  CHECK(samples_of(rf64.replace(20, 24, 24, '\0')).size() == 8000);
  std::string unsized = sound_case("24.flac");
  CHECK(distance(samples_of(unsized.replace(22, 4, 4, '\0')), samples_of(sound_case("24.flac"))) == 0);
}

TEST_CASE("a cut file is refused, and a damaged one is refused or decoded") {
  sl::philox random(1);
  for (const std::string name : formats) {
    const std::string whole = sound_case(name);
    const sound expected = samples_of(whole);
    for (std::size_t size = 0; size < whole.size(); size += name.ends_with("mp3") ? 1U : 37U) {
      INFO(name << " cut to " << size);
      REQUIRE(decoding_error(whole.substr(0, size)).starts_with("data_loss"));
    }
    for (int round = 0; round < 200; ++round) {
      std::string damaged = whole;
      const std::size_t place = sl::uniform(random, 0U, round % 2 == 0 ? 100 : whole.size());
      damaged[place] = static_cast<char>(~damaged[place]);
      INFO(name << " damaged at " << place);
      const std::string error = decoding_error(damaged);
      REQUIRE((error == "no error" || error.starts_with("data_loss")));
      const bool has_checksum = name.ends_with("ogg") || (name.ends_with("flac") && place > 42);
      if (has_checksum && error == "no error") REQUIRE(distance(samples_of(damaged), expected) == 0);
    }
  }
}

TEST_CASE("what is no sound, or has no rate, says so") {
  CHECK_FAILS("invalid_argument: decode_audio: state .rate*", sl::decode_audio(sound_case("16.wav")));
  CHECK_FAILS("*expected a rate from 1000 to 768000 samples a second, got 16", samples_of(sound_case("16.wav"), 16));
  CHECK_FAILS("data_loss: *looks like its name*read_file*", samples_of("clips/a.wav"));
  CHECK_FAILS("data_loss: *M4A*", samples_of(std::string("\0\0\0 ftypM4A ", 12)));
  CHECK_FAILS("data_loss: *several Ogg streams*", samples_of(sound_case("opus.ogg") + sound_case("opus.ogg")));
}

TEST_CASE("write_wav keeps every bit") {
  const test::working_folder folder;
  const sl::tensor<float, 2, 3> stereo{{0.1f, -2, 3e-9f}, {4, 5, 6}};
  sl::write_wav("a.wav", stereo, 22'050);
  const auto [samples, rate] = sl::decode_audio_channels(sl::read_file("a.wav"));
  CHECK((distance(samples, stereo) == 0 && rate == 22'050));
  sl::write_wav("a.wav", std::vector<float>(), 8000);
  CHECK(samples_of(sl::read_file("a.wav"), 16'000).size() == 0);
  CHECK_FAILS("*holds nan", sl::write_wav("b.wav", stereo * NAN, 8000));
  CHECK_FAILS("*[channels, time]*got 100", sl::write_wav("b.wav", sl::zeros<float, 100, 2>(), 8000));
  CHECK_FAILS("*decoded at 8000",
              sl::write_wav("b.wav", sl::decode_audio(sound_case("16.wav"), {.rate = 8000}), 16'000));
  CHECK(!std::filesystem::exists("b.wav"));
}
