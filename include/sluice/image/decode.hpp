#pragma once
#include <sluice/core/stated_bool.hpp>
#include <sluice/data/runtime/faults.hpp>
#include <sluice/image/jpeg.hpp>
#include <sluice/image/pixels.hpp>
#include <sluice/image/png.hpp>
#include <sluice/io/media_bytes.hpp>

// `decode_image`, an expression that decodes only the rows and columns that are asked of it.
namespace sluice::inline SLUICE_ABI {

struct decode_image_options {
  /// Turns the image as its EXIF orientation says.
  detail::stated_bool<true> apply_exif_orientation{};
  /// A larger image is refused from its header.
  detail::integer max_pixels = index_t{1} << 28U;
  /// Decodes the rows below a crop too, and refuses stray bytes. JPEG has no checksum, so they may be all that shows of
  /// damage.
  bool check_whole_file = false;
  /// Lets a `resize` start from a half, a quarter or an eighth of a JPEG file's size, which is quicker to decode.
  bool draft = false;
};

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

SLUICE_COLD inline std::string why_no_image(std::string_view bytes) {
  using namespace std::string_view_literals;
  const auto has = [&](std::string_view mark, std::size_t at = 0) {
    return bytes.substr(std::min(at, bytes.size())).starts_with(mark);
  };
  const auto other = [](const char* name) { return join("it is ", name, " file, which is not read"); };
  const auto further = [](const char* name) {
    return join("it is ", name, " file: include <sluice/image_codecs.hpp>, and link sluice::image_codecs");
  };
  if (has("GIF8")) return further("a GIF");
  if (has("RIFF") && has("WEBP", 8)) return further("a WebP");
  if (has("BM")) return other("a BMP");
  if (has("II*\0"sv) || has("MM\0*"sv)) return further("a TIFF");
  if (has("ftyp", 4)) return other("an AVIF, HEIF or video");
  if (has("P5") || has("P6")) return other("a PGM or PPM");
  return why_no_media(bytes).value_or("it is neither a JPEG nor a PNG file");
}

/// A file whose header has been read.
class encoded_image {
public:
  encoded_image(file_bytes file, const decode_image_options& options)
      : file_(std::move(file)), to_the_end_(options.check_whole_file), is_draft_(options.draft) {
    const index_t most = positive("decode_image", "max_pixels", options.max_pixels);
    for (const image_codec& each : further_codecs) codec_ = each.recognises(file_) ? &each : codec_;
    if (codec_ != nullptr) {
      header_ = codec_->read_header(file_);
    } else {
      if (!is_jpeg() && !png_reader::recognises(file_)) refuse_image(file_, {why_no_image(file_)});
      header_ = is_jpeg() ? jpeg_reader(file_).read_header() : png_reader(file_).read_header();
    }
    if (header_.height > most / header_.width) {
      refuse_image(
          file_, {"its ", header_.width, " by ", header_.height, " pixels are more than max_pixels, which is ", most});
    }
    if (!options.apply_exif_orientation) header_.orientation = 1;
    if (file_.labelled_size) fit_labels(*file_.labelled_size, options.apply_exif_orientation.is_stated);
    if (std::uint8_t corner = 0; header_.may_be_cut) decode({{{0, 0}, {1, 1}}, 1, true}, &corner);
  }

  /// One channel of such a file is usually a mask or a measurement, which would come out as other numbers.
  void check_grey(bool has_16_bits) const {
    if (header_.has_palette) {
      refuse_request("decode_image",
                     "it has a palette, so one channel would be the brightness of its colours. For class ids use "
                     "decode_mask, and for grey decode three channels and call grayscale");
    }
    if (header_.has_16_bits && !has_16_bits) {
      refuse_request(
          "decode_image",
          "it has 16 bits, so one channel would lose its low byte. Use decode_image<C, std::uint16_t>, or decode_mask");
    }
  }

  void check_mask() const {
    if (header_.has_colours)
      refuse_request(
          "decode_mask",
          "it holds colours, and no palette indices or grey values. Use decode_image<3>, and look the colours up");
  }

  /// The height and the width, once it is turned.
  [[nodiscard]] extents<2> size() const {
    return is_transposed() ? extents<2>{header_.width, header_.height} : extents<2>{header_.height, header_.width};
  }

  /// How many times smaller it may be decoded, for a resize that is to shrink it at least `shrinking` times.
  [[nodiscard]] index_t reduction_for(index_t shrinking) const {
    return is_draft_ && is_jpeg() ? static_cast<index_t>(std::bit_floor(to_size(std::clamp<index_t>(shrinking, 1, 8))))
                                  : 1;
  }
  /// A reduced image reaches past the stored one's end. This is how many whole pixels that puts before an axis's start.
  [[nodiscard]] index_t lead_of(std::size_t axis, index_t reduction) const {
    const bool is_backwards = backwards[to_size(header_.orientation - 1)][is_transposed() ? 1 - axis : axis];
    return is_backwards ? (ceil_div(size()[axis], reduction) * reduction) - size()[axis] : 0;
  }

  [[nodiscard]] bool has_bands() const { return is_jpeg() && header_.orientation == 1; }
  /// If it `has_bands`. `take` is as for `wanted_pixels`.
  void write_bands(const region<3>& part, std::uint8_t* out, index_t reduction,
                   const std::function<void(index_t, index_t)>& take) const {
    decode({{{part.start[0], part.start[1]}, {part.count[0], part.count[1]}},
            part.count[2],
            to_the_end_,
            false,
            reduction,
            &take},
           out);
  }

  /// `T` is `uint8` or `uint16` for pixels, and `int32` for the numbers that the file stores.
  template <class T>
  SLUICE_NOINLINE void write(const region<3>& part, T* out, index_t reduction = 1) const {
    const index_t channels = part.count[2];
    wanted_pixels wanted{{{part.start[0], part.start[1]}, {part.count[0], part.count[1]}},
                         channels,
                         to_the_end_,
                         std::is_signed_v<T>,
                         reduction};
    if (header_.orientation == 1) return decode(wanted, out);

    auto& [start, count] = wanted.part;
    if (is_transposed()) wanted.part = {{start[1], start[0]}, {count[1], count[0]}};
    scratch_space space;
    auto* const stored = space.take<T>(product_of(part.count));
    strided<const T, 3> turned{stored, {count[1] * channels, channels, 1}};
    for (const std::size_t axis : {0U, 1U}) {
      if (!backwards[to_size(header_.orientation - 1)][axis]) continue;
      start[axis] = ceil_div(axis == 0 ? header_.height : header_.width, reduction) - start[axis] - count[axis];
      turned = turned.from(axis, count[axis] - 1);
      turned.strides[axis] *= -1;
    }
    if (is_transposed()) std::swap(turned.strides[0], turned.strides[1]);
    decode(wanted, stored);
    copy_strided(turned, {out, strides_of(part.count)}, part.count);
  }

private:
  /// For each orientation, whether the stored rows and the stored columns are read backwards.
  static constexpr std::array<std::array<bool, 2>, 8> backwards{{{false, false},
                                                                 {false, true},
                                                                 {true, true},
                                                                 {true, false},
                                                                 {false, false},
                                                                 {true, false},
                                                                 {true, true},
                                                                 {false, true}}};

  /// Some labelling tools show an image turned and some as it is stored. Only the size that they noted can tell which.
  void fit_labels(const extents<2>& labelled, bool is_turning_stated) {
    const bool has_size = labelled[0] > 0 && labelled[1] > 0;
    if (header_.orientation != 1 && !is_turning_stated) {
      if (!has_size || !is_transposed() || header_.height == header_.width) {
        fail<unskippable<invalid_argument>>("decode_image: ", file_.path,
                                            ": EXIF says to turn it, and its boxes may be of the turned or of the "
                                            "stored pixels: state .apply_exif_orientation");
      }
      if (size() != labelled) header_.orientation = 1;
    }
    if (has_size && size() != labelled) {
      refuse_image(file_, {"it is ", size()[1], " by ", size()[0], ", but its boxes are for ", labelled[1], " by ",
                           labelled[0]});
    }
  }

  [[nodiscard]] bool is_jpeg() const { return jpeg_reader::recognises(file_); }
  [[nodiscard]] bool is_transposed() const { return header_.orientation > 4; }
  void decode(const wanted_pixels& wanted, std::uint8_t* out) const {
    if (codec_ != nullptr) return decode_further(wanted, out);
    is_jpeg() ? jpeg_reader(file_).decode(wanted, out) : png_reader(file_).decode(wanted, out);
  }

  void decode(const wanted_pixels& wanted, std::uint16_t* out) const {
    constexpr int to_full_range = 257;
    if (png_reader::recognises(file_)) return png_reader(file_).decode(wanted, out);
    header_.has_16_bits ? decode_further(wanted, out) : decode_and_widen<std::uint8_t>(wanted, out, to_full_range);
  }
  /// Those codecs decode all of it. Bytes are the high ones of a file that has 16 bits.
  template <class T>
  void decode_further(const wanted_pixels& wanted, T* out) const {
    whole_image whole = codec_->decode(file_, header_, wanted.as_stored);
    for (std::size_t i = 0; sizeof(T) == 1 && header_.has_16_bits && 2 * i < whole.values.size(); ++i)
      whole.values[i] = whole.values[(2 * i) + 1];
    const auto [rows, columns] = wanted.part.count;
    std::vector<T> line(to_size(columns * whole.channels));
    for (index_t row = 0; row < rows && columns > 0; ++row) {
      const index_t first = (((wanted.part.start[0] + row) * header_.width) + wanted.part.start[1]) * whole.channels;
      std::memcpy(line.data(), &whole.values[to_size(first) * sizeof(T)], line.size() * sizeof(T));
      convert_channels(line.data(), whole.channels, out + (row * columns * wanted.channels), wanted.channels, columns);
    }
  }
  void decode(const wanted_pixels& wanted, std::int32_t* out) const {
    header_.has_16_bits ? decode_and_widen<std::uint16_t>(wanted, out, 1)
                        : decode_and_widen<std::uint8_t>(wanted, out, 1);
  }
  template <class Narrow, class T>
  void decode_and_widen(const wanted_pixels& wanted, T* out, int factor) const {
    scratch_space space;
    const index_t count = product_of(wanted.part.count) * wanted.channels;
    auto* const narrow = space.take<Narrow>(count);
    decode(wanted, narrow);
    std::transform(narrow, narrow + count, out, [&](Narrow value) { return static_cast<T>(value * factor); });
  }

  [[noreturn]] SLUICE_COLD void refuse_request(const char* operation, const char* reason) const {
    fail(operation, ": ", file_.path, file_.path.empty() ? "" : ": ", reason);
  }

  file_bytes file_;
  bool to_the_end_;
  bool is_draft_;
  /// Null for JPEG and PNG.
  const image_codec* codec_ = nullptr;
  image_header header_{};
};

struct decode_op : pixel_kernel {
  std::shared_ptr<const encoded_image> image;

  /// So that `resize` can tell that it reads straight from a file.
  using decodes = void;

  SLUICE_INLINE void write(const region<3>& part, auto* out, const auto&) const { image->write(part, out); }
  SLUICE_INLINE void write(const region<2>& part, auto* out, const auto&) const {
    image->write({{part.start[0], part.start[1], 0}, {part.count[0], part.count[1], 1}}, out);
  }
};

template <index_t Channels, class T, class Bytes>
using decode_check =
    check_all<check<std::same_as<T, std::uint8_t> || std::same_as<T, std::uint16_t>,
                    diagnostic::wrong_element_type<T, diagnostic::uint8_or_uint16>>,
              check<(Channels >= 1 && Channels <= 4), diagnostic::wrong_number_of_channels<Channels, 1, 2, 3, 4>>,
              bytes_check<Bytes>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// The bytes of a JPEG or PNG file as a lazy `T[dyn, dyn, Channels]`: grey, grey with alpha, RGB or RGBA. The
/// header is read at once. A cut or damaged file throws `data_loss`, here or when the pixels are computed.
template <index_t Channels = 3, class T = std::uint8_t, class Bytes>
  requires detail::passes<detail::decode_check<Channels, T, Bytes>>
[[nodiscard]] auto decode_image(Bytes&& bytes, const decode_image_options& options = {}) {
  auto image = std::make_shared<const detail::encoded_image>(detail::keep_bytes(std::forward<Bytes>(bytes)), options);
  if constexpr (Channels < 3) image->check_grey(sizeof(T) > 1);
  const shape<dyn, dyn, Channels> size(image->size()[0], image->size()[1]);
  return detail::make_expression<T>(size, detail::decode_op{{}, std::move(image)});
}
template <index_t Channels = 3, class T = std::uint8_t, class Bytes>
  requires(!detail::passes<detail::decode_check<Channels, T, Bytes>>)
auto decode_image(Bytes&&, const decode_image_options& = {}) -> mistake<detail::decode_check<Channels, T, Bytes>>;

/// The palette indices or grey values of a file, as they are stored: a lazy `int32[dyn, dyn]`.
template <class Bytes>
  requires detail::passes<detail::decode_check<1, std::uint8_t, Bytes>>
[[nodiscard]] auto decode_mask(Bytes&& bytes, const decode_image_options& options = {}) {
  auto image = std::make_shared<const detail::encoded_image>(detail::keep_bytes(std::forward<Bytes>(bytes)), options);
  image->check_mask();
  const shape<dyn, dyn> size(image->size()[0], image->size()[1]);
  return detail::make_expression<std::int32_t>(size, detail::decode_op{{}, std::move(image)});
}
template <class Bytes>
  requires(!detail::passes<detail::decode_check<1, std::uint8_t, Bytes>>)
auto decode_mask(Bytes&&, const decode_image_options& = {}) -> mistake<detail::decode_check<1, std::uint8_t, Bytes>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
