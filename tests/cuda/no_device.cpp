#include "support/test.hpp"

#include <sluice/interop/cuda.hpp>

TEST_CASE("with no device, to_cuda says so") {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess) devices = 0;
  CHECK_FAILS("failed_precondition: to_cuda: *device*", sl::to_cuda({.device = devices}));
}
