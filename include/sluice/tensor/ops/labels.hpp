#pragma once
#include <sluice/tensor/shape.hpp>

// Lists of axes, each known by a character, as `einsum` writes them.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

struct axis_labels {
  static constexpr std::size_t capacity = 48;

  std::array<char, capacity> chars{};
  std::size_t size = 0;

  [[nodiscard]] constexpr const char* begin() const { return chars.data(); }
  [[nodiscard]] constexpr const char* end() const { return chars.data() + size; }
  [[nodiscard]] constexpr char back() const { return size == 0 ? '\0' : chars[size - 1]; }
  /// `size` if it is not there.
  [[nodiscard]] constexpr std::size_t place(char label) const {
    return to_size(std::find(begin(), end(), label) - begin());
  }
  [[nodiscard]] constexpr bool has(char label) const { return place(label) < size; }
  /// Whether `run` is in it, with nothing between.
  [[nodiscard]] constexpr bool has_run(const axis_labels& run) const {
    return run.size == 0 || std::search(begin(), end(), run.begin(), run.end()) != end();
  }

  constexpr axis_labels& operator+=(char label) {
    chars.at(size++) = label;
    return *this;
  }
  friend constexpr axis_labels operator+(axis_labels a, const axis_labels& b) {
    for (const char label : b) a += label;
    return a;
  }

  [[nodiscard]] constexpr axis_labels among(const axis_labels& others) const { return filtered(others, true); }
  [[nodiscard]] constexpr axis_labels without(const axis_labels& others) const { return filtered(others, false); }
  [[nodiscard]] constexpr axis_labels distinct() const {
    axis_labels firsts;
    for (const char label : *this) {
      if (!firsts.has(label)) firsts += label;
    }
    return firsts;
  }
  template <std::size_t Count>
  [[nodiscard]] constexpr axis_labels at(const extents<Count>& places) const {
    axis_labels picked;
    for (const index_t each : places) picked += chars[to_size(each)];
    return picked;
  }

private:
  [[nodiscard]] constexpr axis_labels filtered(const axis_labels& others, bool is_there) const {
    axis_labels kept;
    for (const char label : *this) {
      if (others.has(label) == is_there) kept += label;
    }
    return kept;
  }
};

/// Labels for the axes that `...` stands for. They count from the last, so that lists of any length line up there.
constexpr axis_labels leading_labels(std::size_t count) {
  axis_labels labels;
  for (; count > 0; --count) labels += static_cast<char>(count);
  return labels;
}

constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Passes over the spaces that a pattern goes on with, and then over `token` if that is next.
constexpr bool consume(std::string_view& pattern, std::string_view token) {
  while (pattern.starts_with(' ')) pattern.remove_prefix(1);
  if (!pattern.starts_with(token)) return false;
  pattern.remove_prefix(token.size());
  return true;
}

/// The first place of each wanted label.
template <axis_labels Wanted, axis_labels Among>
inline constexpr extents<Wanted.size> label_places = [] {
  extents<Wanted.size> places{};
  for (std::size_t i = 0; i != Wanted.size; ++i) places[i] = static_cast<index_t>(Among.place(Wanted.chars[i]));
  return places;
}();

/// Gives each axis what all those with its label say.
template <std::size_t Rank>
constexpr extents<Rank> merge_by_label(const axis_labels& labels, extents<Rank> axes) {
  for (std::size_t i = 0; i != Rank; ++i) {
    index_t& first = axes[labels.place(labels.chars[i])];
    first = merge_axes(first, axes[i]);
  }
  for (std::size_t i = 0; i != Rank; ++i) axes[i] = axes[labels.place(labels.chars[i])];
  return axes;
}

/// The shape with the wanted labels, from one whose axes have the labels `Among`.
template <axis_labels Wanted, axis_labels Among, class Shape>
SLUICE_INLINE auto labelled_shape(const Shape& all) {
  return pick_shape<label_places<Wanted, Among>>(
      shape_with<merge_by_label(Among, Shape::axes)>(unchecked{}, all.extents()));
}

/// Two axes that have one label and cannot be equal, if there are any.
template <std::size_t Rank>
constexpr std::optional<std::pair<std::size_t, std::size_t>> find_mismatch(const axis_labels& labels,
                                                                           const extents<Rank>& axes) {
  for (std::size_t later = 0; later != Rank; ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      if (labels.chars[earlier] == labels.chars[later] && !may_equal(axes[earlier], axes[later]))
        return std::pair(earlier, later);
    }
  }
  return std::nullopt;
}

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
