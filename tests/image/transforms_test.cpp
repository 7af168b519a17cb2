#include "image/cases.hpp"

namespace {

sl::resampling filter_called(const std::string& name) {
  if (name == "nearest") return sl::resampling::nearest;
  return name == "bilinear" ? sl::resampling::bilinear : sl::resampling::bicubic;
}

test::picture as_bytes(const sl::tensor<float, dyn, dyn, dyn>& x) {
  return sl::eval(sl::cast<std::uint8_t>(sl::clip(x, 0.f, 255.f) + 0.5f));
}

}  // namespace

TEST_CASE("resize gives Pillow's pixels") {
  const test::picture scene = test::scene();
  for (const auto& [words, expected] : test::image_cases("resize")) {
    INFO(test::spaced(words));
    const index_t height = std::stoi(words[1]);
    const index_t width = std::stoi(words[2]);
    const sl::resize_options options{.filter = filter_called(words[0])};
    const auto resized = sl::resize(scene, height, width, options);
    CHECK(test::largest_difference(sl::eval(resized), expected) <= (words[0] == "nearest" ? 0 : 2));
    test::check_parts(resized);
    if (words[0] == "bicubic") continue;  // Bytes are clipped between the passes, and floats are not.
    const auto floats = sl::eval(sl::resize(sl::cast<float>(scene), height, width, options));
    CHECK(test::largest_difference(as_bytes(floats), expected) <= 1);
  }
  const auto shorter = sl::eval(sl::resize_shorter(scene, 20));
  CHECK(test::largest_difference(shorter, test::image_cases("resize_shorter")[0].expected) <= 1);
}

TEST_CASE("a channel is resized the same with any number of others") {
  auto six = sl::zeros<std::uint8_t, dyn, dyn, dyn>(41, 300, 6);
  sl::philox random(1);
  for (std::uint8_t& value : six) value = static_cast<std::uint8_t>(random());
  for (const index_t width : {7, 90, 201, 450}) {
    const auto resize = [&](const test::picture& x) -> test::picture {
      return sl::eval(sl::resize(x, 19, width, {.filter = sl::resampling::bicubic}));
    };
    for (const index_t channels : {1, 2, 3, 4}) {
      const auto first = [&](const test::picture& x) -> test::picture {
        return sl::eval(sl::slice<2>(x, 0, channels));
      };
      CHECK(test::largest_difference(resize(first(six)), first(resize(six))) == 0);
    }
  }
  const auto flat = sl::eval(sl::resize<1, 2>(sl::full_like(sl::zeros<std::uint8_t, 3, 40'000>(), 201)));
  CHECK_SHOWS("[[201, 201]]", flat);
}

TEST_CASE("a mask keeps its classes, and takes the box of its image") {
  const auto mask = sl::eval(counting<std::int64_t, 37, 53>() + (std::int64_t{1} << 60));
  sl::philox random(3);
  sl::philox again = random;
  const sl::crop_box box = sl::random_resized_crop_box(mask, random);
  const auto picked = sl::eval(sl::resize<64, 64>(sl::crop(mask, box), {.filter = sl::resampling::nearest}));
  CHECK(picked(0, 0) == mask(box.top, box.left));
  CHECK(picked(63, 63) == mask(box.top + box.height - 1, box.left + box.width - 1));

  const auto photo = sl::decode_image<3>(test::image_file("baseline_420.jpg"));
  const auto crop = sl::eval(sl::random_resized_crop<16, 24>(photo, again));
  CHECK(is<sl::tensor<std::uint8_t, 16, 24, 3>>(crop));
  CHECK(test::largest_difference(crop, sl::eval(sl::resize(test::part_of(sl::eval(photo), box), 16, 24))) == 0);
}

TEST_CASE("random boxes follow torchvision's rule") {
  sl::philox random(4);
  const auto image = sl::zeros<std::uint8_t, dyn, dyn>(300, 300);
  double total = 0;
  for (int i = 0; i < 4000; ++i) {
    const sl::crop_box box = sl::random_resized_crop_box(image, random);
    REQUIRE((std::min(box.top, box.left) >= 0 && std::max(box.top + box.height, box.left + box.width) <= 300));
    REQUIRE(std::abs(std::log(static_cast<double>(box.width) / static_cast<double>(box.height))) < 0.31);
    total += static_cast<double>(box.height * box.width) / 90'000;
  }
  CHECK(std::abs((total / 4000) - 0.478) < 0.015);  // Large crops fit less often, so it is under 0.54.
  CHECK(sl::random_resized_crop_box(sl::zeros<int, 3, 500>(), random) == sl::crop_box{0, 248, 3, 4});
  CHECK_FAILS("invalid_argument: random_resized_crop: *",
              sl::random_resized_crop_box(image, random, {.scale = {1, 0.5}}));

  const auto pair = sl::tensor<int, 1, 2>{{1, 2}};
  std::set<std::string> seen;
  for (int i = 0; i < 200; ++i) seen.insert(to_string(sl::random_crop<1, 2>(pair, random, {.padding = 1, .fill = 9})));
  CHECK(seen == std::set<std::string>{"[[9, 9]]", "[[9, 1]]", "[[1, 2]]", "[[2, 9]]"});
  CHECK_FAILS("invalid_argument: random_crop: 2 by 2 is larger*", sl::random_crop<2, 2>(pair, random));
  CHECK(sl::sum(sl::random_crop<2, 2>(pair, random, {.pad_if_needed = true})) == 3);
  CHECK_FAILS("out_of_range: crop: *", sl::crop(pair, {0, 1, 1, 2}));
  CHECK_FAILS("invalid_argument: resize: expected a width above 0*", sl::resize(test::scene(), 1, 0));
}

TEST_CASE("center_crop and warp_affine give torchvision's pixels") {
  const test::picture scene = test::scene();
  for (const auto& [words, expected] : test::image_cases("center_crop"))
    CHECK(test::largest_difference(sl::eval(sl::center_crop(scene, std::stoi(words[0]), std::stoi(words[1]))),
                                   expected) == 0);

  const auto matrix = sl::affine_matrix(scene, {.angle = 25, .translate = {3, -2}, .scale = 1.2, .shear = {10, -5}});
  for (const auto& [words, expected] : test::image_cases("affine")) {
    INFO(words[0]);
    const auto warped = sl::warp_affine(scene, matrix, {.filter = filter_called(words[0]), .fill = 7});
    // Pillow finds the nearest pixel in fixed point, and so may take its neighbour at a border.
    CHECK(sl::sum(sl::cast<int>(sl::abs(sl::cast<int>(sl::eval(warped)) - sl::cast<int>(expected)) > 1)) <=
          (words[0] == "nearest" ? 6 : 0));
    test::check_parts(warped);
  }
  CHECK(test::largest_difference(sl::eval(sl::warp_affine(scene, {{-1, 0, 53}, {0, 1, 0}})),
                                 sl::eval(sl::flip<1>(scene))) == 0);
  CHECK(sl::sum(sl::warp_affine(scene, {1, 0, 1e30, 0, 1, 0})) == 0);
  CHECK_FAILS("invalid_argument: warp_affine: *nan", sl::warp_affine(scene, {1, 0, std::nan(""), 0, 1, 0}));
}

TEST_CASE("color_jitter gives torchvision's pixels") {
  const test::picture scene = test::scene();
  sl::philox random(5);
  for (const auto& [words, expected] : test::image_cases("color")) {
    INFO(test::spaced(words));
    sl::color_jitter_options options;
    const std::map<std::string, sl::detail::jitter_range*> fields{{"brightness", &options.brightness},
                                                                  {"contrast", &options.contrast},
                                                                  {"saturation", &options.saturation},
                                                                  {"hue", &options.hue}};
    *fields.at(words[0]) = {std::stod(words[1]), std::stod(words[1])};
    const auto changed = sl::color_jitter(scene, random, options);
    CHECK(test::largest_difference(sl::eval(changed), expected) <= 1);
    test::check_parts(changed, 4);
    const auto floats = sl::eval(sl::color_jitter(sl::cast<float>(scene) / 255.f, random, options) * 255.f);
    CHECK(test::largest_difference(as_bytes(floats), expected) <= 2);
  }
  CHECK(test::largest_difference(sl::eval(sl::color_jitter(scene, random, {})), scene) == 0);

  std::set<int> levels;
  const test::picture grey = sl::full_like(sl::zeros<std::uint8_t, 1, 1, 1>(), 100);
  for (int i = 0; i < 500; ++i) levels.insert(sl::color_jitter(grey, random, {.brightness = 0.1, .hue = 0.5})(0, 0, 0));
  CHECK((levels.size() == 20 && *levels.begin() == 90));
  CHECK_FAILS("invalid_argument: color_jitter: expected .hue*", sl::color_jitter(scene, random, {.hue = 0.6}));
}

TEST_CASE("a batch becomes a grid, and a PNG file of it decodes to the same") {
  const test::working_folder folder;
  const auto batch = counting<std::uint8_t, 3, 1, 5, 2>();
  const auto grid = sl::image_grid(batch, {.columns = 2, .padding = 1, .fill = 255});
  CHECK(is<sl::tensor<std::uint8_t, dyn, dyn, 2>>(grid));
  CHECK((grid.extent(0) == 5 && grid.extent(1) == 13));
  CHECK((grid(1, 7, 1) == 11 && grid(3, 1, 0) == 20 && grid(3, 7, 0) == 255 && grid(0, 0, 0) == 255));
  const auto planar = sl::image_grid(sl::transpose<0, 3, 1, 2>(batch), {.columns = 2, .padding = 1, .fill = 255});
  CHECK(test::largest_difference(planar, grid) == 0);

  sl::write_png("grid.png", grid);
  CHECK(test::largest_difference(sl::eval(sl::decode_image<2>(sl::read_file("grid.png"))), grid) == 0);
  sl::write_png("unit.png", sl::tensor<float, 1, 2>{{0.2f, 0.6f}});
  CHECK_SHOWS("[[[51], [153]]]", sl::decode_image<1>(sl::read_file("unit.png")));
  sl::write_png("wide.png", sl::tensor<float, 1, 3>{{-2, -1, 3}});
  CHECK_SHOWS("[[[0], [51], [255]]]", sl::decode_image<1>(sl::read_file("wide.png")));
  CHECK_FAILS("invalid_argument: write_png: expected 1 to 4 channels*",
              sl::write_png("a.png", test::picture(sl::zeros<std::uint8_t, 3, 8, 8>())));
  CHECK_FAILS("io_error: write_png: missing/a.png: *", sl::write_png("missing/a.png", grid));
}
