// Needs each of the library's dependencies: Eigen, Boost, range-v3, zlib and threads.
#include <sluice/sluice.hpp>

int main() try {
  for (const auto& batch : sluice::range(4) | sluice::batch(4) | sluice::prefetch(1)) {
    if (sluice::sum(batch) != 6) return 1;
  }
  (void)sluice::read_idx<float, 1>("no such file");
  return 1;
} catch (const sluice::io_error&) {
  return 0;
} catch (...) {
  return 1;
}
