#pragma once
#include <sluice/tensor/ops/product.hpp>
#include <sluice/tensor/ops/reduction.hpp>

// Sums of products, written in Einstein's notation.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <std::size_t Count>
struct einsum_equation {
  std::array<axis_labels, Count> inputs{};
  axis_labels output;
  bool is_well_formed = true;
  /// It has as many inputs as there are operands, each of the right rank.
  bool fits = true;

  consteval einsum_equation(std::string_view text, const std::array<std::size_t, Count>& ranks) {
    std::size_t count = 0;
    std::size_t most_leading = 0;
    for (bool has_more = true; has_more; ++count) {
      const term read = read_term(text);
      has_more = consume(text, ",");
      if (count >= Count) continue;
      const std::size_t leading = read.has_ellipsis ? ranks[count] - std::min(ranks[count], read.size()) : 0;
      most_leading = std::max(most_leading, leading);
      inputs[count] = read.with_leading(leading);
      fits = fits && inputs[count].size == ranks[count];
    }
    fits = fits && count == Count;
    const term result = consume(text, "->") ? read_term(text) : implicit_output();
    output = result.with_leading(result.has_ellipsis ? most_leading : 0);
    is_well_formed = text.empty() && (result.has_ellipsis || most_leading == 0) &&
                     output.distinct().size == output.size && (!fits || output.without(from(0)).size == 0);
  }

  /// The labels of the inputs from one on.
  [[nodiscard]] constexpr axis_labels from(std::size_t first) const {
    axis_labels all;
    for (; first < Count; ++first) all = all + inputs[first];
    return all;
  }

private:
  struct term {
    axis_labels before;
    axis_labels after;
    bool has_ellipsis = false;

    [[nodiscard]] constexpr std::size_t size() const { return before.size + after.size; }
    [[nodiscard]] constexpr axis_labels with_leading(std::size_t count) const {
      return before + leading_labels(count) + after;
    }
  };

  static constexpr term read_term(std::string_view& text) {
    term read;
    for (;;) {
      if (!read.has_ellipsis && consume(text, "...")) read.has_ellipsis = true;
      if (consume(text, ""); text.empty() || !is_letter(text[0])) return read;
      (read.has_ellipsis ? read.after : read.before) += text[0];
      text.remove_prefix(1);
    }
  }
  /// As in NumPy: the letters that come only once, in alphabetical order.
  [[nodiscard]] constexpr term implicit_output() const {
    term once{{}, {}, true};
    const axis_labels all = from(0);
    for (char label = 'A'; label <= 'z'; ++label) {
      if (std::count(all.begin(), all.end(), label) == 1) once.after += label;
    }
    return once;
  }
};

template <fixed_string Pattern, class... Shapes>
inline constexpr einsum_equation<sizeof...(Shapes)> equation_of(Pattern.view(), {Shapes::rank...});

template <class First, class... Rest>
SLUICE_INLINE auto join_all_shapes(const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    return join_shapes(first, join_all_shapes(rest...));
  }
}

/// How a message shows a label.
constexpr char shown_label(char label) { return is_letter(label) ? label : '.'; }

template <fixed_string Pattern, class... Shapes>
consteval auto find_einsum_fault() {
  constexpr auto& equation = equation_of<Pattern, Shapes...>;
  constexpr auto axes = decltype(join_all_shapes(Shapes{}...))::axes;
  if constexpr (!equation.is_well_formed) {
    return type<diagnostic::malformed_pattern<Pattern>>;
  } else if constexpr (!equation.fits) {
    return type<diagnostic::pattern_does_not_fit<Pattern, shown_shape<Shapes>...>>;
  } else if constexpr (constexpr auto found = find_mismatch(equation.from(0), axes); found) {
    constexpr char label = shown_label(equation.from(0).chars[found->first]);
    return type<check_all<names_check<axes[found->first], axes[found->second]>,
                          diagnostic::extents_of_label_differ<label, axes[found->first], axes[found->second]>>>;
  } else {
    return type<void>;
  }
}

template <fixed_string Pattern, class First, class... Rest>
using einsum_check =
    check_all<typed_check<First, Rest...>, same_type_check<input_value<First>, input_value<Rest>>...,
              number_domain<input_value<First>>,
              typename decltype(find_einsum_fault<Pattern, input_shape<First>, input_shape<Rest>...>())::type>;

/// An operand with just the labels `To`. It takes the diagonal of those that repeat, and sums over the others.
template <axis_labels From, axis_labels To, class X>
SLUICE_INLINE auto reduce_to(X x) {
  if constexpr (From.distinct().size < From.size) {
    const auto diagonal = labelled_shape<From.distinct(), From>(x.shape());
    return reduce_to<From.distinct(), To>(make_repeat<label_places<From, From.distinct()>>(std::move(x), diagonal));
  } else if constexpr (To.size < From.size) {
    return reduce_to<From.among(To), To>(
        operand(make_folds<sum_reduction, label_places<From.without(To), From>>(std::move(x))));
  } else {
    return reorder_axes<label_places<To, From>>(std::move(x));
  }
}

/// The product of two operands, summed over the labels that `Result` lacks.
template <axis_labels A, axis_labels B, axis_labels Result, class X, class Y>
SLUICE_INLINE auto contract_pair(X a, Y b) {
  constexpr axis_labels left = A.distinct().among(B + Result);
  constexpr axis_labels right = B.distinct().among(A + Result);
  constexpr axis_labels depth = left.without(Result);
  auto x = reduce_to<A, left>(std::move(a));
  auto y = reduce_to<B, right>(std::move(b));
  if constexpr (depth.size > 0 && Result.among(left).among(right).size < Result.size) {
    return make_product<left, right, Result>(std::move(x), std::move(y));
  } else {  // With no matrices to multiply, one fused loop is faster.
    constexpr axis_labels all = depth.size > 0 ? left : Result;
    const auto whole = labelled_shape<all, left + right>(join_shapes(x.shape(), y.shape()));
    return reduce_to<all, Result>(
        operand(apply_op<multiply_op>(make_repeat<label_places<left, all>>(std::move(x), whole),
                                      make_repeat<label_places<right, all>>(std::move(y), whole))));
  }
}

/// Takes in the operands from left to right. `x` stands for those before number `Next`.
template <const auto& Equation, axis_labels Labels, std::size_t Next, class X>
SLUICE_INLINE auto contract_all(X x) {
  if constexpr (Equation.output.size == 0) {
    return value_at(reduce_to<Labels, Equation.output>(std::move(x)), {});
  } else {
    return reduce_to<Labels, Equation.output>(std::move(x));
  }
}
template <const auto& Equation, axis_labels Labels, std::size_t Next, class X, class Y, class... Rest>
SLUICE_INLINE auto contract_all(X x, Y y, Rest... rest) {
  constexpr axis_labels other = Equation.inputs[Next];
  constexpr axis_labels kept = (Equation.output + Equation.from(Next + 1)).distinct().among(Labels + other);
  return contract_all<Equation, kept, Next + 1>(contract_pair<Labels, other, kept>(std::move(x), std::move(y)),
                                                std::move(rest)...);
}

template <fixed_string Pattern, class... Xs>
SLUICE_INLINE auto make_einsum(Xs... xs) {
  static constexpr axis_labels labels = equation_of<Pattern, shape_of<Xs>...>.from(0);
  const auto all = join_all_shapes(xs.shape()...).extents();
  if (all != pick_axes<label_places<labels, labels>>(all)) {
    const auto [earlier, later] = find_mismatch(labels, all).value();
    std::string shapes;
    ((shapes += join(shapes.empty() ? "" : " and ", xs.shape())), ...);
    fail("einsum: in \"", Pattern.view(), "\", ", shown_label(labels.chars[earlier]), " is both ", all[earlier],
         " and ", all[later], ", in ", shapes);
  }
  return contract_all<equation_of<Pattern, shape_of<Xs>...>, equation_of<Pattern, shape_of<Xs>...>.inputs[0], 1>(
      std::move(xs)...);
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// As NumPy's: `einsum<"bij,bjk->bik">(a, b)`. Axes with one letter have one extent, and at most one name.
template <fixed_string Pattern, tensor_like First, tensor_like... Rest>
  requires detail::passes<detail::einsum_check<Pattern, First, Rest...>>
[[nodiscard]] SLUICE_INLINE auto einsum(First&& first, Rest&&... rest) {
  return detail::make_einsum<Pattern>(detail::operand(std::forward<First>(first)),
                                      detail::operand(std::forward<Rest>(rest))...);
}
template <fixed_string Pattern, tensor_like First, tensor_like... Rest>
  requires(!detail::passes<detail::einsum_check<Pattern, First, Rest...>>)
auto einsum(First&&, Rest&&...) -> mistake<detail::einsum_check<Pattern, First, Rest...>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
