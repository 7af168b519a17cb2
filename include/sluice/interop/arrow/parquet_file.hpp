#pragma once
#include <arrow/c/abi.h>  // First, so that Arrow's own definitions are the ones in use.

#include <sluice/core/error_kinds.hpp>
#include <sluice/data/runtime/faults.hpp>
#include <sluice/interop/arrow/binding.hpp>
#include <sluice/interop/arrow/parquet_flat.hpp>
#include <sluice/interop/arrow/parquet_input.hpp>
#include <sluice/interop/arrow/parquet_quirks.hpp>

#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/exception.h>

#include <set>

// One Parquet file, through libparquet: its footer, and the wanted columns of a row group.
namespace sluice::inline SLUICE_ABI::detail {

class parquet_file {
public:
  /// Reads the footer. `bind(schema)` finds the wanted columns.
  SLUICE_COLD parquet_file(const std::string& name, const std::function<arrow_binding(const ArrowSchema&)>& bind)
      : name_(shown_name(name)), kept_open_(is_url(name) ? std::make_shared<file>(operation, name) : nullptr) {
    const input source = open_input();
    version_ = version_of(source->source());
    try {
      with_our_errors(source, [&] {
        const auto reader = open(source, parquet::ArrowReaderProperties(), nullptr);
        footer_ = reader->parquet_reader()->metadata();
        std::shared_ptr<::arrow::Schema> whole;
        arrow_owned<ArrowSchema> schema;
        check(reader->GetSchema(&whole));
        check(::arrow::ExportSchema(*whole, &schema.value));
        binding_ = bind(schema.value);
        find_leaves(reader->manifest());
        forget_list_sizes(*footer_, *whole);
      });
    } catch (...) {
      rethrow_with(where());
    }
  }

  [[nodiscard]] std::string where() const { return join(operation, ": ", name_, ": "); }
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Its paths are those in what `read_group` gives.
  [[nodiscard]] const arrow_binding& binding() const { return binding_; }
  [[nodiscard]] int groups() const { return footer_->num_row_groups(); }
  [[nodiscard]] index_t rows_in(int group) const { return footer_->RowGroup(group)->num_rows(); }

  struct fetched_group {
    std::vector<read_hint> hints;
    index_t bytes = 0;
  };
  /// For a URL, starts to fetch the wanted columns. Those that are neighbours share a request.
  [[nodiscard]] fetched_group will_read(int group) const {
    fetched_group fetched;
    if (!kept_open_) return fetched;
    file_source& source = *kept_open_->url()->source;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
    const auto about = footer_->RowGroup(group);
    for (const int leaf : leaves_) {
      const auto column = about->ColumnChunk(leaf);
      const bool has_dictionary = column->has_dictionary_page() && column->dictionary_page_offset() > 0;
      const std::uint64_t start = std::min(
          to_size(has_dictionary ? column->dictionary_page_offset() : column->data_page_offset()), source.size());
      const std::uint64_t count = std::min(to_size(column->total_compressed_size()), source.size() - start);
      if (ranges.empty() || ranges.back().first + ranges.back().second != start) ranges.emplace_back(start, 0);
      ranges.back().second += count;
      fetched.bytes += static_cast<index_t>(count);
    }
    for (const auto& [start, count] : ranges) fetched.hints.push_back(source.will_read(start, count));
    return fetched;
  }

  struct group_data {
    arrow_owned<ArrowSchema> schema;
    arrow_owned<ArrowArray> array;
    /// About how much memory the array has.
    std::size_t bytes = 0;
  };

  /// On the calling thread alone.
  [[nodiscard]] group_data read_group(int group) const {
    group_data read;
    const input source = open_input();
    if (version_of(source->source()) != version_) check_same_footer(source);
    const fetched_group columns = will_read(group);
    with_our_errors(source, [&] {
      parquet::ArrowReaderProperties properties;
      properties.set_pre_buffer(false);
      if (!counts_nanoseconds_) properties.set_coerce_int96_timestamp_unit(::arrow::TimeUnit::MICRO);
      const auto about = footer_->RowGroup(group);
      for (const int leaf : leaves_) {
        // Strings that repeat are left as their dictionary.
        const auto column = about->ColumnChunk(leaf);
        properties.set_read_dictionary(leaf, column->type() == parquet::Type::BYTE_ARRAY &&
                                                 column->has_dictionary_page() &&
                                                 footer_->schema()->Column(leaf)->max_repetition_level() == 0 &&
                                                 column->total_uncompressed_size() / 8 < column->num_values());
        read.bytes += to_size(column->total_uncompressed_size());
      }
      const auto reader = open(source, properties, footer_);
      for (const int leaf : leaves_) {
        if (counts_nanoseconds_ && is_int96(leaf))
          check_fits_nanoseconds(*reader->parquet_reader()->RowGroup(group)->Column(leaf));
      }
      const auto batch = read_columns(*reader, group);
      check(batch->Validate());
      check(::arrow::ExportRecordBatch(*batch, &read.array.value, &read.schema.value));
    });
    return read;
  }

private:
  using input = std::shared_ptr<parquet_input>;
  static constexpr const char* operation = "parquet_dataset";

  [[nodiscard]] input open_input() const {
    return std::make_shared<parquet_input>(kept_open_ ? kept_open_ : std::make_shared<file>(operation, name_));
  }

  static void check(const ::arrow::Status& status) {
    if (status.IsOutOfMemory()) throw std::bad_alloc();
    if (!status.ok()) refuse(status.message());
  }
  template <class T>
  static T value_or_fail(::arrow::Result<T> result) {
    check(result.status());
    return std::move(result).ValueUnsafe();
  }
  [[noreturn]] static void refuse(std::string_view reason) {
    fail<data_loss>("it is damaged, or cannot be read as Parquet: ", trimmed(reason));
  }

  static void with_our_errors(const input& source, const auto& work) {
    try {
      work();
    } catch (const parquet::ParquetException& fault) {
      source->check();
      refuse(fault.what());
    } catch (const data_loss&) {
      source->check();
      throw;
    }
  }

  [[nodiscard]] std::shared_ptr<::arrow::RecordBatch> read_columns(parquet::arrow::FileReader& reader,
                                                                   int group) const {
    const auto chunks = reader.parquet_reader()->RowGroup(group);
    std::map<int, std::pair<std::string, std::shared_ptr<::arrow::Array>>> flat;
    std::vector<int> others;
    int place = 0;
    for (const parquet::arrow::SchemaField& field : reader.manifest().schema_fields) {
      const std::size_t before = others.size();
      add_wanted_leaves(field, others);
      if (others.size() == before) continue;
      if (auto values =
              field.is_leaf() ? read_flat_column(*chunks, field.column_index, field.field->type()) : nullptr) {
        flat[place] = {field.field->name(), std::move(values)};
        others.pop_back();
      }
      ++place;
    }
    auto batch = others.empty()
                     ? ::arrow::RecordBatch::Make(::arrow::schema(::arrow::FieldVector()), rows_in(group),
                                                  ::arrow::ArrayVector())
                     : value_or_fail(value_or_fail(reader.ReadRowGroup(group, others))->CombineChunksToBatch());
    for (const auto& [at, column] : flat) batch = value_or_fail(batch->AddColumn(at, column.first, column.second));
    return batch;
  }
  void add_wanted_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& out) const {
    if (std::binary_search(leaves_.begin(), leaves_.end(), field.column_index)) out.push_back(field.column_index);
    for (const parquet::arrow::SchemaField& child : field.children) add_wanted_leaves(child, out);
  }

  [[nodiscard]] bool is_int96(int leaf) const {
    return footer_->schema()->Column(leaf)->physical_type() == parquet::Type::INT96;
  }

  /// The footer says where each column lies, so with another file it would give one column for another.
  void check_same_footer(const input& source) const {
    bool is_same = false;
    try {
      with_our_errors(source, [&] {
        is_same =
            open(source, parquet::ArrowReaderProperties(), nullptr)->parquet_reader()->metadata()->Equals(*footer_);
      });
    } catch (const data_loss&) {
      fail<io_error>(where(), "it is being written");
    }
    if (!is_same) fail<unskippable<failed_precondition>>(where(), "it has been replaced since the dataset was made");
  }

  /// With no `footer`, it reads the file's.
  [[nodiscard]] static std::unique_ptr<parquet::arrow::FileReader> open(
      const input& source, const parquet::ArrowReaderProperties& properties,
      const std::shared_ptr<parquet::FileMetaData>& footer) {
    parquet::ReaderProperties checked;
    checked.set_page_checksum_verification(true);
    return value_or_fail(parquet::arrow::FileReader::Make(
        ::arrow::default_memory_pool(), parquet::ParquetFileReader::Open(source, checked, footer), properties));
  }

  /// A table that is read has only the wanted children of each struct, in their order.
  void find_leaves(const parquet::arrow::SchemaManifest& manifest) {
    std::set<int> leaves;
    std::map<std::vector<index_t>, std::set<index_t>> kept;
    for (const auto& sources : binding_) {
      for (const arrow_source& source : sources) {
        if (source.in_folder) continue;
        const std::vector<parquet::arrow::SchemaField>* children = &manifest.schema_fields;
        const parquet::arrow::SchemaField* at = nullptr;
        for (auto step = source.path.begin(); step != source.path.end(); children = &at->children, ++step) {
          kept[{source.path.begin(), step}].insert(*step);
          at = &children->at(to_size(*step));
        }
        while (!at->is_leaf()) at = &at->children.at(0);
        leaves.insert(at->column_index);
        counts_nanoseconds_ = counts_nanoseconds_ || (source.wants_nanoseconds && is_int96(at->column_index));
      }
    }
    leaves_.assign(leaves.begin(), leaves.end());
    for (auto& sources : binding_) {
      for (arrow_source& source : sources) {
        for (std::vector<index_t> above = source.path; !above.empty();) {
          above.pop_back();
          index_t& place = source.path[above.size()];
          place = std::distance(kept[above].begin(), kept[above].find(place));
        }
      }
    }
  }

  std::string name_;
  /// A file with a URL holds no descriptor, and opening it again would take a request.
  std::shared_ptr<file> kept_open_;
  std::string version_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  arrow_binding binding_;
  /// The wanted columns as Parquet counts them.
  std::vector<int> leaves_;
  /// Whether INT96 times are read in nanoseconds, and not microseconds.
  bool counts_nanoseconds_ = false;
};

}  // namespace sluice::inline SLUICE_ABI::detail
