#pragma once
#include <sluice/core/record.hpp>
#include <sluice/tensor/ops/gather.hpp>
#include <sluice/tensor/ops/operators.hpp>
#include <sluice/tensor/ops/slice.hpp>

// The order of the values along an axis. NaN counts as the largest, and equal values keep their order.
namespace sluice::inline SLUICE_ABI {

struct argsort_options {
  bool descending = false;
};

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <class T>
struct placed_value {
  T value;
  index_t position;
};

/// Puts the first `wanted` of a line in order.
template <class T>
void sort_line(std::span<placed_value<T>> line, index_t wanted, bool descending) {
  const auto before = [descending](const placed_value<T>& a, const placed_value<T>& b) {
    const auto less = [](T x, T y) { return x < y || (not_equal_op{}(y, y) && equal_op{}(x, x)); };
    if (less(a.value, b.value)) return !descending;
    return less(b.value, a.value) ? descending : a.position < b.position;
  };
  if (wanted < std::ssize(line) / 4) {
    std::partial_sort(line.begin(), line.begin() + wanted, line.end(), before);
  } else {
    std::sort(line.begin(), line.end(), before);
  }
}

/// The first positions in order, as many as the result's extent.
template <std::size_t Axis>
struct order_op : line_kernel<Axis> {
  bool descending;

  template <class X, std::size_t Rank = X::rank>
  // NOLINTNEXTLINE(readability-non-const-parameter): it is written through a view
  void write(const region<X::rank>& part, index_t* out, const auto&, const X& x) const {
    const index_t length = x.shape().extents()[Axis];
    scratch_space space;
    const auto values =
        read_stored(x, request_for<Rank>({part.start, replace_extent(part.count, Axis, length)}), space);
    const std::span line(space.take<placed_value<value_of<X>>>(length), to_size(length));
    const strided<index_t, Rank> positions{out, strides_of(part.count)};
    for_each_index(replace_extent(part.count, Axis, 1), filled_extents<Rank>(1), [&](const extents<Rank>& index) {
      for (index_t i = 0; i < length; ++i) line[to_size(i)] = {*values.from(index).from(Axis, i).data, i};
      sort_line(line, part.count[Axis], descending);
      for (index_t i = 0; i < part.count[Axis]; ++i)
        *positions.from(index).from(Axis, i).data = line[to_size(i)].position;
    });
  }
};

template <index_t Axis, class X>
using sorting_check = check_all<input_axis_check<Axis, X>, number_domain<input_value<X>>>;

template <index_t Axis, index_t Count, class X>
using top_k_check = check_all<sorting_check<Axis, X>, slice_check<Axis, Count, X>>;

template <index_t Axis, index_t Count, class X>
auto find_top_k(const X& x, index_t count) {
  constexpr std::size_t place = axis_in<Axis, input_shape<X>>;
  const auto values = readable(x);
  if (count < 0 || count > values.extent(place))
    fail("top_k: cannot take ", count, " values on axis ", place, " of ", values.shape());
  const auto indices = materialize(make_expression<index_t>(resize_shape<place, Count>(values.shape(), count),
                                                            order_op<place>{{}, true}, read_only_view(values)));
  return record{"values"_f = materialize(take_along<index_t{place}>(read_only_view(values), indices)),
                "indices"_f = indices};
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// The positions that would sort each line along an axis, by default the last.
template <index_t Axis = -1, tensor_like X>
  requires detail::passes<detail::sorting_check<Axis, X>>
[[nodiscard]] auto argsort(X&& x, const argsort_options& options = {}) {
  auto in = detail::operand(std::forward<X>(x));
  const auto same = in.shape();
  using op = detail::order_op<detail::axis_in<Axis, detail::input_shape<X>>>;
  return detail::make_expression<index_t>(same, op{{}, options.descending}, std::move(in));
}
template <index_t Axis = -1, tensor_like X>
  requires(!detail::passes<detail::sorting_check<Axis, X>>)
auto argsort(X&&, const argsort_options& = {}) -> detail::sorting_check<Axis, X>;

/// A record of the `count` largest `"values"` along an axis, largest first, and their `"indices"`. It is computed at
/// once.
template <index_t Axis = -1, tensor_like X>
  requires detail::passes<detail::sorting_check<Axis, X>>
[[nodiscard]] auto top_k(const X& x, detail::integer count) {
  return detail::find_top_k<Axis, dyn>(x, count);
}
template <index_t Axis = -1, tensor_like X>
  requires(!detail::passes<detail::sorting_check<Axis, X>>)
auto top_k(const X&, detail::integer) -> detail::sorting_check<Axis, X>;

/// With a static count, which the results' types keep: `top_k<5>(scores)`.
template <index_t Count, index_t Axis = -1, tensor_like X>
  requires detail::passes<detail::top_k_check<Axis, Count, X>>
[[nodiscard]] auto top_k(const X& x) {
  return detail::find_top_k<Axis, Count>(x, Count);
}
template <index_t Count, index_t Axis = -1, tensor_like X>
  requires(!detail::passes<detail::top_k_check<Axis, Count, X>>)
auto top_k(const X&) -> detail::top_k_check<Axis, Count, X>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
