#pragma once
#include <sluice/tensor/expr/fold.hpp>

namespace sluice {
namespace detail {

template <std::size_t Axis, bool Log>
struct softmax_op : kernel {
  template <class T, class Shape>
  SLUICE_NOINLINE static void write(T* out, const Shape& shape, const auto& x) {
    if (shape.size() == 0) return;
    const auto in = readable(x);
    const axis_split split(shape.extents(), Axis);
    const index_t step = split.length * split.inner;
    if (split.inner == 1) {
      for (index_t at = 0; at < shape.size(); at += step) {
        T statistic{};
        normalize(borrow<dyn>(out + at, step), borrow<dyn>(in.data() + at, step), borrow<>(&statistic));
      }
    } else {
      const auto statistics = tensor_access::allocate<T>(sluice::shape<dyn>(split.inner), scratch());
      for (index_t at = 0; at < shape.size(); at += step) {
        normalize(borrow<dyn, dyn>(out + at, split.length, split.inner),
                  borrow<dyn, dyn>(in.data() + at, split.length, split.inner), tensor_view<T, dyn>(statistics));
      }
    }
  }

private:
  /// Along axis 0. `statistic` holds the largest value, which keeps `exp` finite, and then the sum.
  static void normalize(auto out, auto in, auto statistic) {
    const index_t length = in.extent(0);
    fold_rows<maximum_op>(statistic.data(), in.data(), length, statistic.size());
    if constexpr (Log) {
      write_values(in - statistic, out.data());
      fold_rows<add_op>(statistic.data(), readable(sluice::exp(out)).data(), length, statistic.size());
      for (auto& total : statistic) total = sluice::log(total);
      write_values(out - statistic, out.data());
    } else {
      write_values(sluice::exp(in - statistic), out.data());
      fold_rows<add_op>(statistic.data(), read_only_view(out).data(), length, statistic.size());
      write_values(out / statistic, out.data());
    }
  }
};

template <int Axis, class X>
using softmax_check = check_all<input_axis_check<Axis, X>, floating_domain<input_value<X>>>;

template <int Axis, bool Log, class X>
SLUICE_INLINE auto make_softmax(X x) {
  const auto shape = x.shape();
  return make_expression<value_of<X>>(shape, softmax_op<axis_in<Axis, shape_of<X>>, Log>{}, std::move(x));
}

}  // namespace detail

/// `exp(x)` over its sum along an axis, by default the last.
template <int Axis = -1, tensor_like X>
  requires detail::passes<detail::softmax_check<Axis, X>>
[[nodiscard]] auto softmax(X&& x) {
  return detail::make_softmax<Axis, false>(detail::operand(std::forward<X>(x)));
}
template <int Axis = -1, tensor_like X>
  requires(!detail::passes<detail::softmax_check<Axis, X>>)
auto softmax(X&&) -> detail::softmax_check<Axis, X>;

/// The logarithm of `softmax`, without its underflow.
template <int Axis = -1, tensor_like X>
  requires detail::passes<detail::softmax_check<Axis, X>>
[[nodiscard]] auto log_softmax(X&& x) {
  return detail::make_softmax<Axis, true>(detail::operand(std::forward<X>(x)));
}
template <int Axis = -1, tensor_like X>
  requires(!detail::passes<detail::softmax_check<Axis, X>>)
auto log_softmax(X&&) -> detail::softmax_check<Axis, X>;

}  // namespace sluice
