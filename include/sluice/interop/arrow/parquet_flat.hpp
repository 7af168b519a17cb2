#pragma once
#include <sluice/core/bytes.hpp>
#include <sluice/core/integer.hpp>

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/encoding.h>
#include <parquet/file_reader.h>

// Reads the commonest columns, plain numbers and words of a dictionary, from their pages. libparquet's own way to Arrow
// widens each null flag to 16 bits, moves values run by run and hashes each dictionary again, which doubles the time.
namespace sluice::inline SLUICE_ABI::detail {

[[noreturn]] SLUICE_COLD inline void refuse_page() {
  throw parquet::ParquetException("a page does not fit its header");
}

/// Parquet's flags of which values are present, as Arrow's bitmap.
class presence_bits {
public:
  explicit presence_bits(std::uint64_t* words) : words_(words) {}

  /// Appends `count` flags that are stored as runs, each of equal bits or of packed ones. Returns how many are set.
  index_t append_runs(std::string_view runs, index_t count) {
    index_t present = 0;
    for (std::size_t at = 0; count > 0;) {
      std::uint64_t header = 0;
      for (unsigned shift = 0;; shift += 7) {
        if (at + 1 >= runs.size() || shift > 28) refuse_page();
        const auto byte = static_cast<unsigned char>(runs[at++]);
        header |= std::uint64_t{byte & 0x7fU} << shift;
        if (byte < 0x80) break;
      }
      const bool is_packed = (header & 1U) != 0;
      index_t left = std::min(count, static_cast<index_t>(header >> 1U) * (is_packed ? 8 : 1));
      if (is_packed && to_size(ceil_div(left, 8)) > runs.size() - at) refuse_page();
      const std::uint64_t repeated = runs[at] != 0 ? ~std::uint64_t{0} : 0;
      std::size_t next = at;
      at += is_packed ? header >> 1U : 1;
      for (count -= left; left > 0; left -= 56, next += 7) {
        const bool has_word = next + 8 <= runs.size();
        const std::uint64_t packed =
            has_word ? load_little<std::uint64_t>(&runs[next]) : number_at(runs, next, 8, false);
        present += append(is_packed ? packed : repeated, std::min<index_t>(left, 56));
      }
    }
    return present;
  }

private:
  SLUICE_INLINE int append(std::uint64_t bits, index_t count) {
    bits &= (std::uint64_t{1} << to_size(count)) - 1;
    words_[size_ / 64] |= bits << (size_ % 64);
    words_[(size_ / 64) + 1] = (bits >> 1U) >> (63 - (size_ % 64));
    size_ += to_size(count);
    return std::popcount(bits);
  }

  /// The first starts as 0, and there is one to spare.
  std::uint64_t* words_;
  std::size_t size_ = 0;
};

/// Spreads the values that are present over their rows. `dense` has one value to spare.
template <class T>
void spread_values(const T* __restrict dense, const std::uint64_t* present, index_t first, index_t end,
                   T* __restrict out) {
  while (first < end) {
    const index_t stop = std::min(end, (first | 63) + 1);
#pragma GCC unroll 4
    for (std::uint64_t bits = present[first / 64] >> to_size(first % 64); first < stop; ++first, bits >>= 1U) {
      out[first] = *dense;
      dense += bits & 1U;
    }
  }
}

/// For strings, a row holds its word's place in the dictionary.
template <class Physical>
class flat_column {
  static constexpr bool has_words = std::same_as<Physical, parquet::ByteArrayType>;
  using cell = std::conditional_t<has_words, std::int32_t, typename Physical::c_type>;

public:
  flat_column(const parquet::ColumnDescriptor& column, index_t rows)
      : column_(&column),
        rows_(rows),
        values_(allocate(rows * index_t{sizeof(cell)})),
        flags_(allocate(8 * ((rows / 64) + 2))),
        presence_(flags_->mutable_data_as<std::uint64_t>()) {
    *flags_->mutable_data_as<std::uint64_t>() = 0;
  }

  /// Null if a page has an encoding that is left to libparquet.
  std::shared_ptr<::arrow::Array> read(parquet::PageReader& pages, const std::shared_ptr<::arrow::DataType>& type) {
    while (done_ < rows_) {
      const std::shared_ptr<parquet::Page> page = pages.NextPage();
      if (!page) throw parquet::ParquetException("a column has fewer values than its group has rows");
      if (page->type() == parquet::PageType::DICTIONARY_PAGE) {
        read_dictionary(static_cast<const parquet::DictionaryPage&>(*page));
      } else if (!read_page(*page)) {
        return nullptr;
      }
    }
    const auto data =
        ::arrow::ArrayData::Make(has_words ? ::arrow::dictionary(::arrow::int32(), ::arrow::binary()) : type, rows_,
                                 {nulls_ > 0 ? flags_ : nullptr, values_}, nulls_);
    if (has_words && !words_) return nullptr;
    if (has_words) data->dictionary = words_->data();
    return ::arrow::MakeArray(data);
  }

private:
  static std::shared_ptr<::arrow::Buffer> allocate(index_t bytes) {
    auto made = ::arrow::AllocateBuffer(bytes);
    if (!made.ok()) throw std::bad_alloc();
    return std::move(made).ValueUnsafe();
  }

  void read_dictionary(const parquet::DictionaryPage& page) {
    if (coded_ || page.num_values() < 0 || page.num_values() > page.size()) refuse_page();
    const auto plain = parquet::MakeTypedDecoder<Physical>(parquet::Encoding::PLAIN, column_);
    plain->SetData(page.num_values(), page.data(), page.size());
    coded_ = parquet::MakeDictDecoder<Physical>(column_);
    coded_->SetDict(plain.get());
    if constexpr (has_words) {
      const parquet::ByteArray* words = nullptr;
      std::int32_t count = 0;
      coded_->GetDictionary(&words, &count);
      ::arrow::BinaryBuilder builder;
      PARQUET_THROW_NOT_OK(builder.Reserve(count) & builder.ReserveData(page.size()));
      for (const parquet::ByteArray& word : std::span(words, to_size(count)))
        builder.UnsafeAppend(word.ptr, static_cast<std::int32_t>(word.len));
      PARQUET_THROW_NOT_OK(builder.Finish(&words_));
    }
  }

  /// Takes the flags of the nulls off the front of a page.
  std::optional<std::string_view> take_flags(const parquet::Page& page, std::string_view& bytes) const {
    std::size_t start = 0;
    std::size_t length = 0;
    if (page.type() == parquet::PageType::DATA_PAGE_V2) {
      start = to_size(static_cast<const parquet::DataPageV2&>(page).repetition_levels_byte_length());
      length = to_size(static_cast<const parquet::DataPageV2&>(page).definition_levels_byte_length());
    } else if (column_->max_definition_level() > 0) {
      if (static_cast<const parquet::DataPageV1&>(page).definition_level_encoding() != parquet::Encoding::RLE)
        return std::nullopt;
      start = 4;
      length = number_at(bytes, 0, 4, false);
    }
    if (start > bytes.size() || length > bytes.size() - start) refuse_page();
    return std::exchange(bytes, bytes.substr(start + length)).substr(start, length);
  }

  bool read_page(const parquet::Page& page) {
    if (page.type() != parquet::PageType::DATA_PAGE && page.type() != parquet::PageType::DATA_PAGE_V2) return false;
    const parquet::Encoding::type encoding = static_cast<const parquet::DataPage&>(page).encoding();
    const int count = static_cast<const parquet::DataPage&>(page).num_values();
    const bool is_coded =
        encoding == parquet::Encoding::RLE_DICTIONARY || encoding == parquet::Encoding::PLAIN_DICTIONARY;
    if (count < 0 || count > rows_ - done_ || (is_coded && !coded_)) refuse_page();
    std::string_view bytes = bytes_of(page.data(), to_size(page.size()));
    const std::optional<std::string_view> flags = take_flags(page, bytes);
    if (!flags || (has_words && !is_coded)) return false;
    const int present =
        column_->max_definition_level() > 0 ? static_cast<int>(presence_.append_runs(*flags, count)) : count;

    const auto uncoded = is_coded ? nullptr : parquet::MakeTypedDecoder<Physical>(encoding, column_);
    parquet::TypedDecoder<Physical>& decoder = is_coded ? *coded_ : *uncoded;
    decoder.SetData(count, reinterpret_cast<const std::uint8_t*>(bytes.data()), static_cast<int>(bytes.size()));
    cell* const out = values_->mutable_data_as<cell>();
    if (present < count) dense_.resize(std::max(dense_.size(), to_size(present) + 1));
    cell* const dense = present < count ? dense_.data() : out + done_;
    if constexpr (has_words) {
      if (present > 0 && coded_->DecodeIndices(present, dense) != present) refuse_page();
    } else {
      if (present > 0 && decoder.Decode(dense, present) != present) refuse_page();
    }
    if (present < count) spread_values(dense, flags_->data_as<std::uint64_t>(), done_, done_ + count, out);
    done_ += count;
    nulls_ += count - present;
    return true;
  }

  const parquet::ColumnDescriptor* column_;
  index_t rows_;
  std::shared_ptr<::arrow::Buffer> values_;
  std::shared_ptr<::arrow::Buffer> flags_;
  presence_bits presence_;
  std::unique_ptr<parquet::DictDecoder<Physical>> coded_;
  std::shared_ptr<::arrow::Array> words_;
  std::vector<cell> dense_;
  index_t done_ = 0;
  index_t nulls_ = 0;
};

/// A column outside any list or struct, which libparquet would give as `type`. Null if it is left to libparquet.
inline std::shared_ptr<::arrow::Array> read_flat_column(parquet::RowGroupReader& group, int leaf,
                                                        const std::shared_ptr<::arrow::DataType>& type) {
  // The memory is taken before a page shows that the count is true.
  constexpr index_t most_rows = index_t{1} << 26U;
  const parquet::ColumnDescriptor& column = *group.metadata()->schema()->Column(leaf);
  const index_t rows = group.metadata()->num_rows();
  const auto read_as = [&]<class Physical>(std::type_identity<Physical>) -> std::shared_ptr<::arrow::Array> {
    if (column.physical_type() != Physical::type_num || column.max_repetition_level() > 0 || rows > most_rows)
      return nullptr;
    return flat_column<Physical>(column, rows).read(*group.GetColumnPageReader(leaf), type);
  };
  switch (type->id()) {
    case ::arrow::Type::FLOAT: return read_as(std::type_identity<parquet::FloatType>());
    case ::arrow::Type::DOUBLE: return read_as(std::type_identity<parquet::DoubleType>());
    case ::arrow::Type::INT32: return read_as(std::type_identity<parquet::Int32Type>());
    case ::arrow::Type::INT64: return read_as(std::type_identity<parquet::Int64Type>());
    case ::arrow::Type::DICTIONARY: return read_as(std::type_identity<parquet::ByteArrayType>());
    default: return nullptr;
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail
