#pragma once
#include <sluice/data/node/element.hpp>

// An element type as tf.data reports it. A sparse tensor counts as its indices, values and dense shape.
namespace sluice::inline SLUICE_ABI::detail {

template <class Leaf>
constexpr auto leaf_data_type() {
  if constexpr (sparse<Leaf>) {
    return std::tuple(dtype::int64, dtype_of<value_of<Leaf>>, dtype::int64);
  } else if constexpr (dense<Leaf>) {
    return leaf_data_type<value_of<Leaf>>();
  } else if constexpr (instance_of<Leaf, std::optional>) {
    return leaf_data_type<typename Leaf::value_type>();
  } else if constexpr (has_dtype<Leaf>) {
    return dtype_of<Leaf>;
  } else {
    return std::monostate{};
  }
}

template <class Leaf>
constexpr auto leaf_shape() {
  if constexpr (sparse<Leaf>) {
    return std::tuple(index_shape<Leaf::rank>::static_extents, extents<1>{dyn}, extents<1>{index_t{Leaf::rank}});
  } else if constexpr (dense<Leaf>) {
    return shape_of<Leaf>::static_extents;
  } else if constexpr (untyped<Leaf> || named_tensors<Leaf>) {
    return std::monostate{};
  } else {
    return extents<0>{};
  }
}

template <class Element>
constexpr auto data_types_of() {
  return transform_leaves([]<class Leaf>(std::type_identity<Leaf>) { return leaf_data_type<Leaf>(); },
                          with_leaves<Element, std::type_identity>{});
}

template <class Element>
constexpr auto shapes_of() {
  return transform_leaves([]<class Leaf>(std::type_identity<Leaf>) { return leaf_shape<Leaf>(); },
                          with_leaves<Element, std::type_identity>{});
}

}  // namespace sluice::inline SLUICE_ABI::detail
