#pragma once
#include <sluice/image/jpeg.hpp>
#include <sluice/image/pixels.hpp>
#include <sluice/image/png.hpp>

// `decode_image`, an expression that decodes only the rows and columns that are asked of it.
namespace sluice::inline SLUICE_ABI {

struct decode_image_options {
  /// Turns the image as its EXIF orientation says.
  bool apply_exif_orientation = false;
  /// A larger image is refused from its header.
  detail::integer max_pixels = index_t{1} << 28U;
  /// Decodes the rows below a crop too. JPEG has no checksum, so damage above a crop may show only at the file's end.
  bool check_whole_file = false;
};

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

SLUICE_COLD inline std::string why_no_image(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.empty()) return "the file is empty";
  const auto has = [&](std::string_view mark, std::size_t at = 0) {
    return bytes.substr(std::min(at, bytes.size())).starts_with(mark);
  };
  const auto other = [](const char* name) { return join("it is ", name, " file, and only JPEG and PNG are read"); };
  if (has("GIF8")) return other("a GIF");
  if (has("RIFF") && has("WEBP", 8)) return other("a WebP");
  if (has("BM")) return other("a BMP");
  if (has("II*\0"sv) || has("MM\0*"sv)) return other("a TIFF");
  if (has("ftyp", 4)) return other("an AVIF, HEIF or video");
  if (has("P5") || has("P6")) return other("a PGM or PPM");
  if (has("version https://git-lfs")) return other("a Git LFS pointer");
  return "it is neither a JPEG nor a PNG file";
}

/// A file whose header has been read.
class encoded_image {
public:
  encoded_image(file_bytes file, const decode_image_options& options)
      : file_(std::move(file)), to_the_end_(options.check_whole_file) {
    const index_t most = positive("decode_image", "max_pixels", options.max_pixels);
    if (!is_jpeg() && !png_reader::recognises(file_)) refuse_image(file_, {why_no_image(file_)});
    header_ = is_jpeg() ? jpeg_reader(file_).read_header() : png_reader(file_).read_header();
    if (header_.height > most / header_.width) {
      refuse_image(
          file_, {"its ", header_.width, " by ", header_.height, " pixels are more than max_pixels, which is ", most});
    }
    if (!options.apply_exif_orientation) header_.orientation = 1;
  }

  /// The height and the width, once it is turned.
  [[nodiscard]] extents<2> size() const {
    return is_transposed() ? extents<2>{header_.width, header_.height} : extents<2>{header_.height, header_.width};
  }

  SLUICE_NOINLINE void write(const region<3>& part, std::uint8_t* out) const {
    const index_t channels = part.count[2];
    wanted_pixels wanted{{{part.start[0], part.start[1]}, {part.count[0], part.count[1]}}, channels, to_the_end_};
    if (header_.orientation == 1) return decode(wanted, out);

    // For each orientation, whether the stored rows and the stored columns are read backwards.
    constexpr std::array<std::array<bool, 2>, 8> backwards{{{false, false},
                                                            {false, true},
                                                            {true, true},
                                                            {true, false},
                                                            {false, false},
                                                            {true, false},
                                                            {true, true},
                                                            {false, true}}};
    auto& [start, count] = wanted.part;
    if (is_transposed()) wanted.part = {{start[1], start[0]}, {count[1], count[0]}};
    scratch_space space;
    auto* const stored = space.take<std::uint8_t>(product_of(part.count));
    strided<const std::uint8_t, 3> turned{stored, {count[1] * channels, channels, 1}};
    for (const std::size_t axis : {0U, 1U}) {
      if (!backwards[to_size(header_.orientation - 1)][axis]) continue;
      start[axis] = (axis == 0 ? header_.height : header_.width) - start[axis] - count[axis];
      turned = turned.from(axis, count[axis] - 1);
      turned.strides[axis] *= -1;
    }
    if (is_transposed()) std::swap(turned.strides[0], turned.strides[1]);
    decode(wanted, stored);
    copy_strided(turned, {out, strides_of(part.count)}, part.count);
  }

private:
  [[nodiscard]] bool is_jpeg() const { return jpeg_reader::recognises(file_); }
  [[nodiscard]] bool is_transposed() const { return header_.orientation > 4; }
  void decode(const wanted_pixels& wanted, std::uint8_t* out) const {
    is_jpeg() ? jpeg_reader(file_).decode(wanted, out) : png_reader(file_).decode(wanted, out);
  }

  file_bytes file_;
  bool to_the_end_;
  image_header header_{};
};

struct decode_op : pixel_kernel {
  std::shared_ptr<const encoded_image> image;

  SLUICE_INLINE void write(const region<3>& part, std::uint8_t* out, const auto&) const { image->write(part, out); }
};

template <class Bytes>
concept byte_vector = typed_input<Bytes> && input_shape<Bytes>::rank == 1 && whole_number<input_value<Bytes>> &&
                      sizeof(input_value<Bytes>) == 1;

template <class Bytes>
file_bytes keep_bytes(Bytes&& bytes) {
  if constexpr (std::same_as<plain<Bytes>, file_bytes>) {
    return std::forward<Bytes>(bytes);
  } else if constexpr (text<Bytes>) {
    return {std::string(std::forward<Bytes>(bytes)), {}};
  } else {
    const auto values = readable(bytes);
    return {std::string(bytes_of(values.data(), to_size(values.size()))), {}};
  }
}

template <index_t Channels, class Bytes>
using decode_check = check_all<
    check<(Channels >= 1 && Channels <= 4), diagnostic::wrong_number_of_channels<Channels, 1, 2, 3, 4>>,
    check<text<Bytes> || byte_vector<Bytes>, diagnostic::wrong_element_type<plain<Bytes>, diagnostic::bytes>>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// The bytes of a JPEG or PNG file as a lazy `uint8[dyn, dyn, Channels]`: grey, grey with alpha, RGB or RGBA. The
/// header is read at once. A cut or damaged file throws `data_loss`, here or when the pixels are computed.
template <index_t Channels = 3, class Bytes>
  requires detail::passes<detail::decode_check<Channels, Bytes>>
[[nodiscard]] auto decode_image(Bytes&& bytes, const decode_image_options& options = {}) {
  auto image = std::make_shared<const detail::encoded_image>(detail::keep_bytes(std::forward<Bytes>(bytes)), options);
  const shape<dyn, dyn, Channels> size(image->size()[0], image->size()[1]);
  return detail::make_expression<std::uint8_t>(size, detail::decode_op{{}, std::move(image)});
}
template <index_t Channels = 3, class Bytes>
  requires(!detail::passes<detail::decode_check<Channels, Bytes>>)
auto decode_image(Bytes&&, const decode_image_options& = {}) -> detail::decode_check<Channels, Bytes>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
