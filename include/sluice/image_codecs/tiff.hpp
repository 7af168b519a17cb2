#pragma once
#include <sluice/image/encoded.hpp>

#include <tiffio.h>

#include <memory>

// Decodes the first page of a TIFF file.
namespace sluice::inline SLUICE_ABI::detail {

class tiff_reader {
public:
  static bool recognises(std::string_view bytes) {
    const std::size_t version = number_at(bytes, 2, 2, bytes.starts_with("MM"));
    return (bytes.starts_with("II") || bytes.starts_with("MM")) && (version == 42 || version == 43);
  }

  static image_header read_header(const file_bytes& file) {
    const tiff_reader in(file);
    const auto orientation = in.tag<std::uint16_t>(TIFFTAG_ORIENTATION);
    const image_header found{.height = in.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                             .width = in.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                             .orientation = orientation >= 1 && orientation <= 8 ? orientation : 1,
                             .has_colours = in.colours_ > PHOTOMETRIC_MINISBLACK && in.colours_ != PHOTOMETRIC_PALETTE,
                             .has_palette = in.colours_ == PHOTOMETRIC_PALETTE,
                             .has_16_bits = in.bits_ == 16};
    in.check(found.height > 0 && found.width > 0);
    if (in.bits_ > 16 || in.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) != SAMPLEFORMAT_UINT || in.samples_ > 4 ||
        (in.bits_ == 16 && !in.is_plain(false)))
      refuse_image(file,
                   {"the TIFF file has ", in.samples_, " samples of ", in.bits_, " bits, in a form that is not read"});
    for (std::uint32_t i = 0,
                       count = in.is_tiled() ? TIFFNumberOfTiles(in.tiff_.get()) : TIFFNumberOfStrips(in.tiff_.get());
         i < std::min<std::size_t>(count, file.size()); ++i) {
      const std::uint64_t offset = TIFFGetStrileOffset(in.tiff_.get(), i);
      if (offset > file.size() || TIFFGetStrileByteCount(in.tiff_.get(), i) > file.size() - offset)
        refuse_image(file, {"the TIFF file is cut"});
    }
    return found;
  }

  static whole_image decode(const file_bytes& file, const image_header& header, bool as_stored) {
    const tiff_reader in(file);
    if (in.is_plain(as_stored)) return in.read_samples(header);
    if (as_stored)
      refuse_image(file, {"the TIFF file's numbers are not of 8 or 16 bits from black up, so it is no mask"});
    // libtiff would turn the image to any other orientation than its own.
    std::vector<std::uint32_t> pixels(to_size(header.height * header.width));
    in.check(TIFFReadRGBAImageOriented(in.tiff_.get(), static_cast<std::uint32_t>(header.width),
                                       static_cast<std::uint32_t>(header.height), pixels.data(),
                                       in.tag<std::uint16_t>(TIFFTAG_ORIENTATION), 1) != 0);
    return {4, std::string(reinterpret_cast<const char*>(pixels.data()), 4 * pixels.size())};
  }

private:
  explicit tiff_reader(const file_bytes& file) : file_(file) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
    const auto stay_quiet = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), stay_quiet, nullptr);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), stay_quiet, nullptr);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), tmsize_t{1} << 31U);
    tiff_.reset(TIFFClientOpenExt(
        "", "rm", this, read_bytes, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, seek,
        [](thandle_t) { return 0; },
        [](thandle_t self) -> toff_t { return static_cast<tiff_reader*>(self)->file_.size(); }, nullptr, nullptr,
        options.get()));
    check(tiff_ != nullptr);
    bits_ = tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    samples_ = tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    colours_ = tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
  }

  template <class T>
  [[nodiscard]] T tag(std::uint32_t number) const {
    T value = 0;
    TIFFGetFieldDefaulted(tiff_.get(), number, &value);
    return value;
  }
  [[nodiscard]] bool is_tiled() const { return TIFFIsTiled(tiff_.get()) != 0; }

  /// Whether its samples are what we give. libtiff's conversion would drop their low bits, and multiply by alpha.
  [[nodiscard]] bool is_plain(bool as_stored) const {
    const bool is_grey = colours_ == PHOTOMETRIC_MINISBLACK || (as_stored && colours_ == PHOTOMETRIC_PALETTE);
    return (bits_ == 8 || bits_ == 16) &&
           (samples_ == 1 || tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG) &&
           (is_grey ? samples_ <= 2 : colours_ == PHOTOMETRIC_RGB && samples_ >= 3);
  }

  /// A strip is a tile as wide as the image.
  [[nodiscard]] whole_image read_samples(const image_header& header) const {
    const index_t pixel = samples_ * bits_ / 8;
    const index_t rows = is_tiled() ? tag<std::uint32_t>(TIFFTAG_TILELENGTH)
                                    : std::min<index_t>(tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), header.height);
    const index_t columns = is_tiled() ? tag<std::uint32_t>(TIFFTAG_TILEWIDTH) : header.width;
    check(rows > 0 && columns > 0 && rows <= ((header.height * header.width) + (index_t{1} << 24U)) / columns);
    whole_image made{samples_, std::string(to_size(header.height * header.width * pixel), '\0')};
    std::string tile(to_size(rows * columns * pixel), '\0');
    std::uint32_t number = 0;
    for (index_t top = 0; top < header.height; top += rows) {
      for (index_t left = 0; left < header.width; left += columns) {
        const index_t held = std::min(rows, header.height - top);
        const auto read = is_tiled() ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
        check(read(tiff_.get(), number++, tile.data(), std::ssize(tile)) >= held * columns * pixel);
        for (index_t y = 0; y < held; ++y) {
          tile.copy(&made.values[to_size((((top + y) * header.width) + left) * pixel)],
                    to_size(std::min(columns, header.width - left) * pixel), to_size(y * columns * pixel));
        }
      }
    }
    return made;
  }

  static tmsize_t read_bytes(thandle_t handle, void* out, tmsize_t count) {
    auto& self = *static_cast<tiff_reader*>(handle);
    const std::size_t given = self.position_ < self.file_.size()
                                  ? self.file_.copy(static_cast<char*>(out), to_size(count), self.position_)
                                  : 0;
    self.position_ += given;
    return static_cast<tmsize_t>(given);
  }
  static toff_t seek(thandle_t handle, toff_t offset, int from) {
    auto& self = *static_cast<tiff_reader*>(handle);
    if (from != SEEK_CUR) self.position_ = from == SEEK_END ? self.file_.size() : 0;
    return self.position_ += offset;
  }

  void check(bool is_sound) const {
    if (!is_sound) refuse_image(file_, {"the TIFF file is cut, damaged, or of a kind that is not read"});
  }

  const file_bytes& file_;
  std::uint64_t position_ = 0;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
  index_t bits_ = 0;
  index_t samples_ = 0;
  int colours_ = 0;
};

inline constexpr image_codec tiff_codec{tiff_reader::recognises, tiff_reader::read_header, tiff_reader::decode};

}  // namespace sluice::inline SLUICE_ABI::detail
