#pragma once
#include <sluice/core/file.hpp>
#include <sluice/core/integer.hpp>

#include <zlib.h>

#include <algorithm>
#include <memory>
#include <vector>

// Reads a file's bytes, inflating them if they are compressed.
namespace sluice::detail {

/// A zlib decompressor that cleans up after itself.
class inflater {
public:
  static constexpr int gzip_or_zlib = 32 + MAX_WBITS;
  static constexpr int bare = -MAX_WBITS;

  explicit inflater(int format) {
    if (inflateInit2_(&stream, format, ZLIB_VERSION, sizeof stream) != Z_OK) throw std::bad_alloc();
  }
  inflater(const inflater&) = delete;
  inflater& operator=(const inflater&) = delete;
  ~inflater() { inflateEnd(&stream); }

  z_stream stream{};
};

inline bool starts_like_gzip(std::string_view start) { return start.starts_with("\x1f\x8b\x08"); }

/// A member of an archive.
struct file_section {
  std::string name;
  std::uint64_t offset;
  std::uint64_t stored_size;
  bool deflated;
  std::uint32_t crc;
};

/// The bytes of a file, inflated if it is compressed, whatever its name.
class byte_reader {
public:
  SLUICE_COLD byte_reader(const char* operation, const path& location,
                          bool (*is_compressed)(std::string_view start) = starts_like_gzip)
      : file_(operation, location), where_(file_.where()), size_(file_.size()) {
    refill();
    if (is_compressed(pending_)) inflater_ = std::make_unique<inflater>(inflater::gzip_or_zlib);
  }

  SLUICE_COLD byte_reader(const char* operation, const path& location, const file_section& section)
      : file_(operation, location),
        where_(join(file_.where(), section.name, ": ")),
        size_(section.stored_size),
        unread_(section.stored_size),
        expected_crc_(section.crc) {
    file_.seek(section.offset);
    if (section.deflated) inflater_ = std::make_unique<inflater>(inflater::bare);
  }

  /// How a message about these bytes begins.
  [[nodiscard]] const std::string& where() const { return where_; }
  [[noreturn]] SLUICE_COLD void refuse(std::initializer_list<piece> reason) const {
    throw_message<data_loss>({where_, join_pieces(reason)});
  }

  [[nodiscard]] bool compressed() const { return inflater_ != nullptr; }
  /// The number of bytes in all, if that is known without reading them.
  [[nodiscard]] std::optional<std::uint64_t> size() const { return inflater_ ? std::nullopt : size_; }
  [[nodiscard]] const file& source() const { return file_; }

  /// Reads until `count` bytes have come, the data ends or it has a `fault()`.
  SLUICE_NOINLINE std::size_t read_sound(char* out, std::size_t count) {
    std::size_t done = 0;
    if (inflater_) {
      done = inflate_into(out, count);
    } else {
      done = pending_.copy(out, count);
      pending_.remove_prefix(done);
      done += read_stored(out + done, count - done);
    }
    if (expected_crc_ && fault_.empty()) {
      if (done > 0) crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(out), done);
      if (done < count && crc_ != *expected_crc_) fault_ = "its checksum does not match";
    }
    return done;
  }
  /// Why the data stopped before its end, if it did.
  [[nodiscard]] const std::string& fault() const { return fault_; }

  /// Reads until `count` bytes have come or the data ends. A fault throws `data_loss`.
  std::size_t read(char* out, std::size_t count) {
    const std::size_t done = read_sound(out, count);
    if (done < count && !fault_.empty()) refuse({fault_});
    return done;
  }

  /// Moves to a place in a whole file, if that needs no reading.
  bool seek(std::uint64_t offset) {
    if (!size()) return false;
    file_.seek(offset);
    pending_ = {};
    return true;
  }

private:
  std::size_t read_stored(char* out, std::size_t count) {
    const std::size_t got = file_.read(out, std::min<std::uint64_t>(count, unread_));
    unread_ -= got;
    return got;
  }

  bool refill() {
    if (pending_.empty()) pending_ = {input_.data(), read_stored(input_.data(), input_.size())};
    return !pending_.empty();
  }

  std::size_t inflate_into(char* out, std::size_t count) {
    z_stream& z = inflater_->stream;
    std::size_t done = 0;
    while (done < count && fault_.empty()) {
      const bool more = refill();
      if (between_members_) {
        if (!more) break;
        inflateReset(&z);  // Files joined with `cat` are one gzip file.
      }
      z.next_in = reinterpret_cast<Bytef*>(input_.data() + (pending_.data() - input_.data()));
      z.avail_in = static_cast<uInt>(pending_.size());
      z.next_out = reinterpret_cast<Bytef*>(out + done);
      z.avail_out = static_cast<uInt>(std::min<std::size_t>(count - done, 1U << 30U));
      const int status = inflate(&z, Z_NO_FLUSH);
      pending_.remove_prefix(pending_.size() - z.avail_in);
      done = to_size(reinterpret_cast<char*>(z.next_out) - out);
      between_members_ = status == Z_STREAM_END;
      if (status == Z_BUF_ERROR && !more) {
        fault_ = "the file is cut: its compressed data ends early";
      } else if (status != Z_OK && status != Z_STREAM_END) {
        fault_ = join("its compressed data is damaged: ", z.msg != nullptr ? z.msg : "no reason given");
      }
    }
    return done;
  }

  file file_;
  std::string where_;
  std::optional<std::uint64_t> size_;
  std::uint64_t unread_ = UINT64_MAX;
  std::optional<std::uint32_t> expected_crc_;
  uLong crc_ = 0;
  std::string input_ = std::string(std::size_t{1} << 16U, '\0');
  std::string_view pending_;
  std::unique_ptr<inflater> inflater_;
  bool between_members_ = false;
  std::string fault_;
};

}  // namespace sluice::detail
