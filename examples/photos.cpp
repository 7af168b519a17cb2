// photos [FOLDER [VALIDATION_FOLDER]]: augments the photographs in a folder of class folders, writes one batch to
// photos.png and crops with a box and a mask to boxes.png, and resumes in mid-epoch. A folder may be a URL, such as
// s3://bucket/train.
#include <sluice/image.hpp>
#include <sluice/remote.hpp>

#include <cstdio>
#include <filesystem>

namespace sl = sluice;
using namespace sl::literals;

namespace {

auto training_batches(const std::string& folder, sl::index_t classes, const sl::skipped_records& skipped) {
  const sl::tensor<float, 3> mean{123.7f, 116.3f, 103.5f};
  const sl::tensor<float, 3> deviation{58.4f, 57.1f, 57.4f};
  const auto augment = [=](const auto& row, auto& random) {
    const auto crop = sl::random_resized_crop<224, 224>(sl::decode_image<3>(row["image"_f], {.draft = true}), random);
    const auto changed = sl::trivial_augment(sl::flip<1>(crop, sl::bernoulli(random, 0.5)), random);
    const auto x = sl::random_erase((sl::cast<float>(changed) - mean) / deviation, random, {.probability = 0.25});
    return sl::record{"x"_f = sl::transpose<2, 0, 1>(x), "y"_f = sl::one_hot(row["label"_f], classes)};
  };
  const auto mix = [](const auto& batch, auto& random) { return sl::cutmix(batch["x"_f], batch["y"_f], random); };
  return sl::image_folder_dataset(folder) | sl::permute({.seed = 1}) | sl::random_map(augment, {.seed = 1}) |
         sl::ignore_errors(skipped) | sl::batch(12, {.threads = sl::all_cores}) | sl::random_map(mix, {.seed = 2});
}

/// Random crops of one photograph, with a made-up object: a box, and a mask that is the ellipse in it. Both follow each
/// crop.
void write_boxes(const sl::file_bytes& file) {
  const auto photo = sl::eval(sl::resize<300, 400>(sl::decode_image<3>(file, {.draft = true})));
  const auto boxes = sl::reshape<1, 4>(sl::tensor<float, 4>{60, 50, 220, 170});
  auto mask = sl::zeros<std::uint8_t, 300, 400, 1>();
  for (int y = 0; y < 300; ++y) {
    for (int x = 0; x < 400; ++x) mask(y, x, 0) = std::hypot((x - 139.5) / 80, (y - 109.5) / 60) < 1 ? 1 : 0;
  }
  const auto draw = [=](sl::index_t, auto& random) {
    const sl::crop_box part = sl::random_resized_crop_box(photo, random, {.scale = {0.3, 1}});
    const bool coin = sl::bernoulli(random, 0.5);
    const auto follow = [&](const auto& x, sl::resampling filter) {
      return sl::eval(sl::flip<1>(sl::resize<224, 224>(sl::crop(x, part), {.filter = filter}), coin));
    };
    auto image = follow(photo, sl::resampling::bilinear);
    const auto object = follow(mask, sl::resampling::nearest);
    const auto box = sl::flip_boxes(sl::resize_boxes(sl::crop_boxes(boxes, part), part, image), 224, coin);
    for (int y = 0; y < 224; ++y) {
      for (int x = 0; x < 224; ++x) {
        const auto row = static_cast<float>(y);
        const auto column = static_cast<float>(x);
        const float depth =
            std::min({column - box(0, 0), row - box(0, 1), box(0, 2) - 1 - column, box(0, 3) - 1 - row});
        // A red or magenta tint and a green frame show on white and black photographs alike.
        if (object(y, x, 0) == 1) std::ranges::copy(std::array<std::uint8_t, 2>{255, 0}, &image(y, x, 0));
        if (depth >= 0 && depth < 2) std::ranges::copy(std::array<std::uint8_t, 3>{0, 200, 0}, &image(y, x, 0));
      }
    }
    return image;
  };
  const auto crops = sl::range(8) | sl::random_map(draw, {.seed = 1}) | sl::batch(8);
  sl::write_png("boxes.png", sl::image_grid(crops.pass().next().value(), {.columns = 4}));
}

/// Its labels are the training folder's, even if it lacks a class.
auto validation_batches(const std::string& folder, const std::vector<std::string>& classes) {
  const auto prepare = [](const auto& row) {
    return sl::record{"x"_f = sl::center_crop<224, 224>(sl::resize_shorter(sl::decode_image<3>(row["image"_f]), 256)),
                      "y"_f = row["label"_f]};
  };
  return sl::image_folder_dataset(folder, {.classes = classes}) | sl::map(prepare) |
         sl::batch(12, {.threads = sl::all_cores});
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string folder = argc > 1 ? argv[1] : "/usr/share/backgrounds/mate";
  const std::vector<std::string> classes = sl::image_folder_classes(folder);
  std::printf("classes: %s\n", sl::to_string(classes).c_str());
  if (argc > 2) {
    for (const auto& batch : validation_batches(argv[2], classes))
      std::printf("validation labels: %s\n", sl::to_string(batch["y"_f]).c_str());
  }

  const sl::skipped_records skipped;
  auto batches = training_batches(folder, std::ssize(classes), skipped).create_initializable_iterator();
  batches.initialize();
  const auto first = batches.next();
  if (!first) throw std::runtime_error("no image could be decoded");
  sl::write_png("photos.png", sl::image_grid((*first)["images"_f], {.columns = 4}));
  std::printf("wrote photos.png, whose first labels are %s\n", sl::to_string((*first)["labels"_f][0]).c_str());
  write_boxes(sl::image_folder_dataset(folder).pass().next().value()["image"_f]);

  const auto checkpoint = std::filesystem::temp_directory_path() / ("sluice-photos-" + std::to_string(::getpid()));
  sl::save(checkpoint, batches);
  auto resumed = training_batches(folder, std::ssize(classes), {}).create_initializable_iterator();
  sl::restore(checkpoint, resumed);
  std::filesystem::remove(checkpoint);

  int compared = 0;
  for (; compared < 20; ++compared) {
    const auto expected = batches.next();
    if (!expected) break;
    const auto found = resumed.next();
    if (!found || !sl::all((*found)["images"_f] == (*expected)["images"_f]))
      throw std::runtime_error("the resumed batch differs");
  }
  std::printf("after resuming, the next %d batches are the same, bit for bit\n", compared);
  std::printf("%s files could not be decoded\n", sl::to_string(skipped.count()).c_str());
} catch (const std::exception& e) {
  (void)std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
