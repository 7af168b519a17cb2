#pragma once
#include <sluice/data/sources/from_tensor_slices.hpp>

// `from_tensors`, a source of one element.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// As `own`, but a tensor is shared: a source only reads it.
struct element_keeper {
  template <class X>
  auto operator()(X&& x) const {
    if constexpr (structure<X> && !user_struct<X>) {
      return transform_members(*this, std::forward<X>(x));
    } else if constexpr (tensor_like<X> && !scalar<X> && !user_struct<X>) {
      return to_tensor(std::forward<X>(x));
    } else {
      return owned_t<X>(std::forward<X>(x));
    }
  }
};

template <class Element>
struct single_node : indexed_node {
  using item = Element;

  box<Element> element;

  [[nodiscard]] static index_t size() { return 1; }
  SLUICE_INLINE void visit(index_t, const auto& sink) const { sink(*element); }
  void describe(stage_info& out) const {
    out.set("from_tensors", {its_element_type});
    out.add_source(element.identity());
  }
  void digest(digester& out) const { digest_value(out, *element); }
};

}  // namespace detail

/// One element, once. Several arguments make a tuple.
template <class... Xs>
  requires(sizeof...(Xs) > 0)
[[nodiscard]] auto from_tensors(Xs&&... xs) {
  auto element = detail::element_keeper{}(detail::bundle(std::forward<Xs>(xs)...));
  using kept = decltype(element);
  return detail::make_dataset(detail::single_node<kept>{{}, detail::box<kept>(std::move(element))});
}

}  // namespace sluice::inline SLUICE_ABI
