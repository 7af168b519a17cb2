#pragma once
#include <sluice/core/files/url_reader.hpp>
#include <sluice/core/path.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

// An open file. Every reader gets its bytes through this, from a path or a URL.
namespace sluice::inline SLUICE_ABI::detail {

/// An open file whose failures name the operation, the path and the system's reason.
class file {
public:
  SLUICE_COLD file(const char* operation, const detail::path& location, int flags = O_RDONLY)
      : file(operation, location.name, location.name, flags, 0666) {}
  /// Messages say `shown`, for a file that stands in for that one.
  // NOLINTNEXTLINE(modernize-pass-by-value): each caller would compile a copy and a move
  SLUICE_COLD file(const char* operation, const std::string& shown, const std::string& name, int flags, mode_t mode)
      : operation_(operation),
        path_(shown_name(shown)),
        url_(is_url(name) ? open_url(operation, name) : nullptr),
        descriptor_(url_ != nullptr ? -1 : ::open(name.c_str(), flags | O_CLOEXEC, mode)) {
    if (descriptor_ < 0 && url_ == nullptr) refuse("open");
  }
  file(const file&) = delete;
  file& operator=(const file&) = delete;
  SLUICE_NOINLINE ~file() {
    close();
    delete url_;
  }

  /// For a plain file that is being read. It gives up its descriptor until `reopen`.
  void close() {
    if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
  }
  void reopen() {
    descriptor_ = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor_ < 0) refuse("open");
  }

  /// Reads until `count` bytes have come or the file ends.
  std::size_t read(char* out, std::size_t count) const {
    if (url_ != nullptr) return read_url(operation_, *url_, out, count);
    std::size_t done = 0;
    while (done < count) {
      const ssize_t got = ::read(descriptor_, out + done, count - done);
      if (got == 0) break;
      if (got < 0 && errno != EINTR) refuse("read");
      if (got > 0) done += static_cast<std::size_t>(got);
    }
    return done;
  }

  void seek(std::uint64_t offset) const {
    if (url_ != nullptr) {
      url_->position = url_->last_seek = url_->next_hint = offset;
    } else if (::lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) {
      refuse("seek");
    }
  }

  /// Fewer than `count` bytes if the file ends.
  [[nodiscard]] std::string read_at(std::uint64_t offset, std::size_t count) const {
    seek(offset);
    std::string bytes(count, '\0');
    bytes.resize(read(bytes.data(), count));
    return bytes;
  }

  /// It moves no position, so threads may share the file.
  SLUICE_ON_DEMAND
  void read_exactly(std::uint64_t offset, std::span<char> out) const {
    if (url_ != nullptr) return on_behalf_of(operation_, [&] { url_->source->read_at(offset, out); });
    for (std::size_t done = 0; done < out.size();) {
      const ssize_t got = ::pread(descriptor_, &out[done], out.size() - done, static_cast<off_t>(offset + done));
      if (got == 0) fail<io_error>(where(), "it has been cut since it was opened");
      if (got < 0 && errno != EINTR) refuse("read");
      if (got > 0) done += static_cast<std::size_t>(got);
    }
  }

  void write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t put = ::write(descriptor_, bytes.data(), bytes.size());
      if (put < 0 && errno != EINTR) refuse("write");
      if (put > 0) bytes.remove_prefix(static_cast<std::size_t>(put));
    }
  }

  /// Nothing for a pipe or a device.
  [[nodiscard]] std::optional<std::uint64_t> size() const {
    if (url_ != nullptr) return url_->source->size();
    struct stat status{};
    if (::fstat(descriptor_, &status) != 0) refuse("examine");
    if (!S_ISREG(status.st_mode)) return std::nullopt;
    return static_cast<std::uint64_t>(status.st_size);
  }

  void sync() const {
    if (::fsync(descriptor_) != 0 && errno != EINVAL) refuse("sync");  // EINVAL: this file system has no syncing.
  }

  [[nodiscard]] const char* operation() const { return operation_; }
  /// A file with a URL has the second, and any other the first.
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] url_reader* url() const { return url_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  /// How a message about this file begins.
  [[nodiscard]] std::string where() const { return join(operation_, ": ", path_, ": "); }

  [[noreturn]] SLUICE_COLD void refuse(const char* action) const {
    const int code = errno;
    throw_message<io_error>(
        {operation_, ": ", path_, ": cannot ", action, ": ", std::generic_category().message(code)});
  }

private:
  const char* operation_;
  std::string path_;
  url_reader* url_;
  int descriptor_;
};

SLUICE_ON_DEMAND
bool file_exists(const std::string& name) {
  return is_url(name) ? file_system_of(name).stat(name).has_value() : ::access(name.c_str(), F_OK) == 0;
}

/// The same for every name of one file, and for no other file.
inline std::string identity_of(const struct stat& status) { return join(status.st_dev, ':', status.st_ino); }

/// It differs once the file has been written to or replaced.
SLUICE_ON_DEMAND
std::string version_of(const file& source) {
  if (source.url() != nullptr) return source.url()->source->version();
  struct stat status{};
  if (::fstat(source.descriptor(), &status) != 0) source.refuse("examine");
  return join(status.st_ino, ':', status.st_size, ':', status.st_mtime);
}

}  // namespace sluice::inline SLUICE_ABI::detail
