#pragma once
#include <sluice/core/state/codec.hpp>
#include <sluice/data/engine/summary.hpp>

// What a checkpoint says of a pipeline beside its position: which stages it has, and their shared states.
namespace sluice::detail {

using identity = std::vector<stage_identity>;

[[noreturn]] inline void refuse_to_save() {
  fail<failed_precondition>("save: this any_dataset holds a pipeline that cannot be resumed");
}

inline void write_identity(state_writer& out, const identity& stages) {
  write_count(out, stages.size());
  for (const stage_identity& each : stages) out.write(each.text, each.digest, each.lane, each.rows);
}
[[nodiscard]] inline identity read_identity(state_reader& in) {
  identity stages;
  for (std::size_t left = read_length(in); left > 0; --left) {
    stage_identity& each = stages.emplace_back();
    in.read(each.text, each.digest, each.lane, each.rows);
  }
  return stages;
}

/// `what` is the dataset's name in a refusal.
SLUICE_COLD inline void check_identity(const identity& saved, const identity& present, const char* what) {
  const auto shown = [](const identity& stages, std::size_t i) {
    if (i >= stages.size()) return std::string("missing");
    return join('`', stages[i].text, '`', stages[i].lane < 0 ? "" : join(" in lane ", stages[i].lane));
  };
  for (std::size_t i = 0; i < std::max(saved.size(), present.size()); ++i) {
    if (shown(saved, i) == shown(present, i)) continue;
    const bool is_other_lane = i < std::min(saved.size(), present.size()) && saved[i].lane >= 0 &&
                               present[i].lane >= 0 && saved[i].lane != present[i].lane;
    fail("it was saved from another pipeline: stage ", i + 1, " of ", what, " is ", shown(present, i),
         ", and the file's is ", shown(saved, i), is_other_lane ? ". On other ranks, use restore_lanes" : "");
  }
  for (std::size_t i = 0; i < saved.size(); ++i) {
    if (saved[i].digest != present[i].digest)
      fail("it was saved from other data: stage ", i + 1, " of ", what, ", ", shown(present, i),
           ", has another digest");
  }
}

SLUICE_COLD inline void check_format_1_identity(state_reader& in, const summary& present) {
  const auto saved = in.read<std::string>();
  if (saved != present.text)
    fail("it was saved from another pipeline: this one is `", present.text, "`, and the file's `", saved, '`');
  if (in.read<std::uint64_t>() != present.digest)
    fail("it was saved from other data: the source of `", saved, "` has another digest");
}

/// Each is its lane and a section, which is empty for one that was made before `first_serial`.
inline void write_states(state_writer& out, const std::vector<shared_state>& states, std::uint64_t first_serial = 0) {
  write_count(out, states.size());
  for (const shared_state& each : states) {
    out.write(each.lane);
    write_section(out, [&] {
      if (each.serial > first_serial) each.save(out);
    });
  }
}
inline void read_states(state_reader& in, const std::vector<shared_state>& states) {
  const bool is_format_1 = state_access::format(in) == 1;
  expect_state(is_format_1 || read_length(in) == states.size());
  for (const shared_state& each : states) {
    if (is_format_1) {
      if (each.since == 1) each.restore(in);
      continue;
    }
    expect_state(in.read<index_t>() == each.lane);
    read_section(in, [&] {
      if (!state_access::bytes(in).empty()) each.restore(in);
    });
  }
}

}  // namespace sluice::detail
