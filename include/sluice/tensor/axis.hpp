#pragma once
#include <sluice/core/diagnostic.hpp>
#include <sluice/core/field.hpp>
#include <sluice/core/integer.hpp>

#include <span>

// What stands for an axis in a type: its extent, `dyn`, or a name.
namespace sluice::inline SLUICE_ABI {

/// Stands for an extent that is known only at run time.
inline constexpr index_t dyn = -1;

}  // namespace sluice::inline SLUICE_ABI

namespace sluice {

/// How a compile error shows the name of an axis.
struct SLUICE_ABI_TAG axis_name {
  char chars[13]{};  // NOLINT(*-avoid-c-arrays): a std::array would print as numbers
};

}  // namespace sluice

namespace sluice::inline SLUICE_ABI::detail {

/// A name is a negated number of 12 digits in base 38, which has a digit for each of these and 0 for none.
inline constexpr std::string_view name_characters = "abcdefghijklmnopqrstuvwxyz0123456789_";
inline constexpr index_t name_base = std::ssize(name_characters) + 1;
inline constexpr std::size_t max_name_length = sizeof(axis_name) - 1;

/// Names lie far below the negative numbers that count axes from the last.
constexpr bool is_name(index_t axis) { return axis < INT32_MIN; }

/// `dyn` if the text is no name.
consteval index_t encode_name(std::string_view text) {
  if (text.empty() || text.size() > max_name_length) return dyn;
  index_t code = 0;
  for (std::size_t i = 0; i < max_name_length; ++i) {
    std::size_t digit = 0;
    while (i < text.size() && name_characters[digit++] != text[i]) {
      if (digit == name_characters.size()) return dyn;
    }
    code = (code * name_base) - static_cast<index_t>(digit);
  }
  return code;
}

constexpr axis_name decode_name(index_t code) {
  axis_name name;
  for (std::size_t i = max_name_length; i-- > 0; code /= name_base) {
    if (code % name_base != 0) name.chars[i] = name_characters[to_size(-(code % name_base)) - 1];
  }
  return name;
}

template <fixed_string Name>
struct checked_name {
  static constexpr index_t code = encode_name(Name.view());
  static_assert(is_name(code), "an axis name is 1 to 12 characters of a-z, 0-9 and _");
};

template <index_t Axis>
concept named = is_name(Axis);
template <index_t Axis>
concept dyn_or_named = Axis == dyn || named<Axis>;

constexpr bool names_clash(index_t a, index_t b) { return a != b && is_name(a) && is_name(b); }

/// Whether two axes can turn out to be one.
constexpr bool may_equal(index_t a, index_t b) { return a == b || ((a < 0 || b < 0) && !names_clash(a, b)); }

/// What two such axes say together. A name is kept before a number.
constexpr index_t merge_axes(index_t a, index_t b) { return a == dyn || is_name(b) ? b : a; }

/// An axis whose extent has changed: `extent` if that is static, else its name or `dyn`.
constexpr index_t resized_axis(index_t axis, index_t extent) { return extent == dyn && is_name(axis) ? axis : extent; }

/// Such as `[batch, ?, 8]` or, with the extents, `[batch=32, 50, 8]`.
SLUICE_ON_DEMAND
SLUICE_COLD std::string axes_text(std::span<const index_t> axes, const index_t* extents = nullptr) {
  std::string out = "[";
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (i > 0) out += ", ";
    if (is_name(axes[i])) out.append(decode_name(axes[i]).chars).append(extents != nullptr ? "=" : "");
    if (extents == nullptr && axes[i] == dyn) out += '?';
    if (extents != nullptr || axes[i] >= 0) piece(extents != nullptr ? extents[i] : axes[i]).append_to(out);
  }
  return out += ']';
}
SLUICE_PRECOMPILE(axes_text);

#ifdef __clang__
/// Clang prints characters as text only if they fill their array.
template <index_t Axis>
consteval auto printed_name() {
  constexpr axis_name name = decode_name(Axis);
  char exact[std::string_view(name.chars).size() + 1]{};  // NOLINT(*-avoid-c-arrays)
  std::string_view(name.chars).copy(exact, sizeof exact);
  return fixed_string(exact);
}
#else
template <index_t Axis>
consteval axis_name printed_name() {
  return decode_name(Axis);
}
#endif

/// An axis as a compile error shows it. An int has no suffix there.
template <index_t Axis>
inline constexpr index_t shown_axis = Axis;
template <index_t Axis>
  requires(Axis >= INT32_MIN && Axis <= INT32_MAX)
inline constexpr int shown_axis<Axis> = Axis;
template <index_t Axis>
  requires named<Axis>
inline constexpr auto shown_axis<Axis> = printed_name<Axis>();

}  // namespace sluice::inline SLUICE_ABI::detail

namespace sluice::inline SLUICE_ABI {

/// A run-time extent with a name, which is used wherever an extent or an axis's number is:
/// `constexpr auto B = axis<"batch">;`.
template <fixed_string Name>
inline constexpr index_t axis = detail::checked_name<Name>::code;

}  // namespace sluice::inline SLUICE_ABI
