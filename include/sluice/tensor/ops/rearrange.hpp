#pragma once
#include <sluice/tensor/ops/labels.hpp>
#include <sluice/tensor/ops/reshape.hpp>
#include <sluice/tensor/ops/transpose.hpp>

// Splits, reorders and merges axes by a pattern in the notation of einops.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// One side of a pattern: its elementary axes, and the groups of them that are a tensor's axes.
struct grouped_axes {
  axis_labels labels;
  /// Group `g` is the labels from `starts[g]` up to `starts[g + 1]`.
  std::array<std::size_t, axis_labels::capacity + 1> starts{};
  std::size_t groups = 0;
  bool has_ellipsis = false;

  constexpr void end_group() { starts.at(++groups) = labels.size; }
  [[nodiscard]] constexpr bool is_plain() const {
    for (std::size_t group = 0; group <= groups; ++group) {
      if (starts[group] != group) return false;
    }
    return true;
  }
};

class rearrangement {
public:
  grouped_axes from;
  grouped_axes to;
  bool is_well_formed = true;

  consteval rearrangement(std::string_view text, std::size_t rank) {
    std::string_view trial = text;
    from = read_side(text, rank - std::min(rank, read_side(trial, 0).groups));
    is_well_formed = consume(text, "->") && is_well_formed;
    to = read_side(text, from.labels.among(leading_labels(rank)).size);
    is_well_formed = is_well_formed && text.empty() && from.has_ellipsis == to.has_ellipsis &&
                     from.labels.size == to.labels.size && from.labels.distinct().size == from.labels.size &&
                     from.labels.without(to.labels).size == 0;
  }

  /// Of an elementary axis in `from`, or the number of those if there is none of that name.
  [[nodiscard]] constexpr std::size_t place_of_name(std::string_view name) const {
    return from.labels.place(label_of(name));
  }

private:
  [[nodiscard]] constexpr char label_of(std::string_view name) const {
    return static_cast<char>('A' + (std::find(names_.begin(), names_.end(), name) - names_.begin()));
  }
  constexpr char read_name(std::string_view& text) {
    std::size_t length = 0;
    for (; length < text.size(); ++length) {
      if (!is_letter(text[length]) && text[length] != '_' && (text[length] < '0' || text[length] > '9')) break;
    }
    const std::string_view name = text.substr(0, length);
    if (std::find(names_.begin(), names_.end(), name) == names_.end()) names_.at(name_count_++) = name;
    text.remove_prefix(length);
    return label_of(name);
  }
  constexpr grouped_axes read_side(std::string_view& text, std::size_t leading) {
    grouped_axes side;
    for (bool in_group = false;;) {
      if (!side.has_ellipsis && consume(text, "...")) {
        side.has_ellipsis = true;
        for (const char label : leading_labels(leading)) {
          side.labels += label;
          if (!in_group) side.end_group();
        }
        continue;
      }
      if (consume(text, in_group ? ")" : "(")) {
        in_group = !in_group;
      } else if (!text.empty() && is_letter(text[0])) {
        side.labels += read_name(text);
      } else if (!consume(text, "1")) {
        is_well_formed = is_well_formed && !in_group;
        return side;
      }
      if (!in_group) side.end_group();
    }
  }

  std::array<std::string_view, axis_labels::capacity> names_{};
  std::size_t name_count_ = 0;
};

template <fixed_string Pattern, std::size_t Rank>
inline constexpr rearrangement rearrangement_of(Pattern.view(), Rank);

/// In place of an elementary extent that is to be worked out.
inline constexpr index_t not_given = -2;

/// Works out the elementary extents that are not given. False if the others do not fit.
template <std::size_t Count, std::size_t Rank>
SLUICE_INLINE constexpr bool split_extents(const grouped_axes& side, const extents<Rank>& whole,
                                           extents<Count>& parts) {
  bool fits = true;
  for_each_axis<Rank>([&](std::size_t group) SLUICE_INLINE_LAMBDA {
    const std::size_t first = side.starts[group];
    const std::size_t last = side.starts[group + 1];
    index_t known = whole[group] < 0 ? dyn : 1;
    std::size_t open = Count;
    for (std::size_t part = first; part < last; ++part) {
      if (parts[part] == not_given)
        open = part;
      else if (known == dyn || parts[part] == dyn)
        known = dyn;
      else
        fits = !__builtin_mul_overflow(known, parts[part], &known) && fits;
    }
    if (known != dyn) fits = fits && (open == Count ? known == whole[group] : known > 0 && whole[group] % known == 0);
    if (open != Count) parts[open] = known == dyn || !fits ? dyn : whole[group] / known;
    if (last == first + 1) parts[first] = merge_axes(whole[group], parts[first]);
  });
  return fits;
}

template <std::size_t Rank, std::size_t Count>
SLUICE_INLINE constexpr extents<Rank> merge_extents(const grouped_axes& side, const extents<Count>& parts) {
  auto whole = filled_extents<Rank>(1);
  for_each_axis<Rank>([&](std::size_t group) SLUICE_INLINE_LAMBDA {
    for (std::size_t part = side.starts[group]; part < side.starts[group + 1]; ++part) {
      const bool is_open = whole[group] < 0 || parts[part] < 0;
      const index_t merged = is_open ? dyn : whole[group] * parts[part];
      whole[group] = part == side.starts[group] ? parts[part] : merged;
    }
  });
  return whole;
}

template <class T>
concept static_integer = whole_number<decltype(T::value)> && (T::value >= 0);

/// `"h"_f = 2`, or with a `std::integral_constant` a static extent.
template <class Given>
concept given_extent = whole_number<typename Given::type> || static_integer<typename Given::type>;

template <class T>
inline constexpr index_t static_value_of = dyn;
template <static_integer T>
inline constexpr index_t static_value_of<T> = static_cast<index_t>(T::value);

template <const rearrangement& Plan, class... Given>
SLUICE_INLINE constexpr auto given_extents([[maybe_unused]] const extents<sizeof...(Given)>& values) {
  auto parts = filled_extents<Plan.from.labels.size>(not_given);
  [[maybe_unused]] std::size_t next = 0;
  ((parts[std::integral_constant<std::size_t, Plan.place_of_name(Given::name.view())>::value] = values[next++]), ...);
  return parts;
}

template <const rearrangement& Plan, class Shape, class... Given>
consteval auto elementary_axes() {
  auto parts = given_extents<Plan, Given...>({static_value_of<typename Given::type>...});
  return split_extents(Plan.from, Shape::axes, parts) ? std::optional(parts) : std::nullopt;
}

template <fixed_string Pattern, class Shape, class... Given>
consteval auto find_rearrange_fault() {
  constexpr auto& plan = rearrangement_of<Pattern, Shape::rank>;
  using misfit = diagnostic::pattern_does_not_fit<Pattern, shown_shape<Shape>>;
  using names = check_all<check<(plan.place_of_name(Given::name.view()) < plan.from.labels.size),
                                diagnostic::pattern_has_no_such_axis<Pattern, field_name<Given::name>>>...>;
  if constexpr (!plan.is_well_formed) {
    return type<diagnostic::malformed_pattern<Pattern>>;
  } else if constexpr (plan.from.groups != Shape::rank || !passes<names>) {
    return type<check_all<names, misfit>>;
  } else if constexpr (constexpr auto axes = elementary_axes<rearrangement_of<Pattern, Shape::rank>, Shape, Given...>();
                       !axes) {
    return type<misfit>;
  } else {
    return type<check<count_of(not_given, *axes) == 0, diagnostic::pattern_needs_an_extent_to_split_an_axis<Pattern>>>;
  }
}

template <fixed_string Pattern, class X, class... Given>
using rearrange_check =
    check_all<typed_check<X>, typename decltype(find_rearrange_fault<Pattern, input_shape<X>, Given...>())::type>;

template <bool IsNeeded, class X, class Shape>
SLUICE_INLINE auto reshape_if(X&& x, [[maybe_unused]] const Shape& to) {
  if constexpr (IsNeeded) {
    return make_reshape(std::forward<X>(x), to);
  } else {
    return std::forward<X>(x);
  }
}

template <const rearrangement& Plan, class X, class... Given>
SLUICE_INLINE auto make_rearrange(std::string_view pattern, X&& x, const Given&... given) {
  const extents<sizeof...(Given)> values{positive("rearrange", "an extent", integer(+given.value))...};
  auto parts = given_extents<Plan, Given...>(values);
  if (!split_extents(Plan.from, x.shape().extents(), parts))
    fail("rearrange: the shape ", x.shape(), " does not fit \"", pattern, "\" with the extents ", values);
  const shape_with<*elementary_axes<Plan, shape_of<X>, Given...>()> elementary(unchecked{}, parts);
  constexpr auto order = label_places<Plan.to.labels, Plan.from.labels>;
  auto moved = [&]() SLUICE_INLINE_LAMBDA {
    auto split = reshape_if<!Plan.from.is_plain()>(std::forward<X>(x), elementary);
    if constexpr (order == axes_from<order.size()>(0)) {
      return split;
    } else {
      return make_transpose<order>(operand(std::move(split)));
    }
  }();
  const shape_with<merge_extents<Plan.to.groups>(Plan.to, pick_axes<order>(decltype(elementary)::axes))> merged(
      unchecked{}, merge_extents<Plan.to.groups>(Plan.to, pick_axes<order>(parts)));
  return reshape_if<!Plan.to.is_plain()>(std::move(moved), merged);
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA {

/// `rearrange<"b t (h d) -> b h t d">(x, "h"_f = 2)`. Parentheses split an axis on the left, where all but one of the
/// extents must be given, and merge axes on the right. `1` is an axis of that extent, and `...` any others. An axis
/// that stays whole keeps its name.
template <fixed_string Pattern, tensor_like X, detail::given_extent... Given>
  requires detail::passes<detail::rearrange_check<Pattern, X, Given...>>
[[nodiscard]] SLUICE_INLINE auto rearrange(X&& x, Given... given) {
  return detail::make_rearrange<detail::rearrangement_of<Pattern, detail::input_shape<X>::rank>>(
      Pattern.view(), detail::as_dense(std::forward<X>(x)), given...);
}
template <fixed_string Pattern, tensor_like X, detail::given_extent... Given>
  requires(!detail::passes<detail::rearrange_check<Pattern, X, Given...>>)
auto rearrange(X&&, Given...) -> mistake<detail::rearrange_check<Pattern, X, Given...>>;

}  // namespace sluice::inline SLUICE_ABI::inline SLUICE_ISA
