#pragma once
#include <sluice/core/usage.hpp>

// Stand-ins for what the opt-in components declare, so that using one without its header names the header.
namespace sluice::inline SLUICE_ABI::detail::without_header {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SLUICE_NEEDS(name, header) \
  template <auto...>               \
  auto name(SLUICE_ANY_ARGUMENTS) -> mistake<diagnostic::include_the_header<header>>
// NOLINTEND(bugprone-macro-parentheses)
SLUICE_NEEDS(decode_image, "sluice/image.hpp");
SLUICE_NEEDS(decode_mask, "sluice/image.hpp");
SLUICE_NEEDS(image_folder_dataset, "sluice/image.hpp");
SLUICE_NEEDS(image_folder_classes, "sluice/image.hpp");
SLUICE_NEEDS(resize, "sluice/image.hpp");
SLUICE_NEEDS(resize_shorter, "sluice/image.hpp");
SLUICE_NEEDS(center_crop, "sluice/image.hpp");
SLUICE_NEEDS(random_crop, "sluice/image.hpp");
SLUICE_NEEDS(random_resized_crop, "sluice/image.hpp");
SLUICE_NEEDS(color_jitter, "sluice/image.hpp");
SLUICE_NEEDS(trivial_augment, "sluice/image.hpp");
SLUICE_NEEDS(rand_augment, "sluice/image.hpp");
SLUICE_NEEDS(random_erase, "sluice/image.hpp");
SLUICE_NEEDS(mixup, "sluice/image.hpp");
SLUICE_NEEDS(cutmix, "sluice/image.hpp");
SLUICE_NEEDS(warp_affine, "sluice/image.hpp");
SLUICE_NEEDS(image_grid, "sluice/image.hpp");
SLUICE_NEEDS(write_png, "sluice/image.hpp");
SLUICE_NEEDS(decode_audio, "sluice/audio.hpp");
SLUICE_NEEDS(decode_audio_channels, "sluice/audio.hpp");
SLUICE_NEEDS(whisper_features, "sluice/audio.hpp");
SLUICE_NEEDS(spec_augment, "sluice/audio.hpp");
SLUICE_NEEDS(write_wav, "sluice/audio.hpp");
SLUICE_NEEDS(tar_dataset, "sluice/archive.hpp");
SLUICE_NEEDS(jsonl_dataset, "sluice/json.hpp");
SLUICE_NEEDS(configure_remote, "sluice/remote.hpp");
SLUICE_NEEDS(parquet_dataset, "sluice/interop/parquet.hpp");
SLUICE_NEEDS(write_parquet, "sluice/interop/parquet.hpp");
SLUICE_NEEDS(from_arrow, "sluice/interop/arrow.hpp");
SLUICE_NEEDS(to_arrow, "sluice/interop/arrow.hpp");
SLUICE_NEEDS(to_torch, "sluice/interop/torch.hpp");
SLUICE_NEEDS(from_torch, "sluice/interop/torch.hpp");
SLUICE_NEEDS(to_dlpack, "sluice/interop/dlpack.hpp");
SLUICE_NEEDS(from_dlpack, "sluice/interop/dlpack.hpp");
#undef SLUICE_NEEDS
// These take a field's name, or deduce no argument.
template <fixed_string = "">
auto tokenize(anything) -> mistake<diagnostic::include_the_header<"sluice/tokenizer.hpp">>;
auto coco_dataset(...) -> mistake<diagnostic::include_the_header<"sluice/json.hpp">>;

}  // namespace sluice::inline SLUICE_ABI::detail::without_header

namespace sluice::inline SLUICE_ABI {

// `sluice::name` looks there only if it finds nothing here. Types have no stand-ins, which `using namespace sluice`
// would make ambiguous.
using namespace detail::without_header;  // NOLINT(google-build-using-namespace)

}  // namespace sluice::inline SLUICE_ABI
