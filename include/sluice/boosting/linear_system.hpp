#pragma once
#include <sluice/core/instruction_set.hpp>
#include <sluice/tensor.hpp>

// Solves a small linear system that may be singular. It is Eigen's `FullPivLU`, but on the caller's memory: how Eigen
// allocates its own follows the compiler's flags, under names that do not.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// Replaces `b` by a solution of `a x = b`, and spoils `a`, which is row-major. A pivot up to `tolerance` times the
/// largest counts as 0, and so does its unknown. `swaps` has room for `n` values.
template <std::floating_point T>
void solve_in_place(T* a, T* b, index_t n, T tolerance, index_t* swaps) {
  Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>> m(a, n, n);
  Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, 1>> x(b, n);
  index_t done = 0;
  T largest = 0;
  for (; done < n; ++done) {
    Eigen::Index row = 0;
    Eigen::Index column = 0;
    const T pivot = m.bottomRightCorner(n - done, n - done).cwiseAbs().maxCoeff(&row, &column);
    if (pivot == 0) break;
    largest = std::max(largest, pivot);
    swaps[done] = done + column;
    m.row(done).swap(m.row(done + row));
    m.col(done).swap(m.col(done + column));
    std::swap(x(done), x(done + row));
    const index_t rest = n - done - 1;
    for (index_t below = done + 1; below < n; ++below) {
      const T factor = m(below, done) / m(done, done);
      m.row(below).tail(rest) -= factor * m.row(done).tail(rest);
      x(below) -= factor * x(done);
    }
  }
  index_t rank = 0;
  for (index_t i = 0; i < done; ++i) rank += std::abs(m(i, i)) > tolerance * largest ? 1 : 0;
  x.tail(n - rank).setZero();
  for (index_t i = rank; i-- > 0;)
    x(i) = (x(i) - m.row(i).segment(i + 1, rank - i - 1).dot(x.segment(i + 1, rank - i - 1))) / m(i, i);
  while (done-- > 0) std::swap(x(done), x(swaps[done]));
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
