#pragma once
#include <sluice/data/runtime/upgrade/stages.hpp>

// Reads an iterator's state in any format as today's tree. Nothing outside `upgrade/` knows formats 1 and 2.
namespace sluice::inline SLUICE_ABI::detail {

/// `last` is the pipeline to be restored. With `any_ranks`, the file may be from another number of ranks.
template <class Later = void>
iterator_state read_iterator_state(state_reader& in, const stage_info& last, bool any_ranks) {
  iterator_state saved;
  if (state_access::format(in) == checkpoint_version) {
    saved.restore(in);
  } else {
    saved = upgrade::old_iterator<Later>(in, any_ranks).read(last);
  }
  return saved;
}
SLUICE_PRECOMPILE(read_iterator_state);

}  // namespace sluice::inline SLUICE_ABI::detail
