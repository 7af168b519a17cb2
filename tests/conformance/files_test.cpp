#include "conformance/cases.hpp"

TEST_CASE("every file of cases has an interpreter") {
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(test::cases_folder())) {
    const std::string name = entry.path().filename();
    if (!name.ends_with(".jsonl")) continue;
    INFO(name);
    const std::array known{"datasets", "sparse", "lookup", "feeders", "samplers", "stats"};
    CHECK(std::ranges::any_of(known, [&](const char* stem) { return name.starts_with(stem); }));
    ++files;
  }
  CHECK(files > 0);
}
