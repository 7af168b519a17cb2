#pragma once
#include <sluice/tensor/expr/elementwise.hpp>
#include <sluice/tensor/ops/labels.hpp>
#include <sluice/tensor/ops/transpose.hpp>

// The product of two tensors with labelled axes, as a loop of Eigen's matrix products. The labels that the result lacks
// are the depth. Operands are read where they lie if their layout allows, and are otherwise put in order first.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <class T, int Order>
using dynamic_matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Order>;
template <class Matrix>
using strided_map = Eigen::Map<Matrix, Eigen::Unaligned, Eigen::OuterStride<>>;

/// Flattened, because Eigen's `aligned_malloc` and `aligned_free` follow the flags but have one name. A linker could
/// pair one build's with another's. Its kernels stay out of line, and have their packet sizes in their names.
template <class Product, class A, class B>
SLUICE_FLATTEN SLUICE_NOINLINE void multiply_matrices(Product product, const A& a, const B& b) {
  if (product.outerStride() == product.innerSize()) {
    std::fill_n(product.data(), product.size(), typename Product::Scalar{0});  // Far faster than a short row at a time.
  } else {
    product.setZero();
  }
  eigen::add_product(product, a, b);
}

/// For one row, or a tiny matrix, where Eigen's kernel spends longer on packing than on multiplying. It is out of line
/// so that a shape is always rounded alike.
template <index_t Depth, index_t Columns, class T>
SLUICE_NOINLINE void multiply_rows(const T* __restrict a, const T* __restrict b, T* __restrict out, index_t rows) {
  for (index_t row = 0; row < rows; ++row, a += Depth, out += Columns) {
    std::array<T, to_size(Columns)> sums{};
    for (index_t i = 0; i < Depth; ++i) {
      for (index_t column = 0; column < Columns; ++column) sums.data()[column] += a[i] * b[(i * Columns) + column];
    }
    for (index_t column = 0; column < Columns; ++column) out[column] = sums.data()[column];
  }
}

/// The labels that serve as the rows or columns of an operand's matrices: the last run of those that are its own, as
/// far as they are neighbours in both it and the result.
constexpr axis_labels own_run(const axis_labels& labels, const axis_labels& other, const axis_labels& result) {
  const axis_labels own = result.without(other);
  axis_labels run;
  for (std::size_t i = own.size; i-- > 0;) {
    const axis_labels longer = (axis_labels{} += own.chars[i]) + run;
    if (!labels.has_run(longer) || !result.has_run(longer)) break;
    run = longer;
  }
  return run;
}

/// The order in which an operand is read: its own, if each of its matrices has neighbours along one side.
constexpr axis_labels matrix_order(const axis_labels& labels, const axis_labels& other, const axis_labels& result,
                                   const axis_labels& depth) {
  const bool serves = labels.has_run(depth) && (own_run(labels, other, result) + depth).has(labels.back());
  return serves ? labels : result.among(labels) + depth;
}

/// Row-major values with these labels, as matrices whose rows and columns are runs of them.
template <axis_labels Labels, axis_labels Rows, axis_labels Columns, class T>
class matrices {
  static constexpr bool is_row_major = !Rows.has(Labels.back());
  using matrix = dynamic_matrix<std::remove_const_t<T>, is_row_major ? Eigen::RowMajor : Eigen::ColMajor>;

public:
  matrices(T* values, const extents<Labels.size>& all) : values_(values), all_(all), strides_(strides_of(all)) {}

  /// The matrix at these positions on the axes `Loops`, which it need not all have.
  template <axis_labels Loops>
  [[nodiscard]] auto at(const extents<Loops.size>& index) const {
    constexpr axis_labels own = Loops.among(Labels);
    constexpr axis_labels outer = is_row_major ? Rows : Columns;
    const index_t rows = product_of(pick_axes<label_places<Rows, Labels>>(all_));
    const index_t columns = product_of(pick_axes<label_places<Columns, Labels>>(all_));
    index_t stride = is_row_major ? columns : rows;
    if constexpr (outer.size > 0) stride = strides_[Labels.place(outer.back())];
    const index_t offset =
        offset_by(pick_axes<label_places<own, Loops>>(index), pick_axes<label_places<own, Labels>>(strides_));
    return strided_map<std::conditional_t<std::is_const_v<T>, const matrix, matrix>>(values_ + offset, rows, columns,
                                                                                     Eigen::OuterStride<>(stride));
  }

private:
  T* values_;
  extents<Labels.size> all_;
  extents<Labels.size> strides_;
};

/// Computed whole, since the rounding of a value depends on the block that it falls in.
template <axis_labels A, axis_labels B, axis_labels Result>
struct product_op : kernel {
  static constexpr axis_labels depth = A.without(Result);
  static constexpr axis_labels rows = own_run(A, B, Result);
  static constexpr axis_labels columns = own_run(B, A, Result);
  static constexpr axis_labels loops = Result.without(rows + columns);

  template <class T, class X, class Y>
  static void write(const auto&, T* out, const auto& shape, const X& a, const Y& b) {
    const auto left_values = readable(a);
    const auto right_values = readable(b);
    if (a.empty()) return void(std::fill_n(out, shape.size(), T{0}));
    if constexpr (Y::rank == 2 && shape_of<Y>::dynamic_rank == 0 && depth.size == 1 && columns.size == 1 &&
                  A.back() == depth.back() && B.back() == Result.back() && loops.size == 0) {
      constexpr auto known = shape_of<Y>::static_extents;
      if constexpr (known[1] * index_t{sizeof(T)} <= 512 && (rows.size == 0 || known[0] * known[1] <= 16)) {
        return multiply_rows<known[0], known[1]>(left_values.data(), right_values.data(), out, a.size() / known[0]);
      }
    }
    const matrices<A, rows, depth, const T> left(left_values.data(), a.shape().extents());
    const matrices<B, depth, columns, const T> right(right_values.data(), b.shape().extents());
    const matrices<Result, rows, columns, T> products(out, shape.extents());
    for_each_index(pick_axes<label_places<loops, Result>>(shape.extents()), filled_extents<loops.size>(1),
                   [&](const extents<loops.size>& index) {
                     multiply_matrices(products.template at<loops>(index), left.template at<loops>(index),
                                       right.template at<loops>(index));
                   });
  }
};

/// No list repeats a label, and each label is in at least two. The depth has one, and so do the rows and columns
/// together unless the result has none.
template <axis_labels A, axis_labels B, axis_labels Result, class X, class Y>
auto make_product(X a, Y b) {
  if constexpr (transposed<X>) {
    return make_product<A.at(X::op_type::places), B, Result>(hana::at_c<0>(std::move(a.operands)), std::move(b));
  } else if constexpr (transposed<Y>) {
    return make_product<A, B.at(Y::op_type::places), Result>(std::move(a), hana::at_c<0>(std::move(b.operands)));
  } else if constexpr (A.has(Result.back()) && B.has(Result.back())) {
    constexpr axis_labels computed = Result.among(A).among(B) + Result.without(B) + Result.without(A);
    return make_transpose<label_places<Result, computed>>(make_product<A, B, computed>(std::move(a), std::move(b)));
  } else if constexpr (A.has(Result.back())) {
    return make_product<B, A, Result>(std::move(b), std::move(a));
  } else {
    constexpr axis_labels left = matrix_order(A, B, Result, A.without(Result));
    constexpr axis_labels right = matrix_order(B, A, Result, A.without(Result));
    const auto shape = labelled_shape<Result, A + B>(join_shapes(a.shape(), b.shape()));
    return make_expression<value_of<X>>(shape, product_op<left, right, Result>{},
                                        reorder_axes<label_places<left, A>>(std::move(a)),
                                        reorder_axes<label_places<right, B>>(std::move(b)));
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
