#pragma once
#include "support/files.hpp"
#include "support/test.hpp"

#include <sluice/image.hpp>

// The files that record.py made, and what Pillow and torchvision make of them.
namespace test {

using picture = sl::tensor<std::uint8_t, dyn, dyn, dyn>;

inline sl::file_bytes image_file(const std::string& name) { return sl::read_file(SLUICE_TESTS "/image/cases/" + name); }
inline picture scene() { return sl::eval(sl::decode_image<3>(image_file("mode_rgb.png"))); }

struct image_case {
  /// The words of its key that follow the kind.
  std::vector<std::string> words;
  picture expected;
};

inline std::vector<image_case> image_cases(const std::string& kind) {
  std::vector<image_case> found;
  for (const auto& [key, pixels] : sl::read_npz(SLUICE_TESTS "/image/cases/expected.npz")) {
    std::istringstream text(key);
    const std::vector<std::string> words(std::istream_iterator<std::string>(text), {});
    if (words[0] == kind)
      found.push_back({{words.begin() + 1, words.end()}, sl::as<std::uint8_t, dyn, dyn, dyn>(pixels)});
  }
  REQUIRE(!found.empty());
  return found;
}

inline int largest_difference(const picture& a, const picture& b) {
  REQUIRE(to_string(a.shape().extents()) == to_string(b.shape().extents()));
  int most = 0;
  for (index_t i = 0; i < a.size(); ++i) most = std::max(most, std::abs(a.data()[i] - b.data()[i]));
  return most;
}

inline picture part_of(const picture& whole, const sl::crop_box& box) { return sl::eval(sl::crop(whole, box)); }

/// Any part of an image, computed by itself, equals that part of the whole.
void check_parts(const auto& image, int count = 12) {
  const picture whole = sl::eval(image);
  sl::philox random(1);
  for (int i = 0; i < count; ++i) {
    const index_t height = sl::uniform(random, 1, whole.extent(0) + 1);
    const index_t width =
        sl::uniform(random, 1, i % 2 == 0 ? whole.extent(1) + 1 : std::min<index_t>(whole.extent(1), 3) + 1);
    const sl::crop_box box = sl::random_crop_box(whole, height, width, random);
    CAPTURE(box.top, box.left, height, width);
    CHECK(largest_difference(sl::eval(sl::crop(image, box)), part_of(whole, box)) == 0);
  }
}

}  // namespace test
