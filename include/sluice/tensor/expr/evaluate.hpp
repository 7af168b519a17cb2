#pragma once
#include <sluice/tensor/expr/expression.hpp>
#include <sluice/tensor/expr/tiles.hpp>

// Runs an expression by asking it for part of its result. A request passes down the tree in one of two ways:
//
//   write_request(x, request, out)    x writes the values to the destination
//   read_request(x, request, space)   x becomes a formula of sources, for the loop of the operation above it
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <class X, class Request, class T, std::size_t Rank>
SLUICE_INLINE void write_request(const X& x, const Request& wanted, const strided<T, Rank>& out);

template <class X, class Request>
SLUICE_INLINE auto read_request(const X& x, const Request& wanted, scratch_space& space);

template <class X>
concept flat = tree_facts<X>::is_flat;

/// The formula of a flat expression, with `leaf(values)` for each tensor that has axes.
template <flat X, class Leaf>
SLUICE_INLINE auto flat_formula(const X& x, const Leaf& leaf) {
  if constexpr (instance_of<X, constant>) {
    return constant_reader<value_of<X>>{x.value};
  } else if constexpr (in_memory<X> && X::rank == 0) {
    return constant_reader<value_of<X>>{*x.data()};
  } else if constexpr (in_memory<X>) {
    return leaf(x.data());
  } else if constexpr (elementwise_expression<X>) {
    return x.with_operands([&](const auto&... operands) SLUICE_INLINE_LAMBDA {
      return make_formula<value_of<X>>(
          x.op, [&](const auto& operand) SLUICE_INLINE_LAMBDA { return flat_formula(operand, leaf); }, operands...);
    });
  } else {
    return flat_formula(hana::at_c<0>(x.operands), leaf);
  }
}

struct read_in_order {
  template <class T>
  SLUICE_INLINE memory_reader<T> operator()(const T* values) const {
    return {values};
  }
};

/// All values of a flat expression, as one run.
template <flat X>
SLUICE_INLINE auto flat_reader(const X& x) {
  return flat_formula(x, read_in_order{});
}

/// Writes a region in row-major order. For a `region_op` it must be one that the operation covers.
template <class X>
SLUICE_INLINE void write_region(const X& x, const region<X::rank>& part, value_of<X>* out) {
  if constexpr (expression_of<X, region_op> && !flat<X>) {
    x.with_operands([&](const auto&... operands)
                        SLUICE_INLINE_LAMBDA { x.op.write(part, out, x.shape(), operands...); });
  } else {
    auto wanted = request_for(part);
    write_request(x, wanted, strided<value_of<X>, wanted.rank>{out, strides_of(wanted.count)});
  }
}

/// The smallest region that holds what is wanted, and that `x` can write.
template <class X, class Request>
SLUICE_INLINE region<X::rank> covering_region(const X& x, const Request& wanted) {
  if constexpr (expression_of<X, region_op> && !flat<X>) {
    return x.with_operands([&](const auto&... operands)
                               SLUICE_INLINE_LAMBDA { return x.op.cover(wanted.bounds(), x.shape(), operands...); });
  } else {
    return wanted.bounds();
  }
}

/// Computes each wanted value once, into scratch memory, and reads it from there.
template <class X, class Request>
SLUICE_INLINE auto read_through_scratch(const X& x, const Request& wanted, scratch_space& space) {
  region<X::rank> held = covering_region(x, wanted);
  auto* values = space.take<value_of<X>>(product_of(held.count));
  write_region(x, held, values);
  return memory_source(static_cast<const value_of<X>*>(values), wanted.template within<shape_of<X>>(held));
}

/// For a request that may want a value many times.
template <class X, class Request>
SLUICE_INLINE auto read_repeatedly(const X& x, const Request& wanted, scratch_space& space) {
  if constexpr (tree_facts<X>::is_stored) {
    return read_request(x, wanted, space);
  } else {
    return read_through_scratch(x, wanted, space);
  }
}

/// The wanted values in memory, in any layout.
template <class X, class Request>
SLUICE_INLINE strided<const value_of<X>, Request::rank> read_stored(const X& x, const Request& wanted,
                                                                    scratch_space& space) {
  auto source = read_repeatedly(x, wanted, space);
  if constexpr (instance_of<decltype(source), constant_reader>) {
    return {&(*space.take<value_of<X>>(1) = source.scalar), {}};
  } else {
    return source.values();
  }
}

template <class X, class Request>
SLUICE_INLINE auto read_request(const X& x, const Request& wanted, [[maybe_unused]] scratch_space& space) {
  if constexpr (flat<X>) {
    auto offsets = wanted.template within<shape_of<X>>(whole_region(x.shape()));
    return flat_formula(x, [&](const auto* values) SLUICE_INLINE_LAMBDA { return memory_source(values, offsets); });
  } else if constexpr (elementwise_expression<X>) {
    const auto read = [&]<class Operand>(const Operand& operand) SLUICE_INLINE_LAMBDA {
      if constexpr (Operand::rank < X::rank) {
        return read_repeatedly(operand, wanted.template on_last_axes<Operand::rank>(), space);
      } else {
        return read_request(operand, wanted, space);
      }
    };
    return x.with_operands([&](const auto&... operands)
                               SLUICE_INLINE_LAMBDA { return make_formula<value_of<X>>(x.op, read, operands...); });
  } else if constexpr (expression_of<X, index_op>) {
    const auto& operand = hana::at_c<0>(x.operands);
    if constexpr (expression_of<X, repeating_op>) {
      return read_repeatedly(operand, x.op.redirect(wanted, operand), space);
    } else {
      return read_request(operand, x.op.redirect(wanted, operand), space);
    }
  } else if constexpr (expression_of<X, formula_op>) {
    return x.op.read(wanted, space, hana::at_c<0>(x.operands));
  } else if constexpr (tree_facts<X>::shares_work) {
    return read_through_scratch(x, wanted, space);
  } else {
    return computed_source<X, Request>(x, wanted);
  }
}

/// Writes what `read_request` gave. A lone source needs no formula.
template <class Sources, class T, std::size_t Rank>
SLUICE_INLINE void write_sources(Sources&& sources, const strided<T, Rank>& out, const extents<Rank>& count,
                                 [[maybe_unused]] scratch_space& space) {
  if constexpr (instance_of<Sources, constant_reader>) {
    fill_strided(out, count, sources.scalar);
  } else if constexpr (requires { sources.values(); }) {
    copy_strided(sources.values(), out, count);
  } else {
    write_formula(sources, out, count, space);
  }
}

/// Whether a request is for just this region, in row-major order.
template <class Request, std::size_t Rank>
SLUICE_INLINE bool wants_in_order(const Request& wanted, const region<Rank>& held) {
  strided<const char, Request::rank> places{nullptr, wanted.template within<dynamic_shape<Rank>>(held).strides};
  return product_of(wanted.count) == product_of(held.count) && places.is_run(wanted.count, 0);
}

template <class X, class Request, class T, std::size_t Rank>
SLUICE_INLINE void write_request(const X& x, const Request& wanted, const strided<T, Rank>& out) {
  if constexpr (expression_of<X, writing_op>) {
    x.with_operands([&](const auto&... operands) SLUICE_INLINE_LAMBDA { x.op.write(wanted, out, operands...); });
  } else if constexpr (expression_of<X, index_op> && !expression_of<X, repeating_op>) {
    write_request(hana::at_c<0>(x.operands), x.op.redirect(wanted, hana::at_c<0>(x.operands)), out);
  } else if constexpr (expression_of<X, region_op> && !flat<X>) {
    scratch_space space;
    region<X::rank> held = covering_region(x, wanted);
    const bool is_direct = wants_in_order(wanted, held) && out.is_run(wanted.count, 0);
    T* values = is_direct ? out.data : space.take<T>(product_of(held.count));
    write_region(x, held, values);
    if (!is_direct)
      copy_strided(memory_source(static_cast<const T*>(values), wanted.template within<shape_of<X>>(held)).values(),
                   out, wanted.count);
  } else {
    scratch_space space;
    write_sources(read_request(x, wanted, space), out, wanted.count, space);
  }
}

/// For an expression that holds `x` from `offset` on along `Axis`: writes the part of a request that falls in `x`.
/// Returns those places, as `places_within` does.
template <std::size_t Axis, class X, class Request, class Out>
SLUICE_INLINE std::pair<index_t, index_t> write_placed(const X& x, index_t offset, const Request& wanted,
                                                       const Out& out) {
  auto [first, last] = wanted.template places_within<Axis>(offset, x.shape().extents()[Axis]);
  Request inner = wanted.template part_along<Axis>(first, last);
  inner.start[Axis] -= offset;
  if (first < last) write_request(x, inner, out.from(Request::template walker<Axis>, first));
  return {first, last};
}

template <class T, class Shape, class Op, class... Operands>
SLUICE_FLATTEN inline void evaluate_into(const expression<T, Shape, Op, Operands...>& x, T* out) {
  if constexpr (flat<expression<T, Shape, Op, Operands...>>) {
    write_run(flat_reader(x), out, x.size());
  } else if (x.size() > 0) {
    write_region(x, whole_region(x.shape()), out);
  }
}

/// One value of an expression that has only element-wise operations.
template <class X, std::size_t Rank>
SLUICE_INLINE value_of<X> elementwise_value(const X& x, const extents<Rank>& index) {
  if constexpr (flat<X>) {
    extents<X::rank> own{};
    std::copy(index.end() - X::rank, index.end(), own.begin());
    return flat_reader(x).value(offset_by(own, strides_of(x.shape().extents())));
  } else {
    return x.with_operands([&](const auto&... operands) { return x.op(elementwise_value(operands, index)...); });
  }
}

template <class X>
auto value_at(const X& x, const extents<X::rank>& index) -> value_of<X> {
  if constexpr (tree_facts<X>::is_elementwise) {
    return elementwise_value(x, index);
  } else {
    value_of<X> result{};
    auto wanted = request_for<X::rank>({index, filled_extents<X::rank>(1)});
    value_of<X>* place = &result;
    asm("" : "+r"(place));  // Or GCC warns of writing whole packets there, on paths that are never taken.
    write_request(x, wanted, strided<value_of<X>, wanted.rank>{place, {}});
    return result;
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
