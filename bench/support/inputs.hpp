#pragma once
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace bench {

/// Where the files are that the peers read too.
inline std::string input_folder() {
  const char* const folder = std::getenv("SLUICE_INPUT_FOLDER");  // NOLINT(concurrency-mt-unsafe)
  if (folder == nullptr) throw std::runtime_error("SLUICE_INPUT_FOLDER is not set: use bench/run");
  return folder;
}

}  // namespace bench
