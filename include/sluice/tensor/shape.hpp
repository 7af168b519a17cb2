#pragma once
#include <sluice/core/diagnostic.hpp>
#include <sluice/core/integer.hpp>

#include <algorithm>
#include <array>
#include <span>

// The extents of a tensor's axes, each known to the compiler or at run time.
namespace sluice {

/// Stands for an extent that is known only at run time.
inline constexpr index_t dyn = -1;

namespace detail {

/// Shape rules are functions on these. They run twice: in the compiler, where `dyn` means unknown, and
/// again on the real extents.
template <std::size_t Rank>
using extents = std::array<index_t, Rank>;

struct unchecked {};

/// The number of values, for extents that came from outside.
[[nodiscard]] inline index_t checked_size(const char* operation, std::span<const index_t> all) {
  index_t size = 1;
  bool empty = false;
  for (const index_t extent : all) {
    if (extent < 0) fail(operation, ": expected extents of 0 or more, got ", all);
    if (extent > 0 && __builtin_mul_overflow(size, extent, &size))
      fail(operation, ": the shape ", all, " is too large");
    empty = empty || extent == 0;
  }
  return empty ? 0 : size;
}

}  // namespace detail

/// A tensor's extents. Only the `dyn` ones take storage.
template <index_t... Extents>
class shape {
  static_assert(((Extents >= 0 || Extents == dyn) && ...), "an extent is 0 or more, or sluice::dyn");

public:
  static constexpr std::size_t rank = sizeof...(Extents);
  static constexpr std::size_t dynamic_rank = (std::size_t{0} + ... + (Extents == dyn ? 1U : 0U));
  /// The template arguments, `dyn` included.
  static constexpr std::array<index_t, rank> static_extents{Extents...};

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
    ((Extents == dyn ? void(dynamic_[slot++] = all[axis++]) : void(++axis)), ...);
  }

  [[nodiscard]] SLUICE_INLINE constexpr std::array<index_t, rank> extents() const {
    [[maybe_unused]] std::size_t slot = 0;
    return {(Extents == dyn ? dynamic_[slot++] : Extents)...};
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
    ((product *= Extents == dyn ? dynamic_[slot++] : Extents), ...);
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
  std::array<index_t, dynamic_rank> dynamic_{};
};

namespace detail {

template <auto Extents, std::size_t... Axes>
auto shape_from(std::index_sequence<Axes...>) -> shape<Extents[Axes]...>;

/// The shape type with these static extents.
template <auto Extents>
using shape_with = decltype(shape_from<Extents>(std::make_index_sequence<Extents.size()>{}));

template <std::size_t Rank>
SLUICE_INLINE constexpr extents<Rank> filled_extents(index_t value) {
  extents<Rank> all{};
  SLUICE_UNROLL
  for (index_t& extent : all) extent = value;
  return all;
}
template <std::size_t Rank>
using dynamic_shape = shape_with<filled_extents<Rank>(dyn)>;

template <template <class, index_t...> class Tensor, class T, index_t... Extents>
auto apply_shape(shape<Extents...>) -> Tensor<T, Extents...>;

template <template <class, index_t...> class Tensor, class T, class Shape>
using with_shape = decltype(apply_shape<Tensor, T>(Shape{}));

constexpr bool may_equal(index_t a, index_t b) { return a == b || a == dyn || b == dyn; }

/// Whether the shorter shape can be the trailing axes of the longer.
template <std::size_t A, std::size_t B>
SLUICE_INLINE constexpr bool trailing_axes_agree(const extents<A>& a, const extents<B>& b) {
  bool agree = true;
  SLUICE_UNROLL
  for (std::size_t back = 1; back <= (A < B ? A : B); ++back) agree = agree && may_equal(a[A - back], b[B - back]);
  return agree;
}

/// The longer shape, with what the shorter one adds to its unknown extents.
template <std::size_t A, std::size_t B>
SLUICE_INLINE constexpr auto merge_trailing(extents<A> a, const extents<B>& b) {
  if constexpr (A < B) {
    return merge_trailing(b, a);
  } else {
    SLUICE_UNROLL
    for (std::size_t back = 1; back <= B; ++back) a[A - back] = a[A - back] == dyn ? b[B - back] : a[A - back];
    return a;
  }
}

/// The shape that covers both: `dyn` wherever they differ.
template <std::size_t Rank>
constexpr extents<Rank> relax(extents<Rank> a, const extents<Rank>& b) {
  for (std::size_t axis = 0; axis != Rank; ++axis) a[axis] = a[axis] == b[axis] ? a[axis] : dyn;
  return a;
}

template <std::size_t Rank>
SLUICE_INLINE constexpr extents<Rank - 1> drop_axis(const extents<Rank>& all, std::size_t axis) {
  extents<Rank - 1> rest{};
  SLUICE_UNROLL
  for (std::size_t i = 0; i + 1 < Rank; ++i) rest[i] = all[i < axis ? i : i + 1];
  return rest;
}

template <std::size_t Rank>
SLUICE_INLINE constexpr extents<Rank + 1> insert_axis(const extents<Rank>& all, std::size_t axis, index_t extent) {
  extents<Rank + 1> more{};
  SLUICE_UNROLL
  for (std::size_t i = 0; i != Rank; ++i) more[i < axis ? i : i + 1] = all[i];
  more[axis] = extent;
  return more;
}

template <std::size_t Rank>
SLUICE_INLINE constexpr extents<Rank> replace_extent(extents<Rank> all, std::size_t axis, index_t extent) {
  all[axis] = extent;
  return all;
}

template <std::size_t A, std::size_t B>
SLUICE_INLINE constexpr extents<A + B> followed_by(const extents<A>& a, const extents<B>& b) {
  extents<A + B> both{};
  std::copy(b.begin(), b.end(), std::copy(a.begin(), a.end(), both.begin()));
  return both;
}

template <class Shape>
using row_shape = shape_with<drop_axis(Shape::static_extents, 0)>;

template <index_t Rows, class Shape>
using stacked_shape = shape_with<insert_axis(Shape::static_extents, 0, Rows)>;

template <class A, class B>
concept may_be_same_shape = A::rank == B::rank && trailing_axes_agree(A::static_extents, B::static_extents);

/// Every value of `From` is a value of `To`, so converting needs no check.
template <class From, class To>
concept widens_to = From::rank == To::rank && relax(To::static_extents, From::static_extents) == To::static_extents;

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
      fail(operation, ": expected the shape ", shape_text(To::static_extents), ", got ", from);
    }
  }
  return To(unchecked{}, from.extents());
}

/// A negative axis counts from the last.
template <int Axis, class Shape>
inline constexpr std::size_t axis_in = static_cast<std::size_t>(Axis < 0 ? Axis + static_cast<int>(Shape::rank) : Axis);

template <int Axis, class Shape>
using axis_check = check<(axis_in<Axis, Shape> < Shape::rank), diagnostic::no_such_axis<Axis, Shape>>;

template <class Shape, class... Sizes>
using extent_count_check =
    check<sizeof...(Sizes) == Shape::dynamic_rank, diagnostic::wrong_number_of_extents<Shape, sizeof...(Sizes)>>;

/// Any shape seen as [outer, length, inner] around one axis.
struct axis_split {
  index_t outer = 1;
  index_t length = 1;
  index_t inner = 1;

  template <std::size_t Rank>
  SLUICE_INLINE constexpr axis_split(const extents<Rank>& all, std::size_t axis) : length(all[axis]) {
    SLUICE_UNROLL
    for (std::size_t i = 0; i != Rank; ++i) {
      if (i != axis) (i < axis ? outer : inner) *= all[i];
    }
  }
};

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

}  // namespace detail
}  // namespace sluice
