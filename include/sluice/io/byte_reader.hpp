#pragma once
#include <sluice/core/file.hpp>
#include <sluice/core/integer.hpp>

#include <zlib.h>

#include <algorithm>
#include <memory>
#include <vector>

namespace sluice::detail {

/// A zlib decompressor that cleans up after itself.
class inflater {
public:
  static constexpr int gzip = 16 + MAX_WBITS;

  explicit inflater(int format) {
    if (inflateInit2_(&stream, format, ZLIB_VERSION, sizeof stream) != Z_OK) throw std::bad_alloc();
  }
  inflater(const inflater&) = delete;
  inflater& operator=(const inflater&) = delete;
  ~inflater() { inflateEnd(&stream); }

  z_stream stream{};
};

/// The bytes of a file, inflated if it is gzip, whatever its name.
class byte_reader {
public:
  SLUICE_COLD byte_reader(const char* operation, const path& location)
      : file_(operation, location), input_(std::size_t{1} << 16U) {
    refill();
    if (pending_.starts_with("\x1f\x8b\x08")) inflater_ = std::make_unique<inflater>(inflater::gzip);
  }

  [[nodiscard]] std::string where() const { return file_.where(); }
  [[noreturn]] SLUICE_COLD void refuse(std::initializer_list<piece> reason) const {
    throw_message<data_loss>({where(), join_pieces(reason)});
  }
  /// The number of bytes in all, if that is known without reading them.
  [[nodiscard]] std::optional<std::uint64_t> size() const { return inflater_ ? std::nullopt : file_.size(); }

  /// Reads until `count` bytes have come or the data ends. Cut or damaged gzip data throws `data_loss`.
  SLUICE_NOINLINE std::size_t read(char* out, std::size_t count) {
    if (inflater_) return inflate_into(out, count);
    const std::size_t buffered = pending_.copy(out, count);
    pending_.remove_prefix(buffered);
    return buffered + file_.read(out + buffered, count - buffered);
  }

private:
  bool refill() {
    if (pending_.empty()) pending_ = {input_.data(), file_.read(input_.data(), input_.size())};
    return !pending_.empty();
  }

  std::size_t inflate_into(char* out, std::size_t count) {
    z_stream& z = inflater_->stream;
    std::size_t done = 0;
    while (done < count) {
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
      if (status == Z_BUF_ERROR && !more) refuse({"the file is cut: its gzip data ends early"});
      if (status != Z_OK && status != Z_STREAM_END)
        refuse({"its gzip data is damaged: ", z.msg != nullptr ? z.msg : "no reason given"});
    }
    return done;
  }

  file file_;
  std::vector<char> input_;
  std::string_view pending_;
  std::unique_ptr<inflater> inflater_;
  bool between_members_ = false;
};

}  // namespace sluice::detail
