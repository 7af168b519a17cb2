#pragma once
#include <sluice/tensor/expr/evaluate.hpp>

// The loops behind reductions, which consume a formula's packets as they are made. Their order depends only on
// the positions along the reduced axis, and long sums are added as a tree, which keeps the rounding
// error near log n.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// A run is folded as this many interleaved partial results, whatever the width of a packet. A shorter one is
/// folded in order.
inline constexpr index_t partial_results = 16;
/// The most values that are folded one after another.
inline constexpr index_t sequence_limit = 64;
inline constexpr index_t block_limit = partial_results * sequence_limit;

template <class Op, class P>
SLUICE_INLINE auto fold_lanes(P x) {
  constexpr index_t half = lanes_in<P> / 2;
  if constexpr (half == 1) {
    return Op{}(x[0], x[1]);
  } else {
    return fold_lanes<Op>(Op::packets(lanes_from<half>(x), lanes_from<half, half>(x)));
  }
}

/// Folds `count` values from `first` on, at least one.
template <class Op, class Reader, class T = typename Reader::value_type>
SLUICE_INLINE T fold_block(const Reader& in, index_t first, index_t count) {
  const index_t end = first + count;
  index_t rest = count - 1;
  T total;
  if constexpr (packable<T>) {
    constexpr all_lanes<lanes_of<Reader>> lanes;
    constexpr index_t step = std::max(partial_results, lanes.size);
    if (count >= step) {
      std::array<packet<T, lanes.size>, to_size(step / lanes.size)> partial;
      SLUICE_UNROLL
      for (auto& each : partial) each = in.packet_at(std::exchange(first, first + lanes.size), lanes);
      if constexpr (Reader::is_pure && std::floating_point<T>) {
        // Each addition to a partial result waits for the one before, so several packets are joined first.
        for (; first + (4 * step) <= end; first += 3 * step) {
          SLUICE_UNROLL
          for (auto& each : partial) {
            auto joined = in.packet_at(first, lanes);
            for (index_t i = 1; i < 4; ++i) joined = Op::packets(joined, in.packet_at(first + (i * step), lanes));
            each = Op::packets(each, joined);
            first += lanes.size;
          }
        }
      }
      while (first + step <= end) {
        SLUICE_UNROLL
        for (auto& each : partial)
          each = Op::packets(each, in.packet_at(std::exchange(first, first + lanes.size), lanes));
      }
      SLUICE_UNROLL
      for (std::size_t half = partial.size() / 2; half > 0; half /= 2) {
        SLUICE_UNROLL
        for (std::size_t i = 0; i < half; ++i) partial[i] = Op::packets(partial[i], partial[i + half]);
      }
      total = static_cast<T>(fold_lanes<Op>(partial[0]));
      rest = count % step;
    } else {
      total = in.value(first++);
    }
  } else {
    total = in.value(first++);
  }
  for (index_t i = 0; i < rest; ++i) total = Op{}(total, in.value(first + i));
  return total;
}

/// Folds the results of `block(first, count)` over a run of at least one value, as a balanced tree.
template <class Op, class T, class Block>
SLUICE_INLINE T fold_blocks(index_t count, const Block& block) {
  // A block joins the results before it as a carry ripples through a binary counter.
  std::array<T, 64> pending;
  std::size_t depth = 0;
  for (index_t first = 0, number = 1;; first += block_limit, ++number) {
    T total = block(first, std::min(block_limit, count - first));
    const bool is_last = count - first <= block_limit;
    for (index_t carry = number; is_last ? depth > 0 : carry % 2 == 0; carry /= 2)
      total = Op{}(pending[--depth], total);
    if (is_last) return total;
    pending[depth++] = total;
  }
}

/// Folds the first `count` values of a reader, at least one.
template <class Op, class Reader>
SLUICE_INLINE auto fold_run(const Reader& in, index_t count) {
  return fold_blocks<Op, typename Reader::value_type>(
      count, [&](index_t first, index_t length) SLUICE_INLINE_LAMBDA { return fold_block<Op>(in, first, length); });
}

/// Folds along the last axis of a request, which the destination lacks.
template <class Op, class Sources, class T, std::size_t Rank>
SLUICE_INLINE void fold_along(Sources&& sources, const strided<T, Rank>& out, const extents<Rank>& count,
                              index_t length, scratch_space& space) {
  const auto block_of = [](index_t values)
                            SLUICE_INLINE_LAMBDA { return insert_axis(filled_extents<Rank>(1), Rank, values); };
  tile_plan<Rank + 1> plan{insert_axis(count, Rank, length), block_of(std::min(length, block_limit)), Rank};
  sources.for_each_source([&](auto& source) SLUICE_INLINE_LAMBDA { source.prepare(plan, space); });
  for_each_index(count, filled_extents<Rank>(1), [&](const extents<Rank>& index) SLUICE_INLINE_LAMBDA {
    *out.from(index).data = fold_blocks<Op, T>(length, [&](index_t first, index_t values) SLUICE_INLINE_LAMBDA {
      load_tile(sources, region<Rank + 1>{insert_axis(index, Rank, first), block_of(values)});
      return fold_block<Op>(sources.run_at(extents<Rank + 1>{}), 0, values);
    });
  });
}

/// A reader of the fold of several runs that are neighbours along axis 0 of a tile, after `earlier` if that is set.
template <class Op, class Sources, std::size_t Rank>
struct folding_reader {
  using value_type = typename Sources::value_type;
  static constexpr std::size_t width = Sources::width;
  static constexpr bool is_pure = Sources::is_pure;
  static constexpr bool needs_all_lanes = Sources::needs_all_lanes;
  static constexpr bool loads_many = true;

  [[nodiscard]] SLUICE_INLINE value_type value(index_t i) const {
    value_type total = earlier != nullptr ? earlier[i] : row(0).value(i);
    for (index_t k = earlier != nullptr ? 0 : 1; k < rows; ++k) total = Op{}(total, row(k).value(i));
    return total;
  }
  template <class Lanes>
  [[nodiscard]] SLUICE_INLINE auto packet_at(index_t i, Lanes lanes) const {
    auto total = earlier != nullptr ? load_packet(earlier + i, lanes) : row(0).packet_at(i, lanes);
#pragma GCC unroll 4
    for (index_t k = earlier != nullptr ? 0 : 1; k < rows; ++k) total = Op::packets(total, row(k).packet_at(i, lanes));
    return total;
  }
  [[nodiscard]] SLUICE_INLINE auto row(index_t k) const {
    return sources.run_at(replace_extent(index, 0, index[0] + k));
  }

  const Sources& sources;
  extents<Rank> index;
  index_t rows;
  const value_type* earlier;
};

/// Folds a region of a request along its axis 0, in order. `out` has a stride of 0 on that axis.
template <class Op, class Sources, class T, std::size_t Rank>
SLUICE_INLINE void fold_in_order(Sources& sources, const tile_plan<Rank>& plan, const region<Rank>& places,
                                 const strided<T, Rank>& out) {
  for_each_tile(sources, plan, places, [&](const region<Rank>& tile) SLUICE_INLINE_LAMBDA {
    runs<Rank> lines(tile.count, plan.first);
    // Long runs are walked a few at a time, which is as many streams as the processor prefetches.
    const index_t together = lines.length > 64 ? 8 : sequence_limit;
    for_each_index(lines.outer, replace_extent(filled_extents<Rank>(1), 0, together),
                   [&](const extents<Rank>& index) SLUICE_INLINE_LAMBDA {
                     T* to = out.from(tile.start).from(index).data;
                     const bool is_first = tile.start[0] + index[0] == places.start[0];
                     const index_t rows = std::min(together, tile.count[0] - index[0]);
                     write_run(folding_reader<Op, Sources, Rank>{sources, index, rows, is_first ? nullptr : to}, to,
                               lines.length);
                   });
  });
}

/// Folds along axis 0 of a request, which the destination lacks.
template <class Op, class Sources, class T, std::size_t Rank>
SLUICE_INLINE void fold_across(Sources&& sources, const strided<T, Rank>& out, const extents<Rank>& count,
                               index_t length, scratch_space& space) {
  const index_t block = std::floating_point<T> ? std::min(length, sequence_limit) : length;
  auto all = insert_axis(count, 0, block);
  strided<T, Rank + 1> spread{out.data, insert_axis(out.strides, 0, 0)};
  const std::size_t first_axis = std::max<std::size_t>(first_axis_of_run(sources, spread, all), 1);
  tile_plan<Rank + 1> plan = plan_tiles(sources, all, first_axis, space);

  // As in `fold_blocks`, with a whole result for each pending value. The first is the destination itself.
  const index_t size = product_of(count);
  T* const levels = length > block
                        ? space.take<T>(size * static_cast<index_t>(std::bit_width(to_size((length - 1) / block))))
                        : nullptr;
  const auto pending = [&](index_t depth) SLUICE_INLINE_LAMBDA {
    return depth == 0 ? out : strided<T, Rank>{levels + ((depth - 1) * size), strides_of(count)};
  };
  runs<Rank> lines(count, first_axis - 1);
  for (index_t first = 0, number = 1, depth = 0; first < length; first += block, ++number, ++depth) {
    region<Rank + 1> places{insert_axis(extents<Rank>{}, 0, first),
                            insert_axis(count, 0, std::min(block, length - first))};
    fold_in_order<Op>(sources, plan, places,
                      strided<T, Rank + 1>{pending(depth).data, insert_axis(pending(depth).strides, 0, 0)});
    for (index_t carry = number; length - first <= block ? depth > 0 : carry % 2 == 0; carry /= 2, --depth) {
      lines.for_each([&](const extents<Rank>& index) SLUICE_INLINE_LAMBDA {
        T* to = pending(depth - 1).from(index).data;
        const Op op;
        write_run(make_formula<T>(op, read_in_order{}, to, pending(depth).from(index).data), to, lines.length);
      });
    }
  }
}

/// Calls `visit(values, rows, out)` for all the lines along the last axis of `x`, some at a time, if they are short and
/// a request is for all their results in order. False if not.
template <std::size_t Axis, class X, class Request, class Result, std::size_t Rank, class Visit>
SLUICE_INLINE bool visit_short_lines([[maybe_unused]] const X& x, [[maybe_unused]] const Request& wanted,
                                     [[maybe_unused]] const strided<Result, Rank>& out,
                                     [[maybe_unused]] const Visit& visit) {
  if constexpr (flat<X> && X::rank > 1 && Axis + 1 == X::rank && shape_of<X>::static_extents[Axis] < partial_results) {
    const index_t length = x.shape().extents()[Axis];
    region<X::rank - 1> all{{}, drop_axis(x.shape().extents(), Axis)};
    if (length >= partial_results || !wants_in_order(wanted, all) || !out.is_run(wanted.count, 0)) return false;
    const index_t rows = product_of(all.count);
    if constexpr (in_memory<X>) {
      visit(x.data(), rows, out.data);
    } else {
      constexpr index_t band = 128;
      scratch_space space;
      auto* const values = space.take<value_of<X>>(band * length);
      for (index_t first = 0; first < rows; first += band) {
        const index_t count = std::min(band, rows - first);
        const auto from_first = [&](const auto* stored)
                                    SLUICE_INLINE_LAMBDA { return read_in_order{}(stored + (first * length)); };
        write_run(flat_formula(x, from_first), values, count * length);
        visit(values, count, out.data + first);
      }
    }
    return true;
  }
  return false;
}

/// One line after another. The compiler vectorises this across lines where their length is static.
template <class Op, class T>
SLUICE_INLINE void fold_short_lines(const T* __restrict values, index_t rows, index_t length, T* __restrict out) {
  for (index_t row = 0; row < rows; ++row, values += length) {
    T total = values[0];
#pragma GCC unroll 16
    for (index_t i = 1; i < length; ++i) total = Op{}(total, values[i]);
    out[row] = total;
  }
}

/// Writes the fold of `x` along `Axis`, which has at least one position, for a request on its other axes.
template <class Op, std::size_t Axis, class X, class Request, class T, std::size_t Rank>
SLUICE_INLINE void fold_axis(const X& x, const Request& wanted, const strided<T, Rank>& out) {
  constexpr index_t known = shape_of<X>::static_extents[Axis];
  constexpr bool may_go_along = X::rank == 1 || (Axis + 1 == X::rank && (known == dyn || known >= partial_results));
  constexpr bool may_go_across = X::rank > 1 && (!may_go_along || known == dyn);
  const index_t length = x.shape().extents()[Axis];
  const auto fold_lines = [&](const T* values, index_t rows, T* to)
                              SLUICE_INLINE_LAMBDA { fold_short_lines<Op>(values, rows, length, to); };
  if (visit_short_lines<Axis>(x, wanted, out, fold_lines)) return;
  scratch_space space;
  if constexpr (may_go_along) {
    if (!may_go_across || length >= partial_results) {
      return fold_along<Op>(read_request(x, wanted.template with_axis<Axis, Rank>(length), space), out, wanted.count,
                            length, space);
    }
  }
  if constexpr (may_go_across) {
    fold_across<Op>(read_request(x, wanted.template with_axis<Axis, 0>(length), space), out, wanted.count, length,
                    space);
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
