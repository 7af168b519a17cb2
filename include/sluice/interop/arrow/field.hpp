#pragma once
#include <sluice/interop/arrow/list_levels.hpp>

// Turns the columns of one record batch into the row-major values of a field.
namespace sluice::inline SLUICE_ABI::detail {

/// The first thing that is wrong with each row, if any.
class row_faults {
public:
  explicit row_faults(index_t rows = 0) : rows_(rows) {}

  SLUICE_COLD void add(index_t row, const arrow_source& column, const std::string& reason) {
    of_row_.resize(to_size(rows_));
    if (of_row_[to_size(row)] != 0) return;
    const std::string message = join("column ", excerpt(column.name), ": ", reason);
    if (messages_.empty() || messages_.back() != message) messages_.push_back(message);
    of_row_[to_size(row)] = messages_.size();
  }
  [[nodiscard]] SLUICE_INLINE const std::string* find(index_t row) const {
    return of_row_.empty() || of_row_[to_size(row)] == 0 ? nullptr : &messages_[of_row_[to_size(row)] - 1];
  }

private:
  index_t rows_;
  /// Empty, or for each row 0 or one more than the place of its message.
  std::vector<std::size_t> of_row_;
  std::vector<std::string> messages_;
};

/// A column as the rows of a batch see it, through the structs around it.
struct located_column {
  static located_column find(const arrow_column& batch, const arrow_source& source) {
    std::vector<bool> is_hidden;
    index_t first = 0;
    std::optional<arrow_column> at = batch;
    for (const index_t place : std::span(source.path).first(source.outer_steps)) {
      at->require(first, batch.length());
      if (at->has_nulls()) is_hidden.resize(to_size(batch.length()));
      for (index_t row = 0; at->has_nulls() && row < batch.length(); ++row) {
        if (at->is_null(first + row)) is_hidden[to_size(row)] = true;
      }
      first += at->offset();
      const arrow_column child = at->child(place);
      at.emplace(child);
    }
    at->require(first, batch.length());
    return {source, *at, first, std::move(is_hidden)};
  }

  [[nodiscard]] bool hides(index_t row) const { return !hidden.empty() && hidden[to_size(row)]; }

  const arrow_source& source;
  arrow_column column;
  /// The position of row 0.
  index_t first;
  /// Empty, or for each row whether a struct around it is null.
  std::vector<bool> hidden;
};

/// Only the first axis of a list may be of any length.
template <class Column>
inline constexpr bool is_table_column = false;
template <any_column Column>
inline constexpr bool is_table_column<Column> =
    !Column::is_ragged || (Column::shape_type::dynamic_rank == 1 && Column::shape_type::static_extents.front() == dyn);

template <class Column>
concept table_column = is_table_column<Column>;

/// Strings stay where Arrow has them.
template <table_column Column>
class arrow_field {
  using shape_type = typename Column::shape_type;
  using value = std::conditional_t<text<typename Column::value>, std::string_view, typename Column::value>;
  using cell = std::conditional_t<Column::is_optional, std::optional<value>, value>;
  static constexpr std::size_t rank = shape_type::rank;

public:
  static constexpr bool borrows_array = text<value>;

  arrow_field() = default;

  /// `wanted` and the batch must outlive this.
  arrow_field(const Column& wanted, const std::vector<arrow_source>& sources, const arrow_column& batch,
              row_faults& faults)
      : shape_(wanted.shape()) {
    if constexpr (Column::is_optional) {
      missing_.emplace();
    } else {
      missing_ = wanted.fallback();
    }
    if (const std::optional<folder_value>& given = sources[0].in_folder) {
      value parsed{};
      (void)given->parse(parsed);  // Binding has checked it.
      allocate_cells(batch.length(), 1);
      std::fill(cells_.begin(), cells_.end(), cell(parsed));
      for (index_t row = 0; given->is_missing && row < batch.length(); ++row)
        fill_missing(cells_.data() + row, 1, faults, row, sources[0]);
      return;
    }
    std::vector<located_column> columns;
    columns.reserve(sources.size());
    for (const arrow_source& source : sources) columns.push_back(located_column::find(batch, source));
    if constexpr (rank > 0) {
      if (sources[0].is_list) {
        read_lists(columns[0], batch.length(), faults);
        return;
      }
    }
    read_side_by_side(columns, batch.length(), faults);
  }

  [[nodiscard]] std::size_t bytes() const {
    return (to_size(cells_.size()) * sizeof(cell)) + (starts_.size() * sizeof(index_t));
  }

  [[nodiscard]] SLUICE_INLINE auto at(index_t row) const {
    if constexpr (rank == 0 && text<value> && Column::is_optional) {
      return std::optional<std::string>(cells_.data()[row]);
    } else if constexpr (rank == 0) {
      return cells_.data()[row];
    } else {
      const shape_type shape = shape_of_row(row);
      const cell* const first =
          cells_.data() + (Column::is_ragged ? starts_[to_size(row)] * inner_size() : row * shape.size());
      prefetch_line(first + std::min<index_t>(2048 / sizeof(cell), cells_.end() - first));
      if constexpr (text<value>) {
        auto strings = tensor_access::allocate<typename Column::element>(shape, scratch());
        std::copy_n(first, shape.size(), strings.data());
        return strings;
      } else {
        return with_shape<tensor_view, const cell, shape_type>(first, shape);
      }
    }
  }

private:
  [[nodiscard]] SLUICE_INLINE shape_type shape_of_row([[maybe_unused]] index_t row) const {
    if constexpr (Column::is_ragged)
      return {unchecked{}, replace_extent(shape_.extents(), 0, starts_[to_size(row) + 1] - starts_[to_size(row)])};
    return shape_;
  }
  [[nodiscard]] SLUICE_INLINE index_t inner_size() const { return product_of(drop_axis(shape_.extents(), 0)); }

  void allocate_cells(index_t rows, index_t each) {
    cells_ = tensor_access::allocate<cell>(shape<dyn>(checked_size("column", extents<2>{rows, each})), scratch());
  }

  SLUICE_COLD static void add_fault(row_faults& faults, index_t row, const arrow_source& source, bool is_null) {
    faults.add(row, source,
               is_null ? "it is null: ask for a std::optional, or give it or_default"
                       : join("its value does not fit in ", type_name<typename Column::value>()));
  }
  void fill_missing(cell* out, index_t count, row_faults& faults, index_t row, const arrow_source& source) const {
    std::fill_n(out, count, missing_.value_or(cell{}));
    if (!missing_) add_fault(faults, row, source, true);
  }
  [[nodiscard]] cell_run<cell> run_at(cell* out, index_t stride) const {
    return {out, stride, missing_ ? &*missing_ : nullptr};
  }

  /// Reports a value of a run to its row. A row that a null struct hides has no values to be wrong.
  struct fault_reporter {
    row_faults& faults;
    const located_column& from;
    index_t row;
    /// 1 if the run goes along the rows, and 0 if it lies in one.
    index_t step;

    void operator()(index_t i, bool is_null) const {
      if (!from.hides(row + (i * step))) add_fault(faults, row + (i * step), from.source, is_null);
    }
  };

  /// In bands of rows, whose cells stay in cache until each column has been written.
  void read_side_by_side(const std::vector<located_column>& columns, index_t rows, row_faults& faults) {
    const index_t width = std::ssize(columns);
    const index_t band = std::max<index_t>(4096 / width, 128);
    allocate_cells(rows, width);
    for (index_t first = 0; first < rows; first += band) {
      const index_t count = std::min(band, rows - first);
      cell* out = cells_.data() + (first * width);
      // The processor foresees neither so many short runs nor such strided writes, so the next band is asked for.
      const index_t next = std::min(band, rows - first - count);
      const cell* coming = out + (count * width);
      for (const located_column& from : columns) {
        from.column.prefetch(from.first + first + count, next);
        prefetch_lines<2>(reinterpret_cast<const char*>(coming), to_size(next) * sizeof(cell));
        coming += next;
        from.column.read(from.first + first, count, run_at(out, width), fault_reporter{faults, from, first, 1});
        for (index_t i = 0; !from.hidden.empty() && i < count; ++i) {
          if (from.hides(first + i)) fill_missing(out + (i * width), 1, faults, first + i, from.source);
        }
        ++out;
      }
    }
  }

  void read_lists(const located_column& from, index_t rows, row_faults& faults) {
    const auto is_null = [&](index_t row) { return from.hides(row) || from.column.is_null(from.first + row); };
    const list_levels below(from.column, from.source, rank);
    const std::vector<arrow_column>& levels = below.levels;
    if constexpr (Column::is_ragged) {
      starts_.assign(1, 0);
      for (index_t row = 0; row < rows; ++row) {
        const auto [first, count] =
            is_null(row) ? std::pair<index_t, index_t>() : from.column.items_of(from.first + row);
        levels[1].require(first, count);
        starts_.push_back(starts_.back() + count);
      }
    }
    Column::is_ragged ? allocate_cells(starts_.back(), inner_size()) : allocate_cells(rows, shape_.size());
    cell* out = cells_.data();
    for (index_t row = 0; row < rows; out += shape_of_row(row++).size()) {
      const shape_type shape = shape_of_row(row);
      if (is_null(row)) {
        fill_missing(out, shape.size(), faults, row, from.source);
      } else {
        read_list(levels, 0, from.first + row, shape.extents(), out, fault_reporter{faults, from, row, 0});
      }
    }
  }

  void read_list(const std::vector<arrow_column>& levels, std::size_t axis, index_t position, const extents<rank>& all,
                 cell* out, const fault_reporter& report) const {
    const index_t each = strides_of(all)[axis];
    if (levels[axis].is_null(position))
      return fill_missing(out, all[axis] * each, report.faults, report.row, report.from.source);
    const auto [first, count] = levels[axis].items_of(position);
    if (count != all[axis])
      return report.faults.add(report.row, report.from.source,
                               join("expected ", all[axis], " values on axis ", axis, ", got ", count));
    if (axis + 1 == rank) return levels[rank].read(first, count, run_at(out, 1), report);
    levels[axis + 1].require(first, count);
    for (index_t i = 0; i < count; ++i) read_list(levels, axis + 1, first + i, all, out + (i * each), report);
  }

  shape_type shape_;
  std::optional<cell> missing_;
  tensor<cell, dyn> cells_;
  /// If it is ragged: where each row starts on axis 0, and where the last ends.
  std::vector<index_t> starts_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
