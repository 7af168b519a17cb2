#pragma once
#include <sluice/data/dataset.hpp>

// `range`, a source of evenly spaced integers.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// Computed unsigned, so that no distance or step overflows.
struct range_node : indexed_node {
  using item = index_t;

  index_t start;
  index_t stop;
  index_t step;

  [[nodiscard]] index_t size() const {
    if (step > 0 ? start >= stop : start <= stop) return 0;
    const std::size_t distance = step > 0 ? to_size(stop) - to_size(start) : to_size(start) - to_size(stop);
    return integer(((distance - 1) / (step > 0 ? to_size(step) : -to_size(step))) + 1);
  }
  SLUICE_INLINE void visit(index_t i, const auto& sink) const {
    sink(static_cast<index_t>(to_size(start) + (to_size(i) * to_size(step))));
  }
  void describe(auto& out) const {
    out.set("range", {start, stop, step});
    out.sources.push_back(combine_hashes(to_size(start), to_size(step)));
  }
};

}  // namespace detail

/// The int64 values `start`, `start + step`, ..., short of `stop`.
[[nodiscard]] inline auto range(detail::integer start, detail::integer stop, detail::integer step = 1) {
  if (step == 0) detail::fail("range: expected a step other than 0");
  return detail::make_dataset(detail::range_node{{}, start, stop, step});
}

/// 0, 1, ..., short of `stop`.
[[nodiscard]] inline auto range(detail::integer stop) { return range(0, stop); }

}  // namespace sluice::inline SLUICE_ABI
