#pragma once
#include <sluice/tensor/ops/reduction.hpp>

// Running sums along an axis.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <std::size_t Axis>
struct cumsum_op : line_kernel<Axis> {
  template <class T, class Shape>
  SLUICE_INLINE static void write(const region<Shape::rank>& part, T* out, const Shape&, const auto& x) {
    write_region(x, part, out);
    const axis_split split(part.count, Axis);
    const add_op add;
    for (index_t line = 0; line < split.outer; ++line, out += split.length * split.inner) {
      if (split.inner == 1) {
        T total = out[0];
        for (index_t i = 1; i < split.length; ++i) out[i] = total = add(total, out[i]);
      } else {
        for (T* row = out + split.inner; row < out + (split.length * split.inner); row += split.inner)
          write_run(make_formula<T>(add, read_in_order{}, row - split.inner, row), row, split.inner);
      }
    }
  }
};

template <index_t Axis, class X>
using cumsum_check = check_all<input_axis_check<Axis, X>, sum_reduction::domain<input_value<X>>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// The sum of each value and those before it on an axis, by default the last. Its type is that of `sum`.
template <index_t Axis = -1, tensor_like X>
  requires detail::passes<detail::cumsum_check<Axis, X>>
[[nodiscard]] SLUICE_INLINE auto cumsum(X&& x) {
  auto in = detail::folded_operand<detail::sum_reduction>(std::forward<X>(x));
  const auto same = in.shape();
  using op = detail::cumsum_op<detail::axis_in<Axis, detail::input_shape<X>>>;
  return detail::make_expression<detail::value_of<decltype(in)>>(same, op{}, std::move(in));
}
template <index_t Axis = -1, tensor_like X>
  requires(!detail::passes<detail::cumsum_check<Axis, X>>)
auto cumsum(X&&) -> detail::cumsum_check<Axis, X>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
