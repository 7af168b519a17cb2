// The time to compile one pipeline at -O2, beside a file that only includes <Eigen/Core>.
#include "support/harness.hpp"

#include <cstdlib>
#include <stdexcept>

void bench::define_workload() {
  for (const auto& [peer, file] :
       {std::pair("sluice", "first_pipeline.cpp"), std::pair("eigen_core", "eigen_core.cpp")}) {
    const auto compile = [command = std::string(SLUICE_COMPILE " '" SLUICE_INPUTS "/") + file + "'"] {
      // NOLINTNEXTLINE(concurrency-mt-unsafe)
      if (std::system(command.c_str()) != 0)
        throw std::runtime_error("failed: " + command);  // NOLINT(cert-env33-c, concurrency-mt-unsafe)
      return 0.0;
    };
    add({"compile", peer, 1}, compile, compile);
  }
}
