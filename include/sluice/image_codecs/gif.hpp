#pragma once
#include <sluice/image/encoded.hpp>

#include <gif_lib.h>

#include <memory>

// Decodes the first frame of a GIF file.
namespace sluice::inline SLUICE_ABI::detail {

class gif_reader {
public:
  static bool recognises(std::string_view bytes) { return bytes.starts_with("GIF8"); }

  static image_header read_header(const file_bytes& file) {
    const gif_reader in(file);
    const GifImageDesc& frame = in.gif_->Image;
    image_header found{std::max(in.gif_->SHeight, frame.Top + frame.Height),
                       std::max(in.gif_->SWidth, frame.Left + frame.Width)};
    found.has_colours = false;
    for (int i = 0; i < in.palette_->ColorCount; ++i) {
      const GifColorType colour = in.palette_->Colors[i];
      found.has_palette = found.has_palette || colour.Red != i || colour.Green != i || colour.Blue != i;
    }
    return found;
  }

  static whole_image decode(const file_bytes& file, const image_header& header, bool as_stored) {
    const gif_reader in(file);
    std::string indices = in.read_indices(header);
    if (as_stored) return {1, std::move(indices)};
    whole_image made{4, std::string(4 * indices.size(), '\0')};
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const int index = static_cast<unsigned char>(indices[i]);
      const GifColorType colour = index < in.palette_->ColorCount ? in.palette_->Colors[index] : GifColorType{};
      const std::array<GifByteType, 4> pixel{colour.Red, colour.Green, colour.Blue,
                                             static_cast<GifByteType>(index == in.transparent_ ? 0 : 255)};
      std::memcpy(&made.values[4 * i], pixel.data(), 4);
    }
    return made;
  }

private:
  /// Reads up to the first frame's pixels.
  explicit gif_reader(const file_bytes& file) : file_(file), rest_(file) {
    int fault = 0;
    gif_.reset(DGifOpen(this, read_bytes, &fault));
    check(gif_ ? GIF_OK : GIF_ERROR);
    for (GifRecordType next{}; check(DGifGetRecordType(gif_.get(), &next)), next != IMAGE_DESC_RECORD_TYPE;) {
      int code = 0;
      GifByteType* block = nullptr;
      check(next == EXTENSION_RECORD_TYPE ? DGifGetExtension(gif_.get(), &code, &block) : GIF_ERROR);
      if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr && block[0] == 4 && (block[1] & 1U) != 0)
        transparent_ = block[4];
      while (block != nullptr) check(DGifGetExtensionNext(gif_.get(), &block));
    }
    check(DGifGetImageDesc(gif_.get()));
    palette_ = gif_->Image.ColorMap != nullptr ? gif_->Image.ColorMap : gif_->SColorMap;
    check(palette_ != nullptr && gif_->Image.Width > 0 && gif_->Image.Height > 0 ? GIF_OK : GIF_ERROR);
  }

  /// What the frame does not cover is transparent, if any index is.
  [[nodiscard]] std::string read_indices(const image_header& header) const {
    const GifImageDesc& frame = gif_->Image;
    std::string indices(to_size(header.height * header.width), static_cast<char>(std::max(transparent_, 0)));
    using passes = std::vector<std::pair<int, int>>;
    for (const auto& [first, step] : frame.Interlace ? passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : passes{{0, 1}}) {
      for (index_t y = first; y < frame.Height; y += step) {
        char* const line = &indices[to_size(((frame.Top + y) * header.width) + frame.Left)];
        check(DGifGetLine(gif_.get(), reinterpret_cast<GifPixelType*>(line), frame.Width));
      }
    }
    return indices;
  }

  static int read_bytes(GifFileType* gif, GifByteType* out, int count) {
    auto& self = *static_cast<gif_reader*>(gif->UserData);
    const std::size_t given = self.rest_.copy(reinterpret_cast<char*>(out), to_size(count));
    self.rest_.remove_prefix(given);
    self.is_cut_ = self.is_cut_ || given < to_size(count);
    return static_cast<int>(given);
  }

  void check(int status) const {
    if (status == GIF_ERROR || is_cut_) refuse_image(file_, {"the GIF file is ", is_cut_ ? "cut" : "damaged"});
  }

  struct closer {
    void operator()(GifFileType* gif) const { DGifCloseFile(gif, nullptr); }
  };

  const file_bytes& file_;
  std::string_view rest_;
  bool is_cut_ = false;
  int transparent_ = -1;
  std::unique_ptr<GifFileType, closer> gif_;
  const ColorMapObject* palette_ = nullptr;
};

inline constexpr image_codec gif_codec{gif_reader::recognises, gif_reader::read_header, gif_reader::decode};

}  // namespace sluice::inline SLUICE_ABI::detail
