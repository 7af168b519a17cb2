#pragma once
#include <sluice/core/error.hpp>
#include <sluice/core/path.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <system_error>

// Opening, reading and safely replacing files.
namespace sluice::detail {

/// An open file whose failures name the operation, the path and the system's reason.
class file {
public:
  file(const char* operation, const detail::path& location, int flags = O_RDONLY)
      : operation_(operation), path_(location.name), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0) refuse("open");
  }
  file(const file&) = delete;
  file& operator=(const file&) = delete;
  ~file() { ::close(descriptor_); }

  /// Reads until `count` bytes have come or the file ends.
  std::size_t read(char* out, std::size_t count) const {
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
    if (::lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) refuse("seek");
  }

  /// Fewer than `count` bytes if the file ends.
  [[nodiscard]] std::string read_at(std::uint64_t offset, std::size_t count) const {
    seek(offset);
    std::string bytes(count, '\0');
    bytes.resize(read(bytes.data(), count));
    return bytes;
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
    struct stat status{};
    if (::fstat(descriptor_, &status) != 0) refuse("examine");
    if (!S_ISREG(status.st_mode)) return std::nullopt;
    return static_cast<std::uint64_t>(status.st_size);
  }

  void sync() const {
    if (::fsync(descriptor_) != 0 && errno != EINVAL) refuse("sync");  // EINVAL: this file system has no syncing.
  }

  [[nodiscard]] const char* operation() const { return operation_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  /// How a message about this file begins.
  [[nodiscard]] std::string where() const { return join(operation_, ": ", path_, ": "); }

  [[noreturn]] SLUICE_COLD void refuse(const char* action) const {
    const int code = errno;
    fail<io_error>(where(), "cannot ", action, ": ", std::generic_category().message(code));
  }

private:
  const char* operation_;
  std::string path_;
  int descriptor_;
};

/// Renames a synced file, and syncs its folder.
inline void rename_durably(const file& from, const std::string& to) {
  if (std::rename(from.path().c_str(), to.c_str()) != 0) from.refuse("rename");
  file(from.operation(), to.substr(0, to.rfind('/') + 1) + ".").sync();
}

/// Writes beside `path` and takes its place on `commit`, so that a reader, or a crash, finds either the
/// old file or the new one, whole.
class replacement_file {
public:
  replacement_file(const char* operation, const path& location)
      : path_(location.name), file_(operation, temporary_name(path_), O_WRONLY | O_CREAT | O_TRUNC) {}
  replacement_file(const replacement_file&) = delete;
  replacement_file& operator=(const replacement_file&) = delete;
  ~replacement_file() {
    if (!committed_) ::unlink(file_.path().c_str());
  }

  /// Whether a name is one that such a file has before it is committed.
  [[nodiscard]] static bool is_temporary(std::string_view name) {
    return name.substr(0, name.find_last_not_of("0123456789-") + 1).ends_with(".tmp") && !name.ends_with(".tmp");
  }

  void write(std::string_view bytes) const { file_.write(bytes); }

  void commit() {
    file_.sync();
    rename_durably(file_, path_);
    committed_ = true;
  }

private:
  static std::string temporary_name(const std::string& name) {
    static std::atomic<unsigned> made = 0;
    return join(name, ".tmp", ::getpid(), '-', made++);
  }

  std::string path_;
  file file_;
  bool committed_ = false;
};

}  // namespace sluice::detail
