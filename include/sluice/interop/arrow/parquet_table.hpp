#pragma once
#include <sluice/interop/arrow/parquet_file.hpp>
// It brings Arrow's own C structs, so it comes before ours.
#include <sluice/interop/arrow.hpp>
#include <sluice/io/files.hpp>

#include <deque>

// The row groups of several Parquet files, as one table. The lanes of a job share it.
namespace sluice::inline SLUICE_ABI::detail {

/// A converted row group, and the memory that reading ahead counts for it.
template <class Chunk>
struct loaded_group {
  std::shared_ptr<const Chunk> rows;
  std::size_t bytes;

  friend std::size_t held_bytes(const loaded_group& group) { return group.bytes; }
};

template <class Column>
concept looks_up_values = requires(const Column& column) { column.look_up; };

template <table_column... Columns>
class parquet_table {
public:
  using chunk = table_chunk<Columns...>;
  using columns = std::tuple<Columns...>;

  parquet_table(const file_list& names, const columns& wanted) {
    early_files<> footers(names.names(), -parquet::kDefaultFooterReadSize);
    for (const std::string& name : names.names()) {
      footers.before_next();
      if (const auto status = file_finder::examine(name); status && S_ISREG(status->st_mode) && status->st_size == 0)
        continue;
      check_same_columns(
          files_.emplace_back(name, [&](const ArrowSchema& schema) { return chunk::bind(wanted, schema, name); }));
      add_groups(rows_);
    }
    in_use_.resize(groups_.size());
  }

  [[nodiscard]] index_t rows() const { return rows_; }
  [[nodiscard]] index_t group_with(index_t row) const {
    return std::partition_point(groups_.begin(), groups_.end(),
                                [&](const row_group& each) { return each.start <= row; }) -
           groups_.begin() - 1;
  }
  [[nodiscard]] index_t start_of(index_t group) const { return groups_[to_size(group)].start; }
  [[nodiscard]] parquet_file::fetched_group will_read(index_t group) const {
    return files_[groups_[to_size(group)].file].will_read(groups_[to_size(group)].number);
  }

  /// Lanes that read one group at the same time get one copy, unless a column looks values up in a table of its lane's.
  [[nodiscard]] loaded_group<chunk> load(index_t group, const columns& wanted) const {
    if constexpr ((looks_up_values<Columns> || ...)) {
      return convert(groups_[to_size(group)], wanted);
    } else {
      group_in_use& shared = in_use_[to_size(group)];
      const std::lock_guard lock(shared.mutex);
      if (auto rows = shared.rows.lock()) return {std::move(rows), shared.bytes};
      loaded_group<chunk> made = convert(groups_[to_size(group)], wanted);
      shared.rows = made.rows;
      shared.bytes = made.bytes;
      return made;
    }
  }

private:
  struct group_in_use {
    fork_safe_mutex mutex;
    std::weak_ptr<const chunk> rows;
    std::size_t bytes = 0;
  };
  struct row_group {
    std::size_t file;
    int number;
    /// Its first row among those of all files, and among its own file's.
    index_t start;
    index_t start_in_file;
    index_t rows;
  };

  void add_groups(index_t& total) {
    const parquet_file& added = files_.back();
    const index_t before = total;
    for (int group = 0; group < added.groups(); ++group) {
      const index_t rows = added.rows_in(group);
      if (rows < 0 || rows > (max_index / 2) - total)
        fail<data_loss>(added.where(), "its footer counts ", rows, " rows in a group");
      if (rows > 0) groups_.push_back({files_.size() - 1, group, total, total - before, rows});
      total += rows;
    }
  }

  /// Types may differ, since each file's fits its field. But a position or a run must not reach other columns.
  void check_same_columns(const parquet_file& added) const {
    const parquet_file& first = files_.front();
    for (std::size_t field = 0; field < first.binding().size(); ++field) {
      const std::vector<arrow_source>& expected = first.binding()[field];
      const std::vector<arrow_source>& found = added.binding()[field];
      for (std::size_t i = 0; i < std::min(expected.size(), found.size()); ++i) {
        if (found[i].name == expected[i].name) continue;
        fail<data_loss>(added.where(), "its schema differs from that of ", first.name(), ": it has ",
                        excerpt(found[i].name), " in place of ", excerpt(expected[i].name));
      }
    }
  }

  /// A damaged group keeps its rows' places, each as an error.
  [[nodiscard]] loaded_group<chunk> convert(const row_group& group, const columns& wanted) const {
    const parquet_file& from = files_[group.file];
    chunk made(from.where(), group.start_in_file, group.rows);
    std::size_t bytes = 0;
    try {
      parquet_file::group_data read = from.read_group(group.number);
      made.convert(wanted, from.binding(), read.schema.value, std::move(read.array));
      bytes = read.bytes + made.bytes();
    } catch (const error&) {
      if (!is_fault_of_element(std::current_exception())) throw;
      made.lose(report_of(std::current_exception()));
    }
    return {std::make_shared<const chunk>(std::move(made)), bytes};
  }

  std::vector<parquet_file> files_;
  std::vector<row_group> groups_;
  mutable std::deque<group_in_use> in_use_;
  index_t rows_ = 0;
};

}  // namespace sluice::inline SLUICE_ABI::detail
