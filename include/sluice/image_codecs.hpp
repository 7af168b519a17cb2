#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// Teaches `decode_image` WebP, GIF and TIFF. Link with libwebp, libwebpdemux, giflib and libtiff.
#include <sluice/image.hpp>
#include <sluice/image_codecs/gif.hpp>
#include <sluice/image_codecs/tiff.hpp>
#include <sluice/image_codecs/webp.hpp>

namespace sluice::inline SLUICE_ABI::detail {

inline constexpr std::array image_codecs{webp_codec, gif_codec, tiff_codec};
inline const bool has_image_codecs = (further_codecs = image_codecs, true);  // NOLINT(cert-err58-cpp): it cannot throw

}  // namespace sluice::inline SLUICE_ABI::detail
