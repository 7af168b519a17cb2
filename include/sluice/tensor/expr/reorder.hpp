#pragma once
#include <sluice/tensor/expr/byte_shuffle.hpp>
#include <sluice/tensor/expr/interleave.hpp>

#include <span>

// Copies that have no long contiguous runs. They depend only on the size of a value, so all expressions share them.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// One axis of a copy, with its strides in bytes.
struct copy_axis {
  index_t count = 1;
  index_t in = 0;
  index_t out = 0;
};

/// Drops axes of one position and joins those that continue each other. Returns the axes that are left.
SLUICE_ON_DEMAND
inline std::span<copy_axis> simplified(std::span<copy_axis> axes) {
  std::size_t kept = 0;
  for (const copy_axis axis : axes) {
    if (axis.count == 1) continue;
    if (kept > 0 && axes[kept - 1].in == axis.count * axis.in && axes[kept - 1].out == axis.count * axis.out) {
      axes[kept - 1] = {axes[kept - 1].count * axis.count, axis.in, axis.out};
    } else {
      axes[kept++] = axis;
    }
  }
  return axes.first(kept);
}

SLUICE_ON_DEMAND
inline copy_axis take_last(std::span<copy_axis>& axes) {
  if (axes.empty()) return {};
  return std::exchange(axes, axes.first(axes.size() - 1)).back();
}

/// Calls `visit(in, out)` at each index of `axes`.
template <class Visit>
SLUICE_INLINE void for_each_offset(std::span<const copy_axis> axes, const char* in, char* out, const Visit& visit) {
  for (index_t number = 0;; ++number) {
    index_t rest = number;
    std::pair<index_t, index_t> offsets;
    for (auto axis = axes.rbegin(); rest > 0 && axis != axes.rend(); rest /= axis++->count) {
      offsets = {offsets.first + (rest % axis->count * axis->in), offsets.second + (rest % axis->count * axis->out)};
    }
    if (rest > 0) return;
    visit(in + offsets.first, out + offsets.second);
  }
}

/// False, with nothing written, if the innermost axes are not a line of short groups that a shuffle can gather.
SLUICE_ON_DEMAND
SLUICE_NOINLINE inline bool copy_by_shuffles(index_t size, std::span<copy_axis> axes, const char* in, char* out) {
  byte_shuffle::limits bounds{in + size, nullptr};
  for (const copy_axis& axis : axes) bounds.in_end += std::max<index_t>(axis.in, 0) * (axis.count - 1);
  copy_axis group;
  copy_axis line = take_last(axes);
  if (line.out != size) return false;
  if (!axes.empty() && axes.back().out == line.count * size && 2 * line.count * size <= byte_shuffle::width + 8) {
    group = std::exchange(line, take_last(axes));
  }
  const byte_shuffle* shuffle = byte_shuffle::find(size, {group.count, group.in}, {line.count, line.in});
  if (shuffle == nullptr) return false;
  const copy_axis lines = take_last(axes);
  for_each_offset(axes, in, out, [&](const char* from, char* to) {
    shuffle->apply(from, to, line.count, {lines.count, lines.in}, lines.out,
                   {bounds.in_end, to + ((lines.count - 1) * lines.out) + (line.count * line.out)});
  });
  return true;
}

template <std::size_t Half, class P, std::size_t... I>
SLUICE_INLINE P interleave_lanes(P a, P b, std::index_sequence<I...>) {
  return __builtin_shufflevector(a, b, ((Half * sizeof...(I) / 2) + (I / 2) + (I % 2 * sizeof...(I)))...);
}

/// A square of 16 bytes a side. Each round of interleaving moves one bit of a value's row into its column.
template <index_t Size>
SLUICE_INLINE void transpose_square(const char* in, index_t in_stride, char* out, index_t out_stride) {
  constexpr all_lanes<16 / Size> lanes;
  constexpr std::size_t side = 16 / Size;
  using row = packet<unsigned_of<to_size(Size)>, lanes.size>;
  std::array<row, side> rows;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < side; ++i, in += in_stride) rows[i] = load_lanes<row>(in, lanes);
  SLUICE_UNROLL
  for (std::size_t round = 1; round < side; round *= 2) {
    const std::array<row, side> before = rows;
    SLUICE_UNROLL
    for (std::size_t i = 0; i < side / 2; ++i) {
      rows[2 * i] = interleave_lanes<0>(before[i], before[i + (side / 2)], std::make_index_sequence<side>{});
      rows[(2 * i) + 1] = interleave_lanes<1>(before[i], before[i + (side / 2)], std::make_index_sequence<side>{});
    }
  }
#pragma GCC unroll 16
  for (std::size_t i = 0; i < side; ++i, out += out_stride) store_lanes(out, rows[i], lanes);
}

/// False, with nothing written, unless the input and the output are contiguous along two different, long enough axes.
template <index_t Size>
SLUICE_INLINE bool copy_by_squares(std::span<copy_axis> axes, const char* in, char* out) {
  constexpr index_t side = 16 / Size;
  const copy_axis columns = take_last(axes);
  const auto found = std::find_if(axes.begin(), axes.end(), [](const copy_axis& axis) { return axis.in == Size; });
  if (found == axes.end() || found->count < side || columns.count < side || columns.out != Size) return false;
  std::swap(*found, axes.back());
  const copy_axis rows = take_last(axes);
  for_each_offset(axes, in, out, [rows, columns](const char* from, char* to) {
    // In bands of one cache line of the input. The last square on each side overlaps the one before.
    for (index_t band = 0; band < rows.count; band += 4 * side) {
      const index_t band_end = std::min(band + (4 * side), rows.count);
      for (index_t column = 0; column < columns.count; column += side) {
        const index_t c = std::min(column, columns.count - side);
        for (index_t row = band; row < band_end; row += side) {
          const index_t r = std::min(row, rows.count - side);
          transpose_square<Size>(from + (r * Size) + (c * columns.in), columns.in, to + (r * rows.out) + (c * Size),
                                 rows.out);
        }
      }
    }
  });
  return true;
}

/// False, with nothing written, unless a few contiguous runs, or one several times, are to lie side by side.
template <index_t Size>
SLUICE_INLINE bool copy_by_interleaving(std::span<copy_axis> axes, const char* in, char* out) {
  using word = unsigned_of<to_size(Size)>;
  const copy_axis columns = take_last(axes);
  const copy_axis line = take_last(axes);
  if (!picks_lanes<word> || columns.count > most_interleaved || columns.count < 2 || columns.out != Size ||
      line.in != Size || line.out != columns.count * Size || line.count < max_lanes<word>)
    return false;
  for_each_offset(axes, in, out, [columns, line](const char* from, char* to) {
    const auto write = [&](auto... places) SLUICE_INLINE_LAMBDA {
      interleave_runs(reinterpret_cast<word*>(to), line.count,
                      memory_reader<word>{reinterpret_cast<const word*>(from + (places * columns.in))}...);
    };
    if (columns.count == 2) return write(0, 1);
    columns.count == 3 ? write(0, 1, 2) : write(0, 1, 2, 3);
  });
  return true;
}

/// Copies values of `Size` bytes along `axes`, outermost first, which it may rearrange.
template <index_t Size>
SLUICE_NOINLINE void reorder_values(std::span<copy_axis> axes, const char* in, char* out) {
  axes = simplified(axes);
  if (copy_by_interleaving<Size>(axes, in, out) || copy_by_shuffles(Size, axes, in, out) ||
      copy_by_squares<Size>(axes, in, out))
    return;
  copy_axis inner = take_last(axes);
  copy_axis outer = take_last(axes);
  if (inner.count < 8 && outer.count > inner.count) std::swap(inner, outer);
  for_each_offset(axes, in, out, [inner, outer](const char* from, char* to) {
    for (index_t i = 0; i < outer.count; ++i, from += outer.in, to += outer.out) {
#pragma GCC unroll 4
      for (index_t j = 0; j < inner.count; ++j) std::memcpy(to + (j * inner.out), from + (j * inner.in), Size);
    }
  });
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
