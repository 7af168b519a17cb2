#pragma once
#include <sluice/tensor/extents.hpp>
#include <sluice/tensor/shape_diagnostics.hpp>

// The extents of a tensor's axes, each known to the compiler or at run time.
namespace sluice::inline SLUICE_ABI::detail {

struct unchecked {};

}  // namespace sluice::inline SLUICE_ABI::detail

namespace sluice {

/// A tensor's extents. Only the `dyn` and named ones take storage.
template <index_t... Extents>
class SLUICE_ABI_TAG shape {
  static_assert(((Extents >= dyn || detail::is_name(Extents)) && ...), "an extent is 0 or more, sluice::dyn or a name");

public:
  static constexpr std::size_t rank = sizeof...(Extents);
  static constexpr std::size_t dynamic_rank = (std::size_t{0} + ... + (Extents < 0 ? 1U : 0U));
  /// The template arguments.
  static constexpr std::array<index_t, rank> axes{Extents...};
  /// The same, with `dyn` for each name.
  static constexpr std::array<index_t, rank> static_extents{(Extents < 0 ? dyn : Extents)...};
  static constexpr bool has_names = (detail::is_name(Extents) || ...);

  constexpr shape() = default;
  /// From the run-time extents, in order.
  template <detail::whole_number... Sizes>
    requires(sizeof...(Sizes) == dynamic_rank && dynamic_rank > 0)
  explicit shape(Sizes... sizes) : dynamic_{detail::integer(sizes)...} {
    (void)detail::checked_size("shape", extents());
  }
  SLUICE_INLINE constexpr shape(detail::unchecked, [[maybe_unused]] const std::array<index_t, rank>& all) {
    [[maybe_unused]] std::size_t axis = 0;
    [[maybe_unused]] std::size_t slot = 0;
    ((Extents < 0 ? void(dynamic_[slot++] = all[axis++]) : void(++axis)), ...);
  }

  [[nodiscard]] SLUICE_INLINE constexpr std::array<index_t, rank> extents() const {
    [[maybe_unused]] std::size_t slot = 0;
    return {(Extents < 0 ? dynamic_[slot++] : Extents)...};
  }
  [[nodiscard]] SLUICE_INLINE constexpr index_t operator[](detail::integer axis) const {
    if (detail::to_size(axis) >= rank)
      detail::fail<out_of_range>("extent: the shape ", *this, " has no axis ", axis.value);
    return extents()[detail::to_size(axis)];
  }
  /// The number of values.
  [[nodiscard]] SLUICE_INLINE constexpr index_t size() const {
    [[maybe_unused]] std::size_t slot = 0;
    index_t product = 1;
    ((product *= Extents < 0 ? dynamic_[slot++] : Extents), ...);
    return product;
  }

  template <index_t... Others>
  SLUICE_INLINE constexpr bool operator==(const shape<Others...>& other) const {
    if constexpr (sizeof...(Others) != rank) {
      return false;
    } else {
      [[maybe_unused]] std::size_t axis = 0;
      return (((void)Extents, ++axis, extents()[axis - 1] == other.extents()[axis - 1]) && ...);
    }
  }

private:
  friend std::string message_text(const shape& shown)
    requires has_names
  {
    return detail::axes_text(axes, shown.extents().data());
  }

  std::array<index_t, dynamic_rank> dynamic_{};
};

}  // namespace sluice

namespace sluice::inline SLUICE_ABI::detail {

template <auto Extents, std::size_t... Axes>
auto shape_from(std::index_sequence<Axes...>) -> shape<Extents[Axes]...>;

/// The shape type with these axes.
template <auto Extents>
using shape_with = decltype(shape_from<Extents>(std::make_index_sequence<Extents.size()>{}));

template <std::size_t Rank>
using dynamic_shape = shape_with<filled_extents<Rank>(dyn)>;

template <template <class, index_t...> class Tensor, class T, index_t... Extents>
auto apply_shape(shape<Extents...>) -> Tensor<T, Extents...>;

template <template <class, index_t...> class Tensor, class T, class Shape>
using with_shape = decltype(apply_shape<Tensor, T>(Shape{}));

template <class Shape>
using row_shape = shape_with<drop_axis(Shape::axes, 0)>;

template <index_t Rows, class Shape>
using stacked_shape = shape_with<insert_axis(Shape::axes, 0, Rows)>;

template <class Shape>
using unnamed_shape = shape_with<Shape::static_extents>;

/// The axes of one and then those of the other.
template <class A, class B>
SLUICE_INLINE auto join_shapes(const A& a, const B& b) {
  return shape_with<followed_by(A::axes, B::axes)>(unchecked{}, followed_by(a.extents(), b.extents()));
}

/// These axes of a shape, in this order.
template <auto Axes, class Shape>
SLUICE_INLINE auto pick_shape(const Shape& from) {
  return shape_with<pick_axes<Axes>(Shape::axes)>(unchecked{}, pick_axes<Axes>(from.extents()));
}

/// With another extent on one axis. `Known` is that extent, or `dyn`.
template <std::size_t Axis, index_t Known, class Shape>
SLUICE_INLINE auto resize_shape(const Shape& from, index_t extent) {
  using resized = shape_with<replace_extent(Shape::axes, Axis, resized_axis(Shape::axes[Axis], Known))>;
  return resized(unchecked{}, replace_extent(from.extents(), Axis, extent));
}

template <class A, class B>
concept may_be_same_shape = A::rank == B::rank && trailing_axes_agree(A::axes, B::axes);

/// Every value of `From` is a value of `To`, so converting needs no check and adds no name.
template <class From, class To>
concept widens_to = From::rank == To::rank && relax(To::axes, From::axes) == To::axes;

template <class From, class To>
using widening_check = check<widens_to<From, To>, diagnostic::shapes_differ<From, To>>;

/// Such as `[?, 28, 28]`. Valid while `all` is.
template <class Extents>
piece shape_text(const Extents& all) {
  return piece(all).marking_unknown();
}

/// Gives `from` another type, after checking what the compiler could not.
template <class To, class From>
SLUICE_INLINE To checked_shape(const char* operation, const From& from) {
  if constexpr (!widens_to<From, To>) {
    if (!trailing_axes_agree(To::static_extents, from.extents())) {
      fail(operation, ": expected the shape ", axes_text(To::axes), ", got ", from);
    }
  }
  return To(unchecked{}, from.extents());
}

template <index_t Axis, class Shape>
inline constexpr std::size_t axis_in = place_of(Axis, Shape::axes);

template <index_t Axis, class Shape>
using axis_check = check<(axis_in<Axis, Shape> < Shape::rank), diagnostic::no_such_axis<Axis, Shape>>;

template <class Shape, class... Sizes>
using extent_count_check =
    check<sizeof...(Sizes) == Shape::dynamic_rank, diagnostic::wrong_number_of_extents<Shape, sizeof...(Sizes)>>;

SLUICE_ON_DEMAND
SLUICE_INLINE void check_index(index_t index, index_t extent, std::size_t axis) {
  if (to_size(index) >= to_size(extent)) {
    fail<out_of_range>("tensor: expected an index in [0, ", extent, ") on axis ", axis, ", got ", index);
  }
}

/// The row-major position of a value.
template <class Shape, class... Indices>
SLUICE_INLINE index_t offset_of(const Shape& shape, Indices... indices) {
  [[maybe_unused]] const auto all = shape.extents();
  [[maybe_unused]] std::size_t axis = 0;
  index_t offset = 0;
  ((check_index(integer(indices), all[axis], axis), offset = (offset * all[axis]) + integer(indices), ++axis), ...);
  return offset;
}

}  // namespace sluice::inline SLUICE_ABI::detail
