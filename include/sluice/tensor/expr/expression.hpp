#pragma once
#include <sluice/tensor/input.hpp>
#include <sluice/tensor/memory/reference_cache.hpp>

#include <boost/hana/basic_tuple.hpp>

// The tree of a lazy computation. An operation is either element-wise, `op(values...)`, or a kernel,
// `op.write(out, shape, operands...)`, which writes its whole result at once.
namespace sluice::detail {

/// A scalar operand.
template <class T>
struct constant : shaped<shape<>> {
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
  if constexpr (lazy<X>) {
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

/// The base of operations that write their whole result at once.
struct kernel {};

template <class X>
auto value_at(const X& x, index_t offset) -> value_of<X>;

template <class T, class Shape, class Op, class... Operands>
class expression : public shaped<Shape> {
public:
  using value_type = T;
  using op_type = Op;

  SLUICE_INLINE expression(const Shape& shape, Op operation, Operands... inputs)
      : shaped<Shape>(shape), op(std::move(operation)), operands(std::move(inputs)...) {}

  /// Computes one value. To read many, `eval` first.
  template <whole_number... Indices>
    requires(sizeof...(Indices) == Shape::rank)
  T operator()(Indices... indices) const {
    return value_at(*this, offset_of(this->shape(), indices...));
  }
  template <whole_number... Indices>
    requires(sizeof...(Indices) != Shape::rank)
  auto operator()(Indices...) const -> diagnostic::wrong_number_of_indices<Shape, sizeof...(Indices)>;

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

  [[no_unique_address]] Op op;
  hana::basic_tuple<Operands...> operands;
};

template <class X>
concept kernel_expression = lazy<X> && std::derived_from<typename plain<X>::op_type, kernel>;
template <class X>
concept elementwise_expression = lazy<X> && !std::derived_from<typename plain<X>::op_type, kernel>;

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

template <class X>
struct computes_each_value : std::bool_constant<!kernel_expression<X>> {};
template <class T, class Shape, class Op, class... Operands>
struct computes_each_value<expression<T, Shape, Op, Operands...>>
    : std::bool_constant<!std::derived_from<Op, kernel> && (computes_each_value<Operands>::value && ...)> {};

}  // namespace sluice::detail
