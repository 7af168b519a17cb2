#pragma once
#include <sluice/core/deferred.hpp>
#include <sluice/core/files/file_system.hpp>
#include <sluice/core/fingerprint.hpp>
#include <sluice/core/threads/fork.hpp>

#include <map>

// Which file system serves a URL.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// How a checkpoint knows a file that has a URL. Part of the checkpoint format.
inline std::uint64_t digest_of_version(std::uint64_t size, std::string_view version) {
  return size == 0 ? 0 : combine_hashes(size, fingerprint64(version));
}

/// A registered file system. They form a list that only grows, so finding one takes no lock.
struct mount {
  std::string scheme;
  std::shared_ptr<file_system> system;
  const mount* next;

  static inline std::atomic<const mount*> latest = nullptr;
};

SLUICE_ON_DEMAND
SLUICE_COLD file_system& file_system_of(std::string_view url) {
  for (const mount* each = mount::latest; each != nullptr; each = each->next) {
    if (each->scheme == scheme_of(url)) return *each->system;
  }
  fail<io_error>(shown_name(url), ": no file system reads ", scheme_of(url),
                 "://. For s3, http and https include <sluice/remote.hpp>, and for others call register_file_system");
}
SLUICE_PRECOMPILE(file_system_of);

/// The digests of the files that were found by name or pattern, so that a checkpoint asks the store nothing.
template <class Later = void>
class listed_files {
public:
  static void note(const std::string& url, const file_info& found) {
    const std::lock_guard lock(all().mutex_);
    all().digests_[fingerprint64(url)] = digest_of_version(found.size, found.version);
  }
  static std::optional<std::uint64_t> digest(const std::string& url) {
    const std::lock_guard lock(all().mutex_);
    const auto found = all().digests_.find(fingerprint64(url));
    return found != all().digests_.end() ? std::optional(found->second) : std::nullopt;
  }

private:
  /// Never destroyed, since a program's statics may still save.
  static listed_files& all() {
    static auto* const made = new listed_files;
    return *made;
  }

  fork_safe_mutex mutex_;
  std::map<std::uint64_t, deferred<std::uint64_t, Later>> digests_;
};

/// Calls a file system, and puts the operation before the message of its failure.
auto on_behalf_of(const char* operation, const auto& call) {
  try {
    return call();
  } catch (const io_error& fault) {
    throw_message<io_error>({operation, ": ", fault.what()});
  }
}

}  // namespace detail

/// From now on, URLs that start with `scheme://` go to `system`.
SLUICE_ON_DEMAND
void register_file_system(std::string_view scheme, std::shared_ptr<file_system> system) {
  if (!system || detail::scheme_of(detail::join(scheme, "://")) != scheme || scheme.empty())
    detail::fail("register_file_system: expected a scheme such as hdfs, and a file system, got ", scheme);
  auto* const added = new detail::mount{std::string(scheme), std::move(system), detail::mount::latest};
  while (!detail::mount::latest.compare_exchange_weak(added->next, added)) {
  }
}

}  // namespace sluice::inline SLUICE_ABI
