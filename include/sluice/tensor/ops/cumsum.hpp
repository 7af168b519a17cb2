#pragma once
#include <sluice/tensor/ops/reduction.hpp>

// Running sums along an axis.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <std::size_t Axis>
struct cumsum_op : line_kernel<Axis> {
  template <class T, class Shape, class X>
  SLUICE_INLINE static void write(const region<Shape::rank>& part, T* out, const Shape&, const X& x) {
    const axis_split split(part.count, Axis);
    // Values that are in memory are read from there, since a load that follows a partial store must wait for it.
    const T* in = out;
    if constexpr (in_memory<X>) in = part.count == x.shape().extents() ? x.data() : out;
    if (in == out) write_region(x, part, out);
    const add_op add;
    const index_t size = split.length * split.inner;
    for (index_t line = 0; line < split.outer; ++line, in += size, out += size) {
      if (split.inner == 1) {
        T total = out[0] = in[0];
        SLUICE_UNROLL
        for (index_t i = 1; i < split.length; ++i) out[i] = total = add(total, in[i]);
      } else {
        accumulate_rows(in, out, split);
      }
    }
  }

private:
  /// A few rows at a time, so that the running sums stay in registers and memory is read nearly in order.
  template <class T>
  SLUICE_INLINE static void accumulate_rows(const T* in, T* out, const axis_split& split) {
    constexpr index_t band = 16;
    const index_t width = split.inner;
    for (index_t first = 0; first < split.length; first += band) {
      const index_t end = std::min(first + band, split.length);
      const auto add_down = [&](index_t column, auto lanes) SLUICE_INLINE_LAMBDA {
        auto total = load_packet(first == 0 ? in + column : out + ((first - 1) * width) + column, lanes);
        if (first == 0) store_packet(out + column, total, lanes);
        for (index_t row = std::max<index_t>(first, 1); row < end; ++row) {
          total = add_op::packets(total, load_packet(in + (row * width) + column, lanes));
          store_packet(out + (row * width) + column, total, lanes);
        }
      };
      if constexpr (packable<T>) {
        for_each_whole_packet<max_lanes<T>>(0, width, add_down);
      } else {
        for (index_t i = first * width; i < end * width; ++i) out[i] = i < width ? in[i] : out[i - width] + in[i];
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
auto cumsum(X&&) -> mistake<detail::cumsum_check<Axis, X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
