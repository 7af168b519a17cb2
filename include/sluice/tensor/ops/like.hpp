#pragma once
#include <sluice/tensor/expr/elementwise.hpp>

// New tensors in the shape of another.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// The caller writes every value.
template <typed_input X>
SLUICE_INLINE tensor_t<X> allocate_like(const X& x) {
  return tensor_access::allocate<input_value<X>>(measure(x));
}

template <class X, class Value>
using full_like_check = check_all<typed_check<X>, mixing_check<input_value<X>, Value>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// A tensor with the type and shape of `x`, which is not computed, and with every value set.
template <tensor_like X, detail::scalar Value>
  requires detail::passes<detail::full_like_check<X, Value>>
[[nodiscard]] auto full_like(const X& x, const Value& value) {
  auto made = detail::allocate_like(x);
  std::fill(made.begin(), made.end(), detail::scalar_as<detail::input_value<X>>("full_like", value));
  return made;
}
template <tensor_like X, detail::scalar Value>
  requires(!detail::passes<detail::full_like_check<X, Value>>)
auto full_like(const X&, const Value&) -> mistake<detail::full_like_check<X, Value>>;

template <tensor_like X>
  requires detail::passes<detail::typed_check<X>>
[[nodiscard]] auto zeros_like(const X& x) {
  return full_like(x, detail::input_value<X>{});
}
template <tensor_like X>
  requires(!detail::passes<detail::typed_check<X>>)
auto zeros_like(const X&) -> mistake<detail::typed_check<X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
