#pragma once
#include <sluice/tensor/expr/expression.hpp>
#include <sluice/tensor/expr/packet.hpp>

// Runs an expression. A reader is the tree reduced to pointers and scalars, which fit in registers.
// After `seek(offset)` it gives `value(i)` and `packet_at(i)` for the next `run()` values of the result.
namespace sluice::detail {

template <class X, std::size_t ResultRank>
struct reader;

template <class T, std::size_t ResultRank>
struct reader<constant<T>, ResultRank> {
  using value_type = T;
  static constexpr bool repeats = false;

  SLUICE_INLINE reader(const constant<T>& x) : scalar(x.value) {}
  SLUICE_INLINE void seek(index_t) {}
  [[nodiscard]] SLUICE_INLINE static index_t run() { return max_index; }
  [[nodiscard]] SLUICE_INLINE const T& value(index_t) const { return scalar; }
  [[nodiscard]] SLUICE_INLINE auto packet_at(index_t) const { return simd::pset1<packet<T>>(scalar); }

  T scalar;
};

/// Values in memory. A kernel inside another expression is first run into scratch memory.
template <class X, std::size_t ResultRank>
  requires in_memory<X> || kernel_expression<X>
struct reader<X, ResultRank> {
  using value_type = value_of<X>;
  static constexpr bool repeats = X::rank < ResultRank;

  SLUICE_INLINE reader(const X& x) : source(readable(x)), values(source.data()) {}
  SLUICE_INLINE void seek(index_t offset) { values = source.data() + (repeats ? offset % source.size() : offset); }
  [[nodiscard]] SLUICE_INLINE index_t run() const { return X::rank == 0 ? max_index : source.size(); }
  [[nodiscard]] SLUICE_INLINE const value_type& value(index_t i) const { return values[X::rank == 0 ? 0 : i]; }
  [[nodiscard]] SLUICE_INLINE auto packet_at(index_t i) const {
    if constexpr (X::rank == 0) {
      return simd::pset1<packet<value_type>>(*values);
    } else {
      return load_packet(values + i);
    }
  }

  tensor_of<const value_type, shape_of<X>> source;
  const value_type* values;
};

template <std::size_t I, class Reader>
struct reader_slot {
  Reader input;
};

template <class T, class Op, class Indices, class... Readers>
struct elementwise_reader;

template <class T, class Op, std::size_t... I, class... Readers>
struct elementwise_reader<T, Op, std::index_sequence<I...>, Readers...> : reader_slot<I, Readers>... {
  using value_type = T;
  static constexpr bool repeats = (Readers::repeats || ...);

  template <class X>
  SLUICE_INLINE elementwise_reader(const X& x) : reader_slot<I, Readers>{hana::at_c<I>(x.operands)}..., op(x.op) {}

  SLUICE_INLINE void seek(index_t offset) { (reader_slot<I, Readers>::input.seek(offset), ...); }
  [[nodiscard]] SLUICE_INLINE index_t run() const {
    index_t shortest = max_index;
    ((shortest = std::min(shortest, reader_slot<I, Readers>::input.run())), ...);
    return shortest;
  }
  [[nodiscard]] SLUICE_INLINE T value(index_t i) const { return op(reader_slot<I, Readers>::input.value(i)...); }
  [[nodiscard]] SLUICE_INLINE auto packet_at(index_t i) const {
    if constexpr (requires(const Readers&... inputs) { op.packet_at(i, inputs...); }) {
      return op.packet_at(i, reader_slot<I, Readers>::input...);
    } else if constexpr (requires { requires Op::template vectorizes<T>; }) {
      return op.packets(reader_slot<I, Readers>::input.packet_at(i)...);
    } else {
      return gather_packet<T>(*this, i);
    }
  }

  /// A comparison of `U`s as a lane mask.
  template <class U>
    requires(Op::has_mask && (std::same_as<U, typename Readers::value_type> && ...))
  [[nodiscard]] SLUICE_INLINE auto mask_at(index_t i) const {
    return op.mask(reader_slot<I, Readers>::input.packet_at(i)...);
  }

  const Op& op;
};

template <class T, class Shape, class Op, class... Operands, std::size_t ResultRank>
  requires(!std::derived_from<Op, kernel>)
struct reader<expression<T, Shape, Op, Operands...>, ResultRank>
    : elementwise_reader<T, Op, std::index_sequence_for<Operands...>, reader<Operands, ResultRank>...> {
  using reader::elementwise_reader::elementwise_reader;
};

template <class Reader, class T>
SLUICE_INLINE void write_run(const Reader& in, T* out, index_t count) {
  index_t done = 0;
  if constexpr (has_packets<T>) {
    const index_t whole = count - (count % lanes<T>);
#pragma GCC unroll 4
    for (; done < whole; done += lanes<T>) simd::pstoreu(out + done, in.packet_at(done));
  } else if constexpr (arithmetic<T>) {
    // A fixed count into a local array is a loop that compilers vectorize even at -O2.
    constexpr index_t chunk = 16;
    for (const index_t whole = count - (count % chunk); done < whole; done += chunk) {
      std::array<T, chunk> values;
      for (index_t i = 0; i < chunk; ++i) values[to_size(i)] = in.value(done + i);
      std::memcpy(out + done, values.data(), sizeof values);
    }
  }
  for (; done < count; ++done) out[done] = in.value(done);
}

template <class T, class Shape, class Op, class... Operands>
SLUICE_FLATTEN inline void evaluate_into(const expression<T, Shape, Op, Operands...>& x, T* out) {
  if constexpr (std::derived_from<Op, kernel>) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      x.op.write(out, x.shape(), hana::at_c<I>(x.operands)...);
    }(std::index_sequence_for<Operands...>{});
  } else {
    reader<expression<T, Shape, Op, Operands...>, Shape::rank> in(x);
    const index_t size = x.size();
    if constexpr (decltype(in)::repeats) {
      const index_t run = std::min(size, in.run());
      for (index_t offset = 0; offset < size; offset += run) {
        in.seek(offset);
        write_run(in, out + offset, run);
      }
    } else {
      write_run(in, out, size);
    }
  }
}

template <class X>
auto value_at(const X& x, index_t offset) -> value_of<X> {
  if constexpr (kernel_expression<X> && X::rank == 0) {
    value_of<X> result{};
    evaluate_into(x, &result);
    return result;
  } else {
    reader<X, X::rank> in(x);
    in.seek(offset);
    return in.value(0);
  }
}

}  // namespace sluice::detail
