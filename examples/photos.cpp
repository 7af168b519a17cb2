// photos [FOLDER [VALIDATION_FOLDER]]: augments the photographs in a folder of class folders, writes one batch to
// photos.png, and resumes in mid-epoch. A folder may be a URL, such as s3://bucket/train.
#include <sluice/image.hpp>
#include <sluice/remote.hpp>

#include <cstdio>
#include <filesystem>

namespace sl = sluice;
using namespace sl::literals;

namespace {

auto training_batches(const std::string& folder, const sl::skipped_records& skipped) {
  const sl::tensor<float, 3> mean{123.7f, 116.3f, 103.5f};
  const sl::tensor<float, 3> deviation{58.4f, 57.1f, 57.4f};
  const auto augment = [=](const auto& row, auto& random) {
    const auto crop = sl::random_resized_crop<224, 224>(sl::decode_image<3>(row["image"_f]), random);
    const auto jittered = sl::color_jitter(crop, random, {.brightness = 0.3, .contrast = 0.3, .saturation = 0.3});
    const auto x = (sl::cast<float>(sl::flip<1>(jittered, sl::bernoulli(random, 0.5))) - mean) / deviation;
    return sl::record{"x"_f = sl::transpose<2, 0, 1>(x), "y"_f = row["label"_f]};
  };
  return sl::image_folder_dataset(folder) | sl::permute({.seed = 1}) | sl::random_map(augment, {.seed = 1}) |
         sl::ignore_errors(skipped) | sl::batch(12, {.threads = sl::all_cores});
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
  auto batches = training_batches(folder, skipped).create_initializable_iterator();
  batches.initialize();
  const auto first = batches.next();
  if (!first) throw std::runtime_error("no image could be decoded");
  sl::write_png("photos.png", sl::image_grid((*first)["x"_f], {.columns = 4}));
  std::printf("wrote photos.png, whose labels are %s\n", sl::to_string((*first)["y"_f]).c_str());

  const auto checkpoint = std::filesystem::temp_directory_path() / ("sluice-photos-" + std::to_string(::getpid()));
  sl::save(checkpoint, batches);
  auto resumed = training_batches(folder, {}).create_initializable_iterator();
  sl::restore(checkpoint, resumed);
  std::filesystem::remove(checkpoint);

  int compared = 0;
  for (; compared < 20; ++compared) {
    const auto expected = batches.next();
    if (!expected) break;
    const auto found = resumed.next();
    if (!found || !sl::all((*found)["x"_f] == (*expected)["x"_f]))
      throw std::runtime_error("the resumed batch differs");
  }
  std::printf("after resuming, the next %d batches are the same, bit for bit\n", compared);
  std::printf("%s files could not be decoded\n", sl::to_string(skipped.count()).c_str());
} catch (const std::exception& e) {
  (void)std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
