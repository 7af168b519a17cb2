#pragma once
#include <sluice/tensor/ops/math.hpp>

// The loops behind reductions. Their order depends on indices only, never on addresses, and long sums
// are split in halves, which keeps the rounding error near log n.
namespace sluice::detail {

/// Folds `count` values, at least one.
template <class Op, class Out, class T>
Out fold_run(const T* values, index_t count) {
  const Op op;
  index_t done = 1;
  auto total = static_cast<Out>(values[0]);  // NOLINT(bugprone-signed-char-misuse): int8 is a number here
  if constexpr (std::floating_point<T>) {
    if (count > 512) {
      const index_t half = ceil_div(count, 512) * 256;
      return op(fold_run<Op, Out>(values, half), fold_run<Op, Out>(values + half, count - half));
    }
  }
  if constexpr (has_packets<T>) {
    constexpr index_t step = 2 * lanes<T>;
    if (count >= step) {
      auto even = load_packet(values);
      auto odd = load_packet(values + lanes<T>);
      for (done = step; done + step <= count; done += step) {
        even = op.packets(even, load_packet(values + done));
        odd = op.packets(odd, load_packet(values + done + lanes<T>));
      }
      std::array<T, to_size(lanes<T>)> partial;
      simd::pstoreu(partial.data(), op.packets(even, odd));
      total = partial[0];
      for (std::size_t lane = 1; lane < partial.size(); ++lane) total = op(total, partial[lane]);
    }
  }
  for (; done < count; ++done) total = op(total, static_cast<Out>(values[done]));
  return total;
}

template <class Op, class Out, class T>
void fold_into(Out* out, const T* row, index_t width) {
  if constexpr (has_packets<T>) {
    const shape<dyn> line(unchecked{}, {width});
    write_values(
        make_expression<T>(line, Op{}, tensor_view<const T, dyn>(out, line), tensor_view<const T, dyn>(row, line)),
        out);
  } else {
    for (index_t i = 0; i < width; ++i) out[i] = Op{}(out[i], static_cast<Out>(row[i]));
  }
}

/// Folds `count` rows, at least one, of `width` values into one row.
template <class Op, class Out, class T>
void fold_rows(Out* out, const T* rows, index_t count, index_t width) {
  if (width == 1) {
    *out = fold_run<Op, Out>(rows, count);
  } else if (std::floating_point<T> && count > 64) {
    const auto [owner, rest] = allocate<Out>(width, scratch());
    fold_rows<Op>(out, rows, count / 2, width);
    fold_rows<Op>(rest, rows + (count / 2 * width), count - (count / 2), width);
    fold_into<Op>(out, static_cast<const Out*>(rest), width);
  } else {
    for (index_t i = 0; i < width; ++i) out[i] = static_cast<Out>(rows[i]);  // NOLINT(bugprone-signed-char-misuse)
    for (index_t row = 1; row < count; ++row) fold_into<Op>(out, rows + (row * width), width);
  }
}

}  // namespace sluice::detail
