#pragma once
#include <sluice/core/integer.hpp>
#include <sluice/io/stream/signatures.hpp>

#include <zlib.h>

#include <new>

// Inflates gzip, ZLIB and bare deflate streams, wherever their bytes come from.
namespace sluice::inline SLUICE_ABI::detail {

class inflater {
public:
  static constexpr int gzip_or_zlib = 32 + MAX_WBITS;
  static constexpr int bare = -MAX_WBITS;

  explicit inflater(int format) {
    if (inflateInit2_(&stream_, format, ZLIB_VERSION, sizeof stream_) != Z_OK) throw std::bad_alloc();
  }
  inflater(const inflater&) = delete;
  inflater& operator=(const inflater&) = delete;
  ~inflater() { inflateEnd(&stream_); }

  /// Takes from the front of `in`, moves `out` past what it writes, and returns zlib's status.
  int step(std::string_view& in, char*& out, std::size_t room) {
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(in.data()));
    stream_.avail_in = static_cast<uInt>(in.size());
    stream_.next_out = reinterpret_cast<Bytef*>(out);
    stream_.avail_out = static_cast<uInt>(room);
    const int status = inflate(&stream_, Z_NO_FLUSH);
    in.remove_prefix(in.size() - stream_.avail_in);
    out += room - stream_.avail_out;
    return status;
  }

  /// Takes from the front of `in`, and says how many bytes it wrote. If fewer than `count`, it needs more input, or
  /// has described a fault.
  std::size_t read(std::string_view& in, char* out, std::size_t count, std::string& fault) {
    char* at = out;
    for (int status = Z_OK; at != out + count && status != Z_BUF_ERROR;) {
      if (between_members_) {
        // Files joined with `cat` are one gzip file, and tapes and some stores pad each with zeros.
        while (!in.empty() && in.front() == '\0') in.remove_prefix(1);
        if (in.empty()) break;
        inflateReset(&stream_);
      }
      status = step(in, at, std::min<std::size_t>(to_size(out + count - at), 1U << 30U));
      between_members_ = status == Z_STREAM_END;
      if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR) continue;
      describe_fault(fault);
      break;
    }
    return to_size(at - out);
  }

  /// Whether the input may end here.
  [[nodiscard]] bool is_whole() const { return between_members_; }

private:
  SLUICE_COLD void describe_fault(std::string& fault) const {
    fault = join("its compressed data is damaged: ", stream_.msg != nullptr ? stream_.msg : "no reason given");
  }

  z_stream stream_{};
  bool between_members_ = false;
};

inline bool has_zlib_header(std::string_view start) {
  return start.size() >= 2 && start[0] == 'x' && (('x' * 256) + static_cast<unsigned char>(start[1])) % 31 == 0;
}

/// Gzip or ZLIB. Text such as `x^2` has a ZLIB header too, so what follows that must inflate.
SLUICE_COLD inline bool starts_compressed(std::string_view start) {
  if (!has_zlib_header(start)) return starts_like_gzip(start);
  inflater trial(inflater::gzip_or_zlib);
  std::string_view rest = start.substr(0, 4096);
  std::array<char, 4096> scrap{};
  int status = Z_OK;
  for (char* out = nullptr; status == Z_OK;) status = trial.step(rest, out = scrap.data(), scrap.size());
  // No UTF-8 starts like the usual header, so that one may be cut anywhere.
  return status == Z_STREAM_END || (status == Z_BUF_ERROR && (start.size() >= 1024 || start[1] == '\x9C'));
}

}  // namespace sluice::inline SLUICE_ABI::detail
