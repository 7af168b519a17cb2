#pragma once
#include <sluice/core/integer.hpp>

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <string>

// How many threads may be asked for, and how many cores this process may use.
namespace sluice::inline SLUICE_ABI {
namespace detail {

inline constexpr index_t max_threads = 1024;

[[nodiscard]] inline index_t thread_count(const char* operation, index_t threads) {
  if (threads < 1 || threads > max_threads) fail(operation, ": expected 1 to ", max_threads, " threads, got ", threads);
  return threads;
}

/// Empty if there is no such file.
SLUICE_ON_DEMAND
std::string read_system_file(const std::string& name) {
  std::string text(4096, '\0');
  std::FILE* in = std::fopen(name.c_str(), "re");
  if (in == nullptr) return {};
  text.resize(std::fread(text.data(), 1, text.size(), in));
  (void)std::fclose(in);
  return text;
}

/// From "quota period", in microseconds. A quota of "max" or -1 is none.
SLUICE_ON_DEMAND
index_t cores_of_quota(std::string_view text) {
  std::array<index_t, 2> numbers{};
  for (index_t& number : numbers) {
    std::from_chars(text.data(), text.data() + text.size(), number);
    text.remove_prefix(std::min(text.find_first_of(" \n"), text.size() - 1) + 1);
  }
  return numbers[0] > 0 && numbers[1] > 0 ? ceil_div(numbers[0], numbers[1]) : max_threads;
}

/// The least quota of this process's control groups and their parents. `groups` has lines of "id:controllers:path".
SLUICE_ON_DEMAND
index_t cores_of_cgroups(std::string_view groups, const std::string& mount) {
  index_t cores = max_threads;
  while (!groups.empty()) {
    std::string_view line = groups.substr(0, groups.find('\n'));
    groups.remove_prefix(std::min(line.size() + 1, groups.size()));
    line.remove_prefix(line.find(':') + 1);
    const std::string controllers(line.substr(0, line.find(':')));
    if (!controllers.empty() && join(',', controllers, ',').find(",cpu,") == std::string::npos) continue;
    for (std::string path = join(line.substr(line.find(':') + 1), '/'); path.find('/') != std::string::npos;) {
      path.erase(path.rfind('/'));
      // Some kernels list the two in another order than the folder's name has.
      const std::string folder = join(
          mount, '/',
          controllers == "cpuacct,cpu" && ::access(join(mount, '/', controllers).c_str(), F_OK) != 0 ? "cpu,cpuacct"
                                                                                                     : controllers,
          path, '/');
      const std::string quota = controllers.empty() ? read_system_file(folder + "cpu.max")
                                                    : read_system_file(folder + "cpu.cfs_quota_us") +
                                                          read_system_file(folder + "cpu.cfs_period_us");
      cores = std::min(cores, cores_of_quota(quota));
    }
  }
  return cores;
}

SLUICE_ON_DEMAND
index_t usable_cores() {
  index_t cores = ::sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
#endif
  return std::clamp<index_t>(cores, 1, cores_of_cgroups(read_system_file("/proc/self/cgroup"), "/sys/fs/cgroup"));
}
SLUICE_PRECOMPILE(usable_cores);

struct all_cores_t {
  operator index_t() const { return usable_cores(); }
  operator integer() const { return usable_cores(); }
};

}  // namespace detail

/// For any `.threads`: as many as this process has cores, given its affinity and its control groups' quotas.
inline constexpr detail::all_cores_t all_cores;

}  // namespace sluice::inline SLUICE_ABI
