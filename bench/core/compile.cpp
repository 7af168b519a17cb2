// The time to compile one pipeline at -O2, beside a file that only includes <Eigen/Core>.
#include "support/harness.hpp"

#include <cstdlib>
#include <stdexcept>

void bench::define_workload() {
  for (const auto& [peer, file] :
       {std::pair("sluice", "first_pipeline.cpp"), std::pair("sluice_all_modules", "all_modules.cpp"),
        std::pair("eigen_core", "eigen_core.cpp")}) {
    const auto compile = [command = std::string(SLUICE_COMPILE " '" SLUICE_INPUTS "/") + file + "'"] {
      const int status = std::system(command.c_str());  // NOLINT(concurrency-mt-unsafe)
      if (status != 0) throw std::runtime_error("failed: " + command);
      return 0.0;
    };
    add({"compile", peer, 1}, compile, compile);
  }
}
