#pragma once
#include <sluice/tensor/print.hpp>

// `column` and `columns`, which name the fields that a reader gives.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// A parameter that takes a column's header, or its position from 0.
struct column_source {
  std::optional<std::string> header;
  index_t position = -1;

  column_source() = default;
  template <text Name>
  column_source(const Name& name) : header(std::string_view(name)) {}
  template <whole_number Position>
  column_source(Position number) : position(integer(number)) {
    if (position < 0 || position >= 1 << 24) fail("column: expected a position in [0, 2^24), got ", position);
  }

  SLUICE_ON_DEMAND
  [[nodiscard]] std::string describe() const { return header.value_or(join(position)); }
};

/// The keys or array positions that lead to a value: those of a JSON pointer, or else the name as one key.
SLUICE_ON_DEMAND
std::vector<std::string> pointer_steps(std::string_view name) {
  if (!name.starts_with('/')) return {std::string(name)};
  std::vector<std::string> steps;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name[at] == '/') {
      steps.emplace_back();
    } else if (name[at] != '~') {
      steps.back() += name[at];
    } else {
      if (!name.substr(at).starts_with("~0") && !name.substr(at).starts_with("~1"))
        fail("column: in the pointer ", name, ", expected ~0 for a tilde and ~1 for a slash");
      steps.back() += name[++at] == '0' ? '~' : '/';
    }
  }
  return steps;
}

template <class T>
concept cell_value = arithmetic<T> || time_value<T> || std::same_as<T, std::string>;

/// A field of a schema: one value if `Shape` has no axes, else a tensor. If it is `Ragged`, each row has its own
/// `dyn` extents.
template <fixed_string Name, class T, class Shape, bool Ragged = false>
class column_spec {
public:
  static constexpr auto name = Name;
  static constexpr bool is_optional = !cell_value<T>;
  static constexpr bool is_ragged = Ragged;
  using element = T;
  using value = typename without_optional<T>::type;
  using shape_type = Shape;

  column_spec(column_source source, Shape shape) : source_(std::move(source)), shape_(shape) {}

  /// What a missing cell gives.
  [[nodiscard]] column_spec or_default(const value& given) const
    requires cell_value<T>
  {
    column_spec made = *this;
    made.default_ = given;
    return made;
  }

  [[nodiscard]] const column_source& source() const { return source_; }
  [[nodiscard]] SLUICE_INLINE const Shape& shape() const { return shape_; }
  [[nodiscard]] SLUICE_INLINE const std::optional<value>& fallback() const { return default_; }
  [[nodiscard]] std::string describe() const {
    return join(unnamed_shape<Shape>(unchecked{}, shape_.extents()),
                default_ ? " or " + sluice::to_string(*default_) : "", "; ");
  }

private:
  column_source source_;
  Shape shape_;
  std::optional<value> default_;
};

template <class T>
inline constexpr bool is_column = false;
template <fixed_string Name, class T, class Shape, bool Ragged>
inline constexpr bool is_column<column_spec<Name, T, Shape, Ragged>> = true;

template <class T>
concept any_column = is_column<T>;

template <class... Columns>
std::string describe_columns(const std::tuple<Columns...>& columns) {
  return std::apply([](const auto&... each) { return (join(each.source().describe(), ' ', each.describe()) + ...); },
                    columns);
}

/// For a format whose fields have no order.
template <any_column... Columns>
void require_named_columns(const char* operation, const Columns&... columns) {
  ((columns.source().header ? void()
                            : fail(operation, ": \"", Columns::name.view(), "\" needs a name, not a position")),
   ...);
}

}  // namespace detail

/// One column: the one whose header is the field's name, or another header, or a position from 0. `T` is a number,
/// `bool`, `std::string`, or a `sys_time` or `duration` of `std::chrono`. A missing cell throws, unless `T` is an
/// optional or there is `.or_default(value)`.
template <fixed_string Name, class T>
  requires detail::cell_value<typename detail::without_optional<T>::type>
[[nodiscard]] auto column(detail::column_source source = Name.view()) {
  return detail::column_spec<Name, T, shape<>>(std::move(source), {});
}

/// Neighbouring columns as one tensor, from a header or a position on: `columns<"pixels", float, 28, 28>(1)`.
/// Further arguments are the `dyn` extents.
template <fixed_string Name, class T, index_t First, index_t... Rest, detail::whole_number... Sizes>
  requires detail::cell_value<typename detail::without_optional<T>::type> &&
           detail::passes<detail::extent_count_check<shape<First, Rest...>, Sizes...>>
[[nodiscard]] auto columns(detail::column_source first = Name.view(), Sizes... sizes) {
  return detail::column_spec<Name, T, shape<First, Rest...>>(std::move(first), shape<First, Rest...>(sizes...));
}

/// An array of JSON, or a list of Arrow, as a tensor, whose `dyn` extents may differ from row to row: `columns<"ids",
/// int, dyn>()`.
template <fixed_string Name, class T, index_t First, index_t... Rest>
  requires detail::cell_value<typename detail::without_optional<T>::type> && (shape<First, Rest...>::dynamic_rank > 0)
[[nodiscard]] auto columns(detail::column_source source = Name.view()) {
  return detail::column_spec<Name, T, shape<First, Rest...>, true>(std::move(source), {});
}

template <fixed_string Name, class T>
  requires(!detail::cell_value<typename detail::without_optional<T>::type>)
auto column(detail::column_source = {})
    -> mistake<diagnostic::column_holds_a_number_string_or_time_use_columns_or_decode_in_map<T>>;

}  // namespace sluice::inline SLUICE_ABI
