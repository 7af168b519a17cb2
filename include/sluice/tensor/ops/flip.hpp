#pragma once
#include <sluice/tensor/expr/evaluate.hpp>

// Reverses an axis.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <std::size_t Axis>
struct flip_op : index_op {
  bool enabled;

  template <class Request>
  [[nodiscard]] SLUICE_INLINE Request redirect(Request wanted, const auto& x) const {
    if (enabled) {
      wanted.start[Axis] = x.shape().extents()[Axis] - 1 - wanted.start[Axis];
      wanted.step[Axis] = -wanted.step[Axis];
    }
    return wanted;
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// Reverses an axis. `flip<1>(image, coin)` does so only if `coin` is true, with one result type either way.
template <index_t Axis, tensor_like X>
  requires detail::passes<detail::input_axis_check<Axis, X>>
[[nodiscard]] SLUICE_INLINE auto flip(X&& x, bool enabled = true) {
  auto in = detail::operand(std::forward<X>(x));
  const auto shape = in.shape();
  using op = detail::flip_op<detail::axis_in<Axis, detail::input_shape<X>>>;
  return detail::make_expression<detail::input_value<X>>(shape, op{{}, enabled}, std::move(in));
}
template <index_t Axis, tensor_like X>
  requires(!detail::passes<detail::input_axis_check<Axis, X>>)
auto flip(X&&, bool = true) -> mistake<detail::input_axis_check<Axis, X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
