#pragma once
#include <sluice/data/runtime/epochs.hpp>
#include <sluice/data/stage.hpp>

// `permute`, a whole shuffle in constant memory.
namespace sluice::inline SLUICE_ABI {

struct permute_options {
  /// With none, the order differs from run to run.
  std::optional<std::int64_t> seed{};
  /// Whether each pass has its own order. It has, unless this is false.
  detail::stated_bool<true> reshuffle{};
};

namespace detail {

/// A random one-to-one map of [0, size): a Feistel network over the next power of two, applied until the result is in
/// range. Checkpoints depend on its values.
class random_bijection {
public:
  random_bijection(index_t size, std::pair<std::uint64_t, std::uint64_t> seeds) : size_(to_size(size)) {
    // Narrow halves mix slowly, and so get a least width and more rounds.
    const auto bits = std::max(static_cast<unsigned>(std::bit_width(size_ - 1)), 8U);
    low_bits_ = bits / 2;
    high_bits_ = bits - low_bits_;
    rounds_ = bits < 16 ? keys_.size() : 6;
    philox random(seeds.first, seeds.second);
    const auto draw = [&] {
      const std::uint32_t low = random();
      return from_halves(low, random());
    };
    for (std::uint64_t& key : keys_) key = draw();
    // The network alone gives only even permutations.
    offset_ = draw() % std::max<std::uint64_t>(size_, 1);
  }

  SLUICE_INLINE index_t operator()(index_t position) const {
    std::uint64_t x = to_size(position) + offset_;
    x = std::min(x, x - size_);
    do {
      std::uint64_t high = x >> low_bits_;
      std::uint64_t low = x - (high << low_bits_);
      for (std::size_t round = 0; round < rounds_; round += 2) {
        high ^= scramble(low, keys_[round]) >> (64 - high_bits_);
        low ^= scramble(high, keys_[round + 1]) >> (64 - low_bits_);
      }
      x = (high << low_bits_) | low;
    } while (x >= size_);
    return static_cast<index_t>(x);
  }

private:
  SLUICE_INLINE static std::uint64_t scramble(std::uint64_t half, std::uint64_t key) {
    const std::uint64_t x = (half ^ key) * 0x9E3779B97F4A7C15;
    return (x ^ (x >> 32U)) * 0xD6E8FEB86659FD93;
  }

  std::uint64_t size_;
  std::uint64_t offset_;
  unsigned low_bits_;
  unsigned high_bits_;
  std::size_t rounds_;
  std::array<std::uint64_t, 16> keys_{};
};

template <class Input>
struct permute_node : adaptor_node<Input> {
  static constexpr bool replayable = false;
  static constexpr bool carries_over = true;

  stated_bool<true> reshuffle;
  std::shared_ptr<carryover> carries;
  bool deals_files = false;

  void describe(stage_info& out) const {
    out.set("permute");
    out.may_be_cached = deals_files;
    out.add_seed(carries, random_use::order, reshuffle, ".reshuffle");
    out.arguments.emplace_back(reshuffle.value);
  }

  class cursor {
  public:
    cursor(const permute_node& node, const context& where)
        : input_(node.input),
          size_(node.size()),
          seeds_(take_seeds(*node.carries, where, node.reshuffle, order_kind::shuffle)) {}

    filled fill(std::span<token_t<Input>> out) {
      const index_t first = next_;
      const index_t count = jump(std::ssize(out));
      for (index_t i = 0; i < count; ++i) out[to_size(i)] = input_.token_at(order_(first + i));
      return {count};
    }
    index_t jump(index_t wanted) {
      const index_t count = std::min(wanted, size_ - next_);
      next_ += count;
      return count;
    }
    void save(stage_state& out) const {
      out.write(seeds_);
      write_count(out, next_);
    }
    void restore(stage_reader& in) {
      in.read(seeds_);
      next_ = read_at_most(in, size_);
      order_ = {size_, seeds_};
    }

  protected:
    /// The input's position that comes so far after the next, if any does.
    [[nodiscard]] std::optional<index_t> upcoming(index_t distance) const {
      return next_ + distance < size_ ? std::optional(order_(next_ + distance)) : std::nullopt;
    }

  private:
    const Input& input_;
    index_t size_;
    std::pair<std::uint64_t, std::uint64_t> seeds_;
    random_bijection order_{size_, seeds_};
    index_t next_ = 0;
  };
};

}  // namespace detail

/// A whole shuffle of an indexable input that needs no buffer: it starts, skips and resumes at once, whatever the size.
[[nodiscard]] inline auto permute(const permute_options& options = {}) {
  return detail::node_stage([options]<class Input>(const Input& input) {
    if constexpr (Input::indexable) {
      return detail::permute_node<Input>{{input}, options.reshuffle, detail::make_carryover(options.seed)};
    } else {
      return detail::refusal<diagnostic::input_is_a_stream_use_shuffle<detail::element_of<Input>>>{};
    }
  });
}

}  // namespace sluice::inline SLUICE_ABI
