#pragma once
#include <sluice/core/files/file.hpp>

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/result.h>

// Gives libparquet a file of ours, and keeps our errors, which it would turn into text.
namespace sluice::inline SLUICE_ABI::detail {

/// For one thread at a time. Several may share a `file` that has a URL.
class parquet_input final : public ::arrow::io::RandomAccessFile {
public:
  explicit parquet_input(std::shared_ptr<const file> source)
      : source_(std::move(source)), size_(static_cast<std::int64_t>(source_->size().value_or(0))) {}

  [[nodiscard]] const file& source() const { return *source_; }
  /// Throws what a read threw, if one did.
  void check() {
    if (fault_) std::rethrow_exception(std::exchange(fault_, nullptr));
  }

  ::arrow::Status Close() override { return {}; }
  [[nodiscard]] bool closed() const override { return false; }
  [[nodiscard]] ::arrow::Result<std::int64_t> Tell() const override { return position_; }
  ::arrow::Result<std::int64_t> GetSize() override { return size_; }
  ::arrow::Status Seek(std::int64_t position) override {
    position_ = position;
    return {};
  }

  ::arrow::Result<std::int64_t> Read(std::int64_t wanted, void* out) override try {
    auto count = static_cast<std::size_t>(available(wanted));
    if (const url_reader* const url = source_->url()) {
      const std::span room(static_cast<char*>(out), count);
      on_behalf_of(source_->operation(), [&] { url->source->read_at(static_cast<std::uint64_t>(position_), room); });
    } else if (count > 0) {
      source_->seek(static_cast<std::uint64_t>(position_));
      count = source_->read(static_cast<char*>(out), count);
    }
    position_ += static_cast<std::int64_t>(count);
    return static_cast<std::int64_t>(count);
  } catch (...) {
    fault_ = std::current_exception();
    return ::arrow::Status::IOError("it cannot be read");
  }
  ::arrow::Result<std::shared_ptr<::arrow::Buffer>> Read(std::int64_t wanted) override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<::arrow::Buffer> bytes, ::arrow::AllocateBuffer(available(wanted)));
    ARROW_ASSIGN_OR_RAISE(const std::int64_t count, Read(bytes->size(), bytes->mutable_data()));
    return ::arrow::SliceBuffer(std::move(bytes), 0, count);
  }

private:
  [[nodiscard]] std::int64_t available(std::int64_t wanted) const {
    return position_ < 0 ? 0 : std::max<std::int64_t>(std::min(wanted, size_ - position_), 0);
  }

  std::shared_ptr<const file> source_;
  std::int64_t size_;
  std::int64_t position_ = 0;
  std::exception_ptr fault_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
