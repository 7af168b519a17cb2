#pragma once
#include <sluice/seq2seq/layout.hpp>

// Follows each beam back through its parents, to get whole sequences.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class Ids, class Parents, class Lengths>
using tree_check = check_all<input_check<Ids, std::int32_t, shape<dyn, dyn, dyn>>,
                             input_check<Parents, std::int32_t, shape<dyn, dyn, dyn>>, integers_check<Lengths>>;

}  // namespace detail

/// Each beam's tokens, found by following its parents back. The ids and parents are `[T, B, K]`. Times from a row's
/// length on, and all that follows a first `end_token`, are `end_token`.
template <tensor_like Ids, tensor_like Parents, tensor_like Lengths = tensor<index_t, dyn>>
  requires detail::passes<detail::tree_check<Ids, Parents, Lengths>>
[[nodiscard]] tensor<std::int32_t, dyn, dyn, dyn> gather_tree(Ids&& step_ids, Parents&& parent_ids,
                                                              Lengths&& max_lengths, detail::integer end) {
  detail::check_layout<detail::batch_name<Lengths>>("gather_tree", true, step_ids, parent_ids);
  const auto end_token = detail::scalar_as<std::int32_t>("gather_tree", end.value);
  const auto ids = detail::readable_as<std::int32_t, shape<dyn, dyn, dyn>>("gather_tree", step_ids);
  const auto parents = detail::readable_as<std::int32_t, shape<dyn, dyn, dyn>>("gather_tree", parent_ids);
  const auto lengths = detail::integers_as<index_t>("gather_tree", "lengths", max_lengths);
  if (ids.shape() != parents.shape())
    detail::fail("gather_tree: the ids ", ids.shape(), " and the parents ", parents.shape(), " differ");
  const auto [steps, rows, width] = ids.shape().extents();
  detail::check_rows("gather_tree", "lengths", lengths.size(), rows);

  auto beams = full<std::int32_t, dyn, dyn, dyn>(end_token, steps, rows, width);
  for (index_t row = 0; row < rows; ++row) {
    const index_t length = std::clamp<index_t>(lengths(row), 0, steps);
    for (index_t beam = 0; beam < width; ++beam) {
      for (index_t time = length - 1, at = beam; time >= 0; at = parents(time--, row, at)) {
        if (at < 0 || at >= width)
          detail::fail("gather_tree: row ", row, ", time ", time + 1, ": expected a parent in [0, ", width, "), got ",
                       at);
        beams(time, row, beam) = ids(time, row, at);
      }
      for (index_t time = 1; time < length; ++time) {
        if (beams(time - 1, row, beam) == end_token) beams(time, row, beam) = end_token;
      }
    }
  }
  return beams;
}

template <tensor_like Ids, tensor_like Parents, tensor_like Lengths>
  requires(!detail::passes<detail::tree_check<Ids, Parents, Lengths>>)
auto gather_tree(Ids&&, Parents&&, Lengths&&, std::int32_t) -> mistake<detail::tree_check<Ids, Parents, Lengths>>;

}  // namespace sluice::inline SLUICE_ABI
