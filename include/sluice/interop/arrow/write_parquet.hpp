#pragma once
#include <arrow/c/abi.h>  // First, so that Arrow's own definitions are the ones in use.

#include <sluice/core/files/replacement_file.hpp>
#include <sluice/data/dataset.hpp>
#include <sluice/interop/arrow/to_arrow.hpp>

#include <arrow/array.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/writer.h>

// `write_parquet`, which writes a dataset's batches as one table.
namespace sluice::inline SLUICE_ABI {

struct write_parquet_options {
  /// A reader holds a whole group, so one also ends after 128 MiB.
  detail::integer group_rows = 131'072;
};

namespace detail {

/// Gives libparquet a file of ours, and keeps our errors, which it would turn into text.
class parquet_output final : public ::arrow::io::OutputStream {
public:
  explicit parquet_output(const path& location) : file("write_parquet", location) {}

  ::arrow::Status Close() override { return {}; }
  [[nodiscard]] bool closed() const override { return false; }
  [[nodiscard]] ::arrow::Result<std::int64_t> Tell() const override { return position_; }
  using OutputStream::Write;
  ::arrow::Status Write(const void* bytes, std::int64_t count) override try {
    if (!fault) file.write({static_cast<const char*>(bytes), to_size(count)});
    position_ += count;
    return {};
  } catch (...) {
    fault = std::current_exception();
    return ::arrow::Status::IOError("it cannot be written");
  }

  replacement_file file;
  std::exception_ptr fault;

private:
  std::int64_t position_ = 0;
};

class parquet_writer {
public:
  parquet_writer(const path& location, const write_parquet_options& options)
      : where_(join("write_parquet: ", shown_name(location.name), ": ")),
        group_rows_(positive("write_parquet", "group_rows", options.group_rows)),
        out_(std::make_shared<parquet_output>(location)) {}

  [[nodiscard]] bool has_begun() const { return writer_ != nullptr; }

  /// Takes both over.
  void write(ArrowArray& array, ArrowSchema& schema) {
    const auto given = value_or_fail(::arrow::ImportArray(&array, &schema));
    const auto batch = value_or_fail(::arrow::RecordBatch::FromStructArray(stored_form(given, type_)));
    if (!writer_) begin(*batch->schema());
    if (!batch->schema()->Equals(*writer_->schema())) {
      fail(where_, "expected each batch to have the columns of the first, ", type_->ToString(), ", got ",
           given->type()->ToString());
    }
    if (group_bytes_ > index_t{128} << 20U) {
      check(writer_->NewBufferedRowGroup());
      group_bytes_ = 0;
    }
    if (batch->num_rows() > 0) check(writer_->WriteRecordBatch(*batch));
    group_bytes_ += ::arrow::util::TotalBufferSize(*batch);
  }

  void finish() {
    check(writer_->Close());
    out_->file.commit();
  }

private:
  void begin(const ::arrow::Schema& schema) {
    type_ = ::arrow::struct_(schema.fields());
    parquet::WriterProperties::Builder properties;
    properties.compression(parquet::Compression::SNAPPY)->max_row_group_length(group_rows_)->enable_page_checksum();
    writer_ = value_or_fail(
        parquet::arrow::FileWriter::Open(schema, ::arrow::default_memory_pool(), out_, properties.build(),
                                         parquet::ArrowWriterProperties::Builder().store_schema()->build()));
  }

  /// Lists lose their fixed size, which differs between padded batches. Text is bytes if the first batch, of the type
  /// `first`, had bytes.
  [[nodiscard]] std::shared_ptr<::arrow::Array> stored_form(const std::shared_ptr<::arrow::Array>& given,
                                                            const std::shared_ptr<::arrow::DataType>& first) const {
    const auto first_of = [&](int child) {
      return first && child < first->num_fields() ? first->field(child)->type() : nullptr;
    };
    if (const auto fields = std::dynamic_pointer_cast<::arrow::StructArray>(given)) {
      ::arrow::ArrayVector children;
      std::vector<std::string> names;
      for (int i = 0; i < fields->num_fields(); ++i) {
        children.push_back(stored_form(fields->field(i), first_of(i)));
        names.push_back(fields->type()->field(i)->name());
      }
      return value_or_fail(::arrow::StructArray::Make(children, names));
    }
    if (const auto lists = std::dynamic_pointer_cast<::arrow::FixedSizeListArray>(given)) {
      ::arrow::Int64Builder starts;
      for (index_t row = 0; row <= lists->length(); ++row) check(starts.Append(row * lists->value_length()));
      return value_or_fail(::arrow::LargeListArray::FromArrays(*value_or_fail(starts.Finish()),
                                                               *stored_form(lists->values(), first_of(0))));
    }
    const bool was_bytes =
        first && first->id() == ::arrow::Type::LARGE_BINARY && given->type_id() == ::arrow::Type::LARGE_STRING;
    return was_bytes ? value_or_fail(given->View(first)) : given;
  }

  void check(const ::arrow::Status& status) const {
    if (out_->fault) std::rethrow_exception(out_->fault);
    if (status.IsOutOfMemory()) throw std::bad_alloc();
    if (!status.ok()) fail(where_, status.message());
  }
  template <class T>
  [[nodiscard]] T value_or_fail(::arrow::Result<T> result) const {
    check(result.status());
    return std::move(result).ValueUnsafe();
  }

  std::string where_;
  index_t group_rows_;
  std::shared_ptr<parquet_output> out_;
  std::shared_ptr<::arrow::DataType> type_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  index_t group_bytes_ = 0;
};

template <class Batches>
using batch_of = plain<decltype(*std::declval<const Batches&>().pass().next())>;

template <class Batch>
using table_check = check_all<check<structure<Batch> || named_tensors<Batch>,
                                    diagnostic::wrong_element_type<Batch, diagnostic::record_of_columns>>,
                              exporting_check<Batch>>;

}  // namespace detail

/// One pass over batches of records, whose fields become the columns, as for `to_arrow`. The file appears whole or not
/// at all.
template <dataset Batches>
  requires detail::passes<detail::table_check<detail::batch_of<Batches>>>
void write_parquet(const detail::path& location, const Batches& batches, const write_parquet_options& options = {}) {
  detail::parquet_writer writer(location, options);
  const auto write = [&](const auto& batch) {
    ArrowArray array;
    ArrowSchema schema;
    to_arrow(batch, &array, &schema);
    writer.write(array, schema);
  };
  for (const auto& batch : batches) write(batch);
  if (!writer.has_begun()) write(detail::batch_of<Batches>{});  // It has the columns, and no rows.
  writer.finish();
}
template <dataset Batches>
  requires(!detail::passes<detail::table_check<detail::batch_of<Batches>>>)
auto write_parquet(const detail::path&, const Batches&, const write_parquet_options& = {})
    -> mistake<detail::table_check<detail::batch_of<Batches>>>;

}  // namespace sluice::inline SLUICE_ABI
