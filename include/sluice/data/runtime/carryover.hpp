#pragma once
#include <sluice/core/fingerprint.hpp>
#include <sluice/core/seed.hpp>
#include <sluice/core/state/state.hpp>
#include <sluice/core/threads/fork.hpp>

// What a stage carries over from one pass to the next: a random stage its epoch, and a cache its elements.
namespace sluice::inline SLUICE_ABI::detail {

/// Epochs from this one on lie far apart, since they are derived and not counted.
inline constexpr std::uint64_t first_derived_epoch = std::uint64_t{1} << 61U;

/// What the random stages of one inner dataset of `flat_map` or `interleave` derive their numbers from. Checkpoints
/// depend on the values that come of it.
struct part_keys {
  /// Of the `flat_map`'s pass.
  std::uint64_t epoch = 0;
  std::int64_t seed = 0;
  /// If not, every part starts at epoch 0.
  bool are_distinct = true;
  index_t ordinal = 0;

  /// `part` is an ordinal, or -1 for what all parts have in common.
  [[nodiscard]] std::uint64_t first_epoch_of(index_t part) const {
    if (!are_distinct || (epoch == 0 && part <= 0)) return 0;
    return first_derived_epoch + (combine_hashes(epoch, to_size(part)) >> 4U);
  }
};

/// While one lives, the stages that this thread makes belong to that part, and take any missing seed from it. So a
/// part that is made again after a restore is the same part.
class making_part {
public:
  explicit making_part(const std::shared_ptr<const part_keys>& keys)
      : keys_(keys),
        seed_(combine_hashes(combine_hashes(to_size(keys->seed), keys->epoch), to_size(keys->ordinal))),
        outer_(std::exchange(current, this)) {}
  making_part(const making_part&) = delete;
  making_part& operator=(const making_part&) = delete;
  ~making_part() { current = outer_; }

  static std::shared_ptr<const part_keys> keys() { return current != nullptr ? current->keys_ : nullptr; }
  static std::int64_t next_seed() {
    return current != nullptr ? static_cast<std::int64_t>(current->seed_ = combine_hashes(current->seed_, 1))
                              : fresh_seed();
  }

private:
  static inline thread_local constinit making_part* current = nullptr;

  const std::shared_ptr<const part_keys>& keys_;
  std::uint64_t seed_;
  making_part* outer_;
};

/// Where a random stage that the function of a `flat_map` captures has got to. `key` stands for its description.
struct captured_epoch {
  std::uint64_t key;
  std::int64_t seed;
  std::uint64_t epoch;

  friend bool operator==(const captured_epoch&, const captured_epoch&) = default;
};

/// What is carried over, as a value.
struct carried {
  std::int64_t seed = 0;
  /// The one that the stage reads next. A loop may read several, through `repeat`.
  std::uint64_t epoch = 0;
  /// The loops that have begun.
  index_t loops = 0;
  /// Whether the last loop was left before its end, and which stages such as `take` it read through.
  bool is_unfinished = false;
  std::uint64_t limits = 0;
  /// A cache's, once it is full.
  std::shared_ptr<const void> elements{};
  std::vector<captured_epoch> captured{};

  /// Takes in what a branch has done since. Branches that ran side by side have used the same epochs.
  SLUICE_ON_DEMAND
  void catch_up_with(const carried& other) {
    if (other.epoch > epoch) limits = other.limits;
    epoch = std::max(epoch, other.epoch);
    if (!elements) elements = other.elements;
    for (const captured_epoch& each : other.captured) {
      captured_epoch* const known = find(each.key);
      known != nullptr ? void(known->epoch = std::max(known->epoch, each.epoch)) : captured.push_back(each);
    }
  }
  captured_epoch* find(std::uint64_t key) {
    for (captured_epoch& each : captured) {
      if (each.key == key) return &each;
    }
    return nullptr;
  }
};

/// One stage's `carried` values, which all copies of its dataset share. Each lane of `distribute` has its own.
class carryover {
public:
  struct cache_codec {
    void (*write)(state_writer&, const void*);
    std::shared_ptr<const void> (*read)(state_reader&);
  };

  /// For a random stage.
  explicit carryover(std::optional<std::int64_t> seed)
      : given_seed(seed), seed_(seed ? *seed : making_part::next_seed()) {}
  /// For a cache. Unless its input is random, the lanes share its elements.
  carryover(cache_codec elements, bool is_random) : codec(elements), is_per_lane(is_random) {}

  const std::optional<std::int64_t> given_seed;
  const std::optional<cache_codec> codec;
  const bool is_per_lane = true;
  /// The part in whose function it was made, if any.
  const std::shared_ptr<const part_keys> home = making_part::keys();

  /// Returns `use(value)`, which may change the value. The lock is held meanwhile.
  auto with(index_t lane, const auto& use) {
    const std::lock_guard lock(mutex_);
    if (!is_per_lane) lane = -1;
    auto at = lanes_.end();
    if (!lanes_.empty() && lane <= lanes_.back().first)
      at = std::partition_point(lanes_.begin(), at, [&](const auto& each) { return each.first < lane; });
    if (at == lanes_.end() || at->first != lane) at = lanes_.emplace(at, lane, carried{.seed = seed_});
    return use(at->second);
  }
  SLUICE_ON_DEMAND
  carried get(index_t lane) {
    return with(lane, [](const carried& value) { return value; });
  }

  /// Lanes that fill a shared cache side by side keep one copy between them.
  SLUICE_ON_DEMAND
  std::shared_ptr<const void> one_copy_of(std::shared_ptr<const void> elements) {
    const std::lock_guard lock(mutex_);
    if (std::shared_ptr<const void> earlier = copy_.lock(); earlier && !is_per_lane) return earlier;
    copy_ = elements;
    return elements;
  }

private:
  std::int64_t seed_ = 0;
  fork_safe_mutex mutex_;
  std::vector<std::pair<index_t, carried>> lanes_;
  std::weak_ptr<const void> copy_;
};

/// A random stage's. A null `seed` stands for none.
SLUICE_ON_DEMAND
std::shared_ptr<carryover> make_carryover(std::optional<std::int64_t> seed) {
  return std::make_shared<carryover>(seed);
}
SLUICE_PRECOMPILE(make_carryover);

}  // namespace sluice::inline SLUICE_ABI::detail
