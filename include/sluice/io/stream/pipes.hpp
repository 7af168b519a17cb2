#pragma once
#include <sluice/core/files/file.hpp>
#include <sluice/core/threads/stop_signal.hpp>

#include <poll.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <mutex>
#include <vector>

// What sets a pipe apart from a file: its bytes must be waited for, and they come only once.
namespace sluice::inline SLUICE_ABI::detail {

/// Whether a read would return at once. Waits up to `milliseconds` for that, or if negative for ever.
inline bool has_input(const file& source, int milliseconds = 0) {
  pollfd wanted{source.descriptor(), POLLIN, 0};
  const int ready = ::poll(&wanted, 1, milliseconds);
  if (ready < 0 && errno != EINTR) source.refuse("wait");
  return ready > 0;
}

/// Waits for some bytes, or the end. A stop throws, since an end would pass half a line off as the last.
inline std::size_t read_arrived(const file& source, char* out, std::size_t count, const stop_signal* stop) {
  while (stop == nullptr || !stop->is_requested()) {
    if (!has_input(source, stop != nullptr ? 10 : -1)) continue;
    const ssize_t got = ::read(source.descriptor(), out, count);
    if (got >= 0) return static_cast<std::size_t>(got);
    if (errno != EINTR && errno != EAGAIN) source.refuse("read");
  }
  throw abandoned{};
}

/// The pipes that one dataset has opened.
class pipe_log {
public:
  /// Gives `name` back, unless it is a pipe that has been read before.
  SLUICE_ON_DEMAND
  SLUICE_COLD std::string first_pass(const char* operation, const std::string& name) {
    struct stat status{};
    if (::stat(name.c_str(), &status) != 0 || !S_ISFIFO(status.st_mode)) return name;
    // A named pipe can get a new writer, for a new dataset. One with no name is spent for the whole process.
    static pipe_log nameless;
    std::array<char, PATH_MAX> real{};
    pipe_log& log = ::realpath(name.c_str(), real.data()) != nullptr ? *this : nameless;
    const std::lock_guard lock(log.mutex_);
    if (std::find(log.opened_.begin(), log.opened_.end(), identity_of(status)) != log.opened_.end()) {
      fail<failed_precondition>(operation, ": ", name,
                                ": it is a pipe, which can be read only once: cache() the rows, or read a file");
    }
    log.opened_.push_back(identity_of(status));
    return name;
  }

private:
  std::mutex mutex_;
  std::vector<std::string> opened_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
