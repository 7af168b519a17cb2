#include "image/cases.hpp"

namespace {

test::picture dim_scene() { return sl::eval(sl::quotient(test::scene(), 3) + std::uint8_t{20}); }

template <class Image>
auto toned(const std::string& name, const Image& x, const Image& dim, double middle) -> Image {
  if (name == "grayscale") return sl::eval(sl::grayscale(x));
  if (name == "solarize") return sl::eval(sl::solarize(x, middle));
  if (name == "posterize") return sl::eval(sl::posterize(x, 3));
  if (name == "equalize") return sl::eval(sl::equalize(dim));
  if (name == "autocontrast") return sl::eval(sl::autocontrast(dim));
  if (name == "adjust_sharpness") return sl::eval(sl::adjust_sharpness(x, 1.7));
  return sl::eval(sl::gaussian_blur(x, 9, 1.5));
}

}  // namespace

TEST_CASE("tones and filters are within 1 of torchvision's") {
  const auto as_floats = [](const test::picture& x) { return sl::eval(sl::cast<float>(x) / 255.f); };
  for (const auto& [words, expected] : test::image_cases("tone")) {
    INFO(words[0]);
    CHECK(test::largest_difference(toned(words[0], test::scene(), dim_scene(), 128), expected) <= 1);
    const auto floats = toned(words[0], as_floats(test::scene()), as_floats(dim_scene()), 0.5);
    CHECK(sl::max(sl::abs(floats - as_floats(expected))) < 1.5 / 255);
  }
  CHECK_FAILS("invalid_argument: gaussian_blur: *odd*", sl::gaussian_blur(test::scene(), 4, 1));
  CHECK_FAILS("invalid_argument: solarize: *at most 1*", sl::solarize(as_floats(test::scene()), 128));
}

TEST_CASE("each operation of a policy is torchvision's, and they are drawn as it draws them") {
  using sl::detail::augmentation;
  for (const auto& [words, expected] : test::image_cases("policy")) {
    INFO(words[0]);
    const test::picture x = dim_scene();
    sl::detail::augment_pixels(x.data(), x.shape().extents(),
                               {static_cast<augmentation::kind>(std::stoi(words[0])), std::stod(words[1])}, {});
    CHECK(test::largest_difference(x, expected) <= 1);
  }
  sl::philox random(1);
  std::map<int, std::set<double>> amounts;
  for (int i = 0; i < 1400; ++i) {
    const augmentation step = sl::detail::draw_augmentation(random, 9, {0.3, {100, 50}, 30, 0.9, 4});
    amounts[step.does].insert(std::round(step.amount * 100));
  }
  CHECK(amounts.size() == 14);
  CHECK((amounts[augmentation::rotate] == std::set{-900.0, 900.0} &&
         amounts[augmentation::contrast] == std::set{73.0, 127.0}));
  CHECK((amounts[augmentation::posterize] == std::set{700.0} && amounts[augmentation::solarize] == std::set{70.0}));
  test::check_parts(sl::trivial_augment(test::scene(), random), 2);
  test::check_parts(sl::rand_augment(test::scene(), random, {.operations = 9, .filter = sl::resampling::bilinear}), 2);
}

TEST_CASE("floats that are normalised, or go up to 255, are refused where they would be cut off") {
  sl::philox random(1);
  using floats = decltype(sl::eval(sl::cast<float>(test::scene())));
  for (const floats& x :
       {sl::eval(sl::cast<float>(test::scene())), sl::eval(sl::cast<float>(test::scene()) / 127.f - 1.f)}) {
    CHECK_FAILS("invalid_argument: trivial_augment: *from 0 to 1*", sl::eval(sl::trivial_augment(x, random)));
    CHECK_FAILS("invalid_argument: rand_augment: *from 0 to 1*", sl::eval(sl::rand_augment(x, random)));
    CHECK_FAILS("invalid_argument: color_jitter: *from 0 to 1*", sl::eval(sl::color_jitter(x, random, {.hue = 0.1})));
    CHECK_FAILS("invalid_argument: equalize: *from 0 to 1*", sl::eval(sl::equalize(x)));
    CHECK_FAILS("invalid_argument: adjust_sharpness: *from 0 to 1*", sl::eval(sl::adjust_sharpness(x, 2)));
  }
  const floats overshot = sl::eval(sl::cast<float>(test::scene()) / 170.f - 0.25f);
  CHECK(sl::max(sl::equalize(overshot)) == 1);
}

TEST_CASE("random_erase covers one patch, of torchvision's sizes") {
  sl::philox random(1);
  const auto ones = sl::eval(sl::zeros<float, 60, 60, 1>() + 1.f);
  double erased = 0;
  int touched = 0;
  for (int i = 0; i < 2000; ++i) {
    const auto x = sl::eval(sl::transpose<2, 0, 1>(sl::random_erase(ones, random)) == 0.f);
    REQUIRE(sl::sum(x) == sl::sum(sl::any<1>(x)) * sl::sum(sl::any<2>(x)));
    erased += static_cast<double>(sl::sum(x)) / 3600;
    touched += sl::any(x) ? 1 : 0;
  }
  CHECK(std::abs(touched - 1000) < 80);
  CHECK(std::abs((erased / touched) - 0.175) < 0.01);
  test::check_parts(sl::flip<1>(sl::random_erase(test::scene(), random, {.probability = 1})));
}

TEST_CASE("Beta draws have the right moments") {
  sl::philox random(1);
  for (const auto& [a, b] : {std::pair(0.2, 0.2), std::pair(1.0, 1.0), std::pair(2.0, 5.0), std::pair(0.001, 0.001)}) {
    auto draws = sl::zeros<double, 20'000>();
    for (double& each : draws) each = sl::beta(random, a, b);
    CHECK(std::abs(sl::mean(draws) - (a / (a + b))) < 0.012);
    CHECK(std::abs((sl::variance(draws) * (a + b) * (a + b) * (a + b + 1) / (a * b)) - 1) < 0.04);
  }
}

TEST_CASE("mixup and cutmix mix each row with the one before, images and labels alike") {
  sl::philox random(1);
  const auto labels = sl::eval(sl::one_hot<3>(sl::arange(3)));
  const auto images = sl::eval(sl::broadcast<3, 20, 30, 3>(sl::reshape<3, 1, 1, 3>(labels)));
  const auto check = [](const auto& shares, const auto& mixed) {
    CHECK(sl::max(sl::abs(shares - mixed)) < 1e-5);
    CHECK((mixed(0, 1) == 0 && mixed(0, 2) > 0 && mixed(0, 2) == mixed(1, 0)));
  };
  const auto blended = sl::mixup(images, labels, random, {.alpha = 5});
  check(sl::mean<1, 2>(blended["images"_f]), blended["labels"_f]);
  const auto last = sl::cutmix(images, labels, random, {.alpha = 5});
  check(sl::mean<1, 2>(last["images"_f]), last["labels"_f]);
  const auto first = sl::cutmix(sl::transpose<0, 3, 1, 2>(images), labels, random, {.alpha = 5});
  check(sl::mean<2, 3>(first["images"_f]), first["labels"_f]);
  CHECK_FAILS("invalid_argument: mixup: *a label for each image*",
              sl::mixup(images, sl::zeros<float, dyn, 3>(2), random));
}

TEST_CASE("boxes follow their image, and a padded batch knows its images' sizes") {
  const auto boxes = sl::reshape<2, 4>(sl::tensor<float, 8>{10, 20, 50, 40, 0, 0, 15, 5});
  const sl::crop_box part{.top = 10, .left = 20, .height = 50, .width = 40};
  const auto moved = sl::flip_boxes(sl::resize_boxes(sl::crop_boxes(boxes, part), part, {100, 20}), 20, true);
  CHECK_SHOWS("[[5, 20, 20, 60], [0, 0, 0, 0]]", moved);
  CHECK_SHOWS("[true, false]", sl::visible_boxes(moved));

  const auto images =
      sl::range(1, 3) | sl::map([](index_t i) { return sl::zeros<std::uint8_t, dyn, dyn, 3>(i, 4 - i); });
  CHECK_SHOWS("[[1, 3, 3], [2, 2, 3]]",
              (images | sl::padded_batch(2, sl::pad_to_longest().with_shapes())).pass().next().value()["shapes"_f]);
}

TEST_CASE("a resize straight from a file equals one from its pixels, and a draft comes close") {
  for (const char* const name :
       {"baseline_420.jpg", "progressive.jpg", "turned_3.jpg", "turned_6.jpg", "mode_rgb.png"}) {
    INFO(name);
    const sl::crop_box part{.top = 1, .left = 3, .height = 17, .width = 15};
    const test::picture whole = sl::eval(sl::decode_image<3>(test::image_file(name)));
    const auto from_file = [&](bool draft, index_t side) {
      return sl::resize(sl::crop(sl::decode_image<3>(test::image_file(name), {.draft = draft}), part), side, side);
    };
    const auto from_pixels = [&](index_t side) -> test::picture {
      return sl::eval(sl::resize(test::part_of(whole, part), side, side));
    };
    CHECK(test::largest_difference(sl::eval(from_file(false, 7)), from_pixels(7)) == 0);
    CHECK(test::largest_difference(sl::eval(from_file(true, 9)), from_pixels(9)) == 0);
    CHECK(sl::mean(sl::abs(sl::cast<float>(from_file(true, 3)) - sl::cast<float>(from_pixels(3)))) < 8);
    test::check_parts(from_file(true, 7), 4);
  }
  CHECK_FAILS("data_loss: *looks like its name, \"cat/1.jpg\": call read_file first", sl::decode_image<3>("cat/1.jpg"));
}

TEST_CASE("visible_boxes takes a padded batch, and a size is never taken from channels") {
  const sl::tensor<float, 1, 2, 4> batch{{{1, 2, 3, 4}, {0, 0, 0, 0}}};
  CHECK_SHOWS("[[true, false]]", sl::visible_boxes(batch));
  CHECK_FAILS("*got [3, 10, 20]", sl::resize_boxes(batch[0], {10, 20}, sl::zeros<float, 3, 10, 20>()));
}
