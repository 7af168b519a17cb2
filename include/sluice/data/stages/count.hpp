#pragma once
#include <sluice/data/dataset.hpp>

// `count`, the number of elements in a pass.
namespace sluice::inline SLUICE_ABI {

/// The number of elements: `size()` if that is known, and otherwise found by reading epoch 0.
template <dataset D>
[[nodiscard]] index_t count(const D& input) {
  if (input.is_endless()) detail::fail("count: the input is endless");
  const std::optional<index_t> known = input.size();
  return known ? *known : std::ranges::distance(input.pass({.epoch = 0}));
}

}  // namespace sluice::inline SLUICE_ABI
