#include "image/cases.hpp"

namespace {

template <index_t Channels>
void check_decoding(const std::string& name, const test::picture& expected) {
  if (Channels < 3 && (name.starts_with("palette") || name == "deep.png")) {
    CHECK_FAILS(name == "deep.png" ? "invalid_argument: *deep.png: *decode_image<C, std::uint16_t>*"
                                   : "invalid_argument: *decode_mask*",
                sl::decode_image<Channels>(test::image_file(name)));
    return;
  }
  const auto image = sl::decode_image<Channels>(test::image_file(name));
  CHECK(test::largest_difference(sl::eval(image), expected) == 0);
  if constexpr (Channels == 3) test::check_parts(image, 60);
}

std::string error_in_decoding(const std::string& bytes, const sl::decode_image_options& options = {}) {
  return test::error_of([&] { (void)sl::eval(sl::decode_image<3>(sl::file_bytes{bytes, "a/b"}, options)); });
}

std::size_t scan_start(const std::string& jpeg) { return jpeg.find("\xFF\xDA") + 14; }

}  // namespace

TEST_CASE("whole images and their crops decode to Pillow's pixels") {
  for (const auto& [words, expected] : test::image_cases("decode")) {
    INFO(test::spaced(words));
    const std::array checks{check_decoding<1>, check_decoding<2>, check_decoding<3>, check_decoding<4>};
    checks.at(std::stoul(words[1]) - 1)(words[0], expected);
  }
}

TEST_CASE("the bytes may be any string or vector, which the expression keeps") {
  const std::string bytes = test::image_file("mode_rgb.png");
  const auto image = sl::decode_image(std::vector<std::uint8_t>(bytes.begin(), bytes.end()));
  CHECK(is<sl::tensor<std::uint8_t, dyn, dyn, 3>>(sl::eval(image)));
  CHECK(test::largest_difference(sl::eval(image), test::scene()) == 0);
  CHECK(sl::decode_image(std::string_view(bytes))(2, 7, 0) == 28);
  CHECK(sl::decode_image(test::image_file("turned_6.jpg"), {.apply_exif_orientation = false}).extent(0) == 18);
}

TEST_CASE("a file that is cut anywhere is refused by name, before any pixel is asked for") {
  for (const char* name : {"baseline_420.jpg", "progressive.jpg", "interlaced.png"}) {
    sl::file_bytes file = test::image_file(name);
    for (; !file.empty(); file.resize(file.size() - std::min<std::size_t>(file.size(), 7))) {
      file.pop_back();
      CHECK_FAILS("data_loss: decode_image: */cases/" + std::string(name) + ": *", sl::decode_image<3>(file));
    }
  }
}

TEST_CASE("damage is an error, and what sound writers add is not") {
  const std::string jpeg = test::image_file("baseline_444.jpg");
  CHECK(error_in_decoding(jpeg + "a trailer") == "no error");
  CHECK(error_in_decoding(std::string(jpeg).insert(jpeg.size() - 2, 40, '\0')) == "no error");
  CHECK(error_in_decoding(std::string(jpeg).insert(jpeg.find("\xFF\xDB"), "junk")) == "no error");
  const std::string damaged = "data_loss: decode_image: a/b: the JPEG file is damaged*";
  CHECK_MATCHES(error_in_decoding(std::string(jpeg).erase(scan_start(jpeg) + 100, 300), {.check_whole_file = true}),
                damaged);
  CHECK_MATCHES(
      error_in_decoding(std::string(jpeg).insert(scan_start(jpeg) + 100, 300, 'x'), {.check_whole_file = true}),
      damaged);

  const std::string late = std::string(jpeg).erase(jpeg.size() - 300, 200);
  CHECK_NOTHROW(sl::decode_image<3>(late)(0, 0, 0));
  CHECK_FAILS("data_loss: *damaged*", sl::decode_image<3>(late, {.check_whole_file = true})(0, 0, 0));

  std::string png = test::image_file("mode_rgb.png");
  png[png.size() - 100] ^= 1;
  CHECK(error_in_decoding(png) == "data_loss: decode_image: a/b: the PNG file is damaged: a checksum does not match");
}

TEST_CASE("any changed byte gives an image or data_loss, and nothing is printed") {
  const test::working_folder folder;
  const int console = ::dup(STDERR_FILENO);
  ::dup2(sl::detail::file("test", "printed", O_WRONLY | O_CREAT).descriptor(), STDERR_FILENO);
  sl::philox random(2);
  for (const char* name : {"baseline_420.jpg", "progressive.jpg", "restarts.jpg", "cmyk.jpg", "turned_6.jpg"}) {
    for (int i = 0; i < 300; ++i) {
      std::string bytes = test::image_file(name);
      bytes[sl::uniform(random, 0U, bytes.size())] = static_cast<char>(random());
      const std::string error = error_in_decoding(bytes, {.max_pixels = 100'000});
      if (error != "no error") CHECK_MATCHES(error, "data_loss: decode_image: a/b: *");
    }
  }
  ::dup2(console, STDERR_FILENO);
  ::close(console);
  CHECK(test::read_file("printed").empty());
}

TEST_CASE("too many pixels and other formats are refused") {
  std::string huge = test::image_file("grey.jpg");
  huge.replace(huge.find("\xFF\xC0") + 5, 4, "\xF0\x01\xF0\x01");
  CHECK_FAILS("data_loss: *61441 by 61441 pixels are more than max_pixels*", sl::decode_image<1>(huge));
  CHECK_MATCHES(error_in_decoding(test::image_file("deep.png"), {.max_pixels = 1960}), "*more than max_pixels*");
  CHECK(error_in_decoding(test::image_file("deep.png"), {.max_pixels = 1961}) == "no error");
  CHECK_MATCHES(error_in_decoding("GIF89a"), "*a/b: it is a GIF file*");
  CHECK_MATCHES(error_in_decoding("RIFF1234WEBP"), "*a WebP file*");
  CHECK_MATCHES(error_in_decoding("<html>"), "*neither a JPEG nor a PNG*");
  CHECK_MATCHES(error_in_decoding(""), "*the file is empty");
}

TEST_CASE("masks and 16-bit images keep their numbers") {
  const auto mask = sl::decode_mask(test::image_file("palette.png"));
  const auto indices = test::image_cases("indices").at(0).expected;
  CHECK(sl::all(mask == sl::cast<std::int32_t>(sl::squeeze<2>(indices))));
  CHECK(sl::max(sl::decode_mask(test::image_file("mode_1.png"))) == 1);
  CHECK_FAILS("invalid_argument: decode_mask: *holds colours*", sl::decode_mask(test::image_file("mode_rgb.png")));
  CHECK_FAILS("invalid_argument: resize: *.filter*", sl::resize<8, 8>(mask));

  const auto scene = sl::cast<std::uint16_t>(test::scene());
  CHECK(sl::all(sl::decode_image<3, std::uint16_t>(test::image_file("deep.png")) == scene * 256 + 200));
  CHECK(sl::all(sl::decode_image<3, std::uint16_t>(test::image_file("mode_rgb.png")) == scene * 257));
  const sl::file_bytes depth = test::image_file("depth.png");
  CHECK((sl::decode_mask(depth)(1, 2) == 55'000 && sl::decode_image<1, std::uint16_t>(depth)(1, 2, 0) == 55'000));
}

TEST_CASE("odd files that Pillow reads are read, in any part") {
  const auto check_same = [](const std::string& odd, const std::string& sound) {
    const auto image = sl::decode_image<3>(odd);
    CHECK(test::largest_difference(sl::eval(image), sl::eval(sl::decode_image<3>(sound))) == 0);
    test::check_parts(image, 40);
  };
  const std::string jpeg = test::image_file("restarts.jpg");
  check_same(std::string(jpeg).insert(jpeg.size() - 2, 16, 'U'), jpeg);
  check_same(std::string(jpeg).insert(jpeg.find("\xFF\xD1"), 16, 'U'), jpeg);
  const std::string unknown_transform(
      "\xFF\xEE\0\x0E"
      "Adobe\0\x64\0\0\0\0\x07",
      16);
  check_same(std::string(jpeg).replace(2, 18, unknown_transform), jpeg);

  const std::string png = test::image_file("mode_rgb.png");
  check_same(png.substr(0, png.size() - 12), png);

  const std::string progressive = test::image_file("progressive.jpg");
  for (std::size_t scan = progressive.find("\xFF\xDA");
       (scan = progressive.find("\xFF\xDA", scan + 1)) != std::string::npos;)
    test::check_parts(sl::decode_image<3>(progressive.substr(0, scan) + "\xFF\xD9"), 40);
}

TEST_CASE("an image with its channels first is refused") {
  CHECK_FAILS("invalid_argument: resize: expected [height, width, channels]*",
              sl::resize<8, 8>(sl::zeros<float, dyn, dyn, dyn>(3, 32, 32)));
}

TEST_CASE("an image is turned as its boxes assume, or the choice is asked for") {
  const auto labelled = [](const char* name, index_t height, index_t width) {
    sl::file_bytes file = sl::read_file(std::string(SLUICE_TESTS "/image/cases/") + name);
    file.labelled_size = {height, width};
    return file;
  };
  const auto [height, width, channels] = sl::decode_image<3>(labelled("turned_1.jpg", -1, -1)).shape().extents();
  CHECK(sl::decode_image<3>(labelled("turned_6.jpg", height, width)).extent(0) == height);
  CHECK(sl::decode_image<3>(labelled("turned_6.jpg", width, height)).extent(0) == width);
  CHECK_FAILS("*state .apply_exif_orientation", sl::decode_image<3>(labelled("turned_3.jpg", height, width)));
  CHECK(sl::decode_image<3>(labelled("turned_3.jpg", height, width), {.apply_exif_orientation = true}).size() > 0);
  CHECK_FAILS("data_loss: *its boxes are for 9 by 8", sl::decode_image<3>(labelled("turned_1.jpg", 8, 9)));
}
