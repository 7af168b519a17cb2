#pragma once
#include <sluice/feed/dask_feeder.hpp>
#include <sluice/feed/streaming_feeder.hpp>

// Picks the feeder that suits its input.
namespace sluice::inline SLUICE_ABI {

struct predict_feeder_options {
  /// By default, everything is one batch.
  std::optional<index_t> batch_size{};
};

namespace detail {

template <class X, class Y>
using feeder_options_for =
    std::conditional_t<partitioned<X>, dask_feeder_options,
                       std::conditional_t<streamed<X> || streamed<Y>, streaming_feeder_options, feeder_options>>;

template <class X, class Y>
concept unsliceable_arrays =
    !streamed<X> && !streamed<Y> && !partitioned<X> && !passes<slicing_check<kept_examples<X, Y>>>;

template <class X, class Y, class Rule>
consteval auto find_feeder_fault() {
  if constexpr (std::same_as<plain<Y>, labels_in_rows_t>) {
    return type<labels_check<member_t<1, element_t<std::ranges::range_value_t<plain<X>>>>, Rule>>;
  } else if constexpr (partitioned<Y>) {
    return type<labels_check<element_t<std::ranges::range_value_t<plain<Y>>>, Rule>>;
  } else if constexpr (unsliceable_arrays<X, Y>) {
    return type<slicing_check<kept_examples<X, Y>>>;
  } else if constexpr (std::same_as<plain<Y>, no_labels_t>) {
    return type<void>;
  } else {
    return type<labels_check<element_t<decltype(examples_of(std::declval<Y>()))>, Rule>>;
  }
}

template <class X, class Y, class Rule>
using feeder_check = typename decltype(find_feeder_fault<X, Y, Rule>())::type;

struct train_feeder_maker {
  template <class X, class Y, class Classes = raw_labels_t>
    requires(!std::same_as<plain<Y>, feeder_options_for<X, no_labels_t>> && passes<feeder_check<X, Y, Classes>>)
  [[nodiscard]] auto operator()(X&& x, Y&& y, const Classes& n_classes = {},
                                const feeder_options_for<X, Y>& options = {}) const {
    if constexpr (partitioned<X>) {
      return dask_data_feeder(x, y, n_classes, options);
    } else if constexpr (streamed<X> || streamed<Y>) {
      return streaming_data_feeder(std::forward<X>(x), std::forward<Y>(y), n_classes, options);
    } else {
      return data_feeder(std::forward<X>(x), std::forward<Y>(y), n_classes, options);
    }
  }
  template <class X, class Y, class Classes = raw_labels_t>
    requires(!std::same_as<plain<Y>, feeder_options_for<X, no_labels_t>> && !passes<feeder_check<X, Y, Classes>>)
  auto operator()(X&&, Y&&, const Classes& = {}, const feeder_options_for<X, Y>& = {}) const
      -> mistake<feeder_check<X, Y, Classes>>;

  template <class X>
  [[nodiscard]] auto operator()(X&& x, const feeder_options_for<X, no_labels_t>& options = {}) const {
    return (*this)(std::forward<X>(x), no_labels, raw_labels, options);
  }
};

/// A batch of no rows, with the shapes that `arrays` would give.
template <class Batch, class Arrays>
Batch empty_batch(const Arrays& arrays) {
  const auto shapes = example_feeder<no_labels_t>{}.template shapes<0, true>(arrays, 0);
  const auto untyped_like = [](const any_tensor& x, const auto& shape) {
    return any_access::allocate(x.dtype(), shape);
  };
  Batch made{};
  for_each_leaf(
      [&]<class Leaf>(Leaf& leaf, const auto& x, const auto& shape) {
        if constexpr (named_tensors<Leaf>) {
          for (const auto& [name, each] : x) leaf[name] = untyped_like(each, shape.at(name));
        } else if constexpr (untyped<Leaf>) {
          leaf = untyped_like(x, shape);
        } else {
          extents<Leaf::rank> all{};
          std::copy(shape.begin(), shape.end(), all.begin());
          if constexpr (sparse<Leaf>) {
            leaf = sparse_draft<value_of<Leaf>, Leaf::rank>(0).finish(all);
          } else {
            leaf = tensor_access::allocate<value_of<Leaf>>(shape_of<Leaf>(unchecked{}, all));
          }
        }
      },
      made, arrays, shapes);
  return made;
}

struct predict_feeder_maker {
  template <class X>
  [[nodiscard]] auto operator()(X&& x, const predict_feeder_options& options = {}) const {
    const index_t size = positive("setup_predict_data_feeder", "a batch size", options.batch_size.value_or(max_index));
    if constexpr (streamed<X>) {
      return streaming_data_feeder(std::forward<X>(x), no_labels, raw_labels, {size});
    } else {
      const auto arrays = keep_arrays(std::forward<X>(x));
      const auto batches = from_tensor_slices(arrays) | map(example_feeder<deferred<no_labels_t, X>>{}) | batch(size);
      const bool one_empty = !options.batch_size && batches.size() == 0;
      return batches |
             concatenate(from_tensors(empty_batch<element_t<decltype(batches)>>(arrays)) | take(one_empty ? 1 : 0));
    }
  }
};

template <class X>
concept data_frame = record_like<X> && []<std::size_t... I>(std::index_sequence<I...>) {
  return sizeof...(I) > 0 && ((typed_input<member_t<I, X>> && input_shape<member_t<I, X>>::rank == 1 &&
                               std::same_as<input_value<member_t<I, X>>, input_value<member_t<0, X>>>) &&
                              ...);
}(members_of<X>{});

struct processor_feeder_maker {
  template <class X>
  [[nodiscard]] auto operator()(X&& x) const {
    if constexpr (data_frame<X>) {
      const auto columns = keep_arrays(std::forward<X>(x));
      const index_t rows = common_row_count("setup_processor_data_feeder", columns);
      auto matrix = zeros<input_value<member_t<0, X>>, dyn, index_t{arity<X>()}>(rows);
      index_t at = 0;
      for_each_leaf(
          [&](const auto& column) {
            for (index_t row = 0; row < rows; ++row) matrix(row, at) = column(row);
            ++at;
          },
          columns);
      return matrix;
    } else {
      return std::forward<X>(x);
    }
  }
};

}  // namespace detail

/// `setup_train_data_feeder(x, y, n_classes, options)`, or `(x, options)` with no labels. It gives a
/// `dask_data_feeder` for a list of datasets, a `streaming_data_feeder` if either side is a dataset, a generator or
/// a range that is no tensor, and otherwise a `data_feeder`.
inline constexpr detail::train_feeder_maker setup_train_data_feeder;

/// `setup_predict_data_feeder(x, {.batch_size})`: a dataset of batches of `x` alone, in order.
inline constexpr detail::predict_feeder_maker setup_predict_data_feeder;

/// `x` itself. A record of columns of one type, which stands for a data frame, becomes its matrix.
inline constexpr detail::processor_feeder_maker setup_processor_data_feeder;

}  // namespace sluice::inline SLUICE_ABI
