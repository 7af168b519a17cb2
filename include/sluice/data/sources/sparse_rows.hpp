#pragma once
#include <sluice/data/batching/rows.hpp>

// How a source keeps a sparse tensor.
namespace sluice::inline SLUICE_ABI::detail {

/// A sparse tensor laid out so that each row is a view: its indices without the leading coordinate, and
/// where each row begins.
template <class T, std::size_t Rank>
class sparse_rows {
public:
  explicit sparse_rows(sparse_tensor<T, Rank> x)
      : whole_(std::move(x)), row_shape_(drop_axis(whole_.dense_shape(), 0)) {
    auto inner = tensor_access::allocate<index_t>(index_shape<Rank - 1>(whole_.nnz()));
    drop_leading_index<Rank>(indices(), whole_.nnz(), inner.data());
    inner_ = std::move(inner);
    // With far more rows than entries a table would outweigh the data, so rows are searched for instead.
    const index_t rows = whole_.dense_shape()[0];
    if (rows / 4 > whole_.nnz() + 1024) return;
    starts_ = zeros<index_t, dyn>(rows + 1);
    for (index_t entry = 0; entry < whole_.nnz(); ++entry) ++starts_.data()[indices()[to_size(entry) * Rank] + 1];
    for (index_t row = 0; row < rows; ++row) starts_.data()[row + 1] += starts_.data()[row];
  }

  [[nodiscard]] const sparse_tensor<T, Rank>& whole() const { return whole_; }

  friend index_t row_count(const char*, const sparse_rows& x) { return x.whole_.dense_shape()[0]; }
  SLUICE_INLINE friend sparse_tensor_view<T, Rank - 1> row_of(const sparse_rows& x, index_t row) {
    const index_t first = x.start(row);
    return {unchecked{}, x.inner_.data() + (to_size(first) * (Rank - 1)),
            sparse_access::values(x.whole_).data() + first, x.start(row + 1) - first, x.row_shape_};
  }
  friend std::size_t row_bytes(const sparse_rows& x) {
    return to_size(x.whole_.nnz() / std::max<index_t>(x.whole_.dense_shape()[0], 1)) *
           (sizeof(T) + (sizeof(index_t) * (Rank - 1)));
  }
  SLUICE_INLINE friend void prefetch_row(const sparse_rows& x, index_t row, prefetch_target target) {
    if (x.starts_.empty()) return;
    const auto entries = row_of(x, row);
    prefetch_bytes(entries.indices().data(), to_size(entries.indices().size()) * sizeof(index_t), target);
    prefetch_bytes(entries.values().data(), to_size(entries.nnz()) * sizeof(T), target);
  }

private:
  [[nodiscard]] const index_t* indices() const { return sparse_access::indices(whole_).data(); }
  [[nodiscard]] SLUICE_INLINE index_t start(index_t row) const {
    return starts_.empty() ? first_entry_of(indices(), Rank, whole_.nnz(), row) : starts_.data()[row];
  }

  sparse_tensor<T, Rank> whole_;
  extents<Rank - 1> row_shape_;
  tensor<const index_t, dyn, index_t{Rank - 1}> inner_;
  tensor<index_t, dyn> starts_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
