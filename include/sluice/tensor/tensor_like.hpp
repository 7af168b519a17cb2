#pragma once
#include <sluice/core/ranges.hpp>
#include <sluice/tensor/any_tensor.hpp>

#include <sluice/tensor/eigen_core.hpp>

#include <variant>

// Which types count as tensors, and which tensor type each stands for.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class X>
concept scalar = number<X> || text<X>;

template <class Derived>
void match_eigen(const Eigen::DenseBase<Derived>&);

template <class X>
concept eigen_dense = requires(const plain<X>& x) { detail::match_eigen(x); };

template <class X>
concept sized_input = std::ranges::sized_range<plain<X>&> && std::ranges::forward_range<plain<X>&>;

template <class Range>
consteval index_t static_length() {
  if constexpr (std::is_bounded_array_v<Range>) {
    return std::extent_v<Range>;
  } else if constexpr (requires { std::tuple_size<Range>::value; }) {
    return std::tuple_size_v<Range>;
  } else if constexpr (requires { requires Range::extent != std::dynamic_extent; }) {
    return Range::extent;
  } else {
    return dyn;
  }
}

template <class X>
consteval auto find_tensor_type();

/// The tensor that `X` stands for: a `tensor`, `any_tensor`, or `void` if it is not tensor-like.
template <class X>
using tensor_t = typename decltype(find_tensor_type<plain<X>>())::type;

/// A typed tensor if all alternatives agree on type, rank and names, else `any_tensor`.
template <class First, class... Rest>
consteval auto common_tensor_type() {
  if constexpr (std::is_void_v<First> || (std::is_void_v<Rest> || ...)) {
    return type<void>;
  } else if constexpr (!owning<First> || !(owning<Rest> && ...)) {
    return type<any_tensor>;
  } else if constexpr (((std::same_as<value_of<First>, value_of<Rest>> && First::rank == Rest::rank &&
                         !clashing_names(shape_of<First>::axes, shape_of<Rest>::axes)) &&
                        ...)) {
    constexpr auto common = [] {
      auto all = shape_of<First>::axes;
      ((all = relax(all, shape_of<Rest>::axes)), ...);
      return all;
    }();
    return type<tensor_of<value_of<First>, shape_with<common>>>;
  } else {
    return type<any_tensor>;
  }
}
template <class... Alternatives>
consteval auto variant_tensor_type(std::type_identity<std::variant<Alternatives...>>) {
  return common_tensor_type<tensor_t<Alternatives>...>();
}

template <class X>
consteval auto find_tensor_type() {
  if constexpr (dense<X>) {
    return type<tensor_of<value_of<X>, shape_of<X>>>;
  } else if constexpr (untyped<X>) {
    return type<any_tensor>;
  } else if constexpr (number<X>) {
    return type<tensor<X>>;
  } else if constexpr (text<X>) {
    return type<tensor<std::string>>;
  } else if constexpr (eigen_dense<X>) {
    static_assert(Eigen::Dynamic == dyn);
    if constexpr (X::IsVectorAtCompileTime) {
      return type<tensor<typename X::Scalar, X::SizeAtCompileTime>>;
    } else {
      return type<tensor<typename X::Scalar, X::RowsAtCompileTime, X::ColsAtCompileTime>>;
    }
  } else if constexpr (instance_of<X, std::variant>) {
    return variant_tensor_type(type<X>);
  } else if constexpr (sized_input<X>) {
    using item = std::ranges::range_value_t<X&>;
    using row = tensor_t<std::conditional_t<std::same_as<item, X>, std::monostate, item>>;
    if constexpr (owning<row>) {
      return type<tensor_of<value_of<row>, stacked_shape<static_length<X>(), shape_of<row>>>>;
    } else {
      return type<void>;
    }
  } else {
    return type<void>;
  }
}

}  // namespace detail

/// What every operation takes for a tensor. In order of precedence: a tensor, view, expression or
/// `any_tensor`; a number or string; an Eigen dense object; a variant of these; a sized range, nested or not.
template <class X>
concept tensor_like = !std::is_void_v<detail::tensor_t<X>>;

namespace detail {

/// Its element type and rank are known to the compiler.
template <class X>
concept typed_input = tensor_like<X> && owning<tensor_t<X>>;

/// For a check's own use, an `any_tensor` has a stand-in type; `typed_check` comes first and refuses it.
template <class X>
using checked_tensor_t = std::conditional_t<typed_input<X>, tensor_t<X>, tensor<float>>;
template <class X>
using input_value = value_of<checked_tensor_t<X>>;
template <class X>
using input_shape = shape_of<checked_tensor_t<X>>;

template <class... Xs>
using typed_check = check_all<
    check<typed_input<Xs>, std::conditional_t<tensor_like<Xs>, diagnostic::typed_at_run_time_use_as<plain<Xs>>,
                                              diagnostic::wrong_element_type<plain<Xs>, diagnostic::dense_tensor>>>...>;

template <class A, class B>
using same_type_check = check<std::same_as<A, B>, diagnostic::element_types_differ<A, B>>;

template <class A, class B>
using same_shape_check = check<may_be_same_shape<A, B>, diagnostic::shapes_differ<A, B>>;

/// Passes if `X` is, or may turn out to be, a tensor of `T` in `Shape`.
template <class X, class T, class Shape>
using input_check = std::conditional_t<
    typed_input<X>,
    check_all<same_type_check<input_value<X>, std::remove_const_t<T>>, same_shape_check<input_shape<X>, Shape>>, void>;

template <index_t Axis, class X>
using input_axis_check = check_all<typed_check<X>, axis_check<Axis, input_shape<X>>>;

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
