#pragma once
#include <sluice/core/error.hpp>
#include <sluice/core/files/url.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

// What a store must do so that every reader and writer takes its URLs. Any call may come from any thread, and a failure
// throws `io_error` with a message that starts with the URL.
namespace sluice::inline SLUICE_ABI {

struct file_info {
  /// In a listing, the name within the folder.
  std::string name{};
  std::uint64_t size = 0;
  /// Any text that differs once the contents do.
  std::string version{};
  bool is_folder = false;
};

/// While it is held, a store may fetch what it stands for.
using read_hint = std::shared_ptr<const void>;

/// An open file. It gives the version that was opened, or throws.
class file_source {
public:
  file_source() = default;
  file_source(const file_source&) = delete;
  file_source& operator=(const file_source&) = delete;
  virtual ~file_source() = default;

  [[nodiscard]] virtual std::uint64_t size() const = 0;
  [[nodiscard]] virtual std::string version() const = 0;
  /// Fills all of `out`, which never reaches past the end.
  virtual void read_at(std::uint64_t offset, std::span<char> out) = 0;
  /// Hints often overlap.
  [[nodiscard]] virtual read_hint will_read(std::uint64_t /*offset*/, std::uint64_t /*count*/) { return {}; }
};

/// A file that is being written. Nothing of it may be seen before `commit`.
class file_sink {
public:
  file_sink() = default;
  file_sink(const file_sink&) = delete;
  file_sink& operator=(const file_sink&) = delete;
  virtual ~file_sink() = default;

  virtual void write(std::string_view bytes) = 0;
  virtual void commit() = 0;
};

class file_system {
public:
  file_system() = default;
  file_system(const file_system&) = delete;
  file_system& operator=(const file_system&) = delete;
  virtual ~file_system() = default;

  /// What is directly in a folder, whose URL ends in a slash. Empty if there is no such folder.
  [[nodiscard]] virtual std::vector<file_info> list(const std::string& folder) = 0;
  /// Nothing if there is no such file.
  [[nodiscard]] virtual std::optional<file_info> stat(const std::string& url) = 0;
  [[nodiscard]] virtual std::unique_ptr<file_source> open(const std::string& url) = 0;

  /// The file is about to be opened, and so many of its first bytes read, or if negative of its last.
  [[nodiscard]] virtual read_hint will_open(const std::string& /*url*/, std::int64_t /*bytes*/) { return {}; }
  [[nodiscard]] virtual std::unique_ptr<file_sink> create(const std::string& url) { refuse_to_write(url); }
  virtual void remove(const std::string& url) { refuse_to_write(url); }

private:
  [[noreturn]] static void refuse_to_write(const std::string& url) {
    detail::throw_message<io_error>({detail::shown_name(url), ": this file system can only be read"});
  }
};

}  // namespace sluice::inline SLUICE_ABI
