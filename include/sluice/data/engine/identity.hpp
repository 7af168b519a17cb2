#pragma once
#include <sluice/core/fingerprint.hpp>
#include <sluice/core/state/state.hpp>
#include <sluice/tensor/memory/shared.hpp>

#include <string>
#include <vector>

namespace sluice::detail {

/// What a dataset remembers between passes, and shares with its copies: any object with `save(out)` and
/// `read_change(in)`, which returns a function that makes the change.
struct shared_state {
  template <class State>
  shared_state(const shared<State>& held)
      : owner(held.owner()),
        state(held.get()),
        save([](const void* self, state_writer& out) { static_cast<const State*>(self)->save(out); }),
        read_change([](void* self, state_reader& in) -> std::function<void()> {
          return static_cast<State*>(self)->read_change(in);
        }) {}

  friend bool operator==(const shared_state& a, const shared_state& b) { return a.state == b.state; }

  storage owner;
  void* state;
  void (*save)(const void*, state_writer&);
  std::function<void()> (*read_change)(void*, state_reader&);
};

/// What one walk over a dataset's stages finds. It serves printing, equality and checkpoints.
struct outline {
  /// Stages and arguments, such as `range(0, 10, 1) | batch(4, false)`. Part of the checkpoint format.
  std::string text;
  std::string last_stage;
  /// The addresses of the data and functions in use.
  std::vector<const void*> identities;
  std::vector<shared_state> states;
  bool wants_digest = false;
  std::uint64_t digest = 0;
  /// The order differs from run to run.
  bool unseeded = false;
  /// The order differs from pass to pass.
  bool reorders = false;
  /// False only behind an `any_dataset`; elsewhere the compiler knows.
  bool resumable = true;

  template <class... Arguments>
  void stage(std::string_view name, const Arguments&... arguments) {
    list(name, {printable(arguments)...});
  }
  SLUICE_COLD void list(std::string_view name, std::initializer_list<piece> arguments) {
    open(name);
    for (const piece& argument : arguments) text += join(&argument == arguments.begin() ? "" : ", ", argument);
    close();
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
    node.describe(*this);
    last_stage = std::move(name);
  }
  void close() { text += ')'; }

  void mix(std::uint64_t part) { digest = combine_hashes(digest, part); }

  void save_shared(state_writer& out) const {
    for (const shared_state& each : states) each.save(each.state, out);
  }
  void restore_shared(state_reader& in) const {
    for (const shared_state& each : states) {
      state_access::defer(in, [alive = each.owner, change = each.read_change(each.state, in)] { change(); });
    }
  }
};

template <class Node>
[[nodiscard]] outline outline_of(const Node& node, bool with_digest = false) {
  outline found;
  found.wants_digest = with_digest;
  node.describe(found);
  return found;
}

[[noreturn]] inline void refuse_to_save() {
  fail<failed_precondition>("save: this any_dataset holds a pipeline that cannot be resumed");
}

}  // namespace sluice::detail
