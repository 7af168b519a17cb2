#pragma once
#include <sluice/data/batching/rows.hpp>

// Stacking the leaves that are more than a block of values. A builder has `open(first, rows, pool)`,
// `accepts(row, leaf)`, `put(row, leaf)` and `close(rows)`, and can then be opened again. `row(closed, i)` gives a leaf
// back, and `mismatch(first, other)` says why two cannot be stacked, or nothing.
namespace sluice::inline SLUICE_ABI::detail {

template <class Leaf>
class leaf_builder;

template <untyped Tensor>
class leaf_builder<Tensor> {
public:
  using result = Tensor;

  void open(const auto& x, index_t rows, pool* from) {
    const Tensor first = readable(x);
    extents<Tensor::max_rank + 1> all{rows};
    std::copy(first.shape().begin(), first.shape().end(), all.begin() + 1);
    out_ = any_access::allocate(first.dtype(), std::span(all).first(first.rank() + 1), from);
  }
  [[nodiscard]] bool accepts(index_t, const auto& x) const {
    return is_like(readable(x), out_.dtype(), out_.shape().subspan(1));
  }
  void put(index_t row, const auto& x) const {
    const Tensor values = readable(x);
    any_access::copy(values, out_, row * values.size());
  }
  result close(index_t) { return std::exchange(out_, {}); }

  [[nodiscard]] static Tensor row(const result& closed, index_t i) { return row_of(closed, i); }
  [[nodiscard]] static std::string mismatch(const Tensor& first, const Tensor& other) {
    return is_like(other, first.dtype(), first.shape()) ? ""
                                                        : join("expected ", describe(first), ", got ", describe(other));
  }

private:
  static bool is_like(const Tensor& x, dtype type, std::span<const index_t> shape) {
    return x.dtype() == type && std::equal(x.shape().begin(), x.shape().end(), shape.begin(), shape.end());
  }

  Tensor out_;
};

template <named_tensors Map>
class leaf_builder<Map> {
  using part_builder = leaf_builder<typename Map::mapped_type>;

public:
  using result = Map;

  void open(const Map& first, index_t rows, pool* from) {
    parts_.clear();
    for (const auto& [name, x] : first) parts_[name].open(x, rows, from);
  }
  [[nodiscard]] bool accepts(index_t row, const Map& all) const {
    return std::equal(all.begin(), all.end(), parts_.begin(), parts_.end(), [&](const auto& x, const auto& part) {
      return x.first == part.first && part.second.accepts(row, x.second);
    });
  }
  void put(index_t row, const Map& all) const {
    for (const auto& [name, x] : all) parts_.at(name).put(row, x);
  }
  result close(index_t rows) {
    Map all;
    for (auto& [name, part] : parts_) all.emplace_hint(all.end(), name, part.close(rows));
    return all;
  }

  [[nodiscard]] static Map row(const result& closed, index_t i) { return row_of(closed, i); }
  [[nodiscard]] static std::string mismatch(const Map& first, const Map& other) {
    for (const auto& [name, x] : first) {
      if (!other.contains(name)) return join("expected a tensor named \"", name, '"');
      if (const std::string why = part_builder::mismatch(x, other.at(name)); !why.empty())
        return join(why, " for \"", name, '"');
    }
    return first.size() == other.size() ? "" : join("expected ", first.size(), " tensors, got ", other.size());
  }

private:
  std::map<std::string, part_builder> parts_;
};

/// The number of entries is not known ahead, so the buffers start at the last batch's size and grow.
template <class T, std::size_t Rank>
class leaf_builder<sparse_tensor<T, Rank>> {
public:
  using result = sparse_tensor<T, Rank + 1>;

  void open(const auto&, index_t rows, pool* from) {
    row_extents_.resize(to_size(rows));
    from_ = from;
    used_ = next_row_ = 0;
    extents_ = {};
    grow(std::max<index_t>(capacity_, 16));
  }
  /// Entries are in the order of their rows, so one that is computed again is too late.
  [[nodiscard]] SLUICE_INLINE bool accepts(index_t row, const auto&) const { return row >= next_row_; }
  SLUICE_INLINE void put(index_t row, const auto& x) {
    const index_t count = x.nnz();
    if (used_ + count > capacity_) grow(std::max(2 * capacity_, used_ + count));
    prepend_row(row, sparse_access::indices(x).data(), count, indices_.data() + (to_size(used_) * (Rank + 1)));
    std::copy_n(sparse_access::values(x).data(), count, values_.data() + used_);
    used_ += count;
    next_row_ = row + 1;
    row_extents_[to_size(row)] = x.dense_shape();
    for (std::size_t axis = 0; axis != Rank; ++axis) extents_[axis] = std::max(extents_[axis], x.dense_shape()[axis]);
  }
  result close(index_t rows) {
    return {unchecked{}, alias(std::move(indices_), 0, index_shape<Rank + 1>(used_)),
            alias(std::move(values_), 0, shape<dyn>(used_)), insert_axis(extents_, 0, rows)};
  }

  /// With the row's own extents, in place of the batch's largest.
  [[nodiscard]] sparse_tensor<T, Rank> row(const result& closed, index_t i) const {
    const auto found = row_of(closed, i);
    return {unchecked{}, found.indices(), sparse_access::values(found), row_extents_[to_size(i)]};
  }
  [[nodiscard]] static std::string mismatch(const auto&, const auto&) { return {}; }

private:
  SLUICE_INLINE static void prepend_row(index_t row, const index_t* __restrict in, index_t count,
                                        index_t* __restrict out) {
#pragma GCC unroll 4
    for (index_t entry = 0; entry < count; ++entry, in += Rank, out += Rank + 1) {
      out[0] = row;
      for (std::size_t axis = 0; axis != Rank; ++axis) out[axis + 1] = in[axis];
    }
  }

  SLUICE_NOINLINE void grow(index_t capacity) {
    sparse_draft<T, Rank + 1> larger(capacity, from_);
    std::copy_n(indices_.data(), to_size(used_) * (Rank + 1), larger.indices.data());
    std::move(values_.data(), values_.data() + used_, larger.values.data());
    indices_ = std::move(larger.indices);
    values_ = std::move(larger.values);
    capacity_ = capacity;
  }

  pool* from_ = nullptr;
  tensor<index_t, dyn, index_t{Rank + 1}> indices_;
  tensor<T, dyn> values_;
  index_t used_ = 0;
  index_t capacity_ = 0;
  index_t next_row_ = 0;
  extents<Rank> extents_{};
  std::vector<extents<Rank>> row_extents_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
