#pragma once
#include <sluice/core/bytes.hpp>
#include <sluice/io/stream/decompressor.hpp>

#include <bzlib.h>
#include <lz4.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zstd.h>

// Gives every reader zstd, xz, bzip2 and lz4. It calls each one's own library, since libarchive takes an empty, cut
// or damaged later frame for the end of the file.
namespace sluice::inline SLUICE_ABI::detail {

class zstd_decompressor final : public decompressor {
public:
  zstd_decompressor() {
    if (!context_) throw std::bad_alloc();
    // For `zstd --long=31`. Memory is touched only as far as the data goes.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, 31);
  }

private:
  outcome step(std::string_view& in, std::span<char>& out) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &to, &from);
    in.remove_prefix(from.pos);
    out = out.subspan(to.pos);
    return {status == 0, ZSTD_isError(status) != 0 ? ZSTD_getErrorName(status) : nullptr};
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class xz_decompressor final : public decompressor {
public:
  xz_decompressor() { begin_frame(); }
  xz_decompressor(const xz_decompressor&) = delete;
  xz_decompressor& operator=(const xz_decompressor&) = delete;
  ~xz_decompressor() override { lzma_end(&stream_); }

private:
  void begin_frame() override {
    constexpr std::uint64_t most_memory = std::uint64_t{2} << 30U;
    if (lzma_stream_decoder(&stream_, most_memory, 0) != LZMA_OK) throw std::bad_alloc();
  }
  outcome step(std::string_view& in, std::span<char>& out) override {
    const lzma_ret status = run_stream(stream_, in, out, [&] { return lzma_code(&stream_, LZMA_RUN); });
    if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
    if (status == LZMA_OK || status == LZMA_STREAM_END || status == LZMA_BUF_ERROR) return {status == LZMA_STREAM_END};
    return {.fault = status == LZMA_MEMLIMIT_ERROR ? "it asks for over 2 GiB of memory" : "it is not valid xz"};
  }

  lzma_stream stream_{};
};

class bzip2_decompressor final : public decompressor {
public:
  bzip2_decompressor() { begin_frame(); }
  bzip2_decompressor(const bzip2_decompressor&) = delete;
  bzip2_decompressor& operator=(const bzip2_decompressor&) = delete;
  ~bzip2_decompressor() override { BZ2_bzDecompressEnd(&stream_); }

private:
  void begin_frame() override {
    BZ2_bzDecompressEnd(&stream_);
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }
  outcome step(std::string_view& in, std::span<char>& out) override {
    const int status = run_stream(stream_, in, out, [&] { return BZ2_bzDecompress(&stream_); });
    if (status == BZ_MEM_ERROR) throw std::bad_alloc();
    return {status == BZ_STREAM_END, status < 0 ? "it is not valid bzip2" : nullptr};
  }

  bz_stream stream_{};
};

class lz4_decompressor final : public decompressor {
public:
  lz4_decompressor() {
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context_, LZ4F_VERSION)) != 0) throw std::bad_alloc();
  }
  lz4_decompressor(const lz4_decompressor&) = delete;
  lz4_decompressor& operator=(const lz4_decompressor&) = delete;
  ~lz4_decompressor() override { LZ4F_freeDecompressionContext(context_); }

private:
  outcome step(std::string_view& in, std::span<char>& out) override {
    std::size_t taken = in.size();
    std::size_t written = out.size();
    const std::size_t status = LZ4F_decompress(context_, out.data(), &written, in.data(), &taken, nullptr);
    in.remove_prefix(taken);
    out = out.subspan(written);
    return {status == 0, LZ4F_isError(status) != 0 ? LZ4F_getErrorName(status) : nullptr};
  }

  LZ4F_dctx* context_ = nullptr;
};

/// What `lz4 -l` writes: blocks with their lengths in front, and no mark at the end.
class lz4_blocks_decompressor final : public decompressor {
public:
  static constexpr std::string_view magic = "\x02\x21\x4C\x18";

  [[nodiscard]] bool is_whole() const override { return stored_.empty(); }

private:
  static constexpr int block_size = 8 << 20;

  outcome step(std::string_view& in, std::span<char>& out) override {
    if (unread_.empty() && gather(in, magic.size())) {
      const std::size_t size = stored_ == magic ? 0 : load_little<std::uint32_t>(stored_.data());
      if (size > LZ4_COMPRESSBOUND(block_size)) return {.fault = "a block is too long"};
      if (!gather(in, magic.size() + size)) return {};
      const int count =
          size == 0 ? 0
                    : LZ4_decompress_safe(&stored_[magic.size()], block_.data(), static_cast<int>(size), block_size);
      if (count < 0) return {.fault = "it is not valid lz4"};
      unread_ = {block_.data(), static_cast<std::size_t>(count)};
      stored_.clear();
    }
    const std::size_t given = unread_.copy(out.data(), out.size());
    unread_.remove_prefix(given);
    out = out.subspan(given);
    return {};
  }

  /// Whether `stored_` has so many bytes now.
  bool gather(std::string_view& in, std::size_t count) {
    const std::string_view taken = in.substr(0, count - std::min(count, stored_.size()));
    stored_ += taken;
    in.remove_prefix(taken.size());
    return stored_.size() >= count;
  }

  std::string stored_;
  std::string block_ = std::string(block_size, '\0');
  std::string_view unread_;
};

inline const auto archive_is_included =
    make_decompressor = [](std::string_view start) -> std::unique_ptr<decompressor> {
  const std::string_view name = archive_compression(start);
  if (name == "zstd") return std::make_unique<zstd_decompressor>();
  if (name == "xz") return std::make_unique<xz_decompressor>();
  if (name == "bzip2") return std::make_unique<bzip2_decompressor>();
  if (start.starts_with(lz4_blocks_decompressor::magic)) return std::make_unique<lz4_blocks_decompressor>();
  return std::make_unique<lz4_decompressor>();
};

}  // namespace sluice::inline SLUICE_ABI::detail
