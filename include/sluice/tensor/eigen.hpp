#pragma once
#include <sluice/tensor/input.hpp>

// Zero-copy exchange with Eigen.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class X>
using matrix_rank_check = check<shape_of<X>::rank == 1 || shape_of<X>::rank == 2,
                                diagnostic::wrong_rank<shape_of<X>, diagnostic::rank_1_or_2>>;

/// Eigen keeps a single column column-major, which is the same layout.
template <class T, index_t Rows, index_t Columns = 1>
using eigen_matrix = Eigen::Matrix<T, static_cast<int>(Rows), static_cast<int>(Columns),
                                   Columns == 1 && Rows != 1 ? Eigen::ColMajor : Eigen::RowMajor>;

}  // namespace detail

/// An `Eigen::Map` of a tensor's or view's memory, with its static extents: a column vector for rank 1,
/// a row-major matrix for rank 2. It borrows, so keep the tensor.
template <detail::in_memory X>
  requires detail::passes<detail::matrix_rank_check<X>>
[[nodiscard]] auto to_eigen(const X& x) {
  constexpr auto known = detail::shape_of<X>::static_extents;
  using matrix = detail::eigen_matrix<detail::value_of<X>, known[0], X::rank == 1 ? 1 : known.back()>;
  using mapped = std::conditional_t<std::is_const_v<typename X::element_type>, const matrix, matrix>;
  return Eigen::Map<mapped>(x.data(), x.extent(0), X::rank == 1 ? 1 : x.extent(1));
}
template <detail::in_memory X>
  requires(!detail::passes<detail::matrix_rank_check<X>>)
auto to_eigen(const X&) -> mistake<detail::matrix_rank_check<X>>;

/// A view of a tensor, a contiguous range or an Eigen object. An Eigen object that is not contiguous and
/// row-major throws `invalid_argument`; `to_tensor` copies one of any layout.
template <class X>
  requires(detail::in_memory<X> || detail::flat_range<X> || detail::eigen_in_memory<X>)
[[nodiscard]] auto borrow(X& x) {
  const auto shape = detail::measure(x);
  auto* values = detail::values_in_place(x);
  if (values == nullptr && shape.size() > 0) {
    detail::fail("borrow: the Eigen object of shape ", shape,
                 " is not contiguous and row-major: copy it with to_tensor");
  }
  return detail::view_of<std::remove_pointer_t<decltype(values)>, detail::input_shape<X>>(values, shape);
}

}  // namespace sluice::inline SLUICE_ABI
