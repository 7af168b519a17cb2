#pragma once
#include <sluice/data/node/node.hpp>
#include <sluice/data/runtime/epochs.hpp>

#include <mutex>
#include <numeric>
#include <random>

// NumPy's legacy shuffle, which gives the feeders TensorFlow's order.
namespace sluice::inline SLUICE_ABI::detail {

/// NumPy's legacy shuffle.
template <class T>
void numpy_shuffle(std::span<T> items, auto& random) {
  for (std::size_t i = items.size(); i > 1;) {
    const std::size_t mask = std::bit_ceil(i) - 1;
    std::size_t drawn = random();
    if (mask > UINT32_MAX) drawn = (drawn << 32U) | random();
    // A rejected draw swaps an item with itself: a branch here would be mispredicted.
    const bool accepted = (drawn & mask) < i;
    std::swap(items[i - 1], items[accepted ? drawn & mask : i - 1]);
    i -= accepted ? 1 : 0;
  }
}

/// The orders that one generator gives, one after another. It remembers where the latest left off.
class numpy_orders {
public:
  explicit numpy_orders(std::uint32_t seed) : seed_(seed), random_(seed) {}

  template <class Order>
  void draw(std::uint64_t epoch, Order& order) {
    if (high_half(epoch) > 0) {  // Too far to go one by one.
      std::mt19937 random(low_half(combine_hashes(seed_, epoch)));
      std::iota(order.begin(), order.end(), 0);
      return numpy_shuffle(std::span(order), random);
    }
    const std::lock_guard lock(mutex_);
    if (epoch < next_) {
      random_ = std::mt19937(seed_);
      next_ = 0;
    }
    for (; next_ <= epoch; ++next_) {
      std::iota(order.begin(), order.end(), 0);
      numpy_shuffle(std::span(order), random_);
    }
  }

private:
  fork_safe_mutex mutex_;
  std::uint32_t seed_;
  std::mt19937 random_;
  std::uint64_t next_ = 0;
};

/// An indexed node's positions in NumPy's order for each epoch, or with no `orders` in their own.
template <class Input>
struct permutation_node : adaptor_node<Input> {
  static constexpr bool replayable = false;
  static constexpr bool carries_over = true;

  std::shared_ptr<numpy_orders> orders;
  std::shared_ptr<carryover> carries;
  stated_bool<true> shuffle;

  void describe(stage_info& out) const {
    out.set("numpy_shuffle");
    if (carries) out.add_seed(carries, random_use::order, shuffle, ".shuffle");
  }

  class cursor {
  public:
    cursor(const permutation_node& node, const context& where) : node_(node), input_(node.input, where) {
      if (!node.carries) return;
      const auto [seed, epoch] = take_order(*node.carries, where, true, order_kind::shuffle);
      epoch_ = seed == node.carries->given_seed ? epoch : combine_hashes(to_size(seed), epoch) | first_derived_epoch;
    }

    filled fill(std::span<index_t> out) {
      if (node_.orders && order_.empty()) {
        order_.resize(to_size(node_.size()));
        node_.orders->draw(epoch_, order_);
      }
      filled got = input_.fill(out);
      for (index_t& position : out.first(node_.orders ? to_size(got.count) : 0)) position = order_[to_size(position)];
      return got;
    }
    void save(stage_state& out) const {
      out.write(epoch_);
      out.add_input(input_);
    }
    void restore(stage_reader& in) {
      in.read(epoch_);
      in.restore_input(input_);
    }

  private:
    const permutation_node& node_;
    cursor_t<Input> input_;
    std::uint64_t epoch_ = 0;
    std::vector<index_t> order_;
  };
};

}  // namespace sluice::inline SLUICE_ABI::detail
