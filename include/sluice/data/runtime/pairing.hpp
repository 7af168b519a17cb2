#pragma once
#include <sluice/data/runtime/context.hpp>
#include <sluice/data/runtime/faults.hpp>
#include <sluice/data/runtime/stage_info.hpp>

// How the branches of a `zip` stay in step when one of them skips a record: all drop that place.
namespace sluice::inline SLUICE_ABI::detail {

/// A stage that skips records in some branches only.
struct uneven_skip {
  std::size_t branch;
  std::uint64_t skipper;
  /// Each place that it yields is one of the `zip`'s, so the whole tuple can be dropped.
  bool reaches_zip;
};

struct zip_branch {
  /// The `zip`'s. Their address also tells it from another.
  const std::vector<uneven_skip>* skips = nullptr;
  std::size_t index = 0;
  /// The branch of another `zip` that this one is in.
  const zip_branch* outer = nullptr;
};

SLUICE_ON_DEMAND
void find_skips(const stage_info& stage, std::size_t branch, bool reaches_zip, std::vector<uneven_skip>& found) {
  if (stage.skipper != 0) found.push_back({branch, stage.skipper, reaches_zip});
  for (const stage_info& input : stage.inputs)
    find_skips(input, branch, reaches_zip && (stage.keeps_places || stage.is_transparent), found);
}

SLUICE_ON_DEMAND
std::vector<uneven_skip> find_uneven_skips(const std::vector<stage_info>& branches) {
  const auto share_source = [](const stage_info& a, const stage_info& b) {
    return any_stage(a, [&](const stage_info& x) {
      return !x.sources.empty() && any_stage(b, [&](const stage_info& y) {
        return std::find_first_of(x.sources.begin(), x.sources.end(), y.sources.begin(), y.sources.end()) !=
               x.sources.end();
      });
    });
  };
  std::vector<uneven_skip> skips;
  for (std::size_t i = 0; i < branches.size(); ++i) find_skips(branches[i], i, true, skips);
  std::erase_if(skips, [&](const uneven_skip& skip) {
    return std::none_of(branches.begin(), branches.end(), [&](const stage_info& other) {
      if (any_stage(other, [&](const stage_info& each) { return each.skipper == skip.skipper; })) return false;
      // Its elements may belong to the skipping branch's, as labels do. A bare count or an endless supply does not.
      const bool has_rows =
          other.size != endless && any_stage(other, [](const stage_info& each) { return !each.addresses.empty(); });
      return share_source(branches[skip.branch], other) || (skip.reaches_zip && has_rows);
    });
  });
  return skips;
}
SLUICE_PRECOMPILE(find_uneven_skips);

/// The random stages that several branches use, each once.
SLUICE_ON_DEMAND
std::vector<const carryover*> shared_random_stages(const std::vector<stage_info>& branches) {
  std::vector<const carryover*> found;
  for (const stage_info& branch : branches) {
    for_each_stage(branch, [&](const stage_info& stage) {
      const auto has_it = [&](const stage_info& other) {
        return &other != &branch &&
               any_stage(other, [&](const stage_info& each) { return each.carries == stage.carries; });
      };
      if (stage.draws != random_use::none && std::count(found.begin(), found.end(), stage.carries.get()) == 0 &&
          std::any_of(branches.begin(), branches.end(), has_it))
        found.push_back(stage.carries.get());
    });
  }
  return found;
}
SLUICE_PRECOMPILE(shared_random_stages);

/// Takes the place of a skipped record, up to the `zip` that then drops its partners.
struct dropped_place : pipeline_fault {
  explicit dropped_place(const void* by) : zip(by) {}

  const void* zip;
};

/// The `zip` for which the place of a skipped record must be held, if any.
SLUICE_ON_DEMAND
SLUICE_COLD const void* zip_that_drops(const context& where, std::uint64_t skipper, const std::string& fault) {
  const void* outermost = nullptr;
  for (const zip_branch* branch = where.branch; branch != nullptr; branch = branch->outer) {
    for (const uneven_skip& skip : *branch->skips) {
      if (skip.branch != branch->index || skip.skipper != skipper) continue;
      if (!skip.reaches_zip) {
        fail<unskippable<failed_precondition>>(
            "zip: skipping a record in one branch would pair the rest wrongly: zip before shuffling, batching or "
            "filtering. The record's fault: ",
            fault);
      }
      outermost = branch->skips;
    }
  }
  return outermost;
}

/// Which `zip`, if any, an error asks to drop its tuple.
enum class dropping : std::uint8_t { none, here, further_out };

SLUICE_ON_DEMAND
SLUICE_COLD dropping dropping_of(const std::exception_ptr& error, const void* zip) {
  try {
    std::rethrow_exception(error);
  } catch (const dropped_place& place) {
    return place.zip == zip ? dropping::here : dropping::further_out;
  } catch (...) {
    return dropping::none;
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail
