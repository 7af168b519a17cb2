#pragma once
#include <sluice/data/node/element.hpp>

// The element type that two datasets have in common.
namespace sluice::inline SLUICE_ABI::detail {

template <class A, class B, std::size_t... I>
consteval auto find_common_members(std::index_sequence<I...>);

/// The element type that covers both: they may differ in static extents only. `void` if there is none.
template <class A, class B>
consteval auto find_common_element() {
  if constexpr (std::same_as<A, B>) {
    return type<A>;
  } else if constexpr (owning<A> && owning<B>) {
    using common = typename decltype(common_tensor_type<A, B>())::type;
    return type<std::conditional_t<owning<common>, common, void>>;
  } else if constexpr ((tuple_like<A> && tuple_like<B>) || (record_like<A> && record_like<B>)) {
    if constexpr (arity<A>() == arity<B>()) {
      return find_common_members<A, B>(members_of<A>{});
    } else {
      return type<void>;
    }
  } else {
    return type<void>;
  }
}
template <class A, class B>
using common_element_t = typename decltype(find_common_element<A, B>())::type;

template <class A, class B, std::size_t... I>
consteval auto find_common_members(std::index_sequence<I...>) {
  if constexpr ((std::is_void_v<common_element_t<member_t<I, A>, member_t<I, B>>> || ...)) {
    return type<void>;
  } else {
    using common = rebuilt<A, std::index_sequence<I...>, common_element_t<member_t<I, A>, member_t<I, B>>...>;
    return type<std::conditional_t<std::convertible_to<B, common>, common, void>>;
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail
