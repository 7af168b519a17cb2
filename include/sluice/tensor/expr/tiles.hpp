#pragma once
#include <sluice/tensor/expr/source.hpp>

// The loops around a formula: which axes merge into one run, and how large a tile is.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// The values in a tile, so that its staged sources stay in the first-level cache.
inline constexpr index_t tile_size = 4096;
/// A run made of short ones is cut to about this length, since a repeated operand is written out over all of it.
inline constexpr index_t merged_run = 768;

/// Runs are as long as they can be in the destination and in every source that is read where it lies. A run that
/// is still short takes in further axes, and the sources that cannot follow are staged.
template <class Sources, class T, std::size_t Rank>
SLUICE_INLINE std::size_t first_axis_of_run(Sources& sources, const strided<T, Rank>& out, const extents<Rank>& count) {
  return longest_run<Rank>([&](std::size_t first) SLUICE_INLINE_LAMBDA {
    const index_t length = runs<Rank>(count, first + 1).length;
    bool all_follow = true;
    sources.for_each_source([&](const auto& source)
                                SLUICE_INLINE_LAMBDA { all_follow = all_follow && source.follows(count, first); });
    return out.is_run(count, first) && (all_follow || length < short_run);
  });
}

/// Plans tiles for runs that start at axis `first`, and prepares the sources.
template <class Sources, std::size_t Rank>
SLUICE_INLINE tile_plan<Rank> plan_tiles(Sources& sources, const extents<Rank>& count, std::size_t first,
                                         scratch_space& space) {
  tile_plan<Rank> plan{count, count, first};
  extents<Rank> least = filled_extents<Rank>(1);
  bool stages = false;
  bool repeats = false;
  sources.for_each_source([&](const auto& source) SLUICE_INLINE_LAMBDA {
    if (source.serves(count, first)) return;
    stages = true;
    repeats = repeats || source.repeats_in(first);
    // A transposed source is read a cache line at a time.
    for_each_axis<Rank>([&](std::size_t axis) SLUICE_INLINE_LAMBDA {
      if (axis < first && source.is_inner(axis)) least[axis] = std::min<index_t>(count[axis], 16);
    });
  });
  if (stages && product_of(count) > merged_run) {
    index_t room = std::max<index_t>(tile_size / product_of(least), 1);
    index_t run_room = repeats ? std::min(room, merged_run) : room;
    for_each_axis_outwards<Rank>([&](std::size_t axis) SLUICE_INLINE_LAMBDA {
      const index_t most = axis < first ? room * least[axis] : run_room;
      // A cut axis keeps whole packets, and leaves no room for the axes around it within the run.
      const index_t cut = most > 64 ? most & -64 : most;
      plan.tile[axis] = count[axis] <= most ? count[axis] : cut;
      run_room = plan.tile[axis] < count[axis] ? 1 : std::max<index_t>(run_room / plan.tile[axis], 1);
      room = std::max<index_t>(room * least[axis] / plan.tile[axis], 1);
    });
  }
  sources.for_each_source([&](auto& source) SLUICE_INLINE_LAMBDA { source.prepare(plan, space); });
  return plan;
}

template <class Sources, std::size_t Rank>
SLUICE_INLINE void load_tile(Sources& sources, const region<Rank>& tile) {
  sources.for_each_source([&](auto& source) SLUICE_INLINE_LAMBDA { source.load(tile); });
}

/// Calls `visit(tile)` for the tiles of a region of the request, in row-major order, with each one loaded.
template <class Sources, std::size_t Rank, class Visit>
SLUICE_INLINE void for_each_tile(Sources& sources, const tile_plan<Rank>& plan, const region<Rank>& places,
                                 const Visit& visit) {
  for_each_index(places.count, plan.tile, [&](const extents<Rank>& index) SLUICE_INLINE_LAMBDA {
    region<Rank> tile{};
    for_each_axis<Rank>([&](std::size_t axis) SLUICE_INLINE_LAMBDA {
      tile.start[axis] = places.start[axis] + index[axis];
      tile.count[axis] = std::min(plan.tile[axis], places.count[axis] - index[axis]);
    });
    load_tile(sources, tile);
    visit(tile);
  });
}

/// Writes a formula of sources over a request with these counts.
template <class Sources, class T, std::size_t Rank>
SLUICE_INLINE void write_formula(Sources& sources, const strided<T, Rank>& out, const extents<Rank>& count,
                                 scratch_space& space) {
  tile_plan<Rank> plan = plan_tiles(sources, count, first_axis_of_run(sources, out, count), space);
  for_each_tile(sources, plan, {{}, count}, [&](const region<Rank>& tile) SLUICE_INLINE_LAMBDA {
    strided<T, Rank> to = out.from(tile.start);
    runs<Rank> lines(tile.count, plan.first);
    lines.for_each([&](const extents<Rank>& index)
                       SLUICE_INLINE_LAMBDA { write_run(sources.run_at(index), to.from(index).data, lines.length); });
  });
}

template <class T, std::size_t Rank>
SLUICE_INLINE void fill_strided(const strided<T, Rank>& out, const extents<Rank>& count, const T& value) {
  runs<Rank> lines(count,
                   longest_run<Rank>([&](std::size_t first) SLUICE_INLINE_LAMBDA { return out.is_run(count, first); }));
  constant_reader<T> in{value};
  lines.for_each([&](const extents<Rank>& index)
                     SLUICE_INLINE_LAMBDA { write_run(in, out.from(index).data, lines.length); });
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
