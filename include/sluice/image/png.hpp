#pragma once
#include <sluice/image/encoded.hpp>
#include <sluice/tensor/memory/scratch_space.hpp>

#include <png.h>
#include <zlib.h>

// Decodes part of a PNG file with libpng.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

class png_reader {
public:
  static bool recognises(std::string_view bytes) { return bytes.starts_with(signature); }

  explicit png_reader(const file_bytes& file)
      : file_(file),
        unread_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, leave, [](png_structp, const char*) {})),
        info_(png_create_info_struct(png_)) {
    if (info_ != nullptr) return;
    png_destroy_read_struct(&png_, nullptr, nullptr);
    throw std::bad_alloc();
  }
  png_reader(const png_reader&) = delete;
  png_reader& operator=(const png_reader&) = delete;
  ~png_reader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  /// The checksums are compared here, so that damage is an error whichever part is decoded later.
  image_header read_header() {
    image_header found{};
    const bool has_end = check_chunks(found.orientation);
    guarded([&] { open(); });
    found.height = png_get_image_height(png_, info_);
    found.width = png_get_image_width(png_, info_);
    found.has_colours = png_get_channels(png_, info_) >= 3;
    found.has_palette = has_own_palette();
    found.has_16_bits = png_get_bit_depth(png_, info_) == 16;
    found.may_be_cut = !has_end;
    return found;
  }

  template <std::unsigned_integral T>
  void decode(const wanted_pixels& wanted, T* out) {
    const auto [top, left] = wanted.part.start;
    const auto [rows, columns] = wanted.part.count;
    int passes = 1;
    guarded([&] {
      open();
      wanted.as_stored ? png_set_packing(png_) : png_set_expand(png_);
      if constexpr (sizeof(T) == 1) {
        png_set_strip_16(png_);
      } else {
        if (!wanted.as_stored) png_set_expand_16(png_);
        png_set_swap(png_);
      }
      passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });

    // An interlaced file comes back to each row, so the wanted ones are kept. One more takes all the others.
    scratch_space space;
    const index_t stored = png_get_channels(png_, info_);
    const index_t height = png_get_image_height(png_, info_);
    const index_t length = stored * png_get_image_width(png_, info_);
    T* const lines = space.take<T>(length * (passes > 1 ? rows + 1 : 1));
    guarded([&] {
      for (int pass = 1; pass <= passes; ++pass) {
        for (index_t row = -top; row < (pass < passes || wanted.to_the_end ? height - top : rows); ++row) {
          const bool is_wanted = row >= 0 && row < rows;
          T* const line = lines + (is_wanted && passes > 1 ? (row + 1) * length : 0);
          png_read_row(png_, reinterpret_cast<png_bytep>(line), nullptr);
          if (is_wanted && pass == passes) {
            convert_channels(line + (left * stored), stored, out + (row * columns * wanted.channels), wanted.channels,
                             columns);
          }
        }
      }
    });
  }

private:
  static constexpr std::string_view signature = "\x89PNG\r\n\x1A\n";

  /// False if the file lacks the chunk that ends it, which some writers leave out.
  bool check_chunks(int& orientation) const {
    const auto is_letter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
    bool has_pixels = false;
    std::string_view rest = unread_.substr(signature.size());
    for (std::string_view kind; kind != "IEND";) {
      const std::size_t size = number_at(rest, 0, 4);
      kind = rest.substr(std::min<std::size_t>(rest.size(), 4), 4);
      if (has_pixels && (rest.empty() || !std::all_of(kind.begin(), kind.end(), is_letter))) return false;
      if (rest.size() < size + 12) refuse_image(file_, {"the PNG file is cut"});
      const bool makes_pixels = ((kind[0] & 0x20) == 0 && kind != "IEND") || kind == "tRNS";
      if (makes_pixels &&
          crc32_z(0, reinterpret_cast<const Bytef*>(&rest[4]), size + 4) != number_at(rest, size + 8, 4))
        refuse_image(file_, {"the PNG file is damaged: a checksum does not match"});
      if (kind == "eXIf") orientation = exif_orientation(rest.substr(8, size));
      has_pixels = has_pixels || kind == "IDAT";
      rest.remove_prefix(size + 12);
    }
    return true;
  }

  [[nodiscard]] bool has_own_palette() const {
    png_colorp colours = nullptr;
    int count = 0;
    if (png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE) png_get_PLTE(png_, info_, &colours, &count);
    for (int i = 0; i < count; ++i) {
      if (colours[i].red != i || colours[i].green != i || colours[i].blue != i) return true;
    }
    return false;
  }

  /// libpng leaves by a jump, which runs no destructor, so `calls` must own nothing.
  template <class Calls>
  void guarded(const Calls& calls) {
    if (setjmp(png_jmpbuf(png_)) != 0)  // NOLINT(cert-err52-cpp)
      refuse_image(file_, {"the PNG file is damaged: ", std::string_view(reason_.data())});
    calls();
  }

  void open() {
    png_set_read_fn(png_, this, supply);
    png_set_crc_action(png_, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);  // Text and profiles are not inflated.
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);             // The limit is on pixels.
    png_read_info(png_, info_);
  }

  static void supply(png_structp png, png_bytep out, std::size_t count) {
    std::string_view& unread = static_cast<png_reader*>(png_get_io_ptr(png))->unread_;
    if (unread.copy(reinterpret_cast<char*>(out), count) < count) png_error(png, "it is cut");
    unread.remove_prefix(count);
  }

  [[noreturn]] static void leave(png_structp png, const char* reason) {
    auto& kept = static_cast<png_reader*>(png_get_error_ptr(png))->reason_;
    std::string_view(reason).copy(kept.data(), kept.size() - 1);
    png_longjmp(png, 1);
  }

  const file_bytes& file_;
  std::string_view unread_;
  std::array<char, 200> reason_{};
  png_structp png_;
  png_infop info_;
};

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
