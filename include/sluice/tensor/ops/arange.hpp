#pragma once
#include <sluice/tensor/ops/reduce.hpp>

// Evenly spaced numbers, and the masks that compare them with lengths.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <std::integral T>
struct counting_reader {
  using value_type = T;
  static constexpr std::size_t width = sizeof(T);
  static constexpr bool is_pure = true;
  static constexpr bool needs_all_lanes = false;

  [[nodiscard]] SLUICE_INLINE T value(index_t i) const { return add_op{}(first, multiply_op{}(i, step)); }
  template <class Lanes>
  [[nodiscard]] SLUICE_INLINE auto packet_at(index_t i, Lanes) const {
    const auto steps = multiply_op::packets(lane_numbers<T, Lanes::size>(), splat<Lanes::size>(step));
    return add_op::packets(splat<Lanes::size>(value(i)), steps);
  }

  T first;
  T step;
};

template <class T>
struct arange_op : writing_op {
  T step;

  template <class Request, std::size_t Rank>
  SLUICE_INLINE void write(const Request& wanted, const strided<T, Rank>& out, const constant<T>& first) const {
    if constexpr (Rank == 1 && std::integral<T>) {
      if (out.strides[0] == 1) {
        return write_run(counting_reader<T>{add_op{}(first.value, multiply_op{}(wanted.start[0], step)),
                                            multiply_op{}(wanted.step[0], step)},
                         out.data, wanted.count[0]);
      }
    }
    for_each_index(wanted.count, filled_extents<Rank>(1), [&](const extents<Rank>& index) SLUICE_INLINE_LAMBDA {
      const index_t position = wanted.start[0] + (wanted.step[0] * index[Request::template walker<0>]);
      *out.from(index).data = add_op{}(first.value, multiply_op{}(static_cast<T>(position), step));
    });
  }
};

template <class T, class Shape>
SLUICE_INLINE auto make_arange(const Shape& shape, T first, T step) {
  return make_expression<T>(shape, arange_op<T>{{}, step}, constant<T>(first));
}

/// How many steps from `start` fall short of `stop`.
template <class T>
index_t steps_before(T start, T stop, T step) {
  if (step == 0) fail("arange: expected a step other than 0");
  if constexpr (std::floating_point<T>) {
    const T steps = std::ceil((stop - start) / step);
    if (!truncates_into<index_t>(steps)) fail("arange: cannot count from ", start, " to ", stop, " by ", step);
    return std::max<index_t>(static_cast<index_t>(steps), 0);
  } else {
    if (step > 0 ? stop <= start : stop >= start) return 0;
    const auto distance = [](T low, T high) {
      return static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low);
    };
    return integer(1 + (step > 0 ? (distance(start, stop) - 1) / distance(0, step)
                                 : (distance(stop, start) - 1) / distance(step, 0)));
  }
}

template <class T>
concept countable = whole_number<T> || std::floating_point<T>;

template <class... Bounds>
using arange_value = std::conditional_t<(whole_number<Bounds> && ...), index_t, std::common_type_t<Bounds...>>;

template <class Lengths, class Shape>
SLUICE_INLINE auto make_sequence_mask(Lengths lengths, const Shape& steps) {
  const auto whole = join_shapes(lengths.shape(), steps);
  return make_elementwise<bool>(
      less_op{}, make_repeat<extents<1>{Lengths::rank}>(make_arange<index_t>(steps, 0, 1), whole),
      make_repeat<axes_from<Lengths::rank>(0)>(sluice::cast<index_t>(std::move(lengths)), whole));
}

template <class Lengths, index_t Extent, class... Sizes>
using sequence_mask_check =
    check_all<typed_check<Lengths>, integer_domain<input_value<Lengths>>,
              std::conditional_t<sizeof...(Sizes) == 0, void, extent_count_check<shape<Extent>, Sizes...>>>;

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// The numbers from `start` up to `stop`, as in NumPy. Integers give `index_t`.
template <detail::countable Start, detail::countable Stop, detail::countable Step = int>
[[nodiscard]] auto arange(Start start, Stop stop, Step step = 1) {
  using T = detail::arange_value<Start, Stop, Step>;
  const auto first = detail::scalar_as<T>("arange", start);
  const auto by = detail::scalar_as<T>("arange", step);
  return detail::make_arange(shape<dyn>(detail::steps_before(first, detail::scalar_as<T>("arange", stop), by)), first,
                             by);
}
template <detail::countable Stop>
[[nodiscard]] auto arange(Stop stop) {
  return arange(0, stop);
}

/// The positions of a static or a named axis: `arange<10>()`, `arange<T>(50)`.
template <index_t Extent, detail::whole_number... Size>
  requires detail::passes<detail::extent_count_check<shape<Extent>, Size...>>
[[nodiscard]] SLUICE_INLINE auto arange(Size... size) {
  return detail::make_arange<index_t>(shape<Extent>(size...), 0, 1);
}
template <index_t Extent, detail::whole_number... Size>
  requires(!detail::passes<detail::extent_count_check<shape<Extent>, Size...>>)
auto arange(Size...) -> mistake<detail::extent_count_check<shape<Extent>, Size...>>;

/// Appends an axis that is true before each length. Its extent is static, or the argument, or by default the longest
/// length: `sequence_mask<50>(lengths)`, `sequence_mask<T>(lengths, 50)`, `sequence_mask(lengths)`.
template <index_t Extent = dyn, tensor_like Lengths = tensor<index_t, dyn>, detail::whole_number... Size>
  requires detail::passes<detail::sequence_mask_check<Lengths, Extent, Size...>>
[[nodiscard]] SLUICE_INLINE auto sequence_mask(Lengths&& lengths, Size... size) {
  auto in = detail::operand(std::forward<Lengths>(lengths));
  if constexpr (Extent < 0 && sizeof...(Size) == 0) {
    const index_t longest = in.empty() ? 0 : std::max<index_t>(detail::integer(sluice::max(in)), 0);
    return detail::make_sequence_mask(std::move(in), shape<Extent>(longest));
  } else {
    return detail::make_sequence_mask(std::move(in), shape<Extent>(size...));
  }
}
template <index_t Extent = dyn, tensor_like Lengths, detail::whole_number... Size>
  requires(!detail::passes<detail::sequence_mask_check<Lengths, Extent, Size...>>)
auto sequence_mask(Lengths&&, Size...) -> mistake<detail::sequence_mask_check<Lengths, Extent, Size...>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
