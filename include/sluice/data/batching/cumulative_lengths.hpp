#pragma once
#include <sluice/core/deferred.hpp>
#include <sluice/tensor/expr/elementwise.hpp>

#include <vector>

// `cumulative_lengths`, which tells an attention kernel where the documents of packed sequences lie.
namespace sluice::inline SLUICE_ABI {

/// FlashAttention's `cu_seqlens` for the rows of `segment_ids` laid end to end: 0, and the end of each segment. A row's
/// padding is a segment too, so that every token is in one.
template <tensor_like X>
  requires(detail::whole_number<detail::input_value<X>> && detail::input_shape<X>::rank > 0)
[[nodiscard]] auto cumulative_lengths(const X& segment_ids) {
  const auto ids = detail::readable(segment_ids);
  if (ids.size() > INT32_MAX) detail::fail("cumulative_lengths: expected under 2^31 tokens, got ", ids.size());
  const index_t length = ids.shape().extents().back();
  std::vector<detail::deferred<std::int32_t, X>> ends{0};
  for (index_t row = 0; row < ids.size(); row += length) {
    for (index_t i = row + 1; i <= row + length; ++i) {
      if (i == row + length || ids.data()[i] != ids.data()[i - 1]) ends.push_back(static_cast<std::int32_t>(i));
    }
  }
  auto made = detail::tensor_access::allocate<detail::deferred<std::int32_t, X>>(shape<dyn>(ends.size()));
  std::copy(ends.begin(), ends.end(), made.data());
  return made;
}

}  // namespace sluice::inline SLUICE_ABI
