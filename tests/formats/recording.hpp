#pragma once
#include "formats/text_iterator.hpp"
#include "support/files.hpp"

#include <map>

// What a release leaves behind for one pipeline, and how a folder holds it:
//
//   `<name>.ckpt` is a list of positions, each with the whole checkpoint that was written there;
//   `expected.txt` has a line for each pass of each pipeline: the name, then the elements, with tabs between.
namespace formats {

/// The passes begun, the calls of `next` in the latest, and the checkpoint's bytes.
using saved_position = std::tuple<std::size_t, std::size_t, std::string>;

struct recording {
  std::vector<texts> passes;
  std::vector<saved_position> positions;
};

using recordings = std::map<std::string, recording>;

/// The first pass is kept at its start, after one element, halfway, before and after its end is seen, and after each
/// error. The second is kept halfway.
inline bool is_kept(std::size_t begun, std::size_t calls, const texts& pass) {
  if (calls == pass.size() / 2) return true;
  return begun == 1 && (calls <= 1 || calls >= pass.size() || pass[calls - 1].starts_with('<'));
}

/// One unbroken run of three passes. The checkpoints come from that same run, so a stage may be without a seed.
inline recording record(text_iterator& it) {
  const auto checkpoint = [&] {
    it.save("position.ckpt");
    return test::read_file("position.ckpt");
  };
  recording made;
  made.positions.emplace_back(0, 0, checkpoint());
  for (std::size_t begun = 1; begun <= 2; ++begun) {
    it.initialize();
    texts& pass = made.passes.emplace_back();
    texts saved{checkpoint()};
    for (bool more = true; more; saved.push_back(checkpoint())) {
      const auto place = it.next();
      more = place.has_value();
      if (more) pass.push_back(*place);
    }
    for (std::size_t calls = 0; calls < saved.size(); ++calls) {
      if (is_kept(begun, calls, pass)) made.positions.emplace_back(begun, calls, saved[calls]);
    }
  }
  it.initialize();
  made.passes.push_back(it.rest());
  return made;
}

inline void write_recordings(const std::filesystem::path& folder, const recordings& all) {
  if (!std::filesystem::create_directories(folder))
    throw std::runtime_error(folder.string() + " exists, and a fixture is never written again");
  std::string lines;
  for (const auto& [name, each] : all) {
    sl::save(folder / (name + ".ckpt"), each.positions);
    for (const texts& pass : each.passes) {
      lines += name;
      for (const std::string& place : pass) lines += '\t' + place;
      lines += '\n';
    }
  }
  test::write_file(folder / "expected.txt", lines);
}

inline recordings read_recordings(const std::filesystem::path& folder) {
  recordings all;
  std::istringstream lines(test::read_file(folder / "expected.txt"));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::string field;
    std::getline(fields, field, '\t');
    texts& pass = all[field].passes.emplace_back();
    while (std::getline(fields, field, '\t')) pass.push_back(field);
  }
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".ckpt") sl::restore(entry.path(), all[entry.path().stem()].positions);
  }
  return all;
}

}  // namespace formats
