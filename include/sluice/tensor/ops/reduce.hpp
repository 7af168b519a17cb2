#pragma once
#include <sluice/tensor/ops/reduction.hpp>
#include <sluice/tensor/ops/reshape.hpp>

// Sums, means and other reductions, of some axes or of all.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

struct keep_shape_t {};

/// The places of the axes that are reduced, or with `Kept` of the others. Giving none reduces all.
template <bool Kept, class Shape, index_t... Axes>
consteval auto reduction_places() {
  constexpr std::size_t reduced = sizeof...(Axes) == 0 ? Shape::rank : sizeof...(Axes);
  extents<Kept ? Shape::rank - reduced : reduced> places{};
  for (std::size_t axis = 0, found = 0; axis != Shape::rank; ++axis) {
    const bool is_reduced = sizeof...(Axes) == 0 || ((axis_in<Axes, Shape> == axis) || ...);
    if (is_reduced != Kept) places[found++] = static_cast<index_t>(axis);
  }
  return places;
}

template <class Shape, index_t... Axes>
consteval bool are_distinct() {
  [[maybe_unused]] const extents<sizeof...(Axes)> places{static_cast<index_t>(axis_in<Axes, Shape>)...};
  return ((count_of(static_cast<index_t>(axis_in<Axes, Shape>), places) == 1) && ...);
}

template <class Reduction, class X, index_t... Axes>
using reduce_check =
    check_all<typed_check<X>, typename Reduction::template domain<input_value<X>>, axis_check<Axes, input_shape<X>>...,
              check<are_distinct<input_shape<X>, Axes...>(), diagnostic::axis_is_given_twice<shown_axes<Axes...>>>,
              check<sizeof...(Axes) <= 1 || !std::is_void_v<typename Reduction::op>,
                    diagnostic::takes_one_axis<shown_axes<Axes...>>>>;

template <class Reduction, index_t... Axes, class X>
SLUICE_INLINE auto reduce_tensor(X&& x) {
  if constexpr (requires { typename Reduction::is_formula; }) {
    return Reduction::template formula<Axes...>(operand(std::forward<X>(x)));
  } else if constexpr (sizeof...(Axes) > 0) {
    constexpr auto places = reduction_places<false, input_shape<X>, Axes...>();
    auto in = folded_operand<Reduction>(std::forward<X>(x));
    const index_t length = product_of(pick_axes<places>(in.shape().extents()));
    return Reduction::finish(make_folds<Reduction, places>(std::move(in)), length);
  } else if constexpr (lazy<X>) {
    return reduce_tensor<Reduction, 0>(reshape<dyn>(std::forward<X>(x)));
  } else {
    auto values = readable(x);
    return reduce_tensor<Reduction, 0>(reshape<dyn>(read_only_view(values)));
  }
}

/// A reduction's results, repeated back over the shape that was reduced.
template <index_t... Axes, class Results, class Shape>
SLUICE_INLINE auto repeat_results(Results results, const Shape& shape) {
  return make_repeat<reduction_places<true, Shape, Axes...>()>(std::move(results), shape);
}

template <class Reduction, index_t... Axes, class X>
SLUICE_INLINE auto reduce_tensor(X&& x, keep_shape_t) {
  auto in = operand(std::forward<X>(x));
  const auto shape = in.shape();
  return repeat_results<Axes...>(reduce_tensor<Reduction, Axes...>(std::move(in)), shape);
}

/// A reduction that is a `formula<Axes...>(operand)` of others.
struct formula_reduction : folding<add_op> {
  using is_formula = void;
  template <class T>
  using domain = floating_domain<T>;
};

/// In two passes, since the mean of the squares less the square of the mean loses most of its digits.
struct variance_reduction : formula_reduction {
  template <index_t... Axes>
  SLUICE_INLINE static auto formula(const auto& x) {
    const auto deviations = apply_op<subtract_op>(x, reduce_tensor<mean_reduction, Axes...>(x, keep_shape_t{}));
    return reduce_tensor<mean_reduction, Axes...>(sluice::square(deviations));
  }
};

/// Taking off the largest value keeps `exp` finite, unless that value is infinite itself.
struct logsumexp_reduction : formula_reduction {
  template <index_t... Axes, class X>
  SLUICE_INLINE static auto formula(const X& x) {
    using limits = std::numeric_limits<value_of<X>>;
    const auto shift = sluice::clip(reduce_tensor<max_reduction, Axes...>(x), limits::lowest(), limits::max());
    const auto shifted = apply_op<subtract_op>(x, repeat_results<Axes...>(shift, x.shape()));
    return apply_op<add_op>(sluice::log(reduce_tensor<sum_reduction, Axes...>(sluice::exp(shifted))), shift);
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// As a reduction's last argument, repeats its result back along the reduced axes: `x - max<1>(x, keep_shape)`.
inline constexpr detail::keep_shape_t keep_shape;

// `sum(x)` reduces every value to one, at once. `sum<Axes...>(x)` is an expression without those axes.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SLUICE_REDUCTION(name)                                                                    \
  template <index_t... Axes, tensor_like X, std::same_as<detail::keep_shape_t>... Keep>           \
    requires detail::passes<detail::reduce_check<detail::name##_reduction, X, Axes...>>           \
  [[nodiscard]] SLUICE_INLINE auto name(X&& x, Keep... keep) {                                    \
    return detail::reduce_tensor<detail::name##_reduction, Axes...>(std::forward<X>(x), keep...); \
  }                                                                                               \
  template <index_t... Axes, tensor_like X, std::same_as<detail::keep_shape_t>... Keep>           \
    requires(!detail::passes<detail::reduce_check<detail::name##_reduction, X, Axes...>>)         \
  auto name(X&&, Keep...) -> mistake<detail::reduce_check<detail::name##_reduction, X, Axes...>>;
// NOLINTEND(bugprone-macro-parentheses)

SLUICE_REDUCTION(sum)
SLUICE_REDUCTION(prod)
SLUICE_REDUCTION(mean)
SLUICE_REDUCTION(variance)
SLUICE_REDUCTION(logsumexp)
SLUICE_REDUCTION(min)
SLUICE_REDUCTION(max)
SLUICE_REDUCTION(argmin)
SLUICE_REDUCTION(argmax)
SLUICE_REDUCTION(any)
SLUICE_REDUCTION(all)

#undef SLUICE_REDUCTION

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
