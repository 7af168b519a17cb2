#pragma once
#include <sluice/core/diagnostic.hpp>  // First: errors print the chain of includes that led to it.

// `parquet_dataset` and `write_parquet`. Link with libparquet and libarrow.
#include <sluice/interop/arrow/parquet_table.hpp>
// It brings Arrow's own C structs, so it comes before ours.

#include <sluice/core/usage.hpp>
#include <sluice/interop/arrow/write_parquet.hpp>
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
  using table = parquet_table<Columns...>;

  parquet_source(file_list names, const parquet_options& options, const Columns&... columns)
      : skip_bad(options.skip_bad),
        names_(std::move(names)),
        columns_(columns...),
        lane_(options.lane),
        lanes_(options.lanes) {
    if (lane_ < 0 || lane_ >= lanes_ || lanes_ > lane_layout::max_lanes)
      fail("parquet_dataset: expected a lane in [0, ", lanes_, ") of at most ", lane_layout::max_lanes, ", got ",
           lane_);
    table_ = shared_by_lanes<table>(join(names_.hash_of_names(), describe_columns(columns_)),
                                    [&] { return std::make_shared<table>(names_, columns_); });
    const index_t total = table_->rows();
    const auto start_of = [&](index_t lane) { return (total / lanes_ * lane) + (total % lanes_ * lane / lanes_); };
    first_row_ = start_of(lane_);
    size_ = start_of(lane_ + 1) - first_row_;
  }

  [[nodiscard]] index_t size() const { return size_; }
  void describe(stage_info& out) const {
    out.set("parquet_dataset", {{"% files", std::ssize(names_.names())},
                                its_element_type,
                                describe_columns(columns_),
                                lane_,
                                lanes_,
                                skip_bad.has_value()});
    out.reads_files = true;
    out.addresses.push_back(table_.get());
    out.sources.push_back(combine_hashes(names_.hash_of_names(), to_size(first_row_)));
    if (lanes_ > 1) out.share = lane_;
  }
  void digest(digester& out) const { out.add_files(names_.names(), 1); }

  /// The row groups from `first` on, as a source, so that the threads of a later stage decode them.
  struct groups_node : indexed_node {
    using item = loaded_group<chunk>;
    static constexpr bool deferred = true;

    const parquet_source* source;
    index_t first;

    [[nodiscard]] index_t size() const { return source->group_with(source->size_ - 1) + 1 - first; }
    void visit(index_t i, const auto& sink) const { sink(source->table_->load(first + i, source->columns_)); }
  };

  class reader {
  public:
    reader(const parquet_source& source, const context& where) : node_{{}, &source, 0}, where_(where) {}

    std::pair<std::shared_ptr<const chunk>, index_t> chunk_with(index_t row) {
      const parquet_source& source = *node_.source;
      if (row >= source.size_) return groups_.reset(), std::pair<std::shared_ptr<const chunk>, index_t>();
      const index_t wanted = source.group_with(row);
      fetch_from(wanted);
      if (!groups_ || wanted != next_) {
        groups_.reset();
        node_.first = wanted;
        groups_.emplace(node_, where_, reading_plan{.borrows = true, .limits = {.has_large_jobs = true}});
      }
      next_ = wanted + 1;
      std::optional<loaded_group<chunk>> loaded;
      groups_->next(loaded);
      return {std::move(loaded.value().rows), source.first_row_ + row - source.table_->start_of(wanted)};
    }

  private:
    /// Keeps as many groups on their way from a store as the budget allows.
    void fetch_from(index_t wanted) {
      const parquet_source& source = *node_.source;
      if (!is_url(source.names_.names().front())) return;
      fetched_.erase(fetched_.begin(), fetched_.lower_bound(wanted));
      index_t room = bytes_to_fetch(index_t{128} << 20U, where_.read_ahead_bytes);
      const index_t last = std::min(source.group_with(source.size_ - 1), wanted + 64);
      for (index_t group = wanted; group <= last && room > 0; ++group) {
        if (!fetched_.contains(group)) fetched_[group] = source.table_->will_read(group);
        room -= fetched_[group].bytes;
      }
    }

    std::map<index_t, parquet_file::fetched_group> fetched_;
    groups_node node_;
    context where_;
    std::optional<element_reader<groups_node>> groups_;
    index_t next_ = 0;
  };

  std::optional<skipped_records> skip_bad;

private:
  /// For one of this lane's rows.
  [[nodiscard]] index_t group_with(index_t row) const { return table_->group_with(first_row_ + row); }

  file_list names_;
  std::tuple<Columns...> columns_;
  index_t lane_;
  index_t lanes_;
  std::shared_ptr<const table> table_;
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

SLUICE_USAGE(parquet_dataset, "parquet_dataset(files, {options},", "column<\"name\", T>(), ...)");
SLUICE_OPTIONS(parquet_dataset, "lane, lanes, skip_bad");

}  // namespace sluice::inline SLUICE_ABI
