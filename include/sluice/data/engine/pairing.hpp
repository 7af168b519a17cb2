#pragma once
#include <sluice/core/state/codec.hpp>
#include <sluice/data/engine/context.hpp>

// How the branches of a `zip` stay in step: they read the same epochs, and drop the same places.
namespace sluice::detail {

/// What a `zip` found when it was built.
struct pairing {
  /// A stage that skips records in some branches only.
  struct uneven_skip {
    std::size_t branch;
    std::uint64_t key;
    /// Each place that it yields is one of the `zip`'s, so the whole tuple can be dropped.
    bool reaches_zip;
  };

  /// The serials of the epoch counters that several branches use.
  std::vector<std::uint64_t> counters;
  std::vector<uneven_skip> skips;
};

/// The epochs of one such counter in one pass of the `zip`.
struct paired_epochs {
  std::uint64_t first = 0;
  /// How many the counter has given, and how many each branch has begun.
  std::uint64_t taken = 0;
  std::vector<std::uint64_t> begun;

  void save(state_writer& out) const { out.write(first, taken, begun); }
  void restore(state_reader& in) {
    const std::size_t branches = begun.size();
    in.read(first, taken, begun);
    expect_state(begun.size() == branches);
  }
};

struct zip_pass {
  const pairing* found = nullptr;
  std::vector<paired_epochs> epochs;
  /// The branch of another `zip` that this one is in.
  zip_branch* outer = nullptr;

  [[nodiscard]] paired_epochs* epochs_of(std::uint64_t counter) {
    for (std::size_t i = 0; i < epochs.size(); ++i) {
      if (found->counters[i] == counter) return &epochs[i];
    }
    return nullptr;
  }
};

struct zip_branch {
  zip_pass* zip = nullptr;
  std::size_t index = 0;
};

[[nodiscard]] inline bool is_paired(const context& where, std::uint64_t counter) {
  const zip_branch* branch = where.branch;
  while (branch != nullptr && branch->zip->epochs_of(counter) == nullptr) branch = branch->zip->outer;
  return branch != nullptr;
}

/// Takes the place of a skipped record, up to the `zip` that then drops its partners.
struct dropped_place : pipeline_fault {
  explicit dropped_place(const zip_pass* by) : zip(by) {}

  const zip_pass* zip;
};

/// The `zip` for which the place of a skipped record must be held, if any.
SLUICE_COLD inline const zip_pass* zip_that_drops(const context& where, std::uint64_t key, const std::string& fault) {
  const zip_pass* outermost = nullptr;
  for (const zip_branch* branch = where.branch; branch != nullptr; branch = branch->zip->outer) {
    for (const pairing::uneven_skip& skip : branch->zip->found->skips) {
      if (skip.branch != branch->index || skip.key != key) continue;
      if (!skip.reaches_zip) {
        fail<unskippable<failed_precondition>>(
            "zip: skipping a record in one branch would pair the rest wrongly: zip before shuffling, batching or "
            "filtering. The record's fault: ",
            fault);
      }
      outermost = branch->zip;
    }
  }
  return outermost;
}

}  // namespace sluice::detail
