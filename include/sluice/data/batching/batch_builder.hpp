#pragma once
#include <sluice/data/batching/rows.hpp>

// Stacking items on a new axis 0. The builder of one leaf has `open(first, rows, pool)`, `accepts(leaf)`,
// `put(row, leaf)`, `close(rows)` and, if it may not accept one, `mismatch(leaf)`. It can be opened again.
// Unless the leaf is sparse, different threads may `put` different rows.
namespace sluice::detail {

/// For a leaf without axes.
template <class Leaf>
class leaf_builder {
public:
  using result = tensor<Leaf, dyn>;

  void open(const auto&, index_t rows, pool* from) { out_ = tensor_access::allocate<Leaf>(shape<dyn>(rows), from); }
  SLUICE_INLINE static bool accepts(const auto&) { return true; }
  SLUICE_INLINE void put(index_t row, const auto& x) const { out_.data()[row] = x; }
  result close(index_t rows) { return alias(std::move(out_), 0, shape<dyn>(rows)); }

private:
  result out_;
};

template <class T, index_t... Extents>
class leaf_builder<tensor<T, Extents...>> {
public:
  using result = tensor<T, dyn, Extents...>;

  void open(const auto& first, index_t rows, pool* from) {
    row_ = {unchecked{}, measure(first).extents()};
    (void)checked_size("batch", with_rows(rows).extents());
    out_ = tensor_access::allocate<T>(with_rows(rows), from);
  }
  [[nodiscard]] SLUICE_INLINE bool accepts([[maybe_unused]] const auto& x) const {
    if constexpr (shape<Extents...>::dynamic_rank == 0) {
      return true;
    } else {
      return measure(x) == row_;
    }
  }
  template <class X>
  SLUICE_INLINE void put(index_t row, const X& x) const {
    T* to = out_.data() + (row * row_.size());
    if constexpr (dense<X>) {
      write_values(x, to);
    } else {
      copy_values(x, row_, to);
    }
  }
  result close(index_t rows) { return alias(std::move(out_), 0, with_rows(rows)); }
  [[nodiscard]] std::string mismatch(const auto& x) const
    requires(shape<Extents...>::dynamic_rank > 0)
  {
    return join("expected the shape ", row_, ", got ", measure(x), " (padded_batch takes rows of any length)");
  }

private:
  [[nodiscard]] shape_of<result> with_rows(index_t rows) const {
    return {unchecked{}, insert_axis(row_.extents(), 0, rows)};
  }

  shape<Extents...> row_;
  result out_;
};

template <>
class leaf_builder<any_tensor> {
public:
  using result = any_tensor;

  void open(const auto& x, index_t rows, pool* from) {
    const any_tensor first = readable(x);
    extents<any_tensor::max_rank + 1> all{rows};
    std::copy(first.shape().begin(), first.shape().end(), all.begin() + 1);
    out_ = any_access::allocate(first.dtype(), std::span(all).first(first.rank() + 1), from);
  }
  [[nodiscard]] bool accepts(const auto& x) const {
    const any_tensor row = readable(x);
    return row.dtype() == out_.dtype() &&
           std::equal(row.shape().begin(), row.shape().end(), out_.shape().begin() + 1, out_.shape().end());
  }
  void put(index_t row, const auto& x) const {
    const any_tensor values = readable(x);
    any_access::copy(values, out_, row * values.size());
  }
  result close(index_t rows) {
    const any_tensor whole = std::exchange(out_, {});
    extents<any_tensor::max_rank> all{};
    std::copy(whole.shape().begin(), whole.shape().end(), all.begin());
    all[0] = rows;
    return any_access::wrap(any_access::owner(whole), whole.data(), whole.dtype(), std::span(all).first(whole.rank()));
  }
  [[nodiscard]] std::string mismatch(const auto& x) const {
    return join("expected ", name_of(out_.dtype()), out_.shape().subspan(1), ", got ", describe(readable(x)));
  }

private:
  any_tensor out_;
};

/// A template only so that those who do not use it do not compile it.
template <named_tensors Map>
class leaf_builder<Map> {
public:
  using result = Map;

  void open(const Map& first, index_t rows, pool* from) {
    parts_.clear();
    for (const auto& [name, x] : first) parts_[name].open(x, rows, from);
  }
  [[nodiscard]] bool accepts(const Map& all) const {
    return std::equal(all.begin(), all.end(), parts_.begin(), parts_.end(), [](const auto& x, const auto& part) {
      return x.first == part.first && part.second.accepts(x.second);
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
  [[nodiscard]] std::string mismatch(const Map& all) const {
    for (const auto& [name, part] : parts_) {
      if (!all.contains(name)) return join("expected a tensor named \"", name, '"');
      if (!part.accepts(all.at(name))) return join(part.mismatch(all.at(name)), " for \"", name, '"');
    }
    return join("expected ", parts_.size(), " tensors, got ", all.size());
  }

private:
  std::map<std::string, leaf_builder<typename Map::mapped_type>> parts_;
};

/// The number of entries is not known ahead, so the buffers start at the last batch's size and grow.
template <class T, std::size_t Rank>
class leaf_builder<sparse_tensor<T, Rank>> {
public:
  using result = sparse_tensor<T, Rank + 1>;

  void open(const auto&, index_t rows, pool* from) {
    row_extents_.resize(to_size(rows));
    from_ = from;
    used_ = 0;
    extents_ = {};
    grow(std::max<index_t>(capacity_, 16));
  }
  SLUICE_INLINE static bool accepts(const auto&) { return true; }
  SLUICE_INLINE void put(index_t row, const auto& x) {
    const index_t count = x.nnz();
    if (used_ + count > capacity_) grow(std::max(2 * capacity_, used_ + count));
    prepend_row(row, sparse_access::indices(x).data(), count, indices_.data() + (to_size(used_) * (Rank + 1)));
    std::copy_n(sparse_access::values(x).data(), count, values_.data() + used_);
    used_ += count;
    row_extents_[to_size(row)] = x.dense_shape();
    for (std::size_t axis = 0; axis != Rank; ++axis) extents_[axis] = std::max(extents_[axis], x.dense_shape()[axis]);
  }
  result close(index_t rows) {
    const index_t count = first_entry_of(indices_.data(), Rank + 1, used_, rows);  // Drops a row that failed half way.
    return {unchecked{}, alias(std::move(indices_), 0, index_shape<Rank + 1>(count)),
            alias(std::move(values_), 0, shape<dyn>(count)), insert_axis(extents_, 0, rows)};
  }
  /// Gives a batch that holds just that row of the last one the row's own extents, in place of that batch's largest.
  void narrow(result& single, index_t row) const {
    single = {unchecked{}, single.indices(), sparse_access::values(single),
              insert_axis(row_extents_[to_size(row)], 0, 1)};
  }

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
  extents<Rank> extents_{};
  std::vector<extents<Rank>> row_extents_;
};

template <class Leaf>
using leaf_builder_for = leaf_builder<owned_t<Leaf>>;
template <class Leaf>
using stacked_leaf = typename leaf_builder_for<Leaf>::result;

/// A batch of these elements. That of a struct is a record.
template <class Element>
using batch_t = with_leaves<Element, stacked_leaf>;

/// Builds batches of whole elements.
template <class Element>
class batch_builder {
public:
  [[nodiscard]] index_t rows() const { return rows_; }

  /// Whether `item` has the shapes of the rows so far, of which there must be one.
  [[nodiscard]] SLUICE_INLINE bool accepts(const auto& item) const {
    bool all = true;
    for_each_leaf([&](const auto& part, const auto& leaf) { all = all && part.accepts(leaf); }, parts_, item);
    return all;
  }
  /// The first row makes room for `capacity` of them.
  SLUICE_INLINE void add(const auto& item, index_t capacity, pool* from) {
    if (rows_ == 0) [[unlikely]]
      open(item, capacity, from);
    put(rows_, item);
    ++rows_;
  }
  /// Needs at least one row.
  batch_t<Element> close() { return close(std::exchange(rows_, 0)); }

  /// The steps of `add`, for rows that come in any order.
  SLUICE_INLINE void open(const auto& item, index_t capacity, pool* from) {
    for_each_leaf([&](auto& part, const auto& leaf) { part.open(leaf, capacity, from); }, parts_, item);
  }
  SLUICE_INLINE void put(index_t row, const auto& item) {
    for_each_leaf([&](auto& part, const auto& leaf) SLUICE_INLINE_LAMBDA { part.put(row, leaf); }, parts_, item);
  }
  SLUICE_NOINLINE batch_t<Element> close(index_t rows) {
    return transform_leaves([rows](auto& part) { return part.close(rows); }, parts_);
  }

  /// One row of the batch that was closed last, as a batch.
  [[nodiscard]] batch_t<Element> single_row(const batch_t<Element>& closed, index_t row, pool* from) const {
    batch_builder builder;
    builder.add(slice_element(closed, row), 1, from);
    batch_t<Element> single = builder.close();
    for_each_leaf(
        [row]<class Leaf>(Leaf& leaf, const auto& part) {
          if constexpr (sparse<Leaf>) part.narrow(leaf, row);
        },
        single, parts_);
    return single;
  }

  /// Drops the batch, and throws why `item` does not fit it.
  SLUICE_COLD void refuse(const char* operation, const auto& item) {
    const index_t row = std::exchange(rows_, 0);
    std::size_t ordinal = 0;
    for_each_leaf(
        [&](const auto& part, const auto& leaf) {
          if constexpr (requires { part.mismatch(leaf); }) {
            if (!part.accepts(leaf)) {
              throw_message<invalid_argument>(
                  {operation, ": row ", row, " differs from row 0: ", part.mismatch(leaf), in_field<Element>(ordinal)});
            }
          }
          ++ordinal;
        },
        parts_, item);
  }

private:
  with_leaves<Element, leaf_builder_for> parts_;
  index_t rows_ = 0;
};

}  // namespace sluice::detail
