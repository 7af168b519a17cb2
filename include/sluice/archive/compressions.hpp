#pragma once
#include <sluice/archive/handle.hpp>
#include <sluice/core/error.hpp>
#include <sluice/io/stream/decompressor.hpp>

#include <exception>
#include <utility>

// Gives every reader zstd, xz, bzip2 and lz4.
namespace sluice::inline SLUICE_ABI::detail {

class archive_decompressor final : public decompressor {
public:
  explicit archive_decompressor(input source) : source_(std::move(source)) {
    for (const auto support : {archive_read_support_filter_zstd, archive_read_support_filter_xz,
                               archive_read_support_filter_bzip2, archive_read_support_filter_lz4}) {
      // Otherwise libarchive would run a program in place of the library that it lacks.
      if (support(reader_.get()) != ARCHIVE_OK)
        fail<failed_precondition>("this libarchive lacks one of zstd, xz, bzip2 and lz4: ", last_error(reader_));
    }
    archive_read_support_format_raw(reader_.get());
    archive_read_support_format_empty(reader_.get());
  }

  std::size_t read(char* out, std::size_t count, std::string& fault) override {
    if (!std::exchange(opened_, true)) status_ = open();
    const la_ssize_t got = status_ == ARCHIVE_OK ? archive_read_data(reader_.get(), out, count) : 0;
    if (got < 0) status_ = ARCHIVE_FATAL;
    if (thrown_) std::rethrow_exception(thrown_);
    if (status_ == ARCHIVE_OK || status_ == ARCHIVE_EOF) return static_cast<std::size_t>(got);
    fault = join("its compressed data is cut or damaged: ", last_error(reader_));
    return 0;
  }

private:
  int open() {
    archive_entry* whole = nullptr;
    const int status = archive_read_open(reader_.get(), this, nullptr, supply, nullptr);
    if (status != ARCHIVE_OK) return status;
    if (archive_filter_count(reader_.get()) > 1) return archive_read_next_header(reader_.get(), &whole);
    archive_set_error(reader_.get(), EILSEQ, "its header is not valid");  // It would be passed on as it is.
    return ARCHIVE_FATAL;
  }

  /// No exception may pass through libarchive.
  static la_ssize_t supply(::archive*, void* context, const void** bytes) noexcept {
    auto& self = *static_cast<archive_decompressor*>(context);
    try {
      const std::string_view next = self.source_();
      *bytes = next.data();
      return static_cast<la_ssize_t>(next.size());
    } catch (...) {
      self.thrown_ = std::current_exception();
      return -1;
    }
  }

  input source_;
  std::exception_ptr thrown_;
  archive_handle reader_ = new_archive_reader();
  bool opened_ = false;
  int status_ = ARCHIVE_OK;
};

inline const auto archive_is_included = make_decompressor = [](decompressor::input source) {
  return std::shared_ptr<decompressor>(std::make_shared<archive_decompressor>(std::move(source)));
};

}  // namespace sluice::inline SLUICE_ABI::detail
