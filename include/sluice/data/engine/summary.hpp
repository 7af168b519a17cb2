#pragma once
#include <sluice/core/fingerprint.hpp>
#include <sluice/core/state/state.hpp>
#include <sluice/core/storage.hpp>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

// What one walk over a dataset's stages finds. It serves printing, equality, checkpoints and the checks of later
// stages.
namespace sluice::detail {

/// What a dataset remembers between passes, and shares with its copies: any object with `serial()`, `save(out, lane)`
/// and `read_change(in, lane)`, which returns a function that makes the change.
struct shared_state {
  template <class State>
  shared_state(const std::shared_ptr<State>& held, index_t in_lane, bool is_counter, std::uint32_t first_format)
      : owner(held),
        state(held.get()),
        serial(held->serial()),
        lane(in_lane),
        counts_epochs(is_counter),
        since(first_format),
        saver([](void* self, state_writer& out, index_t of) { static_cast<State*>(self)->save(out, of); }),
        reader([](void* self, state_reader& in, index_t of) -> std::function<void()> {
          return static_cast<State*>(self)->read_change(in, of);
        }) {}

  void save(state_writer& out) const { saver(state, out, lane); }
  void restore(state_reader& in) const {
    state_access::defer(in, [alive = owner, change = reader(state, in, lane)] { change(); });
  }

  std::shared_ptr<void> owner;
  void* state;
  std::uint64_t serial;
  index_t lane;
  bool counts_epochs;
  /// The first checkpoint format that holds it.
  std::uint32_t since;
  void (*saver)(void*, state_writer&, index_t);
  std::function<void()> (*reader)(void*, state_reader&, index_t);
};

/// A stage as a checkpoint knows it. Part of the checkpoint format.
struct stage_identity {
  /// Its name and arguments, such as `batch(4, false)`.
  std::string text;
  /// Of the data that it holds.
  std::uint64_t digest = 0;
  /// The lane of `distribute` that it is in, or -1.
  index_t lane = -1;
  /// If it makes batches of one size, that size.
  index_t rows = 0;

  [[nodiscard]] std::string_view name() const { return std::string_view(text).substr(0, text.find('(')); }
  friend bool operator==(const stage_identity&, const stage_identity&) = default;
};

/// How much of the data is read.
enum class digest_kind : std::uint8_t { none, format_1, full, brief };

/// What the stages so far do to the order and the values.
struct randomness {
  /// The order differs from run to run.
  bool unseeded = false;
  /// The order differs from pass to pass.
  bool reorders = false;
  /// The values differ from pass to pass.
  bool draws = false;
  /// The share that `shard` has left, or -1.
  index_t share = -1;
};

struct summary {
  /// A stage that skips records.
  struct skipper {
    std::uint64_t key;
    /// Each place that it yields is still one place.
    bool keeps_places = true;
  };

  /// Stages and arguments, such as `range(0, 10, 1) | batch(4, false)`. It is the identity of checkpoint format 1.
  std::string text;
  std::uint64_t digest = 0;
  std::string last_stage;
  /// Each after its inputs. Those that change no element and save nothing are left out.
  std::vector<stage_identity> stages;
  /// The addresses of the data and functions in use.
  std::vector<const void*> identities;
  std::vector<shared_state> states;
  /// A number for each source, which is equal for two that read the same data.
  std::vector<std::uint64_t> sources;
  std::vector<skipper> skippers;
  std::vector<std::string> warnings;
  randomness random;
  /// False only behind an `any_dataset`; elsewhere the compiler knows.
  bool resumable = true;

  digest_kind digests = digest_kind::none;
  index_t lane = -1;
  /// While above 0, a string that names a file is digested as that file. Each one that does not lowers it.
  int file_guesses = 0;

  template <class... Arguments>
  void stage(std::string_view name, const Arguments&... arguments) {
    list(name, {printable(arguments)...}, false);
  }
  /// A stage that yields one place for each that it reads, in order.
  template <class... Arguments>
  void place_keeping_stage(std::string_view name, const Arguments&... arguments) {
    list(name, {printable(arguments)...}, true);
  }

  /// Starts a stage whose arguments are other datasets: call `branch` for each, then `close`.
  SLUICE_COLD void open(std::string_view name) {
    if (!text.empty() && text.back() != '(' && text.back() != ' ') text += " | ";
    last_stage = name;
    text += last_stage + '(';
  }
  template <class Node>
  void branch(const Node& node) {
    std::string name = last_stage;
    if (text.back() != '(') text += ", ";
    const randomness others = std::exchange(random, {});
    std::vector<skipper> earlier = std::exchange(skippers, {});
    node.describe(*this);
    merge(others, earlier);
    last_stage = std::move(name);
  }
  SLUICE_COLD void close(std::string_view arguments, bool keeps_places = false) {
    text += ')';
    add_identity(join(last_stage, '(', arguments, ')'));
    for (skipper& each : skippers) each.keeps_places = each.keeps_places && keeps_places;
  }
  void add_identity(std::string stage_text) { stages.push_back({std::move(stage_text), 0, lane, 0}); }

  template <class State>
  void add_counter(const std::shared_ptr<State>& counter) {
    states.emplace_back(counter, lane, true, 1);
  }
  /// The counter of a stage that decides the order.
  template <class Counter>
  void add_order(const std::shared_ptr<Counter>& counter, bool reshuffles) {
    add_counter(counter);
    random.unseeded = random.unseeded || !counter->seeded();
    random.reorders = random.reorders || reshuffles;
  }
  /// For the stage just added.
  void add_source(const void* data) {
    identities.push_back(data);
    sources.push_back(std::bit_cast<std::uintptr_t>(data));
  }
  void mix(std::uint64_t part) {
    digest = combine_hashes(digest, part);
    stages.back().digest = combine_hashes(stages.back().digest, part);
  }
  /// Branches and lanes often read the same data, which is digested once.
  std::uint64_t digest_once(const std::string& key, const auto& compute) {
    const auto found = digested_.find(key);
    return found != digested_.end() ? found->second : digested_[key] = compute();
  }
  /// Without the bookkeeping of `interleave`, which two equal datasets do not share.
  [[nodiscard]] std::vector<const void*> visible_states() const {
    std::vector<const void*> found;
    for (const shared_state& each : states) {
      if (each.since == 1) found.push_back(each.state);
    }
    return found;
  }
  SLUICE_COLD void warn(std::string warning) {
    if (std::find(warnings.begin(), warnings.end(), warning) == warnings.end()) warnings.push_back(std::move(warning));
  }

private:
  SLUICE_COLD void list(std::string_view name, std::initializer_list<piece> arguments, bool keeps_places) {
    std::string shown;
    for (const piece& argument : arguments) shown += join(&argument == arguments.begin() ? "" : ", ", argument);
    open(name);
    text += shown;
    close(shown, keeps_places);
  }
  SLUICE_COLD void merge(const randomness& others, std::vector<skipper>& earlier) {
    random = {random.unseeded || others.unseeded, random.reorders || others.reorders, random.draws || others.draws,
              std::max(random.share, others.share)};
    for (const skipper& each : skippers) earlier.push_back(each);
    skippers.swap(earlier);
  }

  std::map<std::string, std::uint64_t> digested_;
};

template <class Node>
[[nodiscard]] summary summarize(const Node& node, digest_kind digests = digest_kind::none, index_t lane = -1) {
  summary found;
  found.digests = digests;
  found.lane = lane;
  node.describe(found);
  return found;
}

/// One number for a share of a share. Either may be -1, for none.
[[nodiscard]] inline index_t combine_shares(index_t outer, index_t inner) {
  if (outer < 0 || inner < 0 || outer == inner) return std::max(outer, inner);
  return static_cast<index_t>(combine_hashes(to_size(outer), to_size(inner)) >> 1U);
}

}  // namespace sluice::detail
