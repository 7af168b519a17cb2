#pragma once
#include <sluice/image/encoded.hpp>
#include <sluice/tensor/memory/scratch_space.hpp>

#include <csetjmp>
#include <cstdio>

// libjpeg's headers need <cstdio> first, and its messages depend on its configuration.
#include <jpeglib.h>

#include <jerror.h>

// Decodes part of a JPEG file with libjpeg-turbo.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

class jpeg_reader {
public:
  static bool recognises(std::string_view bytes) { return bytes.starts_with("\xFF\xD8\xFF"); }

  explicit jpeg_reader(const file_bytes& file) : file_(file) {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = leave;
    errors_.emit_message = judge_warning;
    progress_.progress_monitor = limit_scans;
  }
  jpeg_reader(const jpeg_reader&) = delete;
  jpeg_reader& operator=(const jpeg_reader&) = delete;
  ~jpeg_reader() { jpeg_destroy_decompress(&info_); }

  /// A cut is found here, so that it is an error whichever part is decoded later.
  image_header read_header() {
    guarded([&] { open(true); });
    const std::string_view scans = std::string_view(file_).substr(file_.size() - info_.src->bytes_in_buffer);
    constexpr std::string_view end_marker = "\xFF\xD9";
    if (!scans.ends_with(end_marker) && scans.find(end_marker) == std::string_view::npos)
      refuse_image(file_, {"the JPEG file is cut"});
    image_header found{
        .height = info_.image_height, .width = info_.image_width, .has_colours = info_.num_components > 1};
    for (jpeg_saved_marker_ptr marker = info_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (data.size() < 6 || !data.starts_with("Exif")) continue;
      found.orientation = exif_orientation(data.substr(6));
      break;
    }
    return found;
  }

  void decode(const wanted_pixels& wanted, std::uint8_t* out) {
    const auto [top, left] = wanted.part.start;
    const auto [rows, columns] = wanted.part.count;
    refuses_stray_bytes_ = wanted.to_the_end;
    // Colour is interpolated from neighbours, so a crop equals the whole image only with a margin.
    constexpr index_t margin = 4;
    auto first = static_cast<JDIMENSION>(std::max<index_t>(left - margin, 0));
    guarded([&] {
      open(false);
      info_.scale_num = 1;
      info_.scale_denom = static_cast<unsigned>(wanted.reduction);
      jpeg_start_decompress(&info_);
      if (smooths_blocks()) return void(first = 0);
      JDIMENSION width = std::min(static_cast<JDIMENSION>(left + columns + margin), info_.output_width) - first;
      jpeg_crop_scanline(&info_, &first, &width);
      if (top > 0) jpeg_skip_scanlines(&info_, static_cast<JDIMENSION>(top));
    });

    scratch_space space;
    const index_t stored = info_.output_components;
    // Into an aligned row, libjpeg-turbo would write past the cache.
    constexpr index_t misalignment = 8;
    auto* line = space.take<std::uint8_t>((info_.output_width * stored) + misalignment) + misalignment;
    std::uint8_t* const pixels = line + ((left - first) * stored);
    guarded([&] {
      while (info_.output_scanline < top) jpeg_read_scanlines(&info_, &line, 1);
      for (index_t row = 0; row < rows; ++row) {
        jpeg_read_scanlines(&info_, &line, 1);
        if (stored == 4) cmyk_to_rgb(pixels, columns);
        const index_t place = wanted.take_band != nullptr ? row % band_rows : row;
        convert_channels(pixels, std::min<index_t>(stored, 3), out + (place * columns * wanted.channels),
                         wanted.channels, columns);
        if (wanted.take_band != nullptr && (place + 1 == band_rows || row + 1 == rows))
          (*wanted.take_band)(row - place, place + 1);
      }
      while (wanted.to_the_end && info_.output_scanline < info_.output_height) jpeg_read_scanlines(&info_, &line, 1);
      if (info_.output_scanline == info_.output_height) jpeg_finish_decompress(&info_);
    });
  }

private:
  /// Each scan is a pass over the whole image, and writers make about ten.
  static constexpr int most_scans = 500;

  /// libjpeg leaves by a jump, which runs no destructor, so `calls` must own nothing.
  template <class Calls>
  void guarded(const Calls& calls) {
    if (setjmp(jump_) != 0) refuse();  // NOLINT(cert-err52-cpp)
    calls();
  }

  [[noreturn]] SLUICE_COLD void refuse() {
    if (errors_.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    if (info_.input_scan_number > most_scans) refuse_image(file_, {"the JPEG file has over ", most_scans, " scans"});
    if (errors_.msg_code == JWRN_JPEG_EOF) refuse_image(file_, {"the JPEG file is cut"});
    std::array<char, JMSG_LENGTH_MAX> reason{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&info_), reason.data());
    refuse_image(file_, {"the JPEG file is damaged, or of a kind that is not read: ", std::string_view(reason.data())});
  }

  void open(bool with_exif) {
    jpeg_create_decompress(&info_);
    info_.progress = &progress_;
    jpeg_mem_src(&info_, reinterpret_cast<const unsigned char*>(file_.data()), file_.size());
    if (with_exif) jpeg_save_markers(&info_, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(&info_, TRUE);
    if (info_.out_color_space == JCS_UNKNOWN) info_.out_color_space = JCS_RGB;  // So that libjpeg refuses it.
  }

  static jpeg_reader& owner_of(j_common_ptr info) { return *static_cast<jpeg_reader*>(info->client_data); }
  [[noreturn]] static void leave(j_common_ptr info) {
    std::longjmp(owner_of(info).jump_, 1);  // NOLINT(cert-err52-cpp)
  }
  static void limit_scans(j_common_ptr info) {
    if (owner_of(info).info_.input_scan_number > most_scans) leave(info);
  }
  static void judge_warning(j_common_ptr info, int level) {
    if (level < 0 && !owner_of(info).is_harmless_warning()) leave(info);
  }

  /// libjpeg only warns of damage, and makes up the pixels. After these warnings, it has had every pixel from the file.
  [[nodiscard]] bool is_harmless_warning() const {
    const int code = errors_.msg_code;
    // Bytes that are left over after a scan are usually a writer's, but may mean that the decoder lost its place.
    if (code == JWRN_EXTRANEOUS_DATA) return !refuses_stray_bytes_ || info_.input_scan_number == 0 || follows_zeros();
    return code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL || code == JWRN_ADOBE_XFORM;
  }

  [[nodiscard]] bool follows_zeros() const {
    const std::string_view read = std::string_view(file_).substr(0, file_.size() - info_.src->bytes_in_buffer);
    const std::size_t zeros = read.size() - (read.find_last_not_of('\0') + 1);
    constexpr std::size_t fetched_ahead = 8;
    return zeros > 0 && zeros + fetched_ahead >= to_size(errors_.msg_parm.i[0]);
  }

  /// Where a progressive file lacks its last scans, libjpeg estimates a block from those around it, if it has them.
  [[nodiscard]] bool smooths_blocks() const {
    constexpr int estimated = 10;
    for (int component = 0; info_.coef_bits != nullptr && component < info_.num_components; ++component) {
      const int* const missing_bits = info_.coef_bits[component];
      if (std::any_of(missing_bits + 1, missing_bits + estimated, [](int bits) { return bits != 0; })) return true;
    }
    return false;
  }

  /// In place. Like Pillow, it takes the inks to be stored inverted, as Adobe's programs store them.
  static void cmyk_to_rgb(std::uint8_t* pixels, index_t count) {
    for (index_t i = 0; i < count; ++i) {
      const int light = pixels[(4 * i) + 3];
      for (index_t channel = 0; channel < 3; ++channel)
        pixels[(3 * i) + channel] = static_cast<std::uint8_t>(((pixels[(4 * i) + channel] * light) + 127) / 255);
    }
  }

  const file_bytes& file_;
  jpeg_decompress_struct info_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf jump_{};
  bool refuses_stray_bytes_ = false;
};

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
