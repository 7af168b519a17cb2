#pragma once
#include <sluice/image/codec.hpp>
#include <sluice/tensor/expr/region.hpp>

#include <cstring>
#include <functional>

// What the decoders share: EXIF, the channels of a row, and what they are asked for.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// From the TIFF structure that EXIF is. Like viewers, it takes a tag that is missing or wrong for upright.
inline int exif_orientation(std::string_view tiff) {
  constexpr std::size_t orientation_tag = 0x0112;
  constexpr std::size_t entry_size = 12;
  const auto at = [&](std::size_t offset, std::size_t size) {
    return number_at(tiff, offset, size, tiff.starts_with("MM"));
  };
  const std::size_t directory = at(4, 4);
  for (std::size_t i = 0, entries = at(directory, 2); i < entries; ++i) {
    const std::size_t entry = directory + 2 + (i * entry_size);
    if (at(entry, 2) != orientation_tag) continue;
    const bool is_long = at(entry + 2, 2) == 4;
    const std::size_t value = at(entry + 8, is_long ? 4 : 2);
    if (value >= 1 && value <= 8) return static_cast<int>(value);
  }
  return 1;
}

/// Between grey, grey with alpha, RGB and RGBA, by their numbers of channels, as Pillow converts them.
template <std::unsigned_integral T>
void convert_channels(const T* in, index_t from, T* out, index_t to, index_t pixels) {
  if (from == to) return (void)std::memcpy(out, in, to_size(pixels * to) * sizeof(T));
  for (; pixels > 0; --pixels, in += from, out += to) {
    if (to < 3) {
      out[0] =
          from < 3 ? in[0] : static_cast<T>(((in[0] * 19595U) + (in[1] * 38470U) + (in[2] * 7471U) + 32768U) >> 16U);
    } else {
      for (index_t channel = 0; channel < 3; ++channel) out[channel] = in[from < 3 ? 0 : channel];
    }
    if (to % 2 == 0) out[to - 1] = from % 2 == 0 ? in[from - 1] : std::numeric_limits<T>::max();
  }
}

inline constexpr index_t band_rows = 16;

/// What a decoder is asked for: rows and columns of the stored image, to be written in row-major order.
struct wanted_pixels {
  region<2> part;
  index_t channels;
  /// Whether to read on to the end of the file, where some damage first shows.
  bool to_the_end;
  /// The numbers in the file, with no palette applied and not scaled to the range of their type.
  bool as_stored = false;
  /// Only for JPEG: the image is this many times smaller on each side, and `part` is of that.
  index_t reduction = 1;
  /// Only for JPEG: if set, the output holds `band_rows` rows, and this is called with the first and the count of each
  /// band.
  const std::function<void(index_t, index_t)>* take_band = nullptr;
};

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
