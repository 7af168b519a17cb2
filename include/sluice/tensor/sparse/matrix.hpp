#pragma once
#include <sluice/tensor/sparse/operations.hpp>

// To and from CSR arrays and Eigen's sparse matrices. Only users of the latter pay for <Eigen/SparseCore>.
namespace sluice::inline SLUICE_ABI {

/// Compressed sparse rows: row `r` has the entries from `row_offsets[r]` up to `row_offsets[r + 1]`.
template <class T, class Index = index_t>
struct csr_arrays {
  tensor<Index, dyn> row_offsets;
  tensor<Index, dyn> columns;
  tensor<T, dyn> values;
  std::array<index_t, 2> dense_shape{};
};

namespace detail {

template <class X>
concept sparse_matrix = sparse<X> && plain<X>::rank == 2;

template <class M>
concept eigen_sparse = requires(const M& m) {
  typename M::InnerIterator;
  m.outerIndexPtr();
};

template <class Index>
void check_index_type(const char* operation, index_t nnz, const extents<2>& dense_shape) {
  if (!fits<Index>(std::max({nnz, dense_shape[0], dense_shape[1]}))) {
    fail(operation, ": ", nnz, " entries in the shape ", dense_shape, " do not fit indices of type ",
         type_name<Index>());
  }
}

template <class... Xs>
using vector_check = check_all<typed_check<Xs...>, same_shape_check<input_shape<Xs>, shape<dyn>>...>;

template <class Offsets, class Columns, class Values>
using csr_check = check_all<vector_check<Offsets, Columns, Values>, integer_domain<input_value<Offsets>>,
                            integer_domain<input_value<Columns>>>;

}  // namespace detail

template <detail::whole_number Index = index_t, detail::sparse_matrix X>
[[nodiscard]] csr_arrays<detail::value_of<X>, Index> to_csr(const X& x) {
  detail::check_index_type<Index>("to_csr", x.nnz(), x.dense_shape());
  auto offsets = zeros<Index, dyn>(static_cast<std::uint64_t>(x.dense_shape()[0]) + 1);
  auto columns = detail::tensor_access::allocate<Index>(shape<dyn>(x.nnz()));
  const index_t* index = detail::sparse_access::indices(x).data();
  for (Index& column : columns) {
    ++offsets.data()[*index++ + 1];
    column = static_cast<Index>(*index++);
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return {offsets, columns, x.values().clone(), x.dense_shape()};
}

/// The columns of a row may come in any order, as SciPy allows; a repeated one is refused.
template <tensor_like Offsets, tensor_like Columns, tensor_like Values>
  requires detail::passes<detail::csr_check<Offsets, Columns, Values>>
[[nodiscard]] auto from_csr(Offsets&& row_offsets, Columns&& columns, Values&& values,
                            detail::dense_shape_argument<2> dense_shape) {
  const auto offsets = detail::readable(row_offsets);
  const auto at = detail::readable(columns);
  const auto entries = detail::readable(values);
  const index_t rows = dense_shape.all[0];
  detail::check_entry_counts("from_csr", at.size(), entries.size());
  if (rows < 0 || offsets.size() - 1 != rows)
    detail::fail("from_csr: expected an offset for each of ", rows, " rows and one more, got ", offsets.size());
  const auto offset = [&](index_t row) { return detail::integer(offsets.data()[row]).value; };
  if (offset(0) != 0 || offset(rows) != at.size() || !std::is_sorted(offsets.begin(), offsets.end())) {
    detail::fail("from_csr: expected row offsets that rise from 0 to ", at.size(), ", got ", offset(0), " to ",
                 offset(rows), std::is_sorted(offsets.begin(), offsets.end()) ? "" : " with a fall between");
  }
  const auto indices = detail::tensor_access::allocate<index_t>(detail::index_shape<2>(at.size()));
  for (index_t row = 0; row < rows; ++row) {
    for (index_t entry = offset(row); entry < offset(row + 1); ++entry) {
      indices.data()[2 * entry] = row;
      indices.data()[(2 * entry) + 1] = detail::integer(at.data()[entry]);
    }
  }
  return detail::sorted_entries<detail::input_value<Values>, 2>("from_csr", indices.data(), entries, dense_shape.all);
}
template <tensor_like Offsets, tensor_like Columns, tensor_like Values>
  requires(!detail::passes<detail::csr_check<Offsets, Columns, Values>>)
auto from_csr(Offsets&&, Columns&&, Values&&, detail::dense_shape_argument<2>)
    -> mistake<detail::csr_check<Offsets, Columns, Values>>;

/// A copy as an Eigen sparse matrix of either order: `to_eigen<Eigen::SparseMatrix<float>>(x)`.
template <detail::eigen_sparse Matrix, detail::sparse_matrix X>
  requires std::same_as<typename Matrix::Scalar, detail::value_of<X>>
[[nodiscard]] Matrix to_eigen(const X& x) {
  detail::check_index_type<typename Matrix::StorageIndex>("to_eigen", x.nnz(), x.dense_shape());
  const auto indices = x.indices();
  const auto values = x.values();
  Matrix matrix(x.dense_shape()[0], x.dense_shape()[1]);
  if (x.nnz() == 0) return matrix;
  std::vector<typename Matrix::StorageIndex> counts(detail::to_size(matrix.outerSize()));
  for (index_t entry = 0; entry < x.nnz(); ++entry)
    ++counts[detail::to_size(indices(entry, Matrix::IsRowMajor ? 0 : 1))];
  matrix.reserve(counts);
  for (index_t entry = 0; entry < x.nnz(); ++entry) matrix.insert(indices(entry, 0), indices(entry, 1)) = values(entry);
  matrix.makeCompressed();
  return matrix;
}

/// A copy of an Eigen sparse matrix of either order, stored zeros included.
template <detail::eigen_sparse Matrix>
[[nodiscard]] auto to_sparse_tensor(const Matrix& matrix) {
  detail::sparse_draft<typename Matrix::Scalar, 2> entries(matrix.nonZeros());
  index_t next = 0;
  for (Eigen::Index outer = 0; outer < matrix.outerSize(); ++outer) {
    for (typename Matrix::InnerIterator entry(matrix, outer); entry; ++entry, ++next) {
      entries.indices(next, 0) = entry.row();
      entries.indices(next, 1) = entry.col();
      entries.values(next) = entry.value();
    }
  }
  return detail::sorted_entries<typename Matrix::Scalar, 2>("to_sparse_tensor", entries.indices.data(), entries.values,
                                                            {matrix.rows(), matrix.cols()});
}

}  // namespace sluice::inline SLUICE_ABI
