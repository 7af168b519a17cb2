#pragma once
#include <sluice/tensor/expr/evaluate.hpp>

// How operands of different shapes line up: by name if a shorter one is all names, and otherwise by trailing axes.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// Repeats its operand, whose axes are these of the result, along the others.
template <auto Places>
struct repeat_op : repeating_op {
  SLUICE_INLINE static auto redirect(const auto& wanted, const auto&) { return wanted.template on_axes<Places>(); }
};

template <auto Places, class X, class Shape>
SLUICE_INLINE auto make_repeat(X&& x, const Shape& to) {
  return make_expression<input_value<X>>(to, repeat_op<Places>{}, operand(std::forward<X>(x)));
}

/// Where the names of `part` are in `whole`, in order, as early or as late as they can be.
template <std::size_t Part, std::size_t Whole>
constexpr std::optional<extents<Part>> find_names(const extents<Part>& part, const extents<Whole>& whole, bool late) {
  extents<Part> places{};
  std::size_t found = 0;
  for (std::size_t step = 0; step != Whole && found != Part; ++step) {
    const std::size_t axis = late ? Part - 1 - found : found;
    places[axis] = static_cast<index_t>(late ? Whole - 1 - step : step);
    if (is_name(part[axis]) && part[axis] == whole[to_size(places[axis])]) ++found;
  }
  return found == Part ? std::optional(places) : std::nullopt;
}

template <class Part, class Whole>
concept lines_up_by_name =
    Part::has_names && (Part::rank < Whole::rank) && find_names(Part::axes, Whole::axes, false).has_value();

template <class Part, class Whole>
concept lines_up_in_two_ways = lines_up_by_name<Part, Whole> &&
                               find_names(Part::axes, Whole::axes, false) != find_names(Part::axes, Whole::axes, true);

template <class Part, class Whole>
using lining_check =
    check<!lines_up_in_two_ways<Part, Whole>, diagnostic::axes_line_up_in_two_ways_use_rename<Part, Whole>>;

template <class Part, class Whole>
using lined_up_shape = std::conditional_t<lines_up_by_name<Part, Whole>, Whole, Part>;

/// The axis of `Whole` that each of `Part`'s lines up with.
template <class Part, class Whole>
consteval extents<Part::rank> places_in() {
  if constexpr (lines_up_by_name<Part, Whole>) {
    return *find_names(Part::axes, Whole::axes, false);
  } else {
    return axes_from<Part::rank>(Whole::rank - Part::rank);
  }
}

/// Whether lining up by trailing axes would leave a name that both have in two places.
template <class A, class B>
concept displaces_a_name = A::has_names && B::has_names && std::ranges::any_of(A::axes, [](index_t axis) {
                             return is_name(axis) && count_of(axis, merge_trailing(A::axes, B::axes)) >
                                                         std::max(count_of(axis, A::axes), count_of(axis, B::axes));
                           });

template <class A, class B>
using order_check = check<!displaces_a_name<A, B>, diagnostic::axes_are_in_another_order<A, B>>;

template <class... Shapes>
struct trailing_rule;
template <class Only>
struct trailing_rule<Only> {
  using verdict = void;
  using type = Only;
};
template <class A, class B, class... Rest>
struct trailing_rule<A, B, Rest...> {
  using rest = trailing_rule<shape_with<merge_trailing(A::axes, B::axes)>, Rest...>;
  using verdict = check_all<check<trailing_axes_agree(A::axes, B::axes), diagnostic::shapes_differ<A, B>>,
                            order_check<A, B>, typename rest::verdict>;
  using type = typename rest::type;
};

template <std::size_t Rank, class Shape>
SLUICE_INLINE auto if_of_rank([[maybe_unused]] const Shape& given) {
  if constexpr (Shape::rank == Rank) {
    return given;
  } else {
    return shape<>{};
  }
}

template <class... Shapes>
using longest_shape =
    typename trailing_rule<std::conditional_t<Shapes::rank == std::max({Shapes::rank...}), Shapes, shape<>>...>::type;

template <class... Shapes>
concept some_line_up_by_name =
    (Shapes::has_names || ...) && (lines_up_by_name<Shapes, longest_shape<Shapes...>> || ...);

template <class... Shapes>
struct broadcast_rule : trailing_rule<Shapes...> {};
template <class... Shapes>
  requires some_line_up_by_name<Shapes...>
struct broadcast_rule<Shapes...> {
  using longest = longest_shape<Shapes...>;
  using verdict =
      check_all<lining_check<Shapes, longest>..., typename trailing_rule<lined_up_shape<Shapes, longest>...>::verdict>;
};

template <class... Xs>
using broadcast_check = typename broadcast_rule<input_shape<Xs>...>::verdict;

/// The shape of operands that line up by trailing axes.
template <class Only>
SLUICE_INLINE Only broadcast_shape(const char*, const Only& only) {
  return only;
}
template <class A, class B, class... Rest>
SLUICE_INLINE auto broadcast_shape(const char* operation, const A& a, const B& b, const Rest&... rest) {
  if constexpr (A::dynamic_rank + B::dynamic_rank > 0) {
    if (!trailing_axes_agree(a.extents(), b.extents())) fail(operation, ": the shapes ", a, " and ", b, " differ");
  }
  using merged = typename trailing_rule<A, B>::type;
  if constexpr (A::rank >= B::rank) {
    return broadcast_shape(operation, merged(unchecked{}, a.extents()), rest...);
  } else {
    return broadcast_shape(operation, merged(unchecked{}, b.extents()), rest...);
  }
}

/// An operand that lines up by name, repeated over `whole`. Any other stays as it is.
template <class X, class Whole>
SLUICE_INLINE auto line_up([[maybe_unused]] const char* operation, X&& x, [[maybe_unused]] const Whole& whole) {
  if constexpr (lines_up_by_name<shape_of<X>, Whole>) {
    constexpr auto places = places_in<shape_of<X>, Whole>();
    if (x.shape() != pick_shape<places>(whole)) fail(operation, ": the shapes ", whole, " and ", x.shape(), " differ");
    return make_repeat<places>(std::forward<X>(x), whole);
  } else {
    return std::forward<X>(x);
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
