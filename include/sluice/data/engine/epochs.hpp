#pragma once
#include <sluice/core/philox.hpp>
#include <sluice/core/seed.hpp>
#include <sluice/core/state/codec.hpp>
#include <sluice/data/engine/context.hpp>
#include <sluice/data/engine/identity.hpp>

namespace sluice::detail {

/// A random stage's seed, and its count of passes.
class epoch_counter {
public:
  explicit epoch_counter(std::optional<std::int64_t> seed) : given_(seed), seed_(seed ? *seed : fresh_seed()) {}

  [[nodiscard]] std::int64_t seed() const { return seed_; }
  [[nodiscard]] bool seeded() const { return given_.has_value(); }
  [[nodiscard]] std::string seed_text() const { return given_ ? join("seed ", *given_) : "no seed"; }

  /// The number of the pass that is starting.
  SLUICE_NOINLINE std::uint64_t take(const context& where) {
    pass_state& pass = *where.pass;
    if (pass.restoring) return 0;
    where.wait_for_reader(serial_);
    if (!pass.first_epoch || serial_ > pass.serial) return next_++;
    std::vector<index_t>& read = pass.epochs_read;
    std::size_t at = 0;
    while (at < read.size() && to_size(read[at]) != serial_) at += 2;
    if (at == read.size()) {
      read.resize(at + 2);
      read[at] = static_cast<index_t>(serial_);
    }
    return to_size(*pass.first_epoch) + to_size(read[at + 1]++);
  }

  /// TensorFlow's pair of seeds for a pass that is starting: the user's own, or one drawn from it per epoch.
  std::pair<std::uint64_t, std::uint64_t> take_seeds(const context& where, bool reshuffle) {
    if (!reshuffle) return {default_graph_seed, operation_seed(seed())};
    philox seeds(seed());
    seeds.discard(2 * take(where));
    const std::uint64_t a = seeds();
    return {a, seeds()};
  }

  void save(auto& out) const { out.write(seed_.load(), next_.load()); }
  auto read_change(auto& in) {
    const auto seed = in.template read<std::int64_t>();
    const auto next = in.template read<std::uint64_t>();
    return [this, seed, next] {
      seed_ = seed;
      next_ = next;
    };
  }

private:
  std::optional<std::int64_t> given_;
  std::atomic<std::int64_t> seed_;
  std::atomic<std::uint64_t> next_ = 0;
  std::uint64_t serial_ = next_serial();
};

}  // namespace sluice::detail
