#pragma once
#include <sluice/core/storage.hpp>
#include <sluice/tensor/shape.hpp>

#include <algorithm>

// A tensor that borrows its memory.
namespace sluice {

template <class T, index_t... Extents>
class SLUICE_ABI_TAG tensor;
template <class T, index_t... Extents>
class SLUICE_ABI_TAG tensor_view;

}  // namespace sluice

namespace sluice::inline SLUICE_ABI::detail {

/// What every dense thing can say about its shape.
template <class Shape>
class shape_holder {
public:
  using shape_type = Shape;
  static constexpr std::size_t rank = Shape::rank;

  [[nodiscard]] SLUICE_INLINE constexpr Shape shape() const { return shape_; }
  [[nodiscard]] SLUICE_INLINE constexpr index_t extent(integer axis) const { return shape_[axis]; }
  /// Of an axis that is given by name or by number.
  template <index_t Axis>
    requires passes<axis_check<Axis, Shape>>
  [[nodiscard]] SLUICE_INLINE constexpr index_t extent() const {
    return shape_.extents()[axis_in<Axis, Shape>];
  }
  template <index_t Axis>
  [[nodiscard]] auto extent() const -> mistake<axis_check<Axis, Shape>>;
  /// The number of values, over all axes.
  [[nodiscard]] SLUICE_INLINE constexpr index_t size() const { return shape_.size(); }
  [[nodiscard]] constexpr bool empty() const { return size() == 0; }

protected:
  constexpr shape_holder() = default;
  SLUICE_INLINE constexpr explicit shape_holder(const Shape& shape) : shape_(shape) {}

private:
  Shape shape_;
};

template <class X>
using shape_of = typename plain<X>::shape_type;
template <class X>
using value_of = typename plain<X>::value_type;

/// A tensor, a view or an expression.
template <class X>
concept dense = std::derived_from<plain<X>, shape_holder<shape_of<X>>>;

/// Row-major values in memory. As a range it is flat: every value, in order.
template <class T, class Shape>
class contiguous_values : public shape_holder<Shape> {
public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;

  [[nodiscard]] SLUICE_INLINE T* data() const { return data_; }
  [[nodiscard]] T* begin() const { return data_; }
  [[nodiscard]] T* end() const { return data_ + this->size(); }

  /// One value. Throws `out_of_range` for a bad index.
  template <whole_number... Indices>
    requires(sizeof...(Indices) == Shape::rank)
  SLUICE_INLINE T& operator()(Indices... indices) const {
    return data_[offset_of(this->shape(), indices...)];
  }
  template <whole_number... Indices>
    requires(sizeof...(Indices) != Shape::rank)
  auto operator()(Indices...) const
      -> mistake<check<false, diagnostic::wrong_number_of_indices<Shape, sizeof...(Indices)>>>;

protected:
  contiguous_values() = default;
  SLUICE_INLINE contiguous_values(T* data, const Shape& shape) : shape_holder<Shape>(shape), data_(data) {}

private:
  T* data_ = nullptr;
};

template <class X>
concept in_memory =
    dense<X> && std::derived_from<plain<X>, contiguous_values<typename plain<X>::element_type, shape_of<X>>>;

template <class X>
concept lazy = dense<X> && !in_memory<X>;

template <class X>
inline constexpr bool is_tensor = false;
template <class T, index_t... Extents>
inline constexpr bool is_tensor<tensor<T, Extents...>> = true;

template <class X>
concept owning = is_tensor<plain<X>>;

/// `X`'s values can be seen as `T` in `Shape` without a check.
template <class X, class T, class Shape>
concept viewable_as = in_memory<X> && std::same_as<value_of<X>, std::remove_const_t<T>> &&
                      std::convertible_to<typename plain<X>::element_type*, T*> && widens_to<shape_of<X>, Shape>;

template <class T, class Shape>
using view_of = with_shape<tensor_view, T, Shape>;
template <class T, class Shape>
using tensor_of = with_shape<tensor, T, Shape>;

/// Row `i`, unchecked: a view, or a reference if `x` has one axis.
template <in_memory X>
SLUICE_INLINE decltype(auto) row_at(const X& x, index_t i) {
  if constexpr (X::rank == 1) {
    return x.data()[i];
  } else {
    const row_shape<shape_of<X>> row(unchecked{}, drop_axis(x.shape().extents(), 0));
    return view_of<typename X::element_type, row_shape<shape_of<X>>>(x.data() + (i * row.size()), row);
  }
}

/// Writes the values of `x` to `out`, which must not overlap them.
template <dense X>
SLUICE_INLINE void write_values(const X& x, value_of<X>* out) {
  if constexpr (lazy<X>) {
    evaluate_into(x, out);
  } else {
    std::copy_n(x.data(), x.size(), out);
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail

namespace sluice {

/// A tensor's interface over memory that something else keeps alive. The only type that borrows.
template <class T, index_t... Extents>
class SLUICE_ABI_TAG tensor_view : public detail::contiguous_values<T, shape<Extents...>> {
  using base = detail::contiguous_values<T, sluice::shape<Extents...>>;

public:
  tensor_view() = default;
  SLUICE_INLINE tensor_view(T* data, const sluice::shape<Extents...>& shape) : base(data, shape) {}
  template <detail::viewable_as<T, sluice::shape<Extents...>> X>
  SLUICE_INLINE tensor_view(const X& x) : base(x.data(), {detail::unchecked{}, x.shape().extents()}) {}
  /// As a reference does, a view of a temporary keeps it alive.
  template <class U, index_t... Others>
    requires detail::viewable_as<tensor<U, Others...>, T, sluice::shape<Extents...>>
  tensor_view(const tensor<U, Others...>&& x)
      : base(x.data(), {detail::unchecked{}, x.shape().extents()}), temporary_(x.owner_) {}

  tensor_view(const tensor_view&) = default;
  /// Rebinds, so a temporary cannot be assigned to: `assign` writes values.
  tensor_view& operator=(const tensor_view&) & = default;
  ~tensor_view() = default;

  /// Row `i` as a view, or the value itself if there is one axis.
  SLUICE_INLINE decltype(auto) operator[](detail::integer i) const
    requires(base::rank > 0)
  {
    detail::check_index(i, this->extent(0), 0);
    return detail::row_at(*this, i);
  }

  template <detail::dense X>
  auto operator[](const X&) const -> mistake<diagnostic::index_is_an_integer_use_gather_slice_or_where>;

  [[nodiscard]] tensor<std::remove_const_t<T>, Extents...> clone() const { return *this; }

private:
  detail::storage temporary_;
};

}  // namespace sluice

namespace sluice::inline SLUICE_ABI {

/// A view of the caller's row-major memory: `borrow<dyn, 3>(pointer, rows)`.
template <index_t... Extents, class T, detail::whole_number... Sizes>
  requires detail::passes<detail::extent_count_check<shape<Extents...>, Sizes...>>
[[nodiscard]] tensor_view<T, Extents...> borrow(T* data, Sizes... sizes) {
  const tensor_view<T, Extents...> view(data, shape<Extents...>(sizes...));
  if (data == nullptr && !view.empty())
    detail::fail("borrow: expected memory for the shape ", view.shape(), ", got null");
  return view;
}
template <index_t... Extents, class T, detail::whole_number... Sizes>
  requires(!detail::passes<detail::extent_count_check<shape<Extents...>, Sizes...>>)
auto borrow(T*, Sizes...) -> mistake<detail::extent_count_check<shape<Extents...>, Sizes...>>;

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail {

template <in_memory X>
SLUICE_INLINE auto read_only_view(const X& x) {
  return view_of<const value_of<X>, shape_of<X>>(x.data(), x.shape());
}

}  // namespace sluice::inline SLUICE_ABI::detail
