#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// Photographs: folders of them, decoding, augmentation and pictures of a batch. Link with libjpeg-turbo and libpng.
#include <sluice/data.hpp>
#include <sluice/image/augment.hpp>
#include <sluice/image/boxes.hpp>
#include <sluice/image/color_jitter.hpp>
#include <sluice/image/crop.hpp>
#include <sluice/image/decode.hpp>
#include <sluice/image/erase.hpp>
#include <sluice/image/folder.hpp>
#include <sluice/image/grid.hpp>
#include <sluice/image/mixup.hpp>
#include <sluice/image/resize.hpp>
#include <sluice/image/resized_crop.hpp>
#include <sluice/image/usage.hpp>
#include <sluice/image/warp_affine.hpp>
#include <sluice/image/write_png.hpp>
#include <sluice/tensor.hpp>
