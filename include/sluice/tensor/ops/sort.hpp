#pragma once
#include <sluice/core/record.hpp>
#include <sluice/tensor/ops/gather.hpp>
#include <sluice/tensor/ops/math.hpp>
#include <sluice/tensor/ops/operators.hpp>
#include <sluice/tensor/ops/slice.hpp>

// The order of the values along an axis. NaN counts as the largest, and equal values keep their order.
namespace sluice::inline SLUICE_ABI {

struct argsort_options {
  bool descending = false;
};

}  // namespace sluice::inline SLUICE_ABI

namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// A number that sorts as the value should. Both zeros get the same, as does every NaN.
template <class T>
SLUICE_INLINE auto sort_key(T value, bool descending) {
  if constexpr (!packable<T>) {
    const T rising = descending ? -value : value;
    return std::pair(std::isnan(value) != descending, std::isnan(value) ? 0 : rising);
  } else {
    using key = signed_of<sizeof(T)>;
    auto bits = static_cast<key>(0);
    if constexpr (std::floating_point<T>) {
      constexpr key most = std::numeric_limits<key>::max();
      const key magnitude = std::bit_cast<key>(value) & most;
      const bool is_nan = magnitude > std::bit_cast<key>(std::numeric_limits<T>::infinity());
      bits = std::bit_cast<key>(value) < 0 ? -magnitude : magnitude;
      bits = is_nan ? most : bits;
    } else {
      bits = static_cast<key>(static_cast<key>(value) ^ (std::is_signed_v<T> ? 0 : std::numeric_limits<key>::min()));
    }
    return static_cast<key>(descending ? ~bits : bits);
  }
}

template <class T, class Key>
void find_sort_keys(const T* __restrict values, index_t stride, index_t count, bool descending, Key* __restrict keys) {
  constexpr index_t block = 16;  // A loop of a fixed length is vectorised at -O2 too.
  index_t i = 0;
  for (; stride == 1 && i + block <= count; i += block) {
    for (index_t lane = 0; lane < block; ++lane) keys[i + lane] = sort_key(values[i + lane], descending);
  }
  for (; i < count; ++i) keys[i] = sort_key(values[i * stride], descending);
}

template <class Key>
inline constexpr index_t most_counted = std::min<index_t>(16 * max_lanes<Key>, std::numeric_limits<Key>::max() / 2);

/// Where each key goes, by counting those before it. That has no branch to mispredict, so it is fastest for a few.
template <packable Key>
void rank_by_counting(const Key* keys, index_t count, index_t* places) {  // NOLINT(readability-non-const-parameter)
  constexpr all_lanes<max_lanes<Key>> lanes;
  using numbers = packet<signed_of<sizeof(Key)>, lanes.size>;
  for (index_t first = 0; first < count; first += lanes.size) {
    const auto own = load_packet(keys + first, lanes);
    const numbers positions = lane_numbers<Key, lanes.size>() + static_cast<Key>(first);
    numbers ranks{};
    // A comparison gives -1 where it holds.
    for (index_t i = 0; i < first; ++i) ranks -= keys[i] <= own;
    for (index_t i = first; i < std::min(first + lanes.size, count); ++i)
      ranks -= (keys[i] < own) | ((keys[i] == own) & (static_cast<lane_of<numbers>>(i) < positions));
    for (index_t i = first + lanes.size; i < count; ++i) ranks -= keys[i] < own;
    for (index_t lane = 0; lane < std::min(lanes.size, count - first); ++lane) places[ranks[lane]] = first + lane;
  }
}

/// A key that at least `wanted` keys do not exceed, and seldom many more: the least of each of several interleaved
/// groups is found, and the bound is taken from those.
template <packable Key>
Key bound_of_least(const Key* keys, index_t count, index_t wanted, scratch_space& space) {
  constexpr all_lanes<max_lanes<Key>> lanes;
  const index_t groups = ceil_div(2 * wanted, lanes.size) * lanes.size;
  Key* const least = space.take<Key>(groups);
  for (index_t first = 0; first < groups; first += lanes.size) {
    auto found = load_packet(keys + first, lanes);
    for (index_t i = first + groups; i + lanes.size <= count; i += groups)
      found = minimum_op::packets(found, load_packet(keys + i, lanes));
    store_packet(least + first, found, lanes);
  }
  if (groups > most_counted<Key>) return std::nth_element(least, least + wanted - 1, least + groups), least[wanted - 1];
  auto* const places = space.take<index_t>(groups);
  rank_by_counting(least, groups, places);
  return least[places[wanted - 1]];
}

/// Writes the positions of the `wanted` least keys, in order. `places` has room for all, and a packet may be read past
/// the keys, which are overwritten.
template <class Key>
SLUICE_NOINLINE void order_keys(Key* keys, index_t count, index_t wanted, index_t* places) {
  scratch_space space;
  if constexpr (packable<Key>) {
    constexpr all_lanes<max_lanes<Key>> lanes;
    if (wanted <= count / 8 && count >= 4 * lanes.size) {
      const Key bound = bound_of_least(keys, count, wanted, space);
      auto* const origins = space.take<index_t>(count);
      index_t kept = 0;
      for (index_t first = 0; first < count; first += lanes.size) {
        if (!any_lane(mask{load_packet(keys + first, lanes) <= bound})) continue;
        for (index_t i = first; i < std::min(first + lanes.size, count); ++i) {
          origins[kept] = i;
          kept += keys[i] <= bound ? 1 : 0;
        }
      }
      for (index_t i = 0; i < kept; ++i) keys[i] = keys[origins[i]];
      order_keys(keys, kept, kept, places);
      for (index_t i = 0; i < wanted; ++i) places[i] = origins[places[i]];
      return;
    }
    if (count <= most_counted<Key>) return rank_by_counting(keys, count, places);
  }
  const std::span all(space.take<std::pair<Key, index_t>>(count), to_size(count));
  for (index_t i = 0; i < count; ++i) all[to_size(i)] = {keys[i], i};
  std::sort(all.begin(), all.end());
  for (index_t i = 0; i < wanted; ++i) places[i] = all[to_size(i)].second;
}

template <std::size_t Axis>
struct order_op : line_kernel<Axis> {
  bool descending;

  template <class X, std::size_t Rank = X::rank>
  // NOLINTNEXTLINE(readability-non-const-parameter): it is written through a view
  void write(const region<X::rank>& part, index_t* out, const auto&, const X& x) const {
    const index_t length = x.shape().extents()[Axis];
    scratch_space space;
    const auto values =
        read_stored(x, request_for<Rank>({part.start, replace_extent(part.count, Axis, length)}), space);
    using key = decltype(sort_key(value_of<X>{}, true));
    key* const keys = space.take<key>(length + max_lanes<std::int8_t>);
    std::fill_n(keys + length, max_lanes<std::int8_t>, key{});
    auto* const places = space.take<index_t>(length);
    const strided<index_t, Rank> positions{out, strides_of(part.count)};
    for_each_index(replace_extent(part.count, Axis, 1), filled_extents<Rank>(1), [&](const extents<Rank>& index) {
      find_sort_keys(values.from(index).data, values.strides[Axis], length, descending, keys);
      order_keys(keys, length, part.count[Axis], places);
      for (index_t i = 0; i < part.count[Axis]; ++i) *positions.from(index).from(Axis, i).data = places[i];
    });
  }
};

template <index_t Axis, class X>
using sorting_check = check_all<input_axis_check<Axis, X>, number_domain<input_value<X>>>;

template <index_t Axis, index_t Count, class X>
using top_k_check = check_all<sorting_check<Axis, X>, slice_check<Axis, Count, X>>;

template <index_t Axis, index_t Count, class X>
auto find_top_k(const X& x, index_t count) {
  constexpr std::size_t place = axis_in<Axis, input_shape<X>>;
  const auto values = readable(x);
  if (count < 0 || count > values.extent(place))
    fail("top_k: cannot take ", count, " values on axis ", place, " of ", values.shape());
  const auto indices = materialize(make_expression<index_t>(resize_shape<place, Count>(values.shape(), count),
                                                            order_op<place>{{}, true}, read_only_view(values)),
                                   scratch());
  return record{"values"_f = materialize(take_along<index_t{place}>(read_only_view(values), indices)),
                "indices"_f = indices};
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// The positions that would sort each line along an axis, by default the last.
template <index_t Axis = -1, tensor_like X>
  requires detail::passes<detail::sorting_check<Axis, X>>
[[nodiscard]] auto argsort(X&& x, const argsort_options& options = {}) {
  auto in = detail::operand(std::forward<X>(x));
  const auto same = in.shape();
  using op = detail::order_op<detail::axis_in<Axis, detail::input_shape<X>>>;
  return detail::make_expression<index_t>(same, op{{}, options.descending}, std::move(in));
}
template <index_t Axis = -1, tensor_like X>
  requires(!detail::passes<detail::sorting_check<Axis, X>>)
auto argsort(X&&, const argsort_options& = {}) -> mistake<detail::sorting_check<Axis, X>>;

/// A record of the `count` largest `"values"` along an axis, largest first, and their `"indices"`. It is computed at
/// once.
template <index_t Axis = -1, tensor_like X>
  requires detail::passes<detail::sorting_check<Axis, X>>
[[nodiscard]] auto top_k(const X& x, detail::integer count) {
  return detail::find_top_k<Axis, dyn>(x, count);
}
template <index_t Axis = -1, tensor_like X>
  requires(!detail::passes<detail::sorting_check<Axis, X>>)
auto top_k(const X&, detail::integer) -> mistake<detail::sorting_check<Axis, X>>;

/// With a static count, which the results' types keep: `top_k<5>(scores)`.
template <index_t Count, index_t Axis = -1, tensor_like X>
  requires detail::passes<detail::top_k_check<Axis, Count, X>>
[[nodiscard]] auto top_k(const X& x) {
  return detail::find_top_k<Axis, Count>(x, Count);
}
template <index_t Count, index_t Axis = -1, tensor_like X>
  requires(!detail::passes<detail::top_k_check<Axis, Count, X>>)
auto top_k(const X&) -> mistake<detail::top_k_check<Axis, Count, X>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
