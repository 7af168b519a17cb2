#include "support/test.hpp"

#include <Eigen/SparseCore>

namespace {

using sparse_matrix = sl::sparse_tensor<float, 2>;

sparse_matrix gappy() { return {{{0, 2}, {2, 0}, {2, 1}}, {1, 0, 3}, {4, 3}}; }

}  // namespace

TEST_CASE("a sparse tensor is validated once, and the error names the entry") {
  CHECK_FAILS("invalid_argument: *entry 1 has the index [4, 0], outside the shape [4, 3]",
              sparse_matrix({{0, 0}, {4, 0}}, {1, 2}, {4, 3}));
  CHECK_FAILS("invalid_argument: *entry 0 has the index [-1, 0], outside*",
              sparse_matrix({{-1, 0}, {0, 0}}, {1, 2}, {4, 3}));
  CHECK_FAILS("invalid_argument: *entry 1 repeats the index [0, 1]", sparse_matrix({{0, 1}, {0, 1}}, {1, 2}, {4, 3}));
  CHECK_FAILS("invalid_argument: *entry 1 *out of order*reorder", sparse_matrix({{0, 2}, {0, 1}}, {1, 2}, {4, 3}));
  CHECK_SHOWS("sparse[4, 3]{[0, 1]: 2, [0, 2]: 1}", sl::reorder<float, 2>({{0, 2}, {0, 1}}, {1, 2}, {4, 3}));

  const sl::tensor<index_t, dyn, 1> indices{{1}};
  const sl::sparse_tensor<float, 1> kept(indices, {5}, {2});
  indices(0, 0) = 99;
  CHECK_SHOWS("sparse[2]{[1]: 5}", kept);
}

TEST_CASE("to_dense tells absent from zero") {
  CHECK_SHOWS("[[-1, -1, 1], [-1, -1, -1], [0, 3, -1], [-1, -1, -1]]", sl::to_dense(gappy(), -1));
  CHECK_FAILS("invalid_argument: to_dense: expected the shape [4, 4], got [4, 3]", sl::to_dense<4, 4>(gappy(), 0));
}

TEST_CASE("CSR arrays and Eigen's matrices convert both ways") {
  const auto csr = sl::to_csr<int>(gappy());
  CHECK_SHOWS("([0, 1, 1, 3, 3], [2, 0, 1], [1, 0, 3])", std::tuple(csr.row_offsets, csr.columns, csr.values));
  CHECK_SHOWS(to_string(gappy()),
              sl::from_csr(csr.row_offsets, std::vector{2, 1, 0}, std::vector{1.f, 3.f, 0.f}, {4, 3}));
  CHECK_FAILS("invalid_argument: from_csr: *offsets*",
              sl::from_csr(std::vector{0, 5, 3}, csr.columns, csr.values, {2, 3}));
  CHECK_FAILS("invalid_argument: to_csr: *int8", sl::to_csr<std::int8_t>(sparse_matrix({}, {}, {1, 300})));

  const auto columns = sl::to_eigen<Eigen::SparseMatrix<float>>(gappy());
  CHECK(columns.coeff(2, 1) == 3);
  CHECK_SHOWS(to_string(gappy()), sl::to_sparse_tensor(columns));
  CHECK_SHOWS(to_string(gappy()),
              sl::to_sparse_tensor(sl::to_eigen<Eigen::SparseMatrix<float, Eigen::RowMajor>>(gappy())));
}

TEST_CASE("a sparse dataset with another name still has its tensor") {
  const sl::sparse_output_slices_dataset rows(sl::sparse_tensor<float, 2>({{0, 2}}, {1.5f}, {3, 4}));
  const auto renamed = rows.with_name("mine");
  CHECK((renamed.name() == "mine" && renamed.tensor().nnz() == 1));
}
