#pragma once
#include <sluice/tensor/expr/request.hpp>
#include <sluice/tensor/input.hpp>
#include <sluice/tensor/memory/reference_cache.hpp>

#include <boost/hana/basic_tuple.hpp>

// The tree of a lazy computation, and the kinds of operation in it. evaluate.hpp runs it.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// A scalar operand.
template <class T>
struct constant : shape_holder<shape<>> {
  using value_type = T;

  SLUICE_INLINE explicit constant(T initial) : value(std::move(initial)) {}
  friend void evaluate_into(const constant& self, T* out) { *out = self.value; }

  T value;
};

/// A tensor operand.
template <class T, class Shape>
class held : public contiguous_values<const T, Shape> {
public:
  template <owning X>
  SLUICE_INLINE explicit held(X&& x)
      : contiguous_values<const T, Shape>(x.data(), x.shape()),
        owner_(take(tensor_access::owner(std::forward<X>(x)))) {}

private:
  using reference = counted<reference_cache>;
  SLUICE_INLINE static reference take(const storage& shared) { return reference::share(shared.get()); }
  SLUICE_INLINE static reference take(storage&& moved) { return reference(moved.detach()); }

  reference owner_;
};

/// `x` as an expression keeps it: by value, so that only a view can dangle.
template <typed_input X>
SLUICE_INLINE auto operand(X&& x) {
  if constexpr (lazy<X> || instance_of<X, held>) {
    return std::forward<X>(x);
  } else if constexpr (owning<X>) {
    return held<value_of<X>, shape_of<X>>(std::forward<X>(x));
  } else if constexpr (in_memory<X>) {
    return read_only_view(x);
  } else if constexpr (scalar<X>) {
    return constant<input_value<X>>(input_value<X>(std::forward<X>(x)));
  } else {
    return operand(to_tensor(std::forward<X>(x)));
  }
}

// An operation is element-wise, with `op(values...)` and perhaps `op.packets(packets...)`, or has one of these bases.

/// Computes nothing: `op.redirect(request, operand)` is the request on its one operand.
struct index_op {};
/// An `index_op` that may want each value of its operand many times.
struct repeating_op : index_op {};
/// Answers any request by itself, with `op.write(request, out, operands...)`.
struct writing_op {};
/// A `writing_op` that reads many values for each that it writes.
struct reducing_op : writing_op {};
/// Is an element-wise formula of several requests on its operand: `op.read(request, space, operand)`.
struct formula_op {};
/// Writes regions in row-major order, with `op.write(region, out, shape, operands...)`.
/// `op.cover(region, shape, operands...)` grows a region to one that it can write.
struct region_op {};
/// A `region_op` that may cover far more than it is asked for, and so is asked only once.
struct kernel : region_op {
  template <class Shape>
  SLUICE_INLINE static region<Shape::rank> cover(const auto&, const Shape& shape, const auto&...) {
    return whole_region(shape);
  }
};
/// A `kernel` that writes any part of the other axes, but always all of this one.
template <std::size_t Axis>
struct line_kernel : kernel {
  template <class Shape>
  SLUICE_INLINE static region<Shape::rank> cover(region<Shape::rank> part, const Shape& shape, const auto&) {
    part.start[Axis] = 0;
    part.count[Axis] = shape.extents()[Axis];
    return part;
  }
};
/// Keeps the row-major order of its operand's values.
struct reshape_op;

template <class X>
auto value_at(const X& x, const extents<X::rank>& index) -> value_of<X>;

template <class T, class Shape, class Op, class... Operands>
class expression : public shape_holder<Shape> {
public:
  using value_type = T;
  using op_type = Op;

  SLUICE_INLINE expression(const Shape& shape, Op operation, Operands... inputs)
      : shape_holder<Shape>(shape), op(std::move(operation)), operands(std::move(inputs)...) {}

  /// Computes one value. To read many, `eval` first.
  template <whole_number... Indices>
    requires(sizeof...(Indices) == Shape::rank)
  T operator()(Indices... indices) const {
    (void)offset_of(this->shape(), indices...);
    return value_at(*this, {integer(indices)...});
  }
  template <whole_number... Indices>
    requires(sizeof...(Indices) != Shape::rank)
  auto operator()(Indices...) const
      -> mistake<check<false, diagnostic::wrong_number_of_indices<Shape, sizeof...(Indices)>>>;

  /// Row `i`, evaluated, or the value itself if there is one axis.
  auto operator[](integer i) const
    requires(Shape::rank > 0)
  {
    if constexpr (Shape::rank == 1) {
      return (*this)(i.value);
    } else {
      return tensor_of<const T, Shape>(materialize(*this, scratch()))[i];
    }
  }

  /// `visit(operands...)`.
  template <class Visit>
  // NOLINTNEXTLINE(modernize-use-nodiscard): may be void
  SLUICE_INLINE decltype(auto) with_operands(const Visit& visit) const {
    return [&]<std::size_t... I>(std::index_sequence<I...>) SLUICE_INLINE_LAMBDA -> decltype(auto) {
      return visit(hana::at_c<I>(operands)...);
    }(std::index_sequence_for<Operands...>{});
  }

  [[no_unique_address]] Op op;
  hana::basic_tuple<Operands...> operands;
};

template <class X, class Kind>
concept expression_of = std::is_base_of_v<Kind, typename plain<X>::op_type>;

template <class Op>
concept elementwise_op = !std::is_base_of_v<index_op, Op> && !std::is_base_of_v<writing_op, Op> &&
                         !std::is_base_of_v<formula_op, Op> && !std::is_base_of_v<region_op, Op>;

template <class X>
concept elementwise_expression = elementwise_op<typename plain<X>::op_type>;

/// A result with no axes is computed at once and is a plain scalar.
template <class T, class Shape, class Op, class... Operands>
SLUICE_INLINE auto make_expression(const Shape& shape, Op op, Operands&&... operands) {
  using node = expression<T, Shape, Op, plain<Operands>...>;
  if constexpr (Shape::rank == 0) {
    return node(shape, std::move(op), std::forward<Operands>(operands)...)();
  } else {
    return node(shape, std::move(op), std::forward<Operands>(operands)...);
  }
}

/// What the compiler knows of a whole tree. These are the facts of a tensor or a scalar.
template <class X>
struct tree_facts {
  /// All of its operations are element-wise.
  static constexpr bool is_elementwise = true;
  /// Each value is computed from the values at the same row-major offset, and from scalars.
  static constexpr bool is_flat = true;
  /// Its values are in memory already, in some order.
  static constexpr bool is_stored = true;
  /// It becomes one formula of values in memory.
  static constexpr bool is_formula = true;
  static constexpr bool reduces = false;
  /// Different parts of it need the same costly values, so that it should not be asked for part by part.
  static constexpr bool shares_work = false;
};

template <class T, class Shape, class Op, class... Operands>
struct tree_facts<expression<T, Shape, Op, Operands...>> {
  template <class Operand>
  static constexpr bool repeats =
      std::is_base_of_v<repeating_op, Op> || (elementwise_op<Op> && Operand::rank < Shape::rank);

  static constexpr bool is_elementwise = elementwise_op<Op> && (tree_facts<Operands>::is_elementwise && ...);
  static constexpr bool is_flat =
      (elementwise_op<Op> || std::same_as<Op, reshape_op>) &&
      ((tree_facts<Operands>::is_flat && (!repeats<Operands> || Operands::rank == 0)) && ...);
  static constexpr bool is_stored = std::is_base_of_v<index_op, Op> && (tree_facts<Operands>::is_stored && ...);
  static constexpr bool is_formula =
      is_flat || ((elementwise_op<Op> || std::is_base_of_v<index_op, Op>) &&
                  ((repeats<Operands> ? tree_facts<Operands>::is_stored : tree_facts<Operands>::is_formula) && ...));
  static constexpr bool reduces = std::is_base_of_v<reducing_op, Op> || (tree_facts<Operands>::reduces || ...);
  static constexpr bool shares_work =
      std::is_base_of_v<kernel, Op> ||
      ((tree_facts<Operands>::shares_work || (repeats<Operands> && tree_facts<Operands>::reduces)) || ...);
};

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
