#pragma once
#include <sluice/tensor/expr/copy.hpp>
#include <sluice/tensor/expr/request.hpp>
#include <sluice/tensor/memory/scratch_space.hpp>

// The leaves of a formula over a whole request. A source whose runs are not contiguous is *staged*: each tile of
// it is first put in order in scratch memory. So the formula's own loop only ever reads contiguous runs.
//
//   serves(count, first)     whether runs over the axes from `first` on can be read where they lie
//   follows(count, first)    whether it gains from runs that take in axis `first` too
//   repeats_in(first)        whether its values repeat along axis `first`
//   is_inner(axis)           whether its values are neighbours along an axis
//   prepare(plan, space)     takes scratch memory, if it is to be staged
//   load(tile)               makes a tile current
//   run_at(index)            the reader of the run that starts at an index of the current tile
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// How a request is worked through: in tiles of at most these counts, each in runs over the axes from `first` on.
template <std::size_t Rank>
struct tile_plan {
  extents<Rank> count;
  extents<Rank> tile;
  std::size_t first;
};

template <class T, std::size_t Rank, likely_patterns Likely>
class memory_source {
  static constexpr likely_patterns patterns{Likely.constant, picks_lanes<T> ? Likely.stride : 1,
                                            packable<T> ? Likely.period : 0};

public:
  using value_type = T;
  static constexpr std::size_t width = lane_width<T>;
  static constexpr bool is_pure = true;
  static constexpr bool needs_all_lanes = memory_reader<T, patterns>::needs_all_lanes;

  SLUICE_INLINE memory_source(const T* values, const offset_request<Rank, Likely>& wanted)
      : whole_{values + wanted.offset, wanted.strides}, tile_(whole_) {}

  [[nodiscard]] SLUICE_INLINE const strided<const T, Rank>& values() const { return whole_; }
  [[nodiscard]] SLUICE_INLINE bool serves(const extents<Rank>& count, std::size_t first) const {
    return pattern_of(count, first) != run_pattern::contiguous || whole_.is_run(count, first);
  }
  [[nodiscard]] SLUICE_INLINE bool follows(const extents<Rank>& count, std::size_t first) const {
    return count[first] == 1 || serves(count, first) ||
           (!serves(count, first + 1) && std::abs(whole_.strides[first]) > 1);
  }
  [[nodiscard]] SLUICE_INLINE bool repeats_in(std::size_t first) const {
    bool repeats = false;
    for_each_axis<Rank>([&](std::size_t axis)
                            SLUICE_INLINE_LAMBDA { repeats |= axis == first && whole_.strides[axis] == 0; });
    return repeats;
  }
  [[nodiscard]] SLUICE_INLINE bool is_inner(std::size_t axis) const { return std::abs(whole_.strides[axis]) == 1; }

  SLUICE_INLINE void prepare(const tile_plan<Rank>& plan, scratch_space& space) {
    is_staged_ = !serves(plan.count, plan.first);
    pattern_ = pattern_of(plan.count, plan.first);
    if constexpr (patterns.period > 0) {
      if (pattern_ == run_pattern::periodic) repeat_period(space);
    }
    if (!is_staged_) return;
    first_ = plan.first;
    extents<Rank> count = distinct(plan.tile);
    buffer_ = space.take<T>(product_of(count));
    tile_ = {buffer_, strides_of(count)};
    for_each_axis<Rank>([&](std::size_t axis)
                            SLUICE_INLINE_LAMBDA { tile_.strides[axis] = count[axis] == 1 ? 0 : tile_.strides[axis]; });
  }

  SLUICE_INLINE void load(const region<Rank>& tile) {
    strided<const T, Rank> from = whole_.from(tile.start);
    if (pattern_ == run_pattern::periodic) return;
    if (!is_staged_) {
      tile_.data = from.data;
    } else if (std::exchange(staged_from_, from.data) != from.data) {  // A repeated operand is staged only once.
      copy_strided(from, {buffer_, tile_.strides}, distinct(tile.count));
    }
  }

  SLUICE_INLINE void for_each_source(const auto& visit) { visit(*this); }
  [[nodiscard]] SLUICE_INLINE memory_reader<T, patterns> run_at(const extents<Rank>& index) const {
    return {tile_.from(index).data, pattern_};
  }

private:
  /// `contiguous` if no other fits.
  [[nodiscard]] SLUICE_INLINE run_pattern pattern_of(const extents<Rank>& count, std::size_t first) const {
    if (patterns.constant && whole_.is_run(count, first, 0)) return run_pattern::constant;
    if (patterns.stride > 1 && whole_.is_run(count, first, patterns.stride)) return run_pattern::strided;
    const bool is_periodic = patterns.period > 0 && first + 1 < Rank && count.back() == patterns.period &&
                             whole_.is_run(replace_extent(count, Rank - 1, 1), 0, 0);
    return is_periodic ? run_pattern::periodic : run_pattern::contiguous;
  }

  SLUICE_INLINE void repeat_period(scratch_space& space) {
    constexpr index_t periods = 1 + ceil_div(max_lanes<T> - 1, patterns.period);
    T* values = space.take<T>(periods * patterns.period);
    SLUICE_UNROLL
    for (index_t i = 0; i < patterns.period; ++i) {
      const T value = *whole_.from(Rank - 1, i).data;
      SLUICE_UNROLL
      for (index_t period = 0; period < periods; ++period) values[(period * patterns.period) + i] = value;
    }
    tile_ = {values, {}};
  }

  /// Runs that repeat each other share one copy.
  [[nodiscard]] SLUICE_INLINE extents<Rank> distinct(extents<Rank> count) const {
    for_each_axis<Rank>([&](std::size_t axis) SLUICE_INLINE_LAMBDA {
      count[axis] = axis < first_ && whole_.strides[axis] == 0 ? 1 : count[axis];
    });
    return count;
  }

  strided<const T, Rank> whole_;
  strided<const T, Rank> tile_;
  T* buffer_ = nullptr;
  const T* staged_from_ = nullptr;
  std::size_t first_ = 0;
  bool is_staged_ = false;
  run_pattern pattern_ = run_pattern::contiguous;
};

/// An operand that can only write its values, such as a `pad`. It is always staged.
template <class X, class Request>
class computed_source {
  static constexpr std::size_t rank = Request::rank;

public:
  using value_type = typename X::value_type;
  static constexpr std::size_t width = lane_width<value_type>;
  static constexpr bool is_pure = true;
  static constexpr bool needs_all_lanes = false;

  SLUICE_INLINE computed_source(const X& x, const Request& wanted) : x_(x), wanted_(wanted) {}

  [[nodiscard]] SLUICE_INLINE static bool serves(const extents<rank>&, std::size_t) { return false; }
  [[nodiscard]] SLUICE_INLINE static bool follows(const extents<rank>&, std::size_t first) {
    return first + 1 == rank || !is_inner(first);
  }
  [[nodiscard]] SLUICE_INLINE static bool repeats_in(std::size_t) { return false; }
  [[nodiscard]] SLUICE_INLINE static bool is_inner(std::size_t axis) { return axis == Request::inner_walker; }

  SLUICE_INLINE void prepare(const tile_plan<rank>& plan, scratch_space& space) {
    tile_ = {space.take<value_type>(product_of(plan.tile)), strides_of(plan.tile)};
  }
  SLUICE_INLINE void load(const region<rank>& tile) { write_request(x_, wanted_.part(tile), tile_); }

  SLUICE_INLINE void for_each_source(const auto& visit) { visit(*this); }
  [[nodiscard]] SLUICE_INLINE memory_reader<value_type> run_at(const extents<rank>& index) const {
    return {tile_.from(index).data};
  }

private:
  const X& x_;
  Request wanted_;
  strided<value_type, rank> tile_{};
};

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
