#pragma once
#include <sluice/core/integer.hpp>
#include <sluice/io/stream/decompressor.hpp>

#include <zlib.h>

#include <new>

// Inflates gzip, ZLIB and bare deflate streams, wherever their bytes come from.
namespace sluice::inline SLUICE_ABI::detail {

class inflater final : public decompressor {
public:
  static constexpr int gzip_or_zlib = 32 + MAX_WBITS;
  static constexpr int bare = -MAX_WBITS;

  explicit inflater(int format) {
    if (inflateInit2_(&stream_, format, ZLIB_VERSION, sizeof stream_) != Z_OK) throw std::bad_alloc();
  }
  inflater(const inflater&) = delete;
  inflater& operator=(const inflater&) = delete;
  ~inflater() override { inflateEnd(&stream_); }

  outcome step(std::string_view& in, std::span<char>& out) override {
    const int status = run_stream(stream_, in, out, [&] { return inflate(&stream_, Z_NO_FLUSH); });
    if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR) return {status == Z_STREAM_END};
    return {.fault = stream_.msg != nullptr ? stream_.msg : "no reason given"};
  }

private:
  void begin_frame() override { inflateReset(&stream_); }

  z_stream stream_{};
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
  for (std::span<char> room; room.empty();) {
    room = scrap;
    const auto [ends_frame, fault] = trial.step(rest, room);
    if (ends_frame || fault != nullptr) return ends_frame;
  }
  // No UTF-8 starts like the usual header, so that one may be cut anywhere.
  return start.size() >= 1024 || start[1] == '\x9C';
}

}  // namespace sluice::inline SLUICE_ABI::detail
