#pragma once
#include <sluice/core/instruction_set.hpp>
#include <sluice/seq2seq/steps.hpp>
#include <sluice/tensor/ops/arg_extreme.hpp>

// Searching one row of logits.
namespace sluice::inline SLUICE_ABI::detail {
inline namespace SLUICE_ISA {

/// The largest logit. Throws for NaN, +infinity, or no finite one.
template <class T>
T largest_logit(const char* operation, index_t row, std::span<const T> logits) {
  if (logits.empty()) fail(operation, ": expected at least one class, got none");
  const T largest = fold_run<maximum_op>(memory_reader<T>{logits.data()}, std::ssize(logits));
  if (!std::isfinite(largest))
    fail(operation, ": row ", row, largest < 0 ? " has no finite logit" : " has a logit that is NaN or +infinity");
  return largest;
}

/// Along the last axis. The lowest index wins a tie.
template <class X>
auto argmax_ids(const char* operation, const X& logits) {
  const auto all = logits.shape().extents();
  using result = shape_with<drop_axis(shape_of<X>::axes, X::rank - 1)>;
  auto ids = tensor_access::allocate<std::int32_t>(result(unchecked{}, drop_axis(all, X::rank - 1)), scratch());
  for (index_t at = 0; at < ids.size(); ++at) {
    const std::span<const value_of<X>> row(logits.data() + (at * all.back()), to_size(all.back()));
    const auto largest = largest_logit(operation, at / (ids.size() / all[0]), row);
    ids.data()[at] = static_cast<std::int32_t>(next_unbeaten<greater_op>(row.data(), 0, all.back(), largest));
  }
  return ids;
}

/// Writes the ids of the `best.size()` largest logits, largest first and lower ids first among equals.
template <std::floating_point T>
void find_top(std::span<const T> logits, std::span<std::int32_t> best) {
  const T* const values = logits.data();
  const auto better = [values](std::int32_t a, std::int32_t b) {
    return values[a] > values[b] || (values[a] == values[b] && a < b);
  };
  std::iota(best.begin(), best.end(), 0);
  std::make_heap(best.begin(), best.end(), better);
  // Few values beat the worst of the best so far, so most are passed over a packet at a time.
  for (index_t at = std::ssize(best);
       (at = next_unbeaten<greater_op>(values, at, std::ssize(logits), values[best[0]])) < std::ssize(logits); ++at) {
    if (values[at] == values[best[0]]) continue;
    std::pop_heap(best.begin(), best.end(), better);
    best.back() = static_cast<std::int32_t>(at);
    std::push_heap(best.begin(), best.end(), better);
  }
  std::sort_heap(best.begin(), best.end(), better);
}

}  // namespace SLUICE_ISA

/// Logits as a matrix that stays valid while `x` does.
template <class X>
auto logit_rows(const char* operation, X&& x) {
  return readable_as<std::conditional_t<typed_input<X>, input_value<X>, float>, shape<dyn, dyn>>(operation, x);
}

template <class X>
using logits_check =
    std::conditional_t<typed_input<X>,
                       check_all<floating_domain<input_value<X>>, same_shape_check<input_shape<X>, shape<dyn, dyn>>>,
                       void>;

template <class X>
std::span<const value_of<X>> row_span(const X& matrix, index_t row) {
  return {matrix.data() + (row * matrix.extent(1)), to_size(matrix.extent(1))};
}

}  // namespace sluice::inline SLUICE_ABI::detail
