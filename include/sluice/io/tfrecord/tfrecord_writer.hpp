#pragma once
#include <sluice/core/files/replacement_file.hpp>
#include <sluice/core/integer.hpp>
#include <sluice/io/tfrecord/crc32c.hpp>

#include <zlib.h>

#include <exception>

// Writes TFRecord files.
namespace sluice::inline SLUICE_ABI {

struct tfrecord_writer_options {
  bool gzip = false;
};

/// Writes a TFRecord file, which appears at its path, whole, on `close`.
class tfrecord_writer {
public:
  SLUICE_ON_DEMAND
  explicit tfrecord_writer(const detail::path& path, const tfrecord_writer_options& options = {})
      : out_("tfrecord_writer", path), gzip_(options.gzip) {
    if (gzip_ && deflateInit2_(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY,
                               ZLIB_VERSION, sizeof stream_) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  tfrecord_writer(const tfrecord_writer&) = delete;
  tfrecord_writer& operator=(const tfrecord_writer&) = delete;
  /// Closes, unless an exception is passing. Call `close` to learn of a failure.
  ~tfrecord_writer() {
    try {
      if (std::uncaught_exceptions() == exceptions_) close();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the earlier file, if any, is still there
    }
    if (gzip_) deflateEnd(&stream_);
  }

  SLUICE_ON_DEMAND
  void write(std::string_view payload) {
    if (state_ != state::open)
      detail::fail<failed_precondition>("tfrecord_writer: it is closed, or an earlier write failed");
    const std::uint64_t length = payload.size();
    for (const std::string_view part : {detail::bytes_of(&length, 1), payload}) {
      pending_ += part;
      detail::append_little(pending_, detail::masked_crc32c(part));
    }
    if (pending_.size() >= block) flush(false);
  }

  void close() {
    if (state_ == state::failed) detail::fail<failed_precondition>("tfrecord_writer: an earlier write failed");
    if (state_ == state::open) flush(true);
  }

private:
  enum class state : std::uint8_t { open, closed, failed };
  static constexpr std::size_t block = std::size_t{1} << 18U;

  void flush(bool last) {
    state_ = state::failed;  // Unless the end is reached: a file with a gap must never be committed.
    if (gzip_) {
      for (std::size_t at = 0; at < pending_.size(); at += block)
        compress(&pending_[at], std::min(block, pending_.size() - at), Z_NO_FLUSH);
      if (last) compress(nullptr, 0, Z_FINISH);
    } else {
      out_.write(pending_);
    }
    pending_.clear();
    if (last) out_.commit();
    state_ = last ? state::closed : state::open;
  }

  void compress(char* bytes, std::size_t count, int mode) {
    std::string packed(block, '\0');
    stream_.next_in = reinterpret_cast<Bytef*>(bytes);
    stream_.avail_in = static_cast<uInt>(count);
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(packed.data());
      stream_.avail_out = block;
      deflate(&stream_, mode);
      out_.write({packed.data(), block - stream_.avail_out});
    } while (stream_.avail_out == 0);
  }

  detail::replacement_file out_;
  bool gzip_;
  z_stream stream_{};
  std::string pending_;
  state state_ = state::open;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace sluice::inline SLUICE_ABI
