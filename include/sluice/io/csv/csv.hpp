#pragma once
#include <sluice/io/csv/row.hpp>

// CSV with a schema that the compiler knows.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class T>
concept csv_column = any_column<T> && !T::is_ragged;

/// Reads a field from one column, or from a run of them.
template <csv_column Column>
struct csv_cells {
  using element = typename Column::element;
  using shape_type = typename Column::shape_type;
  /// Text is lent from the file's bytes where it can be.
  using cell =
      std::conditional_t<std::same_as<element, std::string> && shape_type::rank == 0, std::string_view, element>;
  /// A short run is built on the stack.
  static constexpr bool is_small =
      shape_type::rank == 1 && shape_type::dynamic_rank == 0 && arithmetic<element> && shape_type{}.size() <= 1024;
  using result = std::conditional_t<
      shape_type::rank == 0, cell,
      std::conditional_t<is_small, std::array<element, to_size(shape_type{}.size())>, tensor_of<element, shape_type>>>;
  using as_field = field<Column::name, result>;

  static csv_request request(const Column& wanted) {
    return {std::string(Column::name.view()), wanted.source(), to_size(wanted.shape().size()),
            text<typename Column::value>, is_instant<typename Column::value>};
  }

  SLUICE_INLINE static void read(const Column& wanted, const csv_row& row, std::size_t column, result& out) {
    if constexpr (shape_type::rank == 0) {
      read_cell(wanted, row, column, out);
    } else {
      if constexpr (!is_small) out = tensor_access::allocate<element>(wanted.shape(), scratch());
      for (element& each : out) read_cell(wanted, row, column++, each);
    }
  }

  SLUICE_INLINE static as_field blank([[maybe_unused]] const Column& wanted) {
    if constexpr (owning<result>) {
      return {tensor_access::wrap({}, static_cast<element*>(nullptr), wanted.shape())};
    } else {
      return {};
    }
  }

private:
  SLUICE_INLINE static void read_cell(const Column& wanted, const csv_row& row, std::size_t column, cell& out) {
    if constexpr (Column::is_optional) {
      if (!row.read(column, out.emplace(), false)) out.reset();
    } else {
      if (row.read(column, out, !wanted.fallback())) [[likely]]
        return;
      if (!wanted.fallback()) row.refuse(column, "the cell is missing: ask for a std::optional, or give it or_default");
      out = *wanted.fallback();
    }
  }
};

template <csv_column... Columns>
struct typed_schema {
  using result = record<typename csv_cells<Columns>::as_field...>;

  std::tuple<Columns...> columns;

  [[nodiscard]] std::vector<csv_request> requests() const {
    return std::apply([](const Columns&... each) { return std::vector{csv_cells<Columns>::request(each)...}; },
                      columns);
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
    result out{csv_cells<Columns>::blank(std::get<I>(columns))...};
    (csv_cells<Columns>::read(std::get<I>(columns), row, row.start(I), out.template get<I>()), ...);
    return out;
  }
};

}  // namespace detail

/// A record for each row of CSV or TSV files, plain or compressed. Each file has its own header and column order.
template <detail::csv_column First, detail::csv_column... Rest>
[[nodiscard]] auto csv_dataset(detail::file_list files, const csv_options& options, const First& first,
                               const Rest&... rest) {
  return detail::make_csv_dataset(std::move(files), options, detail::typed_schema<First, Rest...>{{first, rest...}});
}
template <detail::csv_column First, detail::csv_column... Rest>
[[nodiscard]] auto csv_dataset(detail::file_list files, const First& first, const Rest&... rest) {
  return csv_dataset(std::move(files), {}, first, rest...);
}

}  // namespace sluice::inline SLUICE_ABI
