#pragma once
#include <sluice/core/integer.hpp>
#include <sluice/core/intrinsics.hpp>

#include <algorithm>
#include <array>

// Finds out how a batch's rows are best prefetched, by timing a few batches each way.
namespace sluice::inline SLUICE_ABI::detail {

class prefetch_trial {
public:
  [[nodiscard]] prefetch_plan plan() const { return plans[chosen_]; }
  /// If so, the next batch is to be timed and given to `note`.
  [[nodiscard]] bool is_timing() const { return untimed_left_ == 0; }

  void note_untimed() {
    if (--untimed_left_ == 0) chosen_ = round_ = 0;
  }

  SLUICE_ON_DEMAND
  void note(double seconds_a_row) {
    // The least time is the one that nothing disturbed.
    least_[chosen_] = round_ == 0 ? seconds_a_row : std::min(least_[chosen_], seconds_a_row);
    const auto best = to_size(std::min_element(least_.begin(), least_.end()) - least_.begin());
    do {
      chosen_ = (chosen_ + 1) % plans.size();
      round_ += chosen_ == 0 ? 1 : 0;
    } while (round_ > 0 && round_ < rounds && least_[chosen_] > hopeless * least_[best]);
    if (round_ < rounds) return;
    chosen_ = best;
    untimed_left_ = batches_between_trials;
  }

private:
  static constexpr std::array<prefetch_plan, 4> plans{{{prefetch_target::second_level, 1},
                                                       {prefetch_target::first_level, 1},
                                                       {prefetch_target::first_level, 4},
                                                       {prefetch_target::none, 0}}};
  static constexpr std::size_t rounds = 3;
  /// A plan that is this much slower than the best is not tried again.
  static constexpr double hopeless = 1.5;
  /// The data changes, and so does what else runs on the machine.
  static constexpr index_t batches_between_trials = 512;

  std::array<double, plans.size()> least_{};
  std::size_t chosen_ = 0;
  std::size_t round_ = 0;
  /// The first batches pay for their new memory.
  index_t untimed_left_ = 2;
};

}  // namespace sluice::inline SLUICE_ABI::detail
