#pragma once
#include <sluice/core/files/file_bytes.hpp>
#include <sluice/tensor/codec.hpp>
#include <sluice/tensor/expr/evaluate.hpp>

// Stages pass along *items*, which may hold views and expressions. What is kept or handed out is an *element*, which
// owns its values.
namespace sluice::inline SLUICE_ABI::detail {

template <class X>
concept named_tensors = std::same_as<plain<X>, tensor_map>;

/// A range, an Eigen object or a variant that stands for a tensor.
template <class X>
concept foreign = tensor_like<X> && !dense<X> && !scalar<X> && !untyped<X>;

/// Nothing else can see or change this tensor's values.
template <class X>
concept movable_tensor =
    owning<X> && !std::is_reference_v<X> && !std::is_const_v<X> && !std::is_const_v<typename X::element_type>;

template <text X>
using owned_text = std::conditional_t<std::same_as<plain<X>, file_bytes>, file_bytes, std::string>;

template <class X>
SLUICE_INLINE auto own(X&& x, pool* from);

struct owner {
  pool* from;

  template <class X>
  SLUICE_INLINE auto operator()(X&& x) const {
    return own(std::forward<X>(x), from);
  }
};

SLUICE_ON_DEMAND
any_tensor own_untyped(const any_tensor& x, bool expiring, pool* from) {
  return expiring && !x.read_only() && any_access::owner(x).unique() ? x : any_access::clone(x, from);
}

template <sparse X>
auto own_sparse(X&& x, pool* from) {
  using result = sparse_tensor<value_of<X>, plain<X>::rank>;
  const auto& values = sparse_access::values(x);
  if constexpr (std::same_as<plain<X>, result>) {
    if (!std::is_reference_v<X> && tensor_access::owner(values).unique()) return result(std::forward<X>(x));
    return result(unchecked{}, x.indices(), materialize(values, from), x.dense_shape());  // Indices never change.
  } else {
    return result(unchecked{}, materialize(x.indices(), from), materialize(values, from), x.dense_shape());
  }
}

/// An element that shares no writable memory with anything. A tensor that only `x` holds is moved.
template <class X>
SLUICE_INLINE auto own(X&& x, [[maybe_unused]] pool* from) {
  if constexpr (user_struct<X>) {
    plain<X> copy = std::forward<X>(x);
    for_each_leaf(
        [from]<class Leaf>(Leaf& leaf) {
          if constexpr (owning<Leaf> || sparse<Leaf> || untyped<Leaf>) leaf = own(std::move(leaf), from);
        },
        copy);
    return copy;
  } else if constexpr (structure<X>) {
    return transform_members(owner{from}, std::forward<X>(x));
  } else if constexpr (movable_tensor<X>) {
    return tensor_access::owner(x).unique() ? std::forward<X>(x) : materialize(x, from);
  } else if constexpr (dense<X>) {
    return materialize(x, from);
  } else if constexpr (text<X>) {
    return owned_text<X>(std::forward<X>(x));
  } else if constexpr (sparse<X>) {
    return own_sparse(std::forward<X>(x), from);
  } else if constexpr (untyped<X>) {
    return own_untyped(x, !std::is_reference_v<X>, from);
  } else if constexpr (named_tensors<X>) {
    tensor_map copy = std::forward<X>(x);
    for (auto& entry : copy) entry.second = own_untyped(entry.second, true, from);
    return copy;
  } else if constexpr (foreign<X> && typed_input<X>) {
    return copy_of(x, from);
  } else if constexpr (foreign<X>) {
    return any_access::clone(readable(x), from);
  } else {
    return plain<X>(std::forward<X>(x));
  }
}

/// About how much memory an owned element holds beyond its own size.
template <class X>
std::size_t bytes_held([[maybe_unused]] const X& x) {
  std::size_t bytes = 0;
  if constexpr (structure<X>) {
    for_each_leaf([&](const auto& leaf) { bytes += bytes_held(leaf); }, x);
  } else if constexpr (requires { held_bytes(x); }) {
    bytes = held_bytes(x);
  } else if constexpr (std::derived_from<X, std::string>) {
    bytes = x.size();
  } else if constexpr (owning<X>) {
    bytes = to_size(x.size()) * sizeof(value_of<X>);
    if constexpr (!number<value_of<X>>) {
      for (const auto& value : x) bytes += bytes_held(value);
    }
  } else if constexpr (sparse<X>) {
    bytes = bytes_held(x.indices()) + bytes_held(x.values());
  } else if constexpr (untyped<X>) {
    if (x.dtype() != dtype::string) return any_access::bytes(x).size();
    for (const std::string& value : std::span(any_access::values<const std::string>(x), to_size(x.size())))
      bytes += sizeof(std::string) + value.size();
  } else if constexpr (named_tensors<X>) {
    for (const auto& entry : x) bytes += bytes_held(entry.second);
  } else if constexpr (instance_of<X, std::optional>) {
    bytes = x ? bytes_held(*x) : 0;
  } else if constexpr (instance_of<X, std::vector>) {
    for (const typename X::value_type& value : x) bytes += sizeof value + bytes_held(value);
  }
  return bytes;
}

template <class X>
consteval auto find_owned_type();

/// The type of `own(item)`, found without compiling the copying.
template <class Item>
using owned_t = typename decltype(find_owned_type<plain<Item>>())::type;

template <class X>
consteval auto find_owned_type() {
  if constexpr (structure<X> && !user_struct<X>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return type<rebuilt<X, std::index_sequence<I...>, owned_t<member_t<I, X>>...>>;
    }(members_of<X>{});
  } else if constexpr (text<X>) {
    return type<owned_text<X>>;
  } else if constexpr (sparse<X>) {
    return type<sparse_tensor<value_of<X>, X::rank>>;
  } else if constexpr (!user_struct<X> && tensor_like<X> && !number<X>) {
    return type<tensor_t<X>>;
  } else {
    return type<X>;
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail
