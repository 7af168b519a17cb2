#pragma once
#include <unistd.h>

#include <filesystem>
#include <string>

namespace bench {

/// A name in the temporary folder, removed at the end.
struct scratch_file {
  explicit scratch_file(const std::string& name)
      : path(std::filesystem::temp_directory_path() / ("sluice-" + std::to_string(::getpid()) + "-" + name)) {}
  scratch_file(const scratch_file&) = delete;
  scratch_file& operator=(const scratch_file&) = delete;
  ~scratch_file() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::filesystem::path path;
};

}  // namespace bench
