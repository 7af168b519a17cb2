#pragma once
#include "formats/recording.hpp"

namespace formats {

/// Each has a folder, `fixtures/version_<n>`.
inline constexpr std::array versions{1, 2, 3};

/// Once recorded, neither the name nor what it builds may change.
struct named_pipeline {
  std::string name;
  /// Builds everything afresh, since copies of a dataset share their epochs and caches.
  std::unique_ptr<text_iterator> (*build)();
  /// The first format version with a fixture of it.
  int since = 1;
  /// The first version whose checkpoint at the end of a pass holds all that the next pass needs.
  int next_pass_since = 1;
  /// The first version whose random draws are today's. After an earlier one, only the rest of the saved pass is the
  /// same.
  int draws_since = 1;
};

inline int version_of(const std::string& checkpoint) { return static_cast<unsigned char>(checkpoint.at(8)); }

inline void check_position(const named_pipeline& pipeline, const recording& expected, const saved_position& position) {
  const auto& [begun, calls, checkpoint] = position;
  INFO("saved in pass " << begun << " after " << calls << " calls");
  test::write_file("position.ckpt", checkpoint);
  const auto it = pipeline.build();
  const std::string refusal = test::error_of([&] { it->restore("position.ckpt"); });
  CHECK(refusal == "no error");
  if (refusal != "no error") return;

  if (begun == 0) {
    CHECK(it->next().value_or("the end") == "<failed_precondition>");
  } else {
    const texts& pass = expected.passes.at(begun - 1);
    const texts rest(pass.begin() + static_cast<std::ptrdiff_t>(std::min(calls, pass.size())), pass.end());
    CHECK(it->rest() == rest);
    if (calls > pass.size() && version_of(checkpoint) < pipeline.next_pass_since) return;
  }
  it->initialize();
  const texts& next_pass = expected.passes.at(begun);
  if (version_of(checkpoint) < pipeline.draws_since) {
    CHECK(it->rest().size() == next_pass.size());
  } else {
    CHECK(it->rest() == next_pass);
  }
}

inline void check_folder(const std::filesystem::path& folder, int version, const std::vector<named_pipeline>& list) {
  if (std::ranges::all_of(list, [&](const named_pipeline& each) { return each.since > version; })) return;
  recordings unchecked = read_recordings(folder);
  for (const named_pipeline& pipeline : list) {
    if (pipeline.since > version) continue;
    INFO((folder / pipeline.name).string());
    const recording& expected = unchecked[pipeline.name];
    REQUIRE(expected.passes.size() == 3);
    REQUIRE(!expected.positions.empty());
    for (const saved_position& position : expected.positions) {
      CHECK(version_of(std::get<2>(position)) == version);
      check_position(pipeline, expected, position);
    }
    unchecked.erase(pipeline.name);
  }
  for (const auto& entry : unchecked) FAIL_CHECK("no pipeline is called " << (folder / entry.first).string());
}

/// Restores the group's fixtures of every version. With SLUICE_RECORD=DIR, it records new ones and restores those.
inline void check_fixtures(const std::string& group, const std::vector<named_pipeline>& list) {
  const std::filesystem::path fixtures = SLUICE_TESTS "/fixtures";
  const std::filesystem::path target = std::filesystem::absolute(test::folder_from("SLUICE_RECORD", "fixtures"));
  // A saved error holds its file's name, so inputs are read by names that are the same in every checkout.
  const test::working_folder scratch;
  std::filesystem::copy(fixtures / "inputs", ".", std::filesystem::copy_options::recursive);

  if (target == fixtures) {
    for (const int version : versions)
      check_folder(fixtures / ("version_" + std::to_string(version)) / group, version, list);
    return;
  }
  recordings all;
  for (const named_pipeline& pipeline : list) all[pipeline.name] = record(*pipeline.build());
  write_recordings(target / group, all);
  check_folder(target / group, versions.back(), list);
}

}  // namespace formats
