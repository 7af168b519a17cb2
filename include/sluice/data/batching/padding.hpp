#pragma once
#include <sluice/data/node/element.hpp>
#include <sluice/tensor/expr/elementwise.hpp>

// The rules by which a ragged field is padded.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// Stands for 0 or the empty string.
struct default_pad {};

template <class Value>
using pad_value_t = std::conditional_t<text<Value>, std::string, Value>;

/// What a padded batch says of its rows' own sizes.
enum class size_report : std::uint8_t { none, lengths, shapes };

/// How one field is padded. `Target` is a shape of one extent, for axis 0, or of the field's rank, and
/// `lengths` holds its extents; `dyn` there means the batch's longest. `Given` is false if all are.
template <class Value, class Target, bool Given, size_report Report = size_report::none>
struct padding {
  Value value;
  extents<Target::rank> lengths;
  bool truncate = false;
  /// How many leading axes it speaks of. A bucket's boundary is for the others.
  std::size_t axes = Target::rank;

  /// The field becomes a record of `"values"` and `"lengths"`: each row's extent on axis 0 before padding.
  [[nodiscard]] padding<Value, Target, Given, size_report::lengths> with_lengths() const {
    return {value, lengths, truncate, axes};
  }
  /// The same with `"shapes"`: each row's extent on every axis, such as an image's height, width and channels.
  [[nodiscard]] padding<Value, Target, Given, size_report::shapes> with_shapes() const {
    return {value, lengths, truncate, axes};
  }
  /// A row that is too long is cut rather than refused.
  [[nodiscard]] padding truncating() const { return {value, lengths, true, axes}; }
};

template <class T>
inline constexpr bool is_padding = false;
template <class Value, class Target, bool Given, size_report Report>
inline constexpr bool is_padding<padding<Value, Target, Given, Report>> = true;

using default_padding = padding<default_pad, shape<dyn>, false>;
inline constexpr default_padding no_rule{{}, {dyn}, false, 0};

template <class Rules>
concept padding_rules = is_padding<Rules> || structure<Rules>;

template <class Value>
concept pad_value = scalar<Value> || std::same_as<Value, default_pad>;

}  // namespace detail

/// Pads to the batch's longest row, with `value`: by default 0 or the empty string.
template <detail::pad_value Value = detail::default_pad>
[[nodiscard]] detail::padding<detail::pad_value_t<Value>, shape<dyn>, false> pad_to_longest(const Value& value = {}) {
  return {value, {dyn}, false, SIZE_MAX};
}

/// The same, and names the axis that is padded: `pad_to_longest<T>(0)`.
template <index_t First, index_t... Rest, detail::pad_value Value = detail::default_pad>
  requires(detail::named<First> && ... && detail::named<Rest>)
[[nodiscard]] detail::padding<detail::pad_value_t<Value>, shape<First, Rest...>, false> pad_to_longest(
    const Value& value = {}) {
  return {value, shape<First, Rest...>::static_extents, false, SIZE_MAX};
}

/// Gives only the value. The length is the batch's longest or, with `.pad_to_boundary`, the bucket's boundary.
template <detail::pad_value Value>
[[nodiscard]] detail::padding<detail::pad_value_t<Value>, shape<dyn>, false> pad_with(const Value& value) {
  return {value, {dyn}, false, 0};
}

/// Pads each axis to a length, or with `dyn` to the batch's longest: `pad_to({32, dyn})`.
template <std::size_t Rank, detail::pad_value Value = detail::default_pad>
[[nodiscard]] detail::padding<detail::pad_value_t<Value>, detail::dynamic_shape<Rank>, true> pad_to(
    // NOLINTNEXTLINE(*-avoid-c-arrays): deduces the rank from braces
    const detail::integer (&lengths)[Rank],
    const Value& value = {}) {  // NOLINT(*-avoid-c-arrays): deduces the rank from braces
  detail::extents<Rank> all{};
  std::copy_n(lengths, Rank, all.begin());
  if (*std::min_element(all.begin(), all.end()) < dyn)
    detail::fail("pad_to: expected lengths of 0 or more, or dyn, got ", all);
  return {value, all};
}

/// Pads axis 0 to `length`.
template <detail::whole_number Length, detail::pad_value Value = detail::default_pad>
[[nodiscard]] auto pad_to(Length length, const Value& value = {}) {
  return pad_to({length}, value);
}

/// The same, and names that axis: `pad_to<T>(50)`.
template <index_t Name, detail::whole_number Length, detail::pad_value Value = detail::default_pad>
  requires detail::named<Name>
[[nodiscard]] detail::padding<detail::pad_value_t<Value>, shape<Name>, true> pad_to(Length length,
                                                                                    const Value& value = {}) {
  return {value, pad_to(length).lengths};
}

/// With static lengths, which the batch's type keeps: `pad_to<50>(-1)`.
template <index_t First, index_t... Rest, detail::pad_value Value = detail::default_pad>
  requires(!shape<First, Rest...>::has_names)
[[nodiscard]] detail::padding<detail::pad_value_t<Value>, shape<First, Rest...>, false> pad_to(
    const Value& value = {}) {
  return {value, {First, Rest...}};
}

}  // namespace sluice::inline SLUICE_ABI
