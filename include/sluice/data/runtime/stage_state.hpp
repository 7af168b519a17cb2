#pragma once
#include <sluice/data/runtime/faults.hpp>
#include <sluice/data/runtime/stage_info.hpp>

// A pass's saved state: a tree of the same shape as its stages, less the transparent ones. Each stage writes its own
// values, and reads no other's.
namespace sluice::inline SLUICE_ABI::detail {

struct stage_state : state_writer {
  /// If not, the stage has no cursor at present, and only what follows `inputs` is set.
  bool is_open = false;
  int version = 1;
  /// For a stage that counts the places that it has yielded.
  index_t places = 0;
  /// Threads had read ahead, so this is an earlier state, and the reader has had so many places since.
  index_t owed = 0;
  /// What a `progress` after the stage had counted, without those owed.
  std::optional<index_t> counted;
  /// For a branch: how its epochs differ from those of the stage that it feeds.
  state_writer branch_epochs;
  /// Values that are too large to copy for each snapshot. They follow the others, and are written only on saving.
  std::function<void(state_writer&)> large_values;
  /// After those of the stage's own inputs come any inner datasets that it has open.
  std::vector<stage_state> inputs;

  // What the runtime adds on saving, from the `stage_info`.
  std::string kind;
  std::vector<argument> arguments;
  index_t rows = 0;
  std::optional<std::uint64_t> digest;
  state_writer carried;

  /// Saves the next input's cursor.
  void add_input(const auto& cursor) { cursor.save(inputs.emplace_back()); }
  template <class Cursor>
  void add_input(const std::optional<Cursor>& cursor) {
    cursor ? add_input(*cursor) : void(inputs.emplace_back());
  }
};

/// What cursors must still do before their restored pass goes on, earlier stages first. A step that meets a system
/// fault is called again.
using postponed_steps = std::vector<std::function<void()>>;

/// Hands one stage its values, and its inputs theirs.
class stage_reader : public state_reader {
public:
  stage_reader(const stage_state& state, postponed_steps& steps)
      : state_reader(state_access::reader(state_access::bytes(state))), saved(state), postponed(steps) {}

  const stage_state& saved;
  postponed_steps& postponed;

  [[nodiscard]] stage_reader next_input() {
    expect_state(next_ < saved.inputs.size());
    return {saved.inputs[next_++], postponed};
  }
  void restore_input(auto& cursor) {
    stage_reader input = next_input();
    cursor.restore(input);
  }
  /// For a cursor that may not have been started, or may be over. It is made from `arguments`.
  template <class Cursor>
  void restore_input(std::optional<Cursor>& cursor, const auto&... arguments) {
    stage_reader input = next_input();
    cursor.reset();
    if (input.saved.is_open) cursor.emplace(arguments...).restore(input);
  }

private:
  std::size_t next_ = 0;
};

SLUICE_ON_DEMAND
void write_tree(state_writer& out, const stage_state& state) {
  out.write(state.kind, state.arguments.size());
  for (const argument& each : state.arguments) out.write(each.words, each.number);
  out.write(state.rows, state.digest, state_access::bytes(state.carried), state.is_open);
  if (state.is_open) {
    out.write(state.version, state.places, state.owed, state.counted, state_access::bytes(state.branch_epochs));
    write_section(out, [&] {
      write_raw(out, state_access::bytes(state));
      if (state.large_values) state.large_values(out);
    });
  }
  write_count(out, state.inputs.size());
  for (const stage_state& input : state.inputs) write_tree(out, input);
}

/// No pipeline that compiles is nearly so deep, and a deeper file could overflow the stack.
inline constexpr int max_stage_depth = 2000;

SLUICE_ON_DEMAND
void read_tree(state_reader& in, stage_state& state, int depth = 0) {
  expect_state(depth < max_stage_depth);
  in.read(state.kind);
  for (std::size_t left = read_length(in); left > 0; --left) {
    argument& each = state.arguments.emplace_back("", std::nullopt);
    in.read(each.words, each.number);
  }
  in.read(state.rows, state.digest, state_access::bytes(state.carried), state.is_open);
  if (state.is_open) {
    in.read(state.version, state.places, state.owed, state.counted, state_access::bytes(state.branch_epochs));
    for (const index_t count : {index_t{state.version}, state.places, state.owed, state.counted.value_or(0)})
      expect_state(count >= 0 && count <= max_index / 2);
    state_access::bytes(state) = skip_section(in);
  }
  for (std::size_t left = read_length(in); left > 0; --left) read_tree(in, state.inputs.emplace_back(), depth + 1);
}

/// What an iterator saves.
struct iterator_state {
  /// They show whether the files of several ranks are from one moment.
  struct counts {
    /// The passes begun.
    index_t passes = 0;
    /// The elements and the errors that the latest has given.
    index_t steps = 0;
    index_t errors = 0;
  } count;
  /// A pass that has not been read has no cursors.
  bool has_pass = false;
  stage_state last;

  SLUICE_ON_DEMAND
  void save(state_writer& out) const {
    out.write(count.passes, count.steps, count.errors, has_pass);
    write_tree(out, last);
  }
  SLUICE_ON_DEMAND
  void restore(state_reader& in) {
    in.read(count.passes, count.steps, count.errors, has_pass);
    for (const index_t each : {count.passes, count.steps, count.errors})
      expect_state(each >= 0 && each <= max_index / 2);
    read_tree(in, last);
  }
};

[[noreturn]] inline void refuse_form(std::string_view stage) {
  fail(stage,
       " holds positions in one pipeline and elements in the other: keep any prefetch or any_dataset that comes ",
       "before it as it was when saving");
}

}  // namespace sluice::inline SLUICE_ABI::detail
