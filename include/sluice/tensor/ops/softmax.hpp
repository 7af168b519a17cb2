#pragma once
#include <sluice/tensor/ops/reduce.hpp>

// Scores as probabilities, or as their logarithms.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <std::size_t Axis, bool Log>
struct softmax_op : line_kernel<Axis> {
  template <class T, class Shape>
  SLUICE_INLINE static void write(const region<Shape::rank>& part, T* out, const Shape&, const auto& x) {
    write_region(x, part, out);
    const axis_split split(part.count, Axis);
    if constexpr (Axis + 1 == Shape::rank) {
      split.length < partial_results ? normalize_short_rows(out, split.outer, split.length)
                                     : normalize_rows(out, split);
    } else {
      normalize_columns(out, split);
    }
  }

private:
  /// The same steps as `normalize`, but each for many rows, so that `exp` gets whole packets.
  template <class T>
  SLUICE_INLINE static void normalize_short_rows(T* values, index_t rows, index_t length) {
    constexpr index_t band = 64;
    std::array<T, band> statistics;
    std::array<T, Log ? band * partial_results : 0> exponentials;
    for (; rows > 0; rows -= band, values += rows > 0 ? band * length : 0) {
      const index_t count = std::min(band, rows);
      const auto update = [&](auto op) SLUICE_INLINE_LAMBDA {
        for (index_t row = 0; row < count; ++row) {
          for (T& each : std::span(values + (row * length), to_size(length))) each = op(each, statistics[to_size(row)]);
        }
      };
      fold_short_lines<maximum_op>(values, count, length, statistics.data());
      update(subtract_op{});
      T* const raised = Log ? exponentials.data() : values;
      write_values(sluice::exp(borrow<dyn>(values, count * length)), raised);
      fold_short_lines<add_op>(raised, count, length, statistics.data());
      if constexpr (Log) write_values(sluice::log(borrow<dyn>(statistics.data(), count)), statistics.data());
      update(std::conditional_t<Log, subtract_op, divide_op>{});
    }
  }

  template <class T>
  SLUICE_NOINLINE static void normalize_rows(T* values, const axis_split& split) {
    for (index_t row = 0; row < split.outer; ++row) {
      T statistic{};
      normalize(borrow<dyn>(values + (row * split.length), split.length), borrow<>(&statistic));
    }
  }
  template <class T>
  SLUICE_NOINLINE static void normalize_columns(T* values, const axis_split& split) {
    scratch_space space;
    const auto statistics = borrow<dyn>(space.take<T>(split.inner), split.inner);
    for (index_t i = 0; i < split.outer; ++i) {
      normalize(borrow<dyn, dyn>(values + (i * split.length * split.inner), split.length, split.inner), statistics);
    }
  }

  /// In place, along axis 0. `statistic` holds the largest value, which keeps `exp` finite, and then the sum.
  static void normalize(auto x, auto statistic) {
    write_values(operand(max<0>(x)), statistic.data());
    if constexpr (Log) {
      write_values(x - statistic, x.data());
      write_values(operand(sluice::log(sum<0>(sluice::exp(x)))), statistic.data());
      write_values(x - statistic, x.data());
    } else {
      write_values(sluice::exp(x - statistic), x.data());
      write_values(operand(sum<0>(x)), statistic.data());
      write_values(x / statistic, x.data());
    }
  }
};

template <index_t Axis, class X>
using softmax_check = check_all<input_axis_check<Axis, X>, floating_domain<input_value<X>>>;

template <index_t Axis, bool Log, class X>
SLUICE_INLINE auto make_softmax(X x) {
  const auto shape = x.shape();
  return make_expression<value_of<X>>(shape, softmax_op<axis_in<Axis, shape_of<X>>, Log>{}, std::move(x));
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// `exp(x)` over its sum along an axis, by default the last.
template <index_t Axis = -1, tensor_like X>
  requires detail::passes<detail::softmax_check<Axis, X>>
[[nodiscard]] auto softmax(X&& x) {
  return detail::make_softmax<Axis, false>(detail::operand(std::forward<X>(x)));
}
template <index_t Axis = -1, tensor_like X>
  requires(!detail::passes<detail::softmax_check<Axis, X>>)
auto softmax(X&&) -> mistake<detail::softmax_check<Axis, X>>;

/// The logarithm of `softmax`, without its underflow.
template <index_t Axis = -1, tensor_like X>
  requires detail::passes<detail::softmax_check<Axis, X>>
[[nodiscard]] auto log_softmax(X&& x) {
  return detail::make_softmax<Axis, true>(detail::operand(std::forward<X>(x)));
}
template <index_t Axis = -1, tensor_like X>
  requires(!detail::passes<detail::softmax_check<Axis, X>>)
auto log_softmax(X&&) -> mistake<detail::softmax_check<Axis, X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
