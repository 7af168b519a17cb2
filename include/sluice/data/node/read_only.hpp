#pragma once
#include <sluice/data/node/element.hpp>

// An item as a user's function sees it: with read-only views in place of its tensors.
namespace sluice::inline SLUICE_ABI::detail {

struct read_only_viewer {
  /// The result is valid while `x` is.
  template <class X>
  SLUICE_INLINE decltype(auto) operator()(const X& x) const {
    if constexpr (user_struct<X>) {
      return x;
    } else if constexpr (structure<X>) {
      return transform_members(*this, x);
    } else if constexpr (number<X>) {
      return X{x};
    } else if constexpr (in_memory<X>) {
      return read_only_view(x);
    } else if constexpr (lazy<X> && !tree_facts<X>::is_elementwise) {
      return readable(x);  // Or each value that the function reads would run the whole kernel.
    } else if constexpr (sparse<X>) {
      return sparse_view(x);
    } else if constexpr (untyped<X>) {
      return any_access::frozen(x);
    } else if constexpr (foreign<X> && flat_range<const X>) {
      return read_only_view(readable(x));
    } else if constexpr (foreign<X> && typed_input<X>) {
      return tensor_of<const input_value<X>, input_shape<X>>(copy_of(x, scratch()));
    } else if constexpr (foreign<X>) {
      return own(x, scratch());
    } else {
      return x;
    }
  }
};
inline constexpr read_only_viewer read_only_item;

template <class Item>
using read_only_t = plain<decltype(read_only_item(std::declval<const plain<Item>&>()))>;

}  // namespace sluice::inline SLUICE_ABI::detail
