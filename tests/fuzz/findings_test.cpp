#include "fuzz/targets.hpp"
#include "support/files.hpp"
#include "support/test.hpp"

TEST_CASE("what the fuzzers found stays fixed") {
  for (const auto& entry : std::filesystem::directory_iterator(SLUICE_TESTS "/fixtures/fuzz")) {
    const std::string name = entry.path().filename();
    INFO(name);
    CHECK_NOTHROW(fuzz::run(name.substr(0, name.find('-')), entry.path(), test::read_file(entry)));
  }
}

TEST_CASE("a pass that does not end is a finding") {
  CHECK_THROWS_AS(fuzz::drain((sl::range(3) | sl::repeat()).pass(), 100), std::logic_error);
  CHECK_NOTHROW(fuzz::drain(sl::range(3).pass(), 100));
}
