#pragma once
#include <sluice/tensor/expr/elementwise.hpp>
#include <sluice/tensor/sparse/sparse_tensor.hpp>

#include <numeric>
#include <vector>

// What can be computed from a sparse tensor.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <class T, std::size_t Rank, class Values>
sparse_tensor<T, Rank> sorted_entries(const char* operation, const index_t* indices, const Values& values,
                                      const extents<Rank>& dense_shape) {
  const auto index = [&](index_t entry) { return indices + (to_size(entry) * Rank); };
  const auto before = [&](index_t a, index_t b) {
    return std::lexicographical_compare(index(a), index(a) + Rank, index(b), index(b) + Rank);
  };
  std::vector<index_t> order(to_size(values.size()));
  std::iota(order.begin(), order.end(), 0);
  if (!std::is_sorted(order.begin(), order.end(), before)) std::sort(order.begin(), order.end(), before);
  sparse_draft<T, Rank> sorted(values.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    std::copy_n(index(order[i]), Rank, sorted.indices.data() + (i * Rank));
    sorted.values.data()[i] = values.data()[order[i]];
  }
  return std::move(sorted).validate(operation, dense_shape);
}

template <class T>
struct scatter_op : kernel {
  T fill;

  template <class Shape>
  void write(const auto&, T* out, const Shape& shape, const auto& indices, const auto& values) const {
    std::fill_n(out, shape.size(), fill);
    const index_t* index = indices.data();
    for (const T& value : values) {
      index_t offset = 0;
      for (const index_t extent : shape.extents()) offset = (offset * extent) + *index++;
      out[offset] = value;
    }
  }
};

template <class X, index_t... Extents>
using dense_shape_for = std::conditional_t<sizeof...(Extents) == 0, dynamic_shape<X::rank>, shape<Extents...>>;

template <class X, class Fill, index_t... Extents>
using to_dense_check = check_all<mixing_check<value_of<X>, Fill>,
                                 same_shape_check<dynamic_shape<X::rank>, dense_shape_for<X, Extents...>>>;

template <class X, class Values>
using new_values_check = check_all<typed_check<Values>, same_shape_check<input_shape<Values>, shape<dyn>>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// A sparse tensor from entries in any order: `reorder<float, 2>(indices, values, {rows, columns})`.
/// A repeated index is still refused.
template <class T, std::size_t Rank, tensor_like Indices = tensor<index_t, dyn, index_t{Rank}>,
          tensor_like Values = tensor<T, dyn>>
  requires detail::passes<detail::sparse_check<Indices, Values, T, Rank>>
[[nodiscard]] sparse_tensor<T, Rank> reorder(Indices&& indices, Values&& values,
                                             detail::dense_shape_argument<Rank> dense_shape) {
  const auto at = detail::readable_as<index_t, detail::index_shape<Rank>>("reorder", indices);
  const auto entries = detail::readable_as<T, shape<dyn>>("reorder", values);
  detail::check_entry_counts("reorder", at.extent(0), entries.size());
  return detail::sorted_entries<T, Rank>("reorder", at.data(), entries, dense_shape.all);
}
template <class T, std::size_t Rank, tensor_like Indices, tensor_like Values>
  requires(!detail::passes<detail::sparse_check<Indices, Values, T, Rank>>)
auto reorder(Indices&&, Values&&, detail::dense_shape_argument<Rank>)
    -> mistake<detail::sparse_check<Indices, Values, T, Rank>>;

/// An expression with `fill` wherever there is no entry. `to_dense<28, 28>(x, 0)` makes the extents static.
template <index_t... Extents, detail::sparse X, detail::scalar Fill>
  requires detail::passes<detail::to_dense_check<X, Fill, Extents...>>
[[nodiscard]] auto to_dense(const X& x, const Fill& fill) {
  using T = detail::value_of<X>;
  (void)detail::checked_size("to_dense", x.dense_shape());
  const detail::dynamic_shape<X::rank> found(detail::unchecked{}, x.dense_shape());
  return detail::make_expression<T>(detail::checked_shape<detail::dense_shape_for<X, Extents...>>("to_dense", found),
                                    detail::scatter_op<T>{{}, detail::scalar_as<T>("to_dense", fill)},
                                    detail::operand(x.indices()), detail::operand(x.values()));
}
template <index_t... Extents, detail::sparse X, detail::scalar Fill>
  requires(!detail::passes<detail::to_dense_check<X, Fill, Extents...>>)
auto to_dense(const X&, const Fill&) -> mistake<detail::to_dense_check<X, Fill, Extents...>>;

/// The entries of `x` with other values, of any type: `with_values(x, log1p(x.values()))`.
template <detail::sparse X, tensor_like Values>
  requires detail::passes<detail::new_values_check<X, Values>>
[[nodiscard]] auto with_values(const X& x, Values&& values) {
  const auto shape = detail::measure(values);
  detail::check_entry_counts("with_values", x.nnz(), shape.size());
  auto made = detail::copy_of(values, detail::scratch());
  const auto indices = [&]() -> tensor<const index_t, dyn, index_t { X::rank }> {
    if constexpr (detail::owning<decltype(x.indices())>) {
      return x.indices();
    } else {
      return detail::materialize(x.indices(), detail::scratch());
    }
  };
  return sparse_tensor<detail::input_value<Values>, X::rank>(detail::unchecked{}, indices(), std::move(made),
                                                             x.dense_shape());
}
template <detail::sparse X, tensor_like Values>
  requires(!detail::passes<detail::new_values_check<X, Values>>)
auto with_values(const X&, Values&&) -> mistake<detail::new_values_check<X, Values>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
