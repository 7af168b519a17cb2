#pragma once
#include <sluice/data/node/tree.hpp>

// One of several inputs that are read side by side.
namespace sluice::inline SLUICE_ABI::detail {

/// It has its own epochs, so that what it draws does not depend on how far the others have come.
template <class Input>
struct branch {
  /// It starts where the branches that were made before it have left the stages that they share.
  branch(const Input& input, const context& where) : branch(input, where, *where.epochs) {}
  /// It starts from the epochs in `start`.
  branch(const Input& input, const context& where, epoch_table& start) : cursor(input, fork(input, where, start)) {}

  void save(stage_state& out) const {
    cursor.save(out);
    if constexpr (Input::carries_over) epochs.save_differences(out.branch_epochs);
  }
  void restore(stage_reader& in) {
    if constexpr (Input::carries_over) epochs.restore_differences(in.saved.branch_epochs);
    cursor.restore(in);
  }

  epoch_table epochs;
  cursor_t<Input> cursor;

private:
  context fork([[maybe_unused]] const Input& input, context where, [[maybe_unused]] epoch_table& start) {
    if constexpr (Input::carries_over) {
      epoch_table* const parent = std::exchange(where.epochs, &start);
      where = with_own_epochs(input, epochs, where);
      epochs.parent = parent;
    }
    return where;
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail
