#pragma once
#include <sluice/tensor/eigen.hpp>
#include <sluice/tensor/expr/elementwise.hpp>
#include <sluice/tensor/ops/transpose.hpp>

// The matrix product, which Eigen computes.
namespace sluice {
namespace detail {

template <class T, int Order>
using dynamic_map = Eigen::Map<const Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Order>>;

template <class T, int OrderA, int OrderB>
SLUICE_NOINLINE void multiply_matrices(T* out, const dynamic_map<T, OrderA>& a, const dynamic_map<T, OrderB>& b) {
  Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>> product(out, a.rows(), b.cols());
  product.setZero();
  eigen::add_product(product, a, b);
}

/// Computed whole, since the rounding of a value depends on the block that it falls in.
struct matmul_op : kernel {
  template <class T, class A, class B>
  static void write(const auto&, T* out, const auto&, const A& a, const B& b) {
    const index_t rows = A::rank == 1 ? 1 : a.extent(0);
    const index_t depth = b.extent(0);
    const index_t columns = B::rank == 1 ? 1 : b.extent(1);
    const auto left = stored(a);
    const auto right = stored(b);
    multiply_matrices(out, dynamic_map<T, order<A>>(left.data(), rows, depth),
                      dynamic_map<T, order<B>>(right.data(), depth, columns));
  }

private:
  // A transposed matrix is read where it lies, as column-major.
  template <class X>
  static constexpr int order =
      requires { requires std::same_as<typename X::op_type, transpose_op<>>; } ? Eigen::ColMajor : Eigen::RowMajor;

  template <class X>
  static auto stored(const X& x) {
    if constexpr (order<X> == Eigen::ColMajor) {
      return readable(hana::at_c<0>(x.operands));
    } else {
      return readable(x);
    }
  }
};

template <std::size_t A, std::size_t B>
constexpr bool inner_extents_agree(const extents<A>& a, const extents<B>& b) {
  return A > 0 && B > 0 && may_equal(a.back(), b.front());
}

template <std::size_t A, std::size_t B>
constexpr extents<A + B - 2> product_extents([[maybe_unused]] const extents<A>& a,
                                             [[maybe_unused]] const extents<B>& b) {
  extents<A + B - 2> all{};
  if constexpr (A == 2) all.front() = a.front();
  if constexpr (B == 2) all.back() = b.back();
  return all;
}

template <class A, class B>
using matmul_check =
    check_all<typed_check<A, B>, matrix_rank_check<checked_tensor_t<A>>, matrix_rank_check<checked_tensor_t<B>>,
              same_type_check<input_value<A>, input_value<B>>, number_domain<input_value<A>>,
              check<inner_extents_agree(input_shape<A>::static_extents, input_shape<B>::static_extents),
                    diagnostic::inner_extents_differ<input_shape<A>, input_shape<B>>>>;

}  // namespace detail

/// The matrix product. As in NumPy a vector is a row on the left and a column on the right, and its axis
/// is left out of the result.
template <tensor_like A, tensor_like B>
  requires detail::passes<detail::matmul_check<A, B>>
[[nodiscard]] auto matmul(A&& a, B&& b) {
  auto left = detail::operand(std::forward<A>(a));
  auto right = detail::operand(std::forward<B>(b));
  if (!detail::inner_extents_agree(left.shape().extents(), right.shape().extents())) {
    detail::fail("matmul: the inner extents of ", left.shape(), " and ", right.shape(), " differ");
  }
  using result = detail::shape_with<detail::product_extents(detail::input_shape<A>::static_extents,
                                                            detail::input_shape<B>::static_extents)>;
  const result shape(detail::unchecked{}, detail::product_extents(left.shape().extents(), right.shape().extents()));
  return detail::make_expression<detail::input_value<A>>(shape, detail::matmul_op{}, std::move(left), std::move(right));
}
template <tensor_like A, tensor_like B>
  requires(!detail::passes<detail::matmul_check<A, B>>)
auto matmul(A&&, B&&) -> detail::matmul_check<A, B>;

}  // namespace sluice
