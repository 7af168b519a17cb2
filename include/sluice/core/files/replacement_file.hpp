#pragma once
#include <sluice/core/files/file.hpp>

#include <dirent.h>
#include <sys/file.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdio>
#include <memory>

// Writes a file whole or not at all.
namespace sluice::inline SLUICE_ABI::detail {

/// What writing to `name` would replace, if anything. A folder, pipe or device throws.
SLUICE_ON_DEMAND
std::optional<struct stat> replaced_file(const char* operation, const std::string& name) {
  struct stat status{};
  if (::stat(name.c_str(), &status) != 0) return std::nullopt;
  if (!S_ISREG(status.st_mode))
    fail<io_error>(operation, ": ", name, ": it is not a plain file, so it is not replaced");
  return status;
}

/// Where symbolic links lead, even if nothing is there yet.
SLUICE_ON_DEMAND
std::string link_target(const char* operation, const std::string& given) {
  std::string name = given;
  std::array<char, PATH_MAX> next{};
  for (int links = 0; links <= 40; ++links) {
    const ssize_t length = ::readlink(name.c_str(), next.data(), next.size());
    if (length <= 0) return name;
    name.resize(next[0] == '/' ? 0 : name.rfind('/') + 1);
    name.append(next.data(), static_cast<std::size_t>(length));
  }
  fail<io_error>(operation, ": ", given, ": cannot open: ", std::generic_category().message(ELOOP));
}
SLUICE_PRECOMPILE(link_target);

/// Gives `written`, which is called `from`, the name `to` and that file's mode and owner. Syncs it and its folder.
SLUICE_ON_DEMAND
void rename_durably(const file& written, const std::string& from, const std::string& to) {
  if (const auto old = replaced_file(written.operation(), to)) {
    const int descriptor = written.descriptor();
    // Only root may give a file away. Another group must not gain what the old one was allowed.
    const bool same_group = ::fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                            ::fchown(descriptor, static_cast<uid_t>(-1), old->st_gid) == 0;
    const mode_t allowed = same_group ? 07777U : 0707U | ((old->st_mode & 07U) << 3U);
    if (::fchmod(descriptor, old->st_mode & allowed) != 0 && errno != EPERM && errno != ENOTSUP && errno != ENOSYS)
      written.refuse("set the mode");  // Those three come from file systems that have no modes.
  }
  written.sync();
  if (std::rename(from.c_str(), to.c_str()) != 0) written.refuse("rename");
  file(written.operation(), to.substr(0, to.rfind('/') + 1) + ".").sync();
}
SLUICE_PRECOMPILE(rename_durably);

/// Whether it ends like a `local_replacement`'s name, in `.tmp<process>-<count>`. Version 0.1 did not hide those.
inline bool is_temporary_name(std::string_view name) {
  for (const std::string_view before : {"-", ".tmp"}) {
    const std::string_view rest = name.substr(0, name.find_last_not_of("0123456789") + 1);
    if (rest.size() == name.size() || !rest.ends_with(before)) return false;
    name = rest.substr(0, rest.size() - before.size());
  }
  return true;
}

/// Writes a hidden file beside `path`, or beside what that links to, which takes its place on `commit`. So a reader,
/// or a crash, finds either the old file or the new one, whole.
class local_replacement {
public:
  SLUICE_ON_DEMAND
  SLUICE_COLD local_replacement(const char* operation, const path& location)
      : target_(link_target(operation, location.name)),
        temporary_(temporary_name(target_)),
        // The old file may be private, so until `commit` this one is.
        file_(operation, location.name, temporary_, O_WRONLY | O_CREAT | O_EXCL,
              replaced_file(operation, location.name) ? 0600 : 0666) {
    (void)::flock(file_.descriptor(), LOCK_EX);  // Shows `remove_abandoned` that its writer lives.
  }
  local_replacement(const local_replacement&) = delete;
  local_replacement& operator=(const local_replacement&) = delete;
  ~local_replacement() {
    if (!committed_) ::unlink(temporary_.c_str());
  }

  void write(std::string_view bytes) const { file_.write(bytes); }

  /// Removes what writers of the same file left when they were killed. One that is still empty may be about to be
  /// locked.
  SLUICE_ON_DEMAND
  SLUICE_COLD void remove_abandoned() const {
    const std::size_t start = temporary_.rfind('/') + 1;
    const std::string prefix = temporary_.substr(start, temporary_.rfind(".tmp") - start);
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir((temporary_.substr(0, start) + '.').c_str()),
                                                     ::closedir);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this listing
    while (const dirent* const entry = folder ? ::readdir(folder.get()) : nullptr) {
      const std::string_view name = entry->d_name;
      if (!is_temporary_name(name) || name.substr(0, name.rfind(".tmp")) != prefix || temporary_.ends_with(name))
        continue;
      const int left = ::openat(::dirfd(folder.get()), entry->d_name, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
      if (left < 0) continue;
      if (::flock(left, LOCK_EX | LOCK_NB) == 0 && ::lseek(left, 0, SEEK_END) > 0)
        ::unlinkat(::dirfd(folder.get()), entry->d_name, 0);
      ::close(left);
    }
  }

  SLUICE_ON_DEMAND
  SLUICE_COLD void commit() {
    rename_durably(file_, temporary_, target_);
    committed_ = true;
  }

private:
  SLUICE_ON_DEMAND
  static std::string temporary_name(const std::string& target) {
    static std::atomic<unsigned> made = 0;
    const std::size_t start = target.rfind('/') + 1;
    const std::string stem = target.size() - start > NAME_MAX - 32 ? "" : target.substr(start);
    for (;;) {  // A killed process may have had the same number.
      std::string name = join(target.substr(0, start), '.', stem, ".tmp", ::getpid(), '-', made++);
      if (struct stat status{}; ::lstat(name.c_str(), &status) != 0) return name;
    }
  }

  std::string target_;
  std::string temporary_;
  file file_;
  bool committed_ = false;
};

/// The same for a path or a URL. Every writer goes through this.
class replacement_file {
public:
  SLUICE_ON_DEMAND
  SLUICE_COLD replacement_file(const char* operation, const path& location) : operation_(operation) {
    const std::string& name = location.name;
    if (is_url(name)) {
      sink_ = on_behalf_of(operation, [&] { return file_system_of(name).create(name); });
    } else {
      local_.emplace(operation, location);
    }
  }

  SLUICE_ON_DEMAND
  void write(std::string_view bytes) const {
    local_ ? local_->write(bytes) : on_behalf_of(operation_, [&] { sink_->write(bytes); });
  }
  SLUICE_ON_DEMAND
  void remove_abandoned() const {
    if (local_) local_->remove_abandoned();
  }
  SLUICE_ON_DEMAND
  void commit() {
    local_ ? local_->commit() : on_behalf_of(operation_, [&] { sink_->commit(); });
  }

private:
  const char* operation_;
  std::optional<local_replacement> local_;
  std::unique_ptr<file_sink> sink_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
