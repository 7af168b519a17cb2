#pragma once
#include <sluice/io/csv/row.hpp>
#include <sluice/tensor/print.hpp>

// CSV with a schema that the compiler knows.
namespace sluice {
namespace detail {

template <class T>
concept cell_value = arithmetic<T> || std::same_as<T, std::string>;

/// A field of a schema: one column if `Shape` has no axes, else a run of them.
template <fixed_string Name, class T, class Shape>
class column_spec {
  using value = typename without_optional<T>::type;
  /// Text is lent from the file's bytes where it can be.
  using cell = std::conditional_t<std::same_as<T, std::string> && Shape::rank == 0, std::string_view, T>;
  /// A short run is built on the stack.
  static constexpr bool is_small =
      Shape::rank == 1 && Shape::dynamic_rank == 0 && arithmetic<T> && Shape{}.size() <= 1024;

public:
  static constexpr auto name = Name;
  using result =
      std::conditional_t<Shape::rank == 0, cell,
                         std::conditional_t<is_small, std::array<T, to_size(Shape{}.size())>, tensor_of<T, Shape>>>;

  column_spec(column_source source, Shape shape) : source_(std::move(source)), shape_(shape) {}

  /// What a missing cell gives.
  [[nodiscard]] column_spec or_default(const value& given) const
    requires cell_value<T>
  {
    column_spec made = *this;
    made.default_ = given;
    return made;
  }

  [[nodiscard]] csv_request request() const {
    return {std::string(Name.view()), source_, to_size(shape_.size()), text<value>};
  }
  [[nodiscard]] std::string describe() const {
    return join(shape_, default_ ? " or " + sluice::to_string(*default_) : "", "; ");
  }

  SLUICE_INLINE void read(const csv_row& row, std::size_t column, result& out) const {
    if constexpr (Shape::rank == 0) {
      read_cell(row, column, out);
    } else {
      if constexpr (!is_small) out = tensor_access::allocate<T>(shape_, scratch());
      for (T& each : out) read_cell(row, column++, each);
    }
  }

  [[nodiscard]] SLUICE_INLINE result blank() const {
    if constexpr (owning<result>) {
      return tensor_access::wrap({}, static_cast<T*>(nullptr), shape_);
    } else {
      return {};
    }
  }

private:
  SLUICE_INLINE void read_cell(const csv_row& row, std::size_t column, cell& out) const {
    if constexpr (cell_value<T>) {
      if (row.read(column, out, !default_)) [[likely]]
        return;
      if (!default_) row.refuse(column, "the cell is missing: ask for a std::optional, or give it or_default");
      out = *default_;
    } else {
      if (!row.read(column, out.emplace(), false)) out.reset();
    }
  }

  column_source source_;
  Shape shape_;
  std::optional<value> default_;
};

template <class T>
inline constexpr bool is_column = false;
template <fixed_string Name, class T, class Shape>
inline constexpr bool is_column<column_spec<Name, T, Shape>> = true;

template <class T>
concept csv_column = is_column<T>;

template <csv_column... Columns>
struct typed_schema {
  using result = record<field<Columns::name, typename Columns::result>...>;

  std::tuple<Columns...> columns;

  [[nodiscard]] std::vector<csv_request> requests() const {
    return std::apply([](const auto&... each) { return std::vector{each.request()...}; }, columns);
  }
  [[nodiscard]] std::string describe() const {
    return std::apply([](const auto&... each) { return (each.describe() + ...); }, columns);
  }
  [[nodiscard]] SLUICE_INLINE result read(const csv_row& row) const {
    return read(row, std::index_sequence_for<Columns...>{});
  }

private:
  template <std::size_t... I>
  [[nodiscard]] SLUICE_INLINE result read(const csv_row& row, std::index_sequence<I...>) const {
    result out{field<Columns::name, typename Columns::result>{std::get<I>(columns).blank()}...};
    (std::get<I>(columns).read(row, row.start(I), out.template get<I>()), ...);
    return out;
  }
};

}  // namespace detail

/// One column: the one whose header is the field's name, or another header, or a position from 0. `T` is a number,
/// `bool` or `std::string`. A missing cell throws, unless `T` is an optional or there is `.or_default(value)`.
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
[[nodiscard]] auto columns(detail::column_source first, Sizes... sizes) {
  return detail::column_spec<Name, T, shape<First, Rest...>>(std::move(first), shape<First, Rest...>(sizes...));
}

/// A record for each row of CSV or TSV files, plain or gzip. Each file has its own header and column order.
template <detail::csv_column First, detail::csv_column... Rest>
[[nodiscard]] auto csv_dataset(detail::file_list files, const csv_options& options, const First& first,
                               const Rest&... rest) {
  return detail::make_csv_dataset(std::move(files), options, detail::typed_schema<First, Rest...>{{first, rest...}});
}
template <detail::csv_column First, detail::csv_column... Rest>
[[nodiscard]] auto csv_dataset(detail::file_list files, const First& first, const Rest&... rest) {
  return csv_dataset(std::move(files), {}, first, rest...);
}

}  // namespace sluice
