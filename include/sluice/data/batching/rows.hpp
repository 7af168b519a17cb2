#pragma once
#include <sluice/data/node/element.hpp>
#include <sluice/tensor/ops/names.hpp>

// Slicing an element along axis 0. Each kind of leaf has `row_count(leaf)` and `row_of(leaf, i)`.
namespace sluice::inline SLUICE_ABI::detail {

template <in_memory X>
index_t row_count(const char*, const X& x) {
  return x.extent(0);
}
template <in_memory X>
SLUICE_INLINE decltype(auto) row_of(const X& x, index_t i) {
  return row_at(read_only_view(x), i);
}

SLUICE_ON_DEMAND
index_t row_count(const char* operation, const any_tensor& x) {
  if (x.rank() == 0) fail(operation, ": expected at least one axis, got ", describe(x));
  return x.extent(0);
}
SLUICE_ON_DEMAND
any_tensor row_of(const any_tensor& x, index_t i) { return any_access::frozen(x[i]); }

SLUICE_ON_DEMAND
index_t row_count(const char* operation, const tensor_map& all) {
  if (all.empty()) fail(operation, ": expected at least one tensor, got an empty map");
  const index_t count = row_count(operation, all.begin()->second);
  for (const auto& [name, x] : all) {
    if (row_count(operation, x) != count) {
      fail(operation, ": expected ", count, " rows, as in \"", all.begin()->first, "\", got ", x.extent(0), " in \"",
           name, '"');
    }
  }
  return count;
}
SLUICE_ON_DEMAND
tensor_map row_of(const tensor_map& all, index_t i) {
  tensor_map row;
  for (const auto& [name, x] : all) row.emplace_hint(row.end(), name, row_of(x, i));
  return row;
}

/// The first of `count` sorted entries whose leading index is at least `row`.
inline index_t first_entry_of(const index_t* indices, std::size_t rank, index_t count, index_t row) {
  index_t first = 0;
  while (count > 0) {
    const index_t half = count / 2;
    const bool before = indices[to_size(first + half) * rank] < row;
    first += before ? half + 1 : 0;
    count = before ? count - half - 1 : half;
  }
  return first;
}

/// Copies `count` indices without their leading coordinate.
template <std::size_t Rank>
void drop_leading_index(const index_t* in, index_t count, index_t* out) {
  for (index_t entry = 0; entry < count; ++entry, in += Rank) out = std::copy_n(in + 1, Rank - 1, out);
}

template <sparse X>
index_t row_count(const char*, const X& x) {
  return x.dense_shape()[0];
}
template <sparse X>
auto row_of(const X& x, index_t i) {
  const index_t* indices = sparse_access::indices(x).data();
  const index_t first = first_entry_of(indices, X::rank, x.nnz(), i);
  const index_t count = first_entry_of(indices, X::rank, x.nnz(), i + 1) - first;
  sparse_draft<value_of<X>, X::rank - 1> row(count, scratch());
  drop_leading_index<X::rank>(indices + (to_size(first) * X::rank), count, row.indices.data());
  std::copy_n(sparse_access::values(x).data() + first, count, row.values.data());
  return std::move(row).finish(drop_axis(x.dense_shape(), 0));
}

/// `void` if every leaf has, or may have, an axis to slice.
template <class X>
consteval auto find_slicing_fault() {
  if constexpr (structure<X>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return type<check_all<check<(sizeof...(I) > 0), diagnostic::wrong_rank<X, diagnostic::rank_at_least<1>>>,
                            typename decltype(find_slicing_fault<member_t<I, X>>())::type...>>;
    }(members_of<X>{});
  } else if constexpr (sparse<X>) {
    return type<check<(X::rank > 0), diagnostic::wrong_rank<shape<>, diagnostic::rank_at_least<1>>>>;
  } else if constexpr (typed_input<X>) {
    return type<check<(input_shape<X>::rank > 0), diagnostic::wrong_rank<shape<>, diagnostic::rank_at_least<1>>>>;
  } else {
    return type<check<tensor_like<X> || named_tensors<X>, diagnostic::wrong_rank<X, diagnostic::rank_at_least<1>>>>;
  }
}

template <class... Shapes>
struct shape_list {
  static constexpr index_t static_rows = std::max({dyn, Shapes::static_extents[0]...});

  template <class A>
  using agrees_with_all =
      check_all<check_all<names_check<A::axes[0], Shapes::axes[0]>,
                          check<may_equal(A::axes[0], Shapes::axes[0]), diagnostic::shapes_differ<A, Shapes>>>...>;
  using same_rows_check = check_all<agrees_with_all<Shapes>...>;

  template <class... Others>
  constexpr shape_list<Shapes..., Others...> operator+(shape_list<Others...>) const {
    return {};
  }
};

/// The shapes of the leaves that have typed axes.
template <class X>
consteval auto find_leaf_shapes() {
  if constexpr (structure<X>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (find_leaf_shapes<member_t<I, X>>() + ... + shape_list<>{});
    }(members_of<X>{});
  } else {
    return std::conditional_t<(input_shape<X>::rank > 0), shape_list<input_shape<X>>, shape_list<>>{};
  }
}

template <class X>
using slicing_check = check_all<typename decltype(find_slicing_fault<plain<X>>())::type,
                                typename decltype(find_leaf_shapes<plain<X>>())::same_rows_check>;

/// The number of rows, which all leaves must share.
template <class X>
index_t common_row_count(const char* operation, const X& whole) {
  index_t count = 0;
  std::size_t leaf = 0;
  for_each_leaf(
      [&](const auto& part) {
        const index_t rows = row_count(operation, part);
        if (leaf > 0 && rows != count)
          fail(operation, ": expected ", count, " rows, as", in_field<X>(0), ", got ", rows, in_field<X>(leaf));
        count = rows;
        ++leaf;
      },
      whole);
  return count;
}

struct row_taker {
  index_t row;

  template <class Leaf>
  SLUICE_INLINE decltype(auto) operator()(const Leaf& leaf) const {
    if constexpr (number<decltype(row_of(leaf, row))>) {
      return plain<decltype(row_of(leaf, row))>{row_of(leaf, row)};
    } else {
      return row_of(leaf, row);
    }
  }
};

/// Row `i` of every leaf, as an item that is valid while `whole` is.
template <class X>
SLUICE_INLINE decltype(auto) slice_element(const X& whole, index_t i) {
  return transform_leaves(row_taker{i}, whole);
}

template <index_t Rows>
struct row_axis_setter {
  template <class Leaf>
  SLUICE_INLINE auto operator()(Leaf leaf) const {
    if constexpr (in_memory<Leaf>) {
      return with_shape_type<stacked_shape<Rows, row_shape<shape_of<Leaf>>>>(std::move(leaf));
    } else {
      return leaf;
    }
  }
};

/// A batch whose axis 0 has this static extent or name.
template <index_t Rows, class Batch>
SLUICE_INLINE auto with_row_axis(Batch batch) {
  if constexpr (Rows == dyn) {
    return batch;
  } else {
    return transform_leaves(row_axis_setter<Rows>{}, std::move(batch));
  }
}

template <index_t Rows, class Batch>
using with_row_axis_t = decltype(with_row_axis<Rows>(std::declval<Batch>()));

template <class X>
using slice_t = plain<decltype(slice_element(std::declval<const X&>(), 0))>;

}  // namespace sluice::inline SLUICE_ABI::detail
