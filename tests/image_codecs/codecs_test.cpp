#include "image/cases.hpp"

#include <sluice/image_codecs.hpp>

namespace {

sl::file_bytes codec_case(const std::string& name) { return sl::read_file(SLUICE_TESTS "/image_codecs/cases/" + name); }
auto expected_pixels() { return sl::read_npz(SLUICE_TESTS "/image_codecs/cases/expected.npz"); }
std::string decoding_error(const std::string& bytes) {
  return test::error_of([&] { (void)sl::eval(sl::decode_image<3>(bytes, {.max_pixels = 1'000'000})); });
}

}  // namespace

TEST_CASE("WebP, GIF and TIFF give Pillow's pixels") {
  for (const auto& [name, pixels] : expected_pixels()) {
    INFO(name);
    const test::picture expected = sl::as<std::uint8_t, dyn, dyn, dyn>(pixels);
    if (name == "indices") {
      for (const char* const file : {"interlaced.gif", "palette.tif"}) {
        CHECK(sl::all(sl::decode_mask(codec_case(file)) == sl::cast<int>(sl::reshape<dyn, dyn>(expected, 18, 25))));
        CHECK_FAILS("invalid_argument: *palette*decode_mask*", sl::decode_image<1>(codec_case(file)));
      }
      continue;
    }
    CHECK(test::largest_difference(sl::eval(sl::decode_image<4>(codec_case(name))), expected) == 0);
    test::check_parts(sl::decode_image<3>(codec_case(name)), 3);
    CHECK_FAILS("data_loss: *max_pixels*", sl::decode_image<3>(codec_case(name), {.max_pixels = 449}));
  }
  CHECK_SHOWS("[[0, 1000, 65535]]", sl::eval(sl::decode_mask(codec_case("depth.tif"))));
  CHECK_SHOWS("[[[0], [1000], [65535]]]", sl::eval(sl::decode_image<1, std::uint16_t>(codec_case("depth.tif"))));
  CHECK_FAILS("data_loss: *depth_float.tif: *32 bits*", sl::decode_image<3>(codec_case("depth_float.tif")));
}

TEST_CASE("a cut file of those formats is refused, and a damaged one is refused or decoded") {
  sl::philox random(1);
  for (const auto& [name, pixels] : expected_pixels()) {
    if (name == "indices") continue;
    const std::string whole = codec_case(name);
    INFO(name);
    // What follows a GIF's first frame is not read.
    for (std::size_t size = 0; size < whole.size() / (name == "animated.gif" ? 3 : 2); size += 7)
      REQUIRE(decoding_error(whole.substr(0, size)).starts_with("data_loss"));
    for (int round = 0; round < 200; ++round) {
      std::string damaged = whole;
      for (int i = 0; i < 3; ++i) damaged[sl::uniform(random, 0U, whole.size())] = static_cast<char>(random());
      const std::string error = decoding_error(damaged);
      REQUIRE((error == "no error" || error.starts_with("data_loss")));
    }
  }
}
