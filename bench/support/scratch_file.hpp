#pragma once
#include <unistd.h>

#include <filesystem>
#include <string>

namespace bench {

/// A name in a temporary folder that is removed when the program ends.
inline std::filesystem::path scratch_file(const std::string& name) {
  static const struct folder {
    std::filesystem::path path = std::filesystem::temp_directory_path() / ("sluice-" + std::to_string(::getpid()));
    folder() { std::filesystem::create_directory(path); }
    ~folder() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
  } scratch;
  return scratch.path / name;
}

}  // namespace bench
