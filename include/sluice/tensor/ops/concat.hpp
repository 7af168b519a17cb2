#pragma once
#include <sluice/tensor/expr/evaluate.hpp>
#include <sluice/tensor/ops/broadcast.hpp>
#include <sluice/tensor/ops/squeeze.hpp>

// Joins tensors along an axis, old or new.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// What lets the sources of several columns be planned as those of one formula.
template <class... Sources>
struct column_sources {
  SLUICE_INLINE void for_each_source(const auto& visit) {
    std::apply([&](auto&... each) SLUICE_INLINE_LAMBDA { (each.for_each_source(visit), ...); }, columns);
  }
  std::tuple<Sources&...> columns;
};

/// `count` is that of each column, with 1 for the last axis. The result is row-major.
template <class T, std::size_t Rank, class... Sources>
SLUICE_INLINE void write_interleaved(T* out, const extents<Rank>& count, scratch_space& space, Sources&&... columns) {
  column_sources<plain<Sources>...> all{{columns...}};
  strided<T, Rank> places{nullptr, strides_of(count)};
  tile_plan<Rank> plan = plan_tiles(all, count, first_axis_of_run(all, places, count), space);
  for_each_tile(all, plan, {{}, count}, [&](const region<Rank>& tile) SLUICE_INLINE_LAMBDA {
    runs<Rank> lines(tile.count, plan.first);
    lines.for_each([&](const extents<Rank>& index) SLUICE_INLINE_LAMBDA {
      const index_t place = offset_by(tile.start, places.strides) + offset_by(index, places.strides);
      interleave_runs(out + (place * index_t{sizeof...(columns)}), lines.length, columns.run_at(index)...);
    });
  });
}

template <std::size_t Axis>
struct concat_op : writing_op {
  template <class Request, class T, std::size_t Rank, class... Parts>
  SLUICE_INLINE static void write(const Request& wanted, const strided<T, Rank>& out, const Parts&... parts) {
    constexpr index_t count = sizeof...(Parts);
    if constexpr (Rank > 1 && Request::template walker<Axis> + 1 == Rank && count > 1 && count <= most_interleaved &&
                  packable<T> && ((shape_of<Parts>::static_extents[Axis] == 1) && ...)) {
      if (wanted.count.back() == count && wanted.step[Axis] == 1 && out.is_run(wanted.count, 0)) {
        Request column = wanted.template part_along<Axis>(0, 1);
        scratch_space space;
        return write_interleaved(out.data, column.count, space, read_request(parts, column, space)...);
      }
    }
    index_t offset = 0;
    const auto place = [&](const auto& part) SLUICE_INLINE_LAMBDA {
      write_placed<Axis>(part, offset, wanted, out);
      offset += part.shape().extents()[Axis];
    };
    (place(parts), ...);
  }
};

template <std::size_t A, std::size_t B>
constexpr bool agree_off_axis(const extents<A>& a, const extents<B>& b, std::size_t axis) {
  return A == B && axis < A && trailing_axes_agree(replace_extent(a, axis, resized_axis(a[axis], dyn)), b);
}

template <std::size_t Rank, class... Rest>
constexpr extents<Rank> joined_extents(std::size_t axis, extents<Rank> all, const Rest&... rest) {
  [[maybe_unused]] const auto add = [&](const extents<Rank>& next) {
    const index_t length = all[axis] < 0 || next[axis] < 0 ? dyn : all[axis] + next[axis];
    all = merge_trailing(all, next);
    all[axis] = resized_axis(all[axis], length);
  };
  (add(rest), ...);
  return all;
}

/// A number stands for a vector of one.
template <class X>
using concat_part = std::conditional_t<arithmetic<X>, tensor<plain<X>, 1>, X>;

template <class X>
SLUICE_INLINE auto concat_operand(X&& x) {
  if constexpr (arithmetic<X>) {
    return broadcast<1>(x);
  } else {
    return operand(std::forward<X>(x));
  }
}

template <index_t Axis, class First, class... Rest>
using parts_check = check_all<
    typed_check<First, Rest...>, axis_check<Axis, input_shape<First>>,
    same_type_check<input_value<First>, input_value<Rest>>...,
    check<agree_off_axis(input_shape<First>::axes, input_shape<Rest>::axes, axis_in<Axis, input_shape<First>>),
          diagnostic::shapes_differ<input_shape<First>, input_shape<Rest>>>...>;

template <index_t Axis, class First, class... Rest>
using concat_check = parts_check<Axis, concat_part<First>, concat_part<Rest>...>;

template <std::size_t Axis, class First, class... Rest>
SLUICE_INLINE auto make_concat(const char* operation, First first, Rest... rest) {
  [[maybe_unused]] const auto check_part = [&](const auto& shape) {
    if (!agree_off_axis(first.shape().extents(), shape.extents(), Axis)) {
      fail(operation, ": the shapes ", first.shape(), " and ", shape, " differ on another axis than ", Axis);
    }
  };
  (check_part(rest.shape()), ...);
  using result = shape_with<joined_extents(Axis, shape_of<First>::axes, shape_of<Rest>::axes...)>;
  const result shape(unchecked{}, joined_extents(Axis, first.shape().extents(), rest.shape().extents()...));
  return make_expression<value_of<First>>(shape, concat_op<Axis>{}, std::move(first), std::move(rest)...);
}

template <index_t Axis, class First, class... Rest>
using stack_check = check_all<expand_check<Axis, First>, typed_check<Rest...>,
                              same_type_check<input_value<First>, input_value<Rest>>...,
                              same_shape_check<input_shape<First>, input_shape<Rest>>...>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// Joins tensors end to end along an axis. Their other extents must be equal. A number joins a vector.
template <index_t Axis = 0, tensor_like First, tensor_like Second, tensor_like... Rest>
  requires detail::passes<detail::concat_check<Axis, First, Second, Rest...>>
[[nodiscard]] SLUICE_INLINE auto concat(First&& first, Second&& second, Rest&&... rest) {
  return detail::make_concat<detail::axis_in<Axis, detail::input_shape<detail::concat_part<First>>>>(
      "concat", detail::concat_operand(std::forward<First>(first)),
      detail::concat_operand(std::forward<Second>(second)), detail::concat_operand(std::forward<Rest>(rest))...);
}
template <index_t Axis = 0, tensor_like First, tensor_like Second, tensor_like... Rest>
  requires(!detail::passes<detail::concat_check<Axis, First, Second, Rest...>>)
auto concat(First&&, Second&&, Rest&&...) -> mistake<detail::concat_check<Axis, First, Second, Rest...>>;

/// Joins tensors of one shape along a new axis, which goes where `expand_dims` would put it.
template <index_t Axis = 0, tensor_like First, tensor_like... Rest>
  requires detail::passes<detail::stack_check<Axis, First, Rest...>>
[[nodiscard]] SLUICE_INLINE auto stack(First&& first, Rest&&... rest) {
  constexpr index_t place = detail::new_axis_in<Axis, detail::input_shape<First>>;
  return detail::make_concat<place>("stack", detail::operand(expand_dims<place>(std::forward<First>(first))),
                                    detail::operand(expand_dims<place>(std::forward<Rest>(rest)))...);
}
template <index_t Axis = 0, tensor_like First, tensor_like... Rest>
  requires(!detail::passes<detail::stack_check<Axis, First, Rest...>>)
auto stack(First&&, Rest&&...) -> mistake<detail::stack_check<Axis, First, Rest...>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
