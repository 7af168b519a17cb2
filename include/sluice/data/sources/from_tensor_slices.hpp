#pragma once
#include <sluice/data/dataset.hpp>
#include <sluice/data/node/digest.hpp>
#include <sluice/data/sources/sparse_rows.hpp>

// The sources whose elements are the rows of tensors.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class X>
SLUICE_INLINE std::size_t row_bytes(const X& x) {
  if constexpr (in_memory<X>) {
    return to_size(row_shape<shape_of<X>>(unchecked{}, drop_axis(x.shape().extents(), 0)).size()) * sizeof(value_of<X>);
  } else {
    return 0;
  }
}

template <class X>
SLUICE_INLINE void prefetch_row(const X& x, index_t row, [[maybe_unused]] prefetch_target target) {
  if constexpr (in_memory<X>) {
    const char* first = reinterpret_cast<const char*>(x.data()) + (to_size(row) * row_bytes(x));
    if constexpr (X::rank == 1) {
      prefetch_line(first);
    } else {
      prefetch_bytes(first, row_bytes(x), target);
    }
  }
}

/// A leaf as a source keeps it. A view was borrowed by name, and stays borrowed.
struct source_keeper {
  template <class X>
  auto operator()(X&& x) const {
    if constexpr (sparse<X>) {
      return sparse_rows<value_of<X>, plain<X>::rank>(std::forward<X>(x));
    } else if constexpr (named_tensors<X> || (in_memory<X> && !owning<X>)) {
      return plain<X>(std::forward<X>(x));
    } else {
      return to_tensor(std::forward<X>(x));
    }
  }
};

template <class Leaf>
struct is_in_memory : std::bool_constant<in_memory<Leaf>> {};

template <class Columns>
class slices_node : public indexed_node {
public:
  using item = slice_t<Columns>;

  slices_node(const char* name, Columns columns)
      : name_(name), rows_(common_row_count(name, columns)), columns_(std::move(columns)) {}

  [[nodiscard]] const Columns& columns() const { return columns_; }
  [[nodiscard]] index_t size() const { return rows_; }
  [[nodiscard]] std::size_t footprint() const {
    std::size_t bytes = 0;
    for_each_leaf([&](const auto& leaf) { bytes += row_bytes(leaf); }, columns());
    return bytes;
  }
  SLUICE_INLINE void prefetch(index_t row, prefetch_target target) const {
    for_each_leaf(prefetcher{row, target}, columns());
  }
  SLUICE_INLINE void visit(index_t row, const auto& sink) const { sink(slice_element(columns(), row)); }
  [[nodiscard]] SLUICE_INLINE auto rows(index_t first, index_t count) const
    requires(all_leaves<Columns, is_in_memory>())
  {
    return transform_leaves(
        [=]<class Leaf>(const Leaf& leaf) SLUICE_INLINE_LAMBDA {
          const auto row = drop_axis(leaf.shape().extents(), 0);
          using shape = stacked_shape<dyn, row_shape<shape_of<Leaf>>>;
          return alias(read_only_view(leaf), first * product_of(row), shape(unchecked{}, insert_axis(row, 0, count)));
        },
        columns());
  }

  void describe(stage_info& out) const {
    out.set(name_, {its_element_type});
    for_each_leaf([&](const auto& leaf) { add_addresses(out, whole(leaf)); }, columns());
  }
  void digest(digester& out) const {
    out.add(to_size(rows_));
    for_each_leaf([&](const auto& leaf) { digest_value(out, whole(leaf)); }, columns());
  }

private:
  static decltype(auto) whole(const auto& leaf) {
    if constexpr (requires { leaf.whole(); }) {
      return leaf.whole();
    } else {
      return leaf;
    }
  }

  struct prefetcher {
    index_t row;
    prefetch_target target;
    SLUICE_INLINE void operator()(const auto& leaf) const { prefetch_row(leaf, row, target); }
  };

  const char* name_;
  index_t rows_;
  Columns columns_;
};

/// One argument as it is, several as a tuple.
template <class First, class... Rest>
decltype(auto) bundle(First&& first, Rest&&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return std::forward<First>(first);
  } else {
    return std::forward_as_tuple(std::forward<First>(first), std::forward<Rest>(rest)...);
  }
}

}  // namespace detail

/// The slices along axis 0 of a tensor, a sparse tensor, or a tuple, record, struct or `tensor_map` of
/// them; several arguments give tuples. Tensors are shared, not copied.
template <class... Xs>
  requires(sizeof...(Xs) > 0 && detail::passes<detail::slicing_check<std::tuple<detail::plain<Xs>...>>>)
[[nodiscard]] auto from_tensor_slices(Xs&&... xs) {
  auto columns = detail::transform_leaves(detail::source_keeper{}, detail::bundle(std::forward<Xs>(xs)...));
  return detail::make_dataset(detail::slices_node<decltype(columns)>("from_tensor_slices", std::move(columns)));
}
template <class... Xs>
  requires(!detail::passes<detail::slicing_check<std::tuple<detail::plain<Xs>...>>>)
auto from_tensor_slices(Xs&&...) -> mistake<detail::slicing_check<std::tuple<detail::plain<Xs>...>>>;

/// The rows of a sparse tensor, empty ones included, each without its leading index.
template <class T, std::size_t Rank>
  requires(Rank > 0)
class sparse_output_slices_dataset : public pipeline<detail::slices_node<detail::sparse_rows<T, Rank>>> {
  using rows = detail::sparse_rows<T, Rank>;
  using node_type = detail::slices_node<rows>;

public:
  sparse_output_slices_dataset() = default;
  explicit sparse_output_slices_dataset(sparse_tensor<T, Rank> whole,
                                        std::string label = "sparse_output_slices_dataset")
      : pipeline<node_type>(node_type("sparse_output_slices_dataset", rows(std::move(whole))),
                            std::make_shared<const std::string>(std::move(label))) {}

  [[nodiscard]] sparse_output_slices_dataset with_name(std::string label) const {
    sparse_output_slices_dataset named = *this;
    static_cast<pipeline<node_type>&>(named) = pipeline<node_type>::with_name(std::move(label));
    return named;
  }
  /// The tensor that is sliced.
  [[nodiscard]] sparse_tensor<T, Rank> tensor() const { return this->node().columns().whole(); }
};

template <class T, std::size_t Rank, class... Name>
sparse_output_slices_dataset(sparse_tensor<T, Rank>, Name...) -> sparse_output_slices_dataset<T, Rank>;

}  // namespace sluice::inline SLUICE_ABI
