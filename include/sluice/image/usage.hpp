#pragma once
#include <sluice/core/usage.hpp>

// How the operations on images are written, for the error of a call that is written otherwise.
namespace sluice::inline SLUICE_ABI {

SLUICE_USAGE(random_crop, "philox random(seed);", "random_crop<H, W>(x, random)");
SLUICE_USAGE(random_resized_crop, "philox random(seed);", "random_resized_crop", "<H, W>(x, random)");
SLUICE_USAGE(color_jitter, "philox random(seed);", "color_jitter(x, random, {options})");
SLUICE_USAGE(trivial_augment, "philox random(seed);", "trivial_augment(x, random)");
SLUICE_USAGE(rand_augment, "philox random(seed);", "rand_augment(x, random)");
SLUICE_USAGE(random_erase, "philox random(seed);", "random_erase(x, random)");
SLUICE_USAGE(mixup, "philox random(seed);", "mixup(images, labels, random)");
SLUICE_USAGE(cutmix, "philox random(seed);", "cutmix(images, labels, random)");
SLUICE_USAGE(resize, "resize<H, W>(x)", "resize(x, height, width)");
SLUICE_USAGE(center_crop, "center_crop<H, W>(x)");
SLUICE_USAGE(write_png, "write_png(path, x)");

}  // namespace sluice::inline SLUICE_ABI
