#pragma once
#include <sluice/core/files/file_bytes.hpp>
#include <sluice/core/integer.hpp>

#include <span>

// A file's header and its errors, and how a component teaches `decode_image` another format.
namespace sluice::inline SLUICE_ABI::detail {

struct image_header {
  index_t height;
  index_t width;
  /// EXIF's number for how the stored pixels are turned, from 1 to 8.
  int orientation = 1;
  bool has_colours = true;
  /// Its values are places in a palette, and differ from the greys there.
  bool has_palette = false;
  bool has_16_bits = false;
  /// Only decoding all of it can tell.
  bool may_be_cut = false;
};

[[noreturn]] SLUICE_COLD inline void refuse_image(const file_bytes& file, std::initializer_list<piece> reason) {
  throw_message<data_loss>({"decode_image: ", file.path, file.path.empty() ? "" : ": ", join_pieces(reason)});
}

/// A whole image, in row-major order.
struct whole_image {
  index_t channels;
  /// Bytes, or if the header says so values of 16 bits.
  std::string values;
};

struct image_codec {
  bool (*recognises)(std::string_view bytes);
  image_header (*read_header)(const file_bytes& file);
  /// With `as_stored`, a palette is not applied.
  whole_image (*decode)(const file_bytes& file, const image_header& header, bool as_stored);
};

/// Set by `<sluice/image_codecs.hpp>`.
inline constinit std::span<const image_codec> further_codecs;

}  // namespace sluice::inline SLUICE_ABI::detail
