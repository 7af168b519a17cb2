// The time to compile the README's program at -O2, beside files that only include sluice or <Eigen/Core>.
#include "support/harness.hpp"

#include <cstdlib>
#include <fstream>
#include <stdexcept>

namespace {

void compile(const std::string& arguments) {
  const std::string command = "cd '" SLUICE_INPUTS "' && " SLUICE_COMPILE " " + arguments;
  const int status = std::system(command.c_str());  // NOLINT(concurrency-mt-unsafe)
  if (status != 0) throw std::runtime_error("failed: " + command);
}

/// Precompiles the header as CMake does for `sluice::precompiled`, and returns the flags that use it.
std::string precompile() {
  std::ofstream(SLUICE_INPUTS "/header.hpp") << "#include <sluice/sluice.hpp>\n";
  std::string flags = "-DSLUICE_USING_PRECOMPILED -Werror=invalid-pch -Wno-ignored-attributes";
#ifdef __clang__
  flags += " -fpch-instantiate-templates";
#endif
  compile(flags + " -xc++-header header.hpp -o header.hpp.gch");
  return flags + " -include header.hpp";
}

void add_file(const char* peer, const std::string& arguments) {
  const auto run = [arguments] {
    compile(arguments + " -c -o /dev/null");
    return 0.0;
  };
  bench::add({"compile", peer, 1}, run, run);
}

}  // namespace

void bench::define_workload() {
  add_file("sluice", "readme.cpp");
  add_file("sluice_precompiled", precompile() + " readme.cpp");
  add_file("sluice_include", "include.cpp");
  add_file("eigen_core", "eigen_core.cpp");
}
