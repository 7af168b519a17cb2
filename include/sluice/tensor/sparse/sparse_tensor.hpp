#pragma once
#include <sluice/tensor/input.hpp>

// A tensor that stores only its entries and their coordinates.
namespace sluice {

template <class T, std::size_t Rank>
class SLUICE_ABI_TAG sparse_tensor;
template <class T, std::size_t Rank>
class SLUICE_ABI_TAG sparse_tensor_view;

}  // namespace sluice

namespace sluice::inline SLUICE_ABI::detail {

template <class Indices, class Values>
class sparse_parts {
public:
  using value_type = value_of<Values>;
  static constexpr std::size_t rank = to_size(shape_of<Indices>::static_extents[1]);

  /// `[nnz, rank]`, strictly increasing in row-major order.
  [[nodiscard]] SLUICE_INLINE Indices indices() const { return indices_; }
  [[nodiscard]] SLUICE_INLINE Values values() const { return values_; }
  [[nodiscard]] SLUICE_INLINE std::array<index_t, rank> dense_shape() const { return dense_shape_; }
  /// The number of stored entries, zeros included.
  [[nodiscard]] SLUICE_INLINE index_t nnz() const { return values_.size(); }

protected:
  sparse_parts() = default;
  SLUICE_INLINE sparse_parts(Indices indices, Values values, const extents<rank>& dense_shape)
      : indices_(std::move(indices)), values_(std::move(values)), dense_shape_(dense_shape) {}

private:
  friend struct sparse_access;

  Indices indices_;
  Values values_;
  extents<rank> dense_shape_{};
};

/// The parts themselves, without a handle's copy.
struct sparse_access {
  SLUICE_INLINE static const auto& indices(const auto& x) { return x.indices_; }
  SLUICE_INLINE static const auto& values(const auto& x) { return x.values_; }
};

template <class X>
inline constexpr bool is_sparse = false;
template <class T, std::size_t Rank>
inline constexpr bool is_sparse<sparse_tensor<T, Rank>> = true;
template <class T, std::size_t Rank>
inline constexpr bool is_sparse<sparse_tensor_view<T, Rank>> = true;

template <class X>
concept sparse = is_sparse<plain<X>>;

template <std::size_t Rank>
using index_shape = shape<dyn, static_cast<index_t>(Rank)>;

/// A dense shape as an argument: braced integers of any type, or a sized range of them.
template <std::size_t Rank>
struct dense_shape_argument {
  extents<Rank> all{};

  template <whole_number... Sizes>
    requires(sizeof...(Sizes) == Rank)
  dense_shape_argument(Sizes... sizes) : all{integer(sizes)...} {}
  template <std::ranges::sized_range Range>
    requires(whole_number<std::ranges::range_value_t<Range>> && may_equal(static_length<Range>(), index_t{Rank}))
  dense_shape_argument(const Range& range) {
    if (!std::cmp_equal(std::ranges::size(range), Rank))
      fail("sparse_tensor: expected ", Rank, " extents, got ", std::ranges::size(range));
    std::transform(std::ranges::begin(range), std::ranges::end(range), all.begin(),
                   [](integer extent) { return extent.value; });
  }
};

SLUICE_ON_DEMAND
inline void check_entry_counts(const char* operation, index_t indices, index_t values) {
  if (indices != values) fail(operation, ": expected a value for each of ", indices, " indices, got ", values);
}

/// Throws for the first entry that is out of range, out of order or repeated.
SLUICE_ON_DEMAND
SLUICE_NOINLINE void check_entries(const char* operation, const index_t* indices, index_t count,
                                   std::span<const index_t> dense_shape) {
  for (const index_t extent : dense_shape) {
    if (extent < 0) fail(operation, ": expected extents of 0 or more, got ", dense_shape);
  }
  const std::size_t rank = dense_shape.size();
  for (index_t entry = 0; entry < count; ++entry) {
    const std::span index(indices + (to_size(entry) * rank), rank);
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (to_size(index[axis]) >= to_size(dense_shape[axis])) {
        fail(operation, ": entry ", entry, " has the index ", index, ", outside the shape ", dense_shape);
      }
    }
    if (entry == 0) continue;
    const std::span previous(index.data() - rank, rank);
    if (std::lexicographical_compare(previous.begin(), previous.end(), index.begin(), index.end())) continue;
    if (std::equal(previous.begin(), previous.end(), index.begin()))
      fail(operation, ": entry ", entry, " repeats the index ", index);
    fail(operation, ": entry ", entry, " has the index ", index, ", which is out of order after ", previous,
         ": sort the entries with reorder");
  }
}
SLUICE_PRECOMPILE(check_entries);

template <class Indices, class Values, class T, std::size_t Rank>
using sparse_check = check_all<input_check<Indices, index_t, index_shape<Rank>>, input_check<Values, T, shape<dyn>>>;

}  // namespace sluice::inline SLUICE_ABI::detail

namespace sluice {

/// Entries of a tensor that is absent everywhere else. It is checked once, when built, and its indices
/// are read-only from then on. Like `tensor`, it is a shared handle.
template <class T, std::size_t Rank>
class SLUICE_ABI_TAG sparse_tensor
    : public detail::sparse_parts<tensor<const index_t, dyn, index_t{Rank}>, tensor<T, dyn>> {
  using index_tensor = tensor<const index_t, dyn, index_t{Rank}>;
  using base = detail::sparse_parts<index_tensor, tensor<T, dyn>>;

public:
  /// No entries, and every extent 0.
  sparse_tensor() = default;

  /// Throws `invalid_argument`, naming the entry, unless the indices are in range and strictly increasing.
  template <tensor_like Indices = tensor<index_t, dyn, index_t{Rank}>, tensor_like Values = tensor<T, dyn>>
    requires detail::passes<detail::sparse_check<Indices, Values, T, Rank>>
  sparse_tensor(Indices&& indices, Values&& values, detail::dense_shape_argument<Rank> dense_shape)
      : base(keep_indices(std::forward<Indices>(indices)), keep_values(std::forward<Values>(values)), dense_shape.all) {
    detail::check_entry_counts("sparse_tensor", this->indices().extent(0), this->nnz());
    detail::check_entries("sparse_tensor", this->indices().data(), this->nnz(), dense_shape.all);
  }
  template <tensor_like Indices, tensor_like Values>
    requires(!detail::passes<detail::sparse_check<Indices, Values, T, Rank>>)
  sparse_tensor(Indices&&, Values&&, detail::dense_shape_argument<Rank>,
                detail::sparse_check<Indices, Values, T, Rank> = {});

  sparse_tensor(detail::unchecked, index_tensor indices, tensor<T, dyn> values,
                const std::array<index_t, Rank>& dense_shape)
      : base(std::move(indices), std::move(values), dense_shape) {}

  /// Copies a view.
  sparse_tensor(const sparse_tensor_view<T, Rank>& view) : base(view.indices(), view.values(), view.dense_shape()) {}

  [[nodiscard]] sparse_tensor clone() const { return sparse_tensor_view<T, Rank>(*this); }

private:
  /// Indices that the caller could still write to are copied, or the check would not last.
  template <class Indices>
  static index_tensor keep_indices(Indices&& indices) {
    auto kept =
        detail::keep_as<const index_t, detail::index_shape<Rank>>("sparse_tensor", std::forward<Indices>(indices));
    constexpr bool read_only = detail::owning<Indices> && detail::drops_const<Indices, index_t>;
    return read_only || detail::tensor_access::owner(kept).unique() ? kept : index_tensor(kept.clone());
  }
  template <class Values>
  static tensor<T, dyn> keep_values(Values&& values) {
    if constexpr (detail::drops_const<Values, T> || !detail::typed_input<Values>) {
      return detail::readable_as<T, shape<dyn>>("sparse_tensor", values).clone();
    } else {
      return detail::keep_as<T, shape<dyn>>("sparse_tensor", std::forward<Values>(values));
    }
  }
};

/// What a pipeline's function sees of a sparse element: read-only, and valid for that element.
template <class T, std::size_t Rank>
class SLUICE_ABI_TAG sparse_tensor_view
    : public detail::sparse_parts<tensor_view<const index_t, dyn, index_t{Rank}>, tensor_view<const T, dyn>> {
  using base = detail::sparse_parts<tensor_view<const index_t, dyn, index_t{Rank}>, tensor_view<const T, dyn>>;

public:
  SLUICE_INLINE sparse_tensor_view(const sparse_tensor<T, Rank>& x)
      : base(detail::sparse_access::indices(x), detail::sparse_access::values(x), x.dense_shape()) {}
  SLUICE_INLINE sparse_tensor_view(detail::unchecked, const index_t* indices, const T* values, index_t nnz,
                                   const std::array<index_t, Rank>& dense_shape)
      : base({indices, {detail::unchecked{}, {nnz, index_t{Rank}}}}, {values, {detail::unchecked{}, {nnz}}},
             dense_shape) {}
};

}  // namespace sluice

namespace sluice::inline SLUICE_ABI::detail {

template <sparse X>
SLUICE_INLINE sparse_tensor_view<value_of<X>, X::rank> sparse_view(const X& x) {
  return x;
}

/// A sparse tensor whose parts the caller writes.
template <class T, std::size_t Rank>
struct sparse_draft {
  explicit sparse_draft(index_t nnz, pool* from = nullptr)
      : indices(tensor_access::allocate<index_t>(index_shape<Rank>(nnz), from)),
        values(tensor_access::allocate<T>(shape<dyn>(nnz), from)) {}

  [[nodiscard]] sparse_tensor<T, Rank> finish(const extents<Rank>& dense_shape) && {
    return {unchecked{}, std::move(indices), std::move(values), dense_shape};
  }
  [[nodiscard]] sparse_tensor<T, Rank> validate(const char* operation, const extents<Rank>& dense_shape) && {
    check_entries(operation, indices.data(), values.size(), dense_shape);
    return std::move(*this).finish(dense_shape);
  }

  tensor<index_t, dyn, index_t{Rank}> indices;
  tensor<T, dyn> values;
};

}  // namespace sluice::inline SLUICE_ABI::detail
