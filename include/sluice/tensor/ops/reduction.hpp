#pragma once
#include <sluice/tensor/ops/arg_extreme.hpp>
#include <sluice/tensor/ops/cast.hpp>

// What each kind of reduction folds, and the expression that folds an axis.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

// A reduction has a `domain`; the type `folded<T>` that it works in; `write<Axis>(x, request, out)`, which gives a
// `result<T>`; and `finish(results, length)`. For an axis of no positions it has an `identity` or a `name`.
template <class Op>
struct folding {
  using op = Op;
  template <class T>
  using domain = typename Op::template domain<T>;
  template <class T>
  using folded = T;
  template <class T>
  using result = T;

  template <std::size_t Axis>
  SLUICE_INLINE static void write(const auto& x, const auto& wanted, const auto& out) {
    fold_axis<Op, Axis>(x, wanted, out);
  }
  SLUICE_INLINE static auto finish(auto results, index_t) { return results; }
};

/// Integers and booleans add up in 64 bits, as in NumPy.
template <class Op>
struct accumulating : folding<Op> {
  template <class T>
  using domain = check<arithmetic<T>, diagnostic::wrong_element_type<T, diagnostic::number>>;
  template <class T>
  using folded = std::conditional_t<std::floating_point<T> || std::same_as<T, std::uint64_t>, T, std::int64_t>;
};

/// Booleans are folded as bytes.
template <class Op, bool Identity>
struct logical_reduction : folding<Op> {
  static constexpr bool identity = Identity;
  template <class T>
  using domain = boolean_domain<T>;
  template <class T>
  using folded = std::uint8_t;
  SLUICE_INLINE static auto finish(auto results, index_t) { return sluice::cast<bool>(std::move(results)); }
};

template <class Beats>
struct position_reduction : folding<extreme_op<Beats>> {
  using op = void;
  static constexpr const char* name = std::same_as<Beats, less_op> ? "argmin" : "argmax";
  template <class T>
  using result = index_t;

  template <std::size_t Axis>
  SLUICE_INLINE static void write(const auto& x, const auto& wanted, const auto& out) {
    find_extremes<Beats, Axis>(x, wanted, out);
  }
};

struct sum_reduction : accumulating<add_op> {
  static constexpr int identity = 0;
};
struct prod_reduction : accumulating<multiply_op> {
  static constexpr int identity = 1;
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
  template <class Sums>
  SLUICE_INLINE static auto finish(Sums sums, index_t length) {
    return apply_op<divide_op>(std::move(sums), static_cast<input_value<Sums>>(length));
  }
};
using any_reduction = logical_reduction<maximum_op, false>;
using all_reduction = logical_reduction<minimum_op, true>;
using argmin_reduction = position_reduction<less_op>;
using argmax_reduction = position_reduction<greater_op>;

/// The result for an axis of no positions.
template <class Reduction, class T>
T reduce_nothing() {
  if constexpr (requires { Reduction::identity; }) {
    return static_cast<T>(Reduction::identity);
  } else {
    fail(Reduction::name, ": expected at least one value, got none");
  }
}

template <class Reduction, std::size_t Axis>
struct reduce_op : reducing_op {
  template <class T, std::size_t Rank>
  SLUICE_INLINE static void write(const auto& wanted, const strided<T, Rank>& out, const auto& x) {
    if (x.shape().extents()[Axis] == 0) return fill_strided(out, wanted.count, reduce_nothing<Reduction, T>());
    Reduction::template write<Axis>(x, wanted, out);
  }
};

/// Over a short static axis, a fold is `x[0] + x[1] + ...`, which fuses with whatever uses it.
template <class Op, std::size_t Axis>
struct short_fold_op : formula_op {
  template <class X, index_t First = 0, index_t Count = shape_of<X>::static_extents[Axis]>
  SLUICE_INLINE static auto read(const auto& wanted, scratch_space& space, const X& x) {
    if constexpr (Count == 1) {
      return read_request(x, wanted.template with_position<Axis>(First), space);
    } else {
      const auto read_part = [&]<bool IsLast>(std::bool_constant<IsLast>) SLUICE_INLINE_LAMBDA {
        return read<X, IsLast ? Count - 1 : 0, IsLast ? 1 : Count - 1>(wanted, space, x);
      };
      return make_formula<value_of<X>>(op, read_part, std::false_type{}, std::true_type{});
    }
  }

private:
  static constexpr Op op{};
};

template <class Reduction, std::size_t Axis, class X, index_t Length = shape_of<X>::static_extents[Axis]>
using reduce_op_for = std::conditional_t<Length >= 1 && Length <= 4 && tree_facts<X>::is_formula &&
                                             !std::is_void_v<typename Reduction::op>,
                                         short_fold_op<typename Reduction::op, Axis>, reduce_op<Reduction, Axis>>;

/// An operand with the type that the reduction works in.
template <class Reduction, class X>
SLUICE_INLINE auto folded_operand(X&& x) {
  using T = typename Reduction::template folded<input_value<X>>;
  if constexpr (std::same_as<T, input_value<X>>) {
    return operand(std::forward<X>(x));
  } else {
    return operand(sluice::cast<T>(std::forward<X>(x)));
  }
}

template <class Reduction, std::size_t Axis, class X>
SLUICE_INLINE auto make_fold(X in) {
  using T = typename Reduction::template result<value_of<X>>;
  if constexpr (X::rank == 1 && flat<X> && !std::is_void_v<typename Reduction::op>) {
    // The commonest case needs no request.
    return in.empty() ? reduce_nothing<Reduction, T>() : fold_run<typename Reduction::op>(flat_reader(in), in.size());
  } else {
    const shape_with<drop_axis(shape_of<X>::axes, Axis)> shape(unchecked{}, drop_axis(in.shape().extents(), Axis));
    return make_expression<T>(shape, reduce_op_for<Reduction, Axis, X>{}, std::move(in));
  }
}

/// Folds an operand along axes that are in rising order. The outermost goes first, since it has the longest runs.
template <class Reduction, auto Axes, std::size_t Done = 0, class X>
SLUICE_INLINE auto make_folds(X in) {
  if constexpr (Done + 1 == Axes.size()) {
    return make_fold<Reduction, to_size(Axes[Done]) - Done>(std::move(in));
  } else {
    return make_folds<Reduction, Axes, Done + 1>(make_fold<Reduction, to_size(Axes[Done]) - Done>(std::move(in)));
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
