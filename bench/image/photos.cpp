// From a folder of JPEG files to augmented float32 batches, as for training on ImageNet.
#include "image/photos.hpp"

#include "support/inputs.hpp"

#include <sluice/image.hpp>

void bench::define_workload() {
  const auto images =
      sl::image_folder_dataset(input_folder()) | sl::permute({.seed = 1}) | sl::random_map(augmentation(), {.seed = 1});
  for (const int threads : {1, 2})
    add_dataset({"photos", "sluice", 2048, threads}, images | sl::batch(64, {.threads = threads}), photo_digest);
}
