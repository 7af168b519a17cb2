#pragma once
#include <sluice/tensor/expr/reader.hpp>
#include <sluice/tensor/expr/region.hpp>
#include <sluice/tensor/expr/reorder.hpp>

// Copies values from one layout to another.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// A run of fewer values costs more in loop overhead than reordering it into a longer one does.
inline constexpr index_t short_run = 8;

template <class T>
concept moves_as_word = std::is_trivially_copyable_v<T> && std::has_single_bit(sizeof(T)) && sizeof(T) <= 8;

/// No count is 0, and the two sides do not overlap.
template <class T, std::size_t Rank>
SLUICE_INLINE void copy_strided(const strided<const T, Rank>& in, const strided<T, Rank>& out,
                                const extents<Rank>& count) {
  runs<Rank> together(count, longest_run<Rank>([&](std::size_t first) SLUICE_INLINE_LAMBDA {
                        return in.is_run(count, first) && out.is_run(count, first);
                      }));
  if constexpr (moves_as_word<T>) {
    if (together.length < short_run && product_of(together.outer) > 2 * short_run) {
      constexpr index_t size = sizeof(T);
      std::array<copy_axis, Rank> axes;
      for_each_axis<Rank>([&](std::size_t axis) SLUICE_INLINE_LAMBDA {
        axes[axis] = {count[axis], in.strides[axis] * size, out.strides[axis] * size};
      });
      return reorder_values<size>(axes, reinterpret_cast<const char*>(in.data), reinterpret_cast<char*>(out.data));
    }
  }
  together.for_each([&](const extents<Rank>& index) SLUICE_INLINE_LAMBDA {
    write_run(memory_reader<T>{in.from(index).data}, out.from(index).data, together.length);
  });
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
