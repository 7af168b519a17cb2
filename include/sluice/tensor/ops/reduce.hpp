#pragma once
#include <sluice/tensor/expr/fold.hpp>

namespace sluice {
namespace detail {

// A reduction has a `name`, a `domain`, a `result<T>`, `rows(out, in, count, width)` and maybe an `identity`.
template <class Op>
struct folding {
  template <class T>
  using domain = typename Op::template domain<T>;
  template <class T>
  using result = T;
  static void rows(auto* out, const auto* in, index_t count, index_t width) { fold_rows<Op>(out, in, count, width); }
};

/// Integers and booleans add up in 64 bits, as in NumPy.
template <class Op>
struct accumulating : folding<Op> {
  template <class T>
  using domain = check<arithmetic<T>, diagnostic::wrong_element_type<T, diagnostic::number>>;
  template <class T>
  using result = std::conditional_t<std::floating_point<T> || std::same_as<T, std::uint64_t>, T, std::int64_t>;
};

struct sum_reduction : accumulating<add_op> {
  static constexpr int identity = 0;
};
struct prod_reduction : accumulating<multiply_op> {
  static constexpr int identity = 1;
};
struct any_reduction : folding<or_op> {
  static constexpr bool identity = false;
};
struct all_reduction : folding<and_op> {
  static constexpr bool identity = true;
};
struct min_reduction : folding<minimum_op> {
  static constexpr const char* name = "min";
};
struct max_reduction : folding<maximum_op> {
  static constexpr const char* name = "max";
};
struct mean_reduction : folding<add_op> {
  static constexpr const char* name = "mean";
  template <class T>
  using domain = floating_domain<T>;
  template <class T>
  static void rows(T* out, const T* in, index_t count, index_t width) {
    fold_rows<add_op>(out, in, count, width);
    for (index_t i = 0; i < width; ++i) out[i] /= static_cast<T>(count);
  }
};

/// The first position of the extreme value, or of the first NaN.
template <class Beats>
struct position_reduction {
  static constexpr const char* name = std::same_as<Beats, less_op> ? "argmin" : "argmax";
  template <class T>
  using domain = number_domain<T>;
  template <class T>
  using result = index_t;
  template <class T>
  static void rows(index_t* out, const T* in, index_t count, index_t width) {
    for (index_t first = 0; first < width; first += 256) {
      std::array<T, 256> best;
      const index_t columns = std::min<index_t>(best.size(), width - first);
      if (width == 1) {
        best[0] = fold_run<extreme_op<Beats>, T>(in, count);
      } else {
        std::copy_n(in + first, columns, best.data());
        for (index_t row = 1; row < count; ++row)
          fold_into<extreme_op<Beats>>(best.data(), in + first + (row * width), columns);
      }
      for (index_t i = 0; i < columns; ++i) out[first + i] = find(in + first + i, width, best[to_size(i)]);
    }
  }

private:
  template <class T>
  static index_t find(const T* column, index_t stride, T best) {
    index_t row = 0;
    while (column[row * stride] != best && equal_op{}(column[row * stride], column[row * stride])) ++row;
    return row;
  }
};
using argmin_reduction = position_reduction<less_op>;
using argmax_reduction = position_reduction<greater_op>;

template <class Reduction, class Out, class T>
void reduce_rows(Out* out, const T* in, index_t count, index_t width) {
  if (count > 0) return Reduction::rows(out, in, count, width);
  if constexpr (requires { Reduction::identity; }) {
    std::fill_n(out, width, static_cast<Out>(Reduction::identity));
  } else {
    fail(Reduction::name, ": expected at least one value, got none");
  }
}

template <class Reduction, std::size_t Axis>
struct reduce_op : kernel {
  static void write(auto* out, const auto&, const auto& x) {
    const auto in = readable(x);
    const axis_split split(in.shape().extents(), Axis);
    for (index_t i = 0; i < split.outer; ++i) {
      reduce_rows<Reduction>(out + (i * split.inner), in.data() + (i * split.length * split.inner), split.length,
                             split.inner);
    }
  }
};

template <class Reduction, class X, int... Axis>
using reduce_check =
    check_all<typed_check<X>, typename Reduction::template domain<input_value<X>>, axis_check<Axis, input_shape<X>>...>;

template <class Reduction, class X>
SLUICE_INLINE auto reduce_tensor(X&& x) {
  const auto in = readable(x);
  typename Reduction::template result<input_value<X>> out{};
  reduce_rows<Reduction>(&out, in.data(), in.size(), 1);
  return out;
}
template <class Reduction, int Axis, class X>
SLUICE_INLINE auto reduce_tensor(X&& x) {
  constexpr std::size_t axis = axis_in<Axis, input_shape<X>>;
  auto in = operand(std::forward<X>(x));
  const shape_with<drop_axis(input_shape<X>::static_extents, axis)> shape(unchecked{},
                                                                          drop_axis(in.shape().extents(), axis));
  return make_expression<typename Reduction::template result<input_value<X>>>(shape, reduce_op<Reduction, axis>{},
                                                                              std::move(in));
}

}  // namespace detail

// `sum(x)` reduces every value to one, at once. `sum<Axis>(x)` is an expression without that axis.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SLUICE_REDUCTION(name)                                                                                   \
  template <int... Axis, tensor_like X>                                                                          \
    requires(sizeof...(Axis) <= 1 && detail::passes<detail::reduce_check<detail::name##_reduction, X, Axis...>>) \
  [[nodiscard]] SLUICE_INLINE auto name(X&& x) {                                                                 \
    return detail::reduce_tensor<detail::name##_reduction, Axis...>(std::forward<X>(x));                         \
  }                                                                                                              \
  template <int... Axis, tensor_like X>                                                                          \
    requires(!detail::passes<detail::reduce_check<detail::name##_reduction, X, Axis...>>)                        \
  auto name(X&&) -> detail::reduce_check<detail::name##_reduction, X, Axis...>;
// NOLINTEND(bugprone-macro-parentheses)

SLUICE_REDUCTION(sum)
SLUICE_REDUCTION(prod)
SLUICE_REDUCTION(mean)
SLUICE_REDUCTION(min)
SLUICE_REDUCTION(max)
SLUICE_REDUCTION(argmin)
SLUICE_REDUCTION(argmax)
SLUICE_REDUCTION(any)
SLUICE_REDUCTION(all)

#undef SLUICE_REDUCTION

}  // namespace sluice
