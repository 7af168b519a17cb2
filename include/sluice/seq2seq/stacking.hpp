#pragma once
#include <sluice/seq2seq/steps.hpp>

// Putting steps of `[B, ...]` together as `[B, T, ...]` or `[T, B, ...]`.
namespace sluice::inline SLUICE_ABI::detail {

template <class Step>
using stacked_steps = tensor_of<value_of<Step>, stacked_shape<dyn, stacked_shape<dyn, row_shape<shape_of<Step>>>>>;

template <class Step>
stacked_steps<Step> room_for_steps(const extents<Step::rank>& step, index_t count, bool time_major) {
  return tensor_access::allocate<value_of<Step>>(
      shape_of<stacked_steps<Step>>(unchecked{}, insert_axis(step, time_major ? 0 : 1, count)));
}

template <class All, class Step>
void write_step(const char* operation, const All& all, bool time_major, index_t time, const Step& step) {
  const auto wanted = drop_axis(all.shape().extents(), time_major ? 0 : 1);
  if (step.shape().extents() != wanted)
    fail(operation, ": step ", time, ": expected the shape ", wanted, ", got ", step.shape());
  const index_t width = row_size(step);
  for (index_t row = 0; row < wanted[0]; ++row) {
    std::copy_n(step.data() + (row * width), width,
                all.data() + ((time_major ? (time * wanted[0]) + row : (row * all.extent(1)) + time) * width));
  }
}

/// With no steps, the rows' shapes come from `like`.
template <class Step>
auto stack_steps(const char* operation, const std::vector<Step>& steps, const std::type_identity_t<Step>& like,
                 index_t rows, bool time_major) {
  auto all = transform_leaves(
      [&]<class Leaf>(const Leaf& x) {
        return room_for_steps<Leaf>(replace_extent(x.shape().extents(), 0, rows), std::ssize(steps), time_major);
      },
      steps.empty() ? like : steps.front());
  for (index_t time = 0; const Step& step : steps) {
    for_each_leaf([&](const auto& to, const auto& x) { write_step(operation, to, time_major, time, x); }, all, step);
    ++time;
  }
  return all;
}

/// A cell may write each step's outputs into one buffer of its own, so what is shared is copied before it is kept.
template <class Step>
Step unshared(Step step) {
  for_each_leaf(
      [](auto& leaf) {
        if (!tensor_access::owner(leaf).unique()) leaf = materialize(leaf, scratch());
      },
      step);
  return step;
}

}  // namespace sluice::inline SLUICE_ABI::detail
