#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/data/engine/epochs.hpp>

#include <set>

// What a `flat_map` or `interleave` remembers between passes: its own epochs, and the shared states that its function
// captures. Those can be reached only through a part, so each is saved with an element that makes one.
namespace sluice::detail {

template <class Input, class F>
class part_maker {
public:
  using inner = node_t<result_t<F, item_t<Input>>>;
  static constexpr bool resumable = saves_tokens<Input> && inner::resumable;

  part_maker(const char* operation, Input from, box<F> f)
      : name(operation), input(std::move(from)), function(std::move(f)) {}

  /// The token must outlive the dataset, which may hold views of its item.
  [[nodiscard]] std::shared_ptr<const inner> make(const token_t<Input>& held) const {
    std::shared_ptr<const inner> made;
    input.visit(held, [&](const auto& item) {
      call_into(*function, item, [&](const auto& part) { made = dataset_access::node(part); });
    });
    return made;
  }

  /// `part` was made of `held`, and uses the state that was made at `state_serial`.
  void note_captured([[maybe_unused]] std::uint64_t state_serial, [[maybe_unused]] index_t lane,
                     [[maybe_unused]] const token_t<Input>& held, [[maybe_unused]] const inner& part) {
    if constexpr (resumable) {
      const std::lock_guard lock(mutex_);
      if (!noted_.insert({state_serial, lane}).second) return;
      lanes_[lane].push_back(make_entry(held, part, lane));
      for (const shared_state& each : lanes_[lane].back().states) noted_.insert({each.serial, lane});
    }
  }

  [[nodiscard]] std::uint64_t serial() const { return epochs.serial(); }
  void save(state_writer& out, index_t lane) {
    epochs.save(out, lane);
    const std::lock_guard lock(mutex_);
    write_count(out, lanes_[lane].size());
    for (const entry& each : lanes_[lane]) {
      write_raw(out, each.token);
      write_states(out, each.states);
    }
  }
  std::function<void()> read_change(state_reader& in, index_t lane) {
    std::function<void()> change_epochs = epochs.read_change(in, lane);
    std::vector<entry> entries;
    if constexpr (resumable) entries = read_entries(in, lane);
    return [this, lane, change_epochs, entries]() mutable {
      change_epochs();
      const std::lock_guard lock(mutex_);
      lanes_[lane].swap(entries);
      std::erase_if(noted_, [&](const auto& each) { return each.second == lane; });
      for (const entry& each : lanes_[lane]) {
        for (const shared_state& state : each.states) noted_.insert({state.serial, lane});
      }
    };
  }

  const char* const name;
  const Input input;
  const box<F> function;
  epoch_counter epochs{std::nullopt};

private:
  struct entry {
    /// As it is saved.
    std::string token;
    std::vector<shared_state> states;
  };
  struct first_value {
    shared_state counter;
    std::string saved;
  };

  entry make_entry(const token_t<Input>& held, const inner& part, index_t lane) {
    state_writer token;
    write_tokens<token_t<Input>>(token, 1, [&](std::size_t) -> auto& { return held; });
    entry made{state_access::bytes(token), summarize(part, digest_kind::none, lane).states};
    for (const shared_state& each : made.states) {
      if (!each.counts_epochs || first_values_.contains({each.serial, lane})) continue;
      state_writer value;
      each.save(value);
      first_values_.emplace(std::pair(each.serial, lane), first_value{each, state_access::bytes(value)});
    }
    return made;
  }

  std::vector<entry> read_entries(state_reader& in, index_t lane) {
    const std::lock_guard lock(mutex_);
    // A counter that the checkpoint does not know had not been used yet.
    for (const auto& [key, first] : first_values_) {
      if (key.second != lane) continue;
      const auto earlier = std::make_shared<state_reader>(state_access::reader(first.saved));
      first.counter.restore(*earlier);
      state_access::defer(in, [earlier] { state_access::commit(*earlier); });
    }
    std::vector<entry> entries;
    for (std::size_t left = read_length(in); left > 0; --left) {
      const std::vector<token_t<Input>> held = read_tokens<token_t<Input>>(in, name);
      expect_state(held.size() == 1);
      read_states(in, entries.emplace_back(make_entry(held[0], *make(held[0]), lane)).states);
    }
    return entries;
  }

  using serial_and_lane = std::pair<std::uint64_t, index_t>;

  fork_safe_mutex mutex_;
  std::map<index_t, std::vector<entry>> lanes_;
  std::set<serial_and_lane> noted_;
  std::map<serial_and_lane, first_value> first_values_;
};

}  // namespace sluice::detail
