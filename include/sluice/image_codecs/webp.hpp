#pragma once
#include <sluice/image/encoded.hpp>

#include <webp/decode.h>
#include <webp/demux.h>

#include <memory>

// Decodes a WebP file, or the first frame of an animated one.
namespace sluice::inline SLUICE_ABI::detail {

struct webp_reader {
  static bool recognises(std::string_view bytes) {
    return bytes.starts_with("RIFF") && bytes.size() >= 12 && bytes.substr(8, 4) == "WEBP";
  }

  static image_header read_header(const file_bytes& file) {
    if (number_at(file, 4, 4, false) > file.size() - 8) refuse_image(file, {"the WebP file is cut"});
    const WebPData data = data_of(file);
    const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> parts(WebPDemux(&data), WebPDemuxDelete);
    if (!parts) refuse(file);
    image_header found{WebPDemuxGetI(parts.get(), WEBP_FF_CANVAS_HEIGHT),
                       WebPDemuxGetI(parts.get(), WEBP_FF_CANVAS_WIDTH)};
    if (WebPChunkIterator exif; WebPDemuxGetChunk(parts.get(), "EXIF", 1, &exif) != 0) {
      const std::string_view tiff(reinterpret_cast<const char*>(exif.chunk.bytes), exif.chunk.size);
      found.orientation = exif_orientation(tiff.substr(tiff.size() >= 6 && tiff.starts_with("Exif") ? 6 : 0));
    }
    return found;
  }

  static whole_image decode(const file_bytes& file, const image_header& header, bool /*as_stored*/) {
    const WebPData data = data_of(file);
    WebPBitstreamFeatures features{};
    if (WebPGetFeatures(data.bytes, data.size, &features) != VP8_STATUS_OK) refuse(file);
    whole_image made{features.has_alpha != 0 || features.has_animation != 0 ? 4 : 3, {}};
    made.values.resize(to_size(header.height * header.width * made.channels));
    auto* const out = reinterpret_cast<std::uint8_t*>(made.values.data());
    if (features.has_animation == 0) {
      const auto decode_into = made.channels == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
      if (decode_into(data.bytes, data.size, out, made.values.size(), static_cast<int>(header.width * made.channels)) ==
          nullptr)
        refuse(file);
      return made;
    }
    const std::unique_ptr<WebPAnimDecoder, decltype(&WebPAnimDecoderDelete)> frames(WebPAnimDecoderNew(&data, nullptr),
                                                                                    WebPAnimDecoderDelete);
    std::uint8_t* canvas = nullptr;
    int time = 0;
    if (!frames || WebPAnimDecoderGetNext(frames.get(), &canvas, &time) == 0) refuse(file);
    std::copy_n(canvas, made.values.size(), out);
    return made;
  }

private:
  static WebPData data_of(const file_bytes& file) {
    return {reinterpret_cast<const std::uint8_t*>(file.data()), file.size()};
  }
  [[noreturn]] static void refuse(const file_bytes& file) { refuse_image(file, {"the WebP file is damaged"}); }
};

inline constexpr image_codec webp_codec{webp_reader::recognises, webp_reader::read_header, webp_reader::decode};

}  // namespace sluice::inline SLUICE_ABI::detail
