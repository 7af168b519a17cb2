#pragma once
#include <sluice/tensor/expr/evaluate.hpp>

namespace sluice {
namespace detail {

template <std::size_t Axis>
struct flip_op : kernel {
  bool enabled;

  void write(auto* out, const auto& shape, const auto& x) const {
    write_values(x, out);
    if (!enabled) return;
    const axis_split split(shape.extents(), Axis);
    for (index_t i = 0; i < split.outer; ++i, out += split.length * split.inner) {
      for (index_t front = 0; front < split.length / 2; ++front) {
        std::swap_ranges(out + (front * split.inner), out + ((front + 1) * split.inner),
                         out + ((split.length - 1 - front) * split.inner));
      }
    }
  }
};

}  // namespace detail

/// Reverses an axis. `flip<1>(image, coin)` does so only if `coin` is true, with one result type either way.
template <int Axis, tensor_like X>
  requires detail::passes<detail::input_axis_check<Axis, X>>
[[nodiscard]] SLUICE_INLINE auto flip(X&& x, bool enabled = true) {
  auto in = detail::operand(std::forward<X>(x));
  const auto shape = in.shape();
  using op = detail::flip_op<detail::axis_in<Axis, detail::input_shape<X>>>;
  return detail::make_expression<detail::input_value<X>>(shape, op{{}, enabled}, std::move(in));
}
template <int Axis, tensor_like X>
  requires(!detail::passes<detail::input_axis_check<Axis, X>>)
auto flip(X&&, bool = true) -> detail::input_axis_check<Axis, X>;

}  // namespace sluice
