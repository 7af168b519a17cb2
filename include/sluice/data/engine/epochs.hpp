#pragma once
#include <sluice/core/fingerprint.hpp>
#include <sluice/core/philox.hpp>
#include <sluice/core/seed.hpp>
#include <sluice/data/engine/pairing.hpp>

// Which epoch a random stage reads next.
namespace sluice::detail {

/// While one lives, stages that are made without a seed take theirs from it. So a part that is made again after a
/// restore is the same part.
class seed_scope {
public:
  explicit seed_scope(std::uint64_t key) : key_(key), outer_(std::exchange(current, this)) {}
  seed_scope(const seed_scope&) = delete;
  seed_scope& operator=(const seed_scope&) = delete;
  ~seed_scope() { current = outer_; }

  static std::int64_t next_seed() {
    if (current == nullptr) return fresh_seed();
    return static_cast<std::int64_t>(current->key_ = combine_hashes(current->key_, 1));
  }

private:
  static inline thread_local constinit seed_scope* current = nullptr;

  std::uint64_t key_;
  seed_scope* outer_;
};

/// Epochs from this one on are those of parts, which lie far apart.
inline constexpr std::uint64_t first_part_epoch = std::uint64_t{1} << 61U;

/// A random stage's seed, and its count of passes. Each lane of `distribute` counts its own.
class epoch_counter {
public:
  explicit epoch_counter(std::optional<std::int64_t> seed)
      : given_(seed), outside_{-1, seed ? *seed : seed_scope::next_seed(), 0} {}

  [[nodiscard]] std::uint64_t serial() const { return serial_; }
  [[nodiscard]] bool seeded() const { return given_.has_value(); }
  [[nodiscard]] std::string seed_text() const { return given_ ? join("seed ", *given_) : "no seed"; }
  [[nodiscard]] std::int64_t seed(const context& where) {
    const std::lock_guard lock(mutex_);
    return count_of(where.lane).seed;
  }

  /// The number of the pass that is starting.
  SLUICE_NOINLINE std::uint64_t take(const context& where, order_rule rule = order_rule::any) {
    if (where.pass->restoring) return 0;
    where.wait_for_readers(serial_);
    const part_scope* const home = where.note_use(serial_);
    for (const part_scope* scope = where.part; scope != home; scope = scope->outer) {
      if (!scope->is_paired || is_paired(where, serial_)) continue;
      fail<unskippable<failed_precondition>>(
          "zip: its branches would read different epochs of a random stage that the function of flat_map or interleave "
          "captures: make that stage inside the function");
    }
    const std::uint64_t epoch = take_paired(where, where.branch);
    if (home == nullptr || rule == order_rule::fixed) return epoch;
    return epoch + (rule == order_rule::any ? home->part_epoch : home->pass_epoch);
  }
  /// The same, for a stage that decides the order of its elements.
  std::uint64_t take_for_order(const context& where, bool reshuffle = true) {
    if (where.pass->restoring) return 0;
    if (where.part != nullptr && where.needs_seed != nullptr) check_order_in_part(where, reshuffle);
    if (reshuffle) return take(where, where.order);
    if (!seeded()) where.note_use(serial_);
    return 0;
  }
  /// TensorFlow's pair of seeds for a pass that is starting: the user's own, or one drawn from it per epoch.
  std::pair<std::uint64_t, std::uint64_t> take_seeds(const context& where, bool reshuffle) {
    const std::uint64_t epoch = take_for_order(where, reshuffle);
    if (!reshuffle) return {default_graph_seed, operation_seed(seed(where))};
    philox seeds(seed(where));
    seeds.discard(2 * epoch);
    const std::uint64_t a = seeds();
    return {a, seeds()};
  }

  void save(state_writer& out, index_t lane) {
    const std::lock_guard lock(mutex_);
    out.write(count_of(lane).seed, count_of(lane).next);
  }
  std::function<void()> read_change(state_reader& in, index_t lane) {
    const lane_count saved{lane, in.read<std::int64_t>(), in.read<std::uint64_t>()};
    const std::lock_guard lock(mutex_);
    (void)count_of(lane);  // Makes room now, since the change must not throw.
    return [this, saved] {
      const std::lock_guard later(mutex_);
      count_of(saved.lane) = saved;
    };
  }

private:
  struct lane_count {
    index_t lane;
    std::int64_t seed;
    std::uint64_t next;
  };

  lane_count& count_of(index_t lane) {
    if (lane < 0) return outside_;
    for (lane_count& each : lanes_) {
      if (each.lane == lane) return each;
    }
    return lanes_.emplace_back(lane_count{lane, outside_.seed, 0});
  }

  std::uint64_t take_paired(const context& where, const zip_branch* branch) {
    if (branch == nullptr) return take_next(*where.pass, where.lane);
    paired_epochs* const paired = branch->zip->epochs_of(serial_);
    if (paired == nullptr) return take_paired(where, branch->zip->outer);
    const std::uint64_t number = paired->begun[branch->index]++;
    if (number == paired->taken) {
      const std::uint64_t epoch = take_paired(where, branch->zip->outer);
      if (paired->taken++ == 0) paired->first = epoch;
    }
    return paired->first + number;
  }

  std::uint64_t take_next(pass_state& pass, index_t lane) {
    const std::lock_guard lock(mutex_);
    if (!pass.first_epoch || serial_ > pass.serial) return count_of(lane).next++;
    std::vector<index_t>& read = pass.epochs_read;
    std::size_t at = 0;
    while (at < read.size() && (to_size(read[at]) != serial_ || read[at + 1] != lane)) at += 3;
    if (at == read.size()) {
      read.resize(at + 3);
      read[at] = static_cast<index_t>(serial_);
      read[at + 1] = lane;
    }
    return to_size(*pass.first_epoch) + to_size(read[at + 2]++);
  }

  /// `shard` and `split` check their input when they are built, but its parts do not exist yet.
  SLUICE_COLD void check_order_in_part(const context& where, bool reshuffle) const {
    using refused = unskippable<invalid_argument>;
    if (!seeded())
      fail<refused>(where.needs_seed,
                    ": the order of a dataset inside flat_map or interleave has no seed: give it one");
    const part_scope* outermost = where.part;
    while (outermost->outer != nullptr) outermost = outermost->outer;
    if (where.order == order_rule::fixed && reshuffle && serial_ < outermost->serial)
      fail<refused>("split: the input's order changes, so the parts would mix: split first, then shuffle");
  }

  const std::optional<std::int64_t> given_;
  const std::uint64_t serial_ = next_serial();
  fork_safe_mutex mutex_;
  lane_count outside_;
  std::vector<lane_count> lanes_;
};

}  // namespace sluice::detail
