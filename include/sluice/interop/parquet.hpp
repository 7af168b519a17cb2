#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// `parquet_dataset`. Link with libparquet and libarrow.
#include <sluice/interop/arrow/parquet_file.hpp>
// It brings Arrow's own C structs, so it comes before ours.
#include <sluice/interop/arrow.hpp>
#include <sluice/io/shard_files.hpp>

namespace sluice::inline SLUICE_ABI {

struct parquet_options {
  /// The rows are cut into `lanes` even stretches, and only the row groups of this one are read.
  detail::integer lane = 0;
  detail::integer lanes = 1;
  /// If given, bad rows are counted there instead of thrown.
  std::optional<skipped_records> skip_bad{};
};

namespace detail {

template <table_column... Columns>
class parquet_source {
public:
  using chunk = table_chunk<Columns...>;

  parquet_source(file_list names, const parquet_options& options, const Columns&... columns)
      : skip_bad(options.skip_bad),
        names_(std::move(names)),
        columns_(columns...),
        lane_(options.lane),
        lanes_(options.lanes) {
    if (lane_ < 0 || lane_ >= lanes_ || lanes_ > lane_layout::max_lanes)
      fail("parquet_dataset: expected a lane in [0, ", lanes_, ") of at most ", lane_layout::max_lanes, ", got ",
           lane_);
    index_t total = 0;
    for (const std::string& name : names_.names) {
      if (const auto status = file_finder::examine(name); status && S_ISREG(status->st_mode) && status->st_size == 0)
        continue;
      const parquet_file& added =
          files_.emplace_back(name, [&](const ArrowSchema& schema) { return chunk::bind(columns_, schema); });
      check_same_columns(added);
      add_groups(total);
    }
    const auto start_of = [&](index_t lane) { return (total / lanes_ * lane) + (total % lanes_ * lane / lanes_); };
    first_row_ = start_of(lane_);
    size_ = start_of(lane_ + 1) - first_row_;
  }

  [[nodiscard]] index_t size() const { return size_; }
  void describe(stage_info& out) const {
    out.set("parquet_dataset", {{"% files", std::ssize(names_.names)},
                                its_element_type,
                                describe_columns(columns_),
                                lane_,
                                lanes_,
                                skip_bad.has_value()});
    out.reads_files = true;
    out.sources.push_back(combine_hashes(names_.hash_of_names(), to_size(first_row_)));
    if (lanes_ > 1) out.share = lane_;
  }
  void digest(digester& out) const { out.add_files(names_.names, 1); }

  /// A converted row group, and the memory that reading ahead counts for it.
  struct loaded_group {
    std::shared_ptr<const chunk> rows;
    std::size_t bytes;

    friend std::size_t held_bytes(const loaded_group& group) { return group.bytes; }
  };

  /// The row groups from `first` on, as a source, so that the threads of a later stage decode them.
  struct groups_node : indexed_node {
    using item = loaded_group;
    static constexpr bool deferred = true;

    const parquet_source* source;
    index_t first;

    [[nodiscard]] index_t size() const { return source->group_with(source->size_ - 1) + 1 - first; }
    void visit(index_t i, const auto& sink) const { sink(source->load(source->groups_[to_size(first + i)])); }
  };

  class reader {
  public:
    reader(const parquet_source& source, const context& where) : node_{{}, &source, 0}, where_(where) {}

    std::pair<std::shared_ptr<const chunk>, index_t> chunk_with(index_t row) {
      const parquet_source& source = *node_.source;
      if (row >= source.size_) return groups_.reset(), std::pair<std::shared_ptr<const chunk>, index_t>();
      const index_t wanted = source.group_with(row);
      if (!groups_ || wanted != next_) {
        groups_.reset();
        node_.first = wanted;
        groups_.emplace(node_, where_, reading_plan{.borrows = true, .limits = {.has_large_jobs = true}});
      }
      next_ = wanted + 1;
      std::optional<loaded_group> loaded;
      groups_->next(loaded);
      return {std::move(loaded.value().rows), source.first_row_ + row - source.groups_[to_size(wanted)].start};
    }

  private:
    groups_node node_;
    context where_;
    std::optional<element_reader<groups_node>> groups_;
    index_t next_ = 0;
  };

  std::optional<skipped_records> skip_bad;

private:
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

  /// A column with nothing but nulls has no type, and goes with any.
  void check_same_columns(const parquet_file& added) {
    std::size_t place = 0;
    for (const auto& sources : added.binding()) {
      for (const arrow_source& found : sources) {
        if (place == expected_.size()) expected_.emplace_back(found, added.name());
        auto& [column, file] = expected_[place++];
        if (column.type.ends_with("null") && column.name == found.name)
          std::tie(column, file) = std::pair(found, added.name());
        if (found.name == column.name && (found.type == column.type || found.type.ends_with("null"))) continue;
        fail<data_loss>(added.where(), "its schema differs from that of ", file, ": it has ", excerpt(found.name),
                        " of ", found.type, " in place of ", excerpt(column.name), " of ", column.type);
      }
    }
  }

  /// For one of this lane's rows.
  [[nodiscard]] index_t group_with(index_t row) const {
    const auto is_before = [&](const row_group& each) { return each.start <= first_row_ + row; };
    return std::partition_point(groups_.begin(), groups_.end(), is_before) - groups_.begin() - 1;
  }

  /// A damaged group keeps its rows' places, each as an error.
  [[nodiscard]] loaded_group load(const row_group& group) const {
    const parquet_file& from = files_[group.file];
    chunk made(from.where(), group.start_in_file, group.rows);
    std::size_t bytes = 0;
    try {
      parquet_file::group_data read = from.read_group(group.number);
      made.convert(columns_, from.binding(), read.schema.value, std::move(read.array));
      bytes = read.bytes + made.bytes();
    } catch (const io_error&) {
      rethrow_with(from.where());
    } catch (const error&) {
      made.lose(report_of(std::current_exception()));
    }
    return {std::make_shared<const chunk>(std::move(made)), bytes};
  }

  file_list names_;
  std::tuple<Columns...> columns_;
  index_t lane_;
  index_t lanes_;
  std::vector<parquet_file> files_;
  std::vector<std::pair<arrow_source, std::string>> expected_;
  std::vector<row_group> groups_;
  index_t first_row_ = 0;
  index_t size_ = 0;
};

}  // namespace detail

/// A record for each row of Parquet files. The footers are read at once, and give the size. Only the wanted columns
/// are read, a row group at a time, and skipping or resuming reads no earlier group.
template <detail::table_column First, detail::table_column... Rest>
[[nodiscard]] auto parquet_dataset(detail::file_list files, const parquet_options& options, const First& first,
                                   const Rest&... rest) {
  return detail::table_dataset<detail::parquet_source<First, Rest...>>(std::move(files), options, first, rest...);
}
template <detail::table_column First, detail::table_column... Rest>
[[nodiscard]] auto parquet_dataset(detail::file_list files, const First& first, const Rest&... rest) {
  return parquet_dataset(std::move(files), {}, first, rest...);
}

}  // namespace sluice::inline SLUICE_ABI
