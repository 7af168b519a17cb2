#pragma once
#include <sluice/tensor/expr/memory_reader.hpp>

#include <algorithm>
#include <array>

// The innermost loop. A reader is an element-wise formula reduced to pointers and scalars, which fit in
// registers. It gives `value(i)` and `packet_at(i, lanes)` for one contiguous run, and says of itself:
//
//   width            the bytes of the widest lane that it computes with, which sets the number of lanes
//   is_pure          computing a value twice cannot be noticed
//   needs_all_lanes  it cannot make part of a packet
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

template <class Reader>
inline constexpr index_t lanes_of = packet_bytes / Reader::width;

template <class T>
struct constant_reader {
  using value_type = T;
  static constexpr std::size_t width = lane_width<T>;
  static constexpr bool is_pure = true;
  static constexpr bool needs_all_lanes = false;

  [[nodiscard]] SLUICE_INLINE const T& value(index_t) const { return scalar; }
  template <class Lanes>
  [[nodiscard]] SLUICE_INLINE auto packet_at(index_t, Lanes) const {
    return splat<Lanes::size>(scalar);
  }

  SLUICE_INLINE void for_each_source(const auto&) const {}
  [[nodiscard]] SLUICE_INLINE constant_reader run_at(const auto&) const { return *this; }

  std::conditional_t<arithmetic<T>, T, const T&> scalar;
};

/// `Op` has `packets(...)` for operands of these types.
template <class Op, class T, class... Operands>
concept packet_op = requires { requires Op::template vectorizes<Operands...>; } &&
                    ((packable<T> && (packable<Operands> && ...)) ||
                     (requires { Op::converts; } && moves_in_packets<T> && (moves_in_packets<Operands> && ...)));

template <std::size_t I, class Input>
struct formula_input {
  Input input;
};

/// An element-wise operation on readers. On sources instead, it makes the reader for each run.
template <class T, class Op, class Indices, class... Inputs>
struct formula;

template <class T, class Op, std::size_t... I, class... Inputs>
struct formula<T, Op, std::index_sequence<I...>, Inputs...> : formula_input<I, Inputs>... {
  using value_type = T;
  static constexpr bool has_packets = packet_op<Op, T, typename Inputs::value_type...>;
  static constexpr bool is_pure = has_packets && (Inputs::is_pure && ...);
  static constexpr bool needs_all_lanes = (Inputs::needs_all_lanes || ...);
  static constexpr std::size_t width = [] {
    std::size_t widest = lane_width<T>;
    if constexpr (requires { Op::width; }) widest = Op::width;
    if (short_float<T> || (short_float<typename Inputs::value_type> || ...)) widest = std::max(widest, sizeof(float));
    if constexpr (has_packets) ((widest = std::max(widest, Inputs::width)), ...);
    return widest;
  }();

  [[nodiscard]] SLUICE_INLINE T value(index_t i) const { return op(formula_input<I, Inputs>::input.value(i)...); }

  template <class Lanes>
  [[nodiscard]] SLUICE_INLINE auto packet_at(index_t i, Lanes lanes) const {
    if constexpr (has_packets) {
      return op.packets(formula_input<I, Inputs>::input.packet_at(i, lanes)...);
    } else {  // One operation without a packet form does not make the whole formula scalar.
      std::array<T, to_size(Lanes::size)> values;
      for (index_t lane = 0; lane < lanes.count; ++lane) values[to_size(lane)] = value(i + lane);
      return load_packet(values.data(), lanes);
    }
  }

  template <class Visit>
  SLUICE_INLINE void for_each_source(const Visit& visit) {
    (formula_input<I, Inputs>::input.for_each_source(visit), ...);
  }
  template <class Index>
  [[nodiscard]] SLUICE_INLINE auto run_at(const Index& index) const {
    return formula<T, Op, std::index_sequence<I...>, decltype(formula_input<I, Inputs>::input.run_at(index))...>{
        {formula_input<I, Inputs>::input.run_at(index)}..., op};
  }

  /// A copy stays in registers, but a user's function is not ours to copy.
  std::conditional_t<has_packets, Op, const Op&> op;
};

/// `op` on `read(operand)` for each operand. They are made in place, since GCC does not see through copies this large.
template <class T, class Op, class Read, class... Operands>
SLUICE_INLINE auto make_formula(const Op& op, const Read& read, const Operands&... operands) {
  return formula<T, Op, std::index_sequence_for<Operands...>, decltype(read(operands))...>{{read(operands)}..., op};
}

/// Calls `visit(place, lanes)` for packets that together are the places from `first` up to `end`, each as wide as fits.
template <index_t Lanes>
SLUICE_INLINE void for_each_whole_packet(index_t first, index_t end, const auto& visit) {
  for (; first + Lanes <= end; first += Lanes) visit(first, all_lanes<Lanes>{});
  if constexpr (Lanes > 1) for_each_whole_packet<Lanes / 2>(first, end, visit);
}

/// Writes the whole packets below `end`.
template <class Reader, class T>
SLUICE_INLINE void write_packets(const Reader& in, T* out, index_t end) {
  constexpr all_lanes<lanes_of<Reader>> lanes;
#pragma GCC unroll 2
  for (index_t i = 0; i < end; i += lanes.size) store_packet(out + i, in.packet_at(i, lanes), lanes);
}

/// For a pure reader and at least one packet. The last may overlap the one before, so it is read before that is
/// written.
template <index_t Lanes, class Reader, class T>
SLUICE_INLINE void write_overlapping(const Reader& in, T* out, index_t count) {
  constexpr all_lanes<Lanes> lanes;
  auto last = in.packet_at(count - Lanes, lanes);
  if constexpr (Lanes == lanes_of<Reader>) {
    write_packets(in, out, count - Lanes);
  } else if (count > Lanes) {
    store_packet(out, in.packet_at(0, lanes), lanes);
  }
  store_packet(out + count - Lanes, last, lanes);
}

/// Writes the first `count` values of a reader, which may read each place of `out` for that same place.
template <class Reader, class T>
SLUICE_INLINE void write_run(const Reader& in, T* out, index_t count) {
  constexpr all_lanes<lanes_of<Reader>> lanes;
  constexpr bool has_packets = moves_in_packets<T>;
  if constexpr (has_packets && Reader::is_pure) {
    if (count >= lanes.size) return write_overlapping<lanes.size>(in, out, count);
    // A masked load waits for all the lines that its register spans, and the one after a row has not been prefetched.
    // So a short run gets narrower packets, if its length is known or there are enough loads to pay for a branch.
    [[maybe_unused]] const bool may_narrow = requires { Reader::loads_many; } || __builtin_constant_p(count);
    if constexpr (packet_bytes >= 32 && lanes.size >= 4) {
      if (may_narrow && count >= lanes.size / 2) return write_overlapping<lanes.size / 2>(in, out, count);
    }
    if constexpr (packet_bytes >= 64 && lanes.size >= 8) {
      if (may_narrow && count >= lanes.size / 4) return write_overlapping<lanes.size / 4>(in, out, count);
    }
  }
  const index_t whole = has_packets && !Reader::is_pure ? count & -lanes.size : 0;
  if constexpr (has_packets && !Reader::is_pure) write_packets(in, out, whole);
  if constexpr (has_packets && has_partial_packets && !Reader::needs_all_lanes) {
    first_lanes<lanes.size> rest{count - whole};
    if (!__builtin_constant_p(rest.count) || rest.count > 3) {
      if (rest.count > 0) store_packet(out + whole, in.packet_at(whole, rest), rest);
      return;
    }
  }
  for (index_t i = 0; i < count - whole; ++i) out[whole + i] = in.value(whole + i);
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
