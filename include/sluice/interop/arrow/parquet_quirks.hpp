#pragma once
#include <sluice/core/error.hpp>

#include <arrow/buffer.h>
#include <arrow/extension_type.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/base64.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <array>

// Two cases that libparquet reads wrongly unless it is helped.
namespace sluice::inline SLUICE_ABI::detail {

inline std::shared_ptr<::arrow::Field> with_plain_lists(const std::shared_ptr<::arrow::Field>& field) {
  std::shared_ptr<::arrow::DataType> type = field->type();
  if (type->id() == ::arrow::Type::EXTENSION) type = static_cast<const ::arrow::ExtensionType&>(*type).storage_type();
  ::arrow::FieldVector children = type->fields();
  for (auto& child : children) child = with_plain_lists(child);
  switch (type->id()) {
    case ::arrow::Type::STRUCT: return field->WithType(::arrow::struct_(children));
    case ::arrow::Type::LIST:
    case ::arrow::Type::FIXED_SIZE_LIST: return field->WithType(::arrow::list(children[0]));
    case ::arrow::Type::LARGE_LIST: return field->WithType(::arrow::large_list(children[0]));
    default: return field;
  }
}

/// Parquet has only lists of any length. Told by a footer that one has a fixed size, libparquet fails at its first
/// null, so this takes that out of our copy of the footer.
inline void forget_list_sizes(const parquet::FileMetaData& footer, const ::arrow::Schema& schema) {
  const auto notes = std::const_pointer_cast<::arrow::KeyValueMetadata>(footer.key_value_metadata());
  ::arrow::FieldVector fields = schema.fields();
  for (auto& field : fields) field = with_plain_lists(field);
  const ::arrow::Schema plain(fields);
  if (!notes || plain.Equals(schema)) return;
  PARQUET_ASSIGN_OR_THROW(const auto bytes, ::arrow::ipc::SerializeSchema(plain));
  PARQUET_THROW_NOT_OK(notes->Set("ARROW:schema", ::arrow::util::base64_encode(bytes->ToString())));
}

/// Spark's INT96 times reach over millennia, and libparquet lets them wrap round when it counts nanoseconds.
inline void check_fits_nanoseconds(parquet::ColumnReader& column) {
  constexpr std::int64_t most_days = 106'750;
  std::array<parquet::Int96, 1024> times{};
  std::array<std::int16_t, times.size()> definitions{};
  std::array<std::int16_t, times.size()> repetitions{};
  for (std::int64_t count = 0; column.HasNext();) {
    static_cast<parquet::Int96Reader&>(column).ReadBatch(times.size(), definitions.data(), repetitions.data(),
                                                         times.data(), &count);
    const auto is_far = [](const parquet::Int96& time) {
      return std::abs(time.value[2] - parquet::kJulianToUnixEpochDays) > most_days;
    };
    if (std::any_of(times.begin(), times.begin() + count, is_far))
      fail<data_loss>("column ", column.descr()->name(),
                      " has a time too far from 1970 for nanoseconds: ask for microseconds or a longer unit");
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail
