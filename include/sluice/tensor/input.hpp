#pragma once
#include <sluice/core/storage.hpp>
#include <sluice/tensor/tensor_like.hpp>

// The boundary: every tensor-like argument is normalised here, to be kept (`to_tensor`) or only read (`readable`).
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <typed_input X>
SLUICE_INLINE input_shape<X> measure(X& x);

template <typed_input X>
SLUICE_NOINLINE input_shape<X> measure_range(X& x) {
  using row = input_shape<std::ranges::range_value_t<X&>>;
  row first{};
  if constexpr (row::dynamic_rank > 0) {
    if (std::ranges::begin(x) != std::ranges::end(x)) {
      auto&& item = *std::ranges::begin(x);
      first = measure(item);
    }
  }
  return {unchecked{}, insert_axis(first.extents(), 0, static_cast<index_t>(std::ranges::size(x)))};
}

/// The shape of `x`; for a nested range, going by its first rows.
template <typed_input X>
SLUICE_INLINE input_shape<X> measure(X& x) {
  if constexpr (dense<X>) {
    return x.shape();
  } else if constexpr (scalar<X>) {
    return {};
  } else if constexpr (eigen_dense<X> && input_shape<X>::rank == 1) {
    return {unchecked{}, {x.size()}};
  } else if constexpr (eigen_dense<X>) {
    return {unchecked{}, {x.rows(), x.cols()}};
  } else if constexpr (instance_of<X, std::variant>) {
    return std::visit([](auto& held) { return input_shape<X>(unchecked{}, measure(held).extents()); }, x);
  } else {
    return measure_range(x);
  }
}

/// Writes the values of `x`, whose measured shape is `shape`, in row-major order.
template <class X, class Shape, class T>
void copy_values(X& x, const Shape& shape, T* out) {
  if constexpr (dense<X>) {
    write_values(x, out);
  } else if constexpr (Shape::rank == 0 && !instance_of<X, std::variant>) {
    *out = x;
  } else if constexpr (eigen_dense<X>) {
    using rows = Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    Eigen::Map<rows>(out, x.rows(), x.cols()) = x;
  } else if constexpr (instance_of<X, std::variant>) {
    std::visit([&](auto& held) { copy_values(held, shape, out); }, x);
  } else {
    const row_shape<Shape> row(unchecked{}, drop_axis(shape.extents(), 0));
    index_t position = 0;
    for (auto&& item : x) {
      if constexpr (Shape::rank > 1) {
        if (measure(item) != row)
          fail("tensor: ragged rows: expected the shape ", row, ", got ", measure(item), " in row ", position);
      }
      copy_values(item, row, out + (position++ * row.size()));
    }
  }
}

template <typed_input X>
SLUICE_NOINLINE tensor_t<X> copy_of(X& x, pool* from) {
  if constexpr (!dense<X> && !eigen_dense<X> && sized_input<X> && !std::ranges::range<X&>) {
    plain<X> iterable = x;  // Some views cannot be read through const.
    return copy_of(iterable, from);
  } else {
    auto made = tensor_access::allocate<input_value<X>>(measure(x), from);
    copy_values(x, made.shape(), made.data());
    return made;
  }
}

template <class X>
concept flat_range = !dense<X> && !scalar<X> && !eigen_dense<X> && std::ranges::contiguous_range<X&> &&
                     std::same_as<std::ranges::range_value_t<X&>, input_value<X>>;

template <class X>
concept eigen_in_memory = eigen_dense<X> && (plain<X>::Flags & Eigen::DirectAccessBit) != 0;

template <eigen_in_memory X>
bool is_row_major(const X& x) {
  return (x.cols() <= 1 || x.colStride() == 1) && (x.rows() <= 1 || x.rowStride() == x.cols());
}

/// The values of `x` if they already lie in row-major order, else null.
template <typed_input X>
SLUICE_INLINE auto* values_in_place(X& x) {
  if constexpr (in_memory<X>) {
    return x.data();
  } else if constexpr (std::same_as<plain<X>, input_value<X>>) {
    return &x;
  } else if constexpr (flat_range<X>) {
    return std::ranges::data(x);
  } else if constexpr (eigen_in_memory<X>) {
    return is_row_major(x) ? x.data() : nullptr;
  } else {
    return static_cast<const input_value<X>*>(nullptr);
  }
}

/// `x` as contiguous values, for as long as `x` lives. Nothing is copied that is already in order.
template <tensor_like X>
SLUICE_INLINE auto readable(X&& x) {
  if constexpr (untyped<X>) {
    return x;
  } else if constexpr (instance_of<X, std::variant>) {
    using result = std::conditional_t<typed_input<X>, tensor_of<const input_value<X>, input_shape<X>>, any_tensor>;
    return std::visit([](auto& held) -> result { return readable(held); }, x);
  } else if constexpr (in_memory<X> || flat_range<X> || std::same_as<plain<X>, input_value<X>>) {
    const input_value<X>* values = values_in_place(x);
    return tensor_access::wrap({}, values, measure(x));
  } else {
    using result = tensor_of<const input_value<X>, input_shape<X>>;
    if constexpr (lazy<X>) {
      return result(materialize(x, scratch()));
    } else if constexpr (eigen_in_memory<X>) {
      const input_value<X>* values = values_in_place(x);
      return values != nullptr ? tensor_access::wrap({}, values, measure(x)) : result(copy_of(x, scratch()));
    } else {
      return result(copy_of(x, scratch()));
    }
  }
}

/// `readable`, as `T` in `Shape`: checked at run time where the compiler cannot tell.
template <class T, class Shape, tensor_like X>
SLUICE_INLINE tensor_of<const T, Shape> readable_as(const char* operation, X&& x) {
  auto values = readable(x);
  if constexpr (typed_input<X>) {
    const Shape shape = checked_shape<Shape>(operation, values.shape());
    return alias(std::move(values), 0, shape);
  } else {
    return any_access::typed<const T, Shape>(operation, values);
  }
}

/// An rvalue that owns row-major values, so a tensor can take it over.
template <class X>
concept adoptable = !std::is_reference_v<X> && !std::is_const_v<X> &&
                    ((instance_of<X, std::vector> && flat_range<X>) ||
                     (eigen_dense<X> && std::derived_from<X, Eigen::PlainObjectBase<X>> &&
                      (X::IsVectorAtCompileTime != 0 || X::IsRowMajor != 0)));

}  // namespace detail

/// A tensor that can be kept. A tensor is shared, an rvalue container is taken over where its layout
/// allows, and anything else is copied or evaluated. A variant gives the same type whatever it holds.
template <tensor_like X>
[[nodiscard]] auto to_tensor(X&& x) {
  using result = detail::tensor_t<X>;
  if constexpr (detail::owning<X> || detail::untyped<X>) {
    return std::forward<X>(x);
  } else if constexpr (detail::instance_of<X, std::variant>) {
    const auto convert = []<class Held>(Held&& held) -> result {
      auto kept = to_tensor(std::forward<Held>(held));
      if constexpr (std::convertible_to<decltype(kept), result>) {
        return kept;
      } else {
        return kept.clone();  // Read-only values cannot be shared as writable ones.
      }
    };
    return std::visit(convert, std::forward<X>(x));
  } else if constexpr (detail::adoptable<X>) {
    const auto [owner, container] = detail::make_owner<X>(std::forward<X>(x));
    return detail::tensor_access::wrap(owner, container->data(), detail::measure(*container));
  } else {
    return detail::copy_of(x, nullptr);
  }
}

/// From a braced list: `to_tensor<float>({1, 2, 3})`.
template <detail::has_dtype T>
[[nodiscard]] tensor<T, dyn> to_tensor(std::initializer_list<T> values) {
  return values;
}

/// Computes an expression into a new tensor. Anything else tensor-like is copied into one.
template <tensor_like X>
[[nodiscard]] auto eval(X&& x) {
  if constexpr (detail::typed_input<X>) {
    return detail::copy_of(x, nullptr);
  } else {
    return detail::readable(x).clone();
  }
}

namespace detail {

/// A tensor, view or expression as it is, and anything else as a tensor.
template <typed_input X>
SLUICE_INLINE decltype(auto) as_dense(X&& x) {
  if constexpr (dense<X>) {
    return std::forward<X>(x);
  } else {
    return to_tensor(std::forward<X>(x));
  }
}

/// `to_tensor`, as `T` in `Shape`: checked at run time where the compiler cannot tell.
template <class T, class Shape, tensor_like X>
tensor_of<T, Shape> keep_as(const char* operation, X&& x) {
  auto kept = to_tensor(std::forward<X>(x));
  if constexpr (typed_input<X>) {
    const Shape shape = checked_shape<Shape>(operation, kept.shape());
    return alias(std::move(kept), 0, shape);
  } else {
    return any_access::typed<T, Shape>(operation, kept);
  }
}

template <class X, class T>
concept drops_const = in_memory<X> && std::is_const_v<typename plain<X>::element_type> && !std::is_const_v<T>;

template <class X, class T, class Shape>
using as_check =
    check_all<input_check<X, T, Shape>, check<!(owning<X> && drops_const<X, T>), diagnostic::not_writable<plain<X>>>>;

}  // namespace detail

/// `x` with this element type and these extents and names, checked and not converted. Tensors are shared, and a
/// view stays a view. Throws `invalid_argument` with both shapes if they differ.
template <class T, index_t... Extents, tensor_like X = tensor<T, Extents...>>
  requires detail::passes<detail::as_check<X, T, shape<Extents...>>>
[[nodiscard]] auto as(X&& x) {
  if constexpr (detail::in_memory<X> && !detail::owning<X>) {
    using value = std::conditional_t<detail::drops_const<X, T>, const T, T>;
    return tensor_view<value, Extents...>(x.data(), detail::checked_shape<shape<Extents...>>("as", x.shape()));
  } else {
    return detail::keep_as<T, shape<Extents...>>("as", std::forward<X>(x));
  }
}
template <class T, index_t... Extents, tensor_like X>
  requires(!detail::passes<detail::as_check<X, T, shape<Extents...>>>)
auto as(X&&) -> mistake<detail::as_check<X, T, shape<Extents...>>>;

}  // namespace sluice::inline SLUICE_ABI
