// What only the stand-in can show.
#include "stand_in.hpp"
#include "support/test.hpp"

#include <sluice/interop/cuda.hpp>

TEST_CASE("a rank on device 1 leaves device 0, and a capture, alone") {
  REQUIRE(cudaSetDevice(1) == cudaSuccess);
  stand_in::calls_on_device[0] = 0;
  stand_in::is_capturing = true;
  CHECK(test::places((sl::range(400) | sl::batch(10, {.threads = 2}) |
                      sl::to_cuda({.device = 1, .stream = cudaStreamPerThread}) | sl::map([](const auto& x) {
                        return x.size();
                      })).pass())
            .size() == 40);
  stand_in::is_capturing = false;
  CHECK(stand_in::calls_on_device[0] == 0);
  CHECK(stand_in::broken_captures == 0);
  REQUIRE(cudaSetDevice(0) == cudaSuccess);
}

TEST_CASE("a pass pins a few buffers, wherever its batches are made") {
  const auto pinnings = [](const auto& batches) {
    stand_in::pinnings = 0;
    for (const auto& x : batches | sl::to_cuda()) CHECK(x.size() == 10);
    return stand_in::pinnings.load();
  };
  CHECK(pinnings(sl::range(200) | sl::flat_map([](auto) { return sl::range(20) | sl::batch(10); })) < 20);
  CHECK(pinnings(sl::range(4000) | sl::batch(10) | sl::cache()) < 20);
}
