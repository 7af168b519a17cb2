#pragma once
#include <sluice/data/engine/pairing.hpp>
#include <sluice/data/engine/summary.hpp>

// Finds what the branches of a `zip` have in common.
namespace sluice::detail {

struct branch_summary {
  summary found;
  bool is_endless;

  [[nodiscard]] bool has_skipper(std::uint64_t key) const {
    return std::any_of(found.skippers.begin(), found.skippers.end(), [&](const auto& each) { return each.key == key; });
  }
  [[nodiscard]] bool has_counter(std::uint64_t serial) const {
    return std::any_of(found.states.begin(), found.states.end(),
                       [&](const auto& each) { return each.serial == serial; });
  }
  [[nodiscard]] bool shares_source(const branch_summary& other) const {
    return std::find_first_of(found.sources.begin(), found.sources.end(), other.found.sources.begin(),
                              other.found.sources.end()) != found.sources.end();
  }
  /// Its elements may belong to another branch's, as labels do. A bare count or an endless supply does not.
  [[nodiscard]] bool has_rows() const { return !is_endless && !found.identities.empty(); }
};

SLUICE_COLD inline std::shared_ptr<const pairing> find_pairing(const std::vector<branch_summary>& branches) {
  pairing pairs;
  for (std::size_t i = 0; i < branches.size(); ++i) {
    const branch_summary& branch = branches[i];
    const auto any_other = [&](const auto& holds) {
      return std::any_of(branches.begin(), branches.end(),
                         [&](const auto& each) { return &each != &branch && holds(each); });
    };
    for (const shared_state& state : branch.found.states) {
      if (state.counts_epochs && std::count(pairs.counters.begin(), pairs.counters.end(), state.serial) == 0 &&
          any_other([&](const branch_summary& other) { return other.has_counter(state.serial); })) {
        pairs.counters.push_back(state.serial);
      }
    }
    for (const summary::skipper& skipper : branch.found.skippers) {
      const auto loses_step = [&](const branch_summary& other) {
        return !other.has_skipper(skipper.key) &&
               (branch.shares_source(other) || (skipper.keeps_places && other.has_rows()));
      };
      if (any_other(loses_step)) pairs.skips.push_back({i, skipper.key, skipper.keeps_places});
    }
  }
  return pairs.counters.empty() && pairs.skips.empty() ? std::shared_ptr<const pairing>()
                                                       : std::make_shared<const pairing>(std::move(pairs));
}

inline zip_pass start_zip(const pairing* found, std::size_t branches, const context& where) {
  if (found == nullptr) return {};
  return {found, std::vector(found->counters.size(), paired_epochs{0, 0, std::vector<std::uint64_t>(branches)}),
          where.branch};
}

inline context in_branch(context where, zip_branch& branch) {
  if (branch.zip->found != nullptr) where.branch = &branch;
  return where;
}

/// Which `zip`, if any, an error asks to drop its tuple.
enum class dropping : std::uint8_t { none, here, further_out };

SLUICE_COLD inline dropping dropping_of(const std::exception_ptr& error, const zip_pass& zip) {
  try {
    std::rethrow_exception(error);
  } catch (const dropped_place& place) {
    return place.zip == &zip ? dropping::here : dropping::further_out;
  } catch (...) {
    return dropping::none;
  }
}

}  // namespace sluice::detail
