#pragma once
#include <sluice/data/stage.hpp>

// `prefetch`, which reads ahead on another thread.
namespace sluice::inline SLUICE_ABI {

/// Reads up to `depth` elements ahead on another thread. Elements, errors, epochs and checkpoints are
/// what they would be without it.
[[nodiscard]] inline auto prefetch(detail::integer depth) {
  return detail::node_stage([count = detail::positive("prefetch", "a depth", depth)]<class Input>(const Input& input) {
    return detail::evaluated_node<Input, detail::element_of<Input>, true>{{}, input, count};
  });
}

}  // namespace sluice::inline SLUICE_ABI
