// A libFuzzer program for the target that FUZZ_TARGET names.
#include "fuzz/component_targets.hpp"

#include <sys/mman.h>

#include <cstdlib>

// NOLINTBEGIN(concurrency-mt-unsafe)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::string target = std::getenv("FUZZ_TARGET");
  static const int descriptor = ::memfd_create("input", 0);
  if (::ftruncate(descriptor, 0) != 0 || ::pwrite(descriptor, data, size, 0) < 0) std::abort();
  fuzz::run_any(target, "/proc/self/fd/" + std::to_string(descriptor), {reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  sluice::detail::file("fuzz", "checkpoint/seed", O_WRONLY | O_CREAT | O_TRUNC).write(fuzz::checkpoint_seed());
  return 0;
}
// NOLINTEND(concurrency-mt-unsafe)
