#pragma once
#include <sluice/data/engine/epochs.hpp>
#include <sluice/data/engine/node.hpp>

#include <mutex>
#include <numeric>

// NumPy's legacy shuffle, which gives the feeders TensorFlow's order.
namespace sluice::detail {

/// `std::mt19937`, word for word, without the compile time of <random>.
class mersenne_twister {
public:
  explicit mersenne_twister(std::uint32_t seed) {
    for (std::uint32_t i = 0; i < size; ++i)
      state_[i] = std::exchange(seed, (1812433253U * (seed ^ (seed >> 30U))) + i + 1);
  }

  SLUICE_INLINE std::uint32_t operator()() {
    if (next_ == size) twist();
    std::uint32_t y = state_[next_++];
    y ^= y >> 11U;
    y ^= (y << 7U) & 0x9D2C5680U;
    y ^= (y << 15U) & 0xEFC60000U;
    return y ^ (y >> 18U);
  }

private:
  static constexpr std::size_t size = 624;

  SLUICE_NOINLINE void twist() {
    for (std::size_t i = 0; i < size; ++i) {
      const std::uint32_t y = (state_[i] & 0x80000000U) | (state_[i + 1 == size ? 0 : i + 1] & 0x7FFFFFFFU);
      state_[i] = state_[i + 397 < size ? i + 397 : i + 397 - size] ^ (y >> 1U) ^ ((y & 1U) * 0x9908B0DFU);
    }
    next_ = 0;
  }

  std::array<std::uint32_t, size> state_{};
  std::size_t next_ = size;
};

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
    if (epoch >= first_part_epoch) {  // Too far to go one by one.
      mersenne_twister random(low_half(combine_hashes(seed_, epoch)));
      std::iota(order.begin(), order.end(), 0);
      return numpy_shuffle(std::span(order), random);
    }
    const std::lock_guard lock(mutex_);
    if (epoch < next_) {
      random_ = mersenne_twister(seed_);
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
  mersenne_twister random_;
  std::uint64_t next_ = 0;
};

/// An indexed node's positions in NumPy's order for each epoch, or with no `orders` in their own.
template <class Input>
struct permutation_node : adaptor_node<Input> {
  static constexpr bool replayable = false;
  static constexpr bool shares_state = true;

  std::shared_ptr<numpy_orders> orders;
  std::shared_ptr<epoch_counter> epochs;

  void describe(summary& out) const {
    this->input.describe(out);
    if (!orders) return;
    out.stage("numpy_shuffle", epochs->seed_text());
    out.add_order(epochs, true);
  }

  class cursor {
  public:
    cursor(const permutation_node& node, const context& where)
        : node_(node), input_(node.input, where), epoch_(node.orders ? node.epochs->take_for_order(where) : 0) {}

    filled fill(std::span<index_t> out) {
      if (node_.orders && order_.empty()) {
        order_.resize(to_size(node_.size()));
        node_.orders->draw(epoch_, order_);
      }
      filled got = input_.fill(out);
      for (index_t& position : out.first(node_.orders ? to_size(got.count) : 0)) position = order_[to_size(position)];
      return got;
    }
    void save(state_writer& out) const { out.write(epoch_, input_); }
    void restore(state_reader& in) { in.read(epoch_, input_); }

  private:
    const permutation_node& node_;
    cursor_t<Input> input_;
    std::uint64_t epoch_;
    std::vector<index_t> order_;
  };
};

}  // namespace sluice::detail
