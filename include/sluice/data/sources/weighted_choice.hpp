#pragma once
#include <sluice/core/integer.hpp>
#include <sluice/core/philox.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

// TensorFlow's choice among datasets by weight, as they come to their ends.
namespace sluice::inline SLUICE_ABI::detail {

class weighted_choice {
public:
  /// As in TensorFlow, weights pass through float logarithms.
  SLUICE_ON_DEMAND
  explicit weighted_choice(const std::vector<double>& weights)
      : live_(weights.size()), leaves_(std::bit_ceil(live_)), sums_(2 * leaves_) {
    const auto logit = [](double weight) { return static_cast<double>(static_cast<float>(std::log(weight))); };
    const double largest = logit(*std::max_element(weights.begin(), weights.end()));
    double total = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      sums_[leaves_ + i] = std::exp(logit(weights[i]) - largest);
      running_.push_back(total += sums_[leaves_ + i]);
    }
    for (std::size_t node = leaves_ - 1; node > 0; --node) add_up(node);
  }

  [[nodiscard]] std::size_t live() const { return live_; }
  void retire(std::size_t ended) {
    --live_;
    sums_[leaves_ + ended] = 0;
    for (std::size_t node = (leaves_ + ended) / 2; node > 0; node /= 2) add_up(node);
  }

  /// TensorFlow may draw one that has ended, and then draws again. Once nearly all draws would be of those, they are
  /// left out instead.
  SLUICE_ON_DEMAND
  std::size_t draw(philox& random) const {
    if (live_ == 1) return find_live(0);
    // Two words of the stream seed a stateless draw.
    const std::uint64_t first = random();
    const philox_block mixed = philox_at(0x02461e293ec8f720, random(), first);
    const philox_block words = philox_at(from_halves(mixed[0], mixed[1]), from_halves(mixed[2], mixed[3]), 0);
    const double unit = unit_double(words[0], words[1]);
    if (sums_[1] <= running_.back() * 1e-4) return find_live(unit * sums_[1]);
    return to_size(std::upper_bound(running_.begin(), running_.end() - 1, unit * running_.back()) - running_.begin());
  }

private:
  void add_up(std::size_t node) { sums_[node] = sums_[2 * node] + sums_[(2 * node) + 1]; }

  [[nodiscard]] std::size_t find_live(double point) const {
    std::size_t node = 1;
    while (node < leaves_) {
      node *= 2;
      if (point >= sums_[node] && sums_[node + 1] > 0) point -= sums_[node++];
    }
    return node - leaves_;
  }

  std::size_t live_;
  std::size_t leaves_;
  /// A binary tree of the weights that are left, with its root at 1.
  std::vector<double> sums_;
  /// The running total of all the weights.
  std::vector<double> running_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
