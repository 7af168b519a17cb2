#pragma once
#include <sluice/data/node/element.hpp>
#include <sluice/interop/arrow/field.hpp>

// `column_ids`, which looks a column of strings up in a table: each word of a dictionary once, and not each row.
namespace sluice::inline SLUICE_ABI {

/// Gives int64 ids for a span of strings, as `hash_table` and `vocabulary_table` do.
template <class Table>
concept string_id_table = requires(const Table& table, std::span<const std::string_view> words) {
  { table(words) } -> std::convertible_to<tensor<const index_t, dyn>>;
};

namespace detail {

template <fixed_string Name>
struct id_column : private column_spec<Name, std::string, shape<>> {
  using strings = column_spec<Name, std::string, sluice::shape<>>;
  using strings::describe, strings::is_ragged, strings::name, strings::shape, strings::source;
  using typename strings::shape_type, typename strings::value;

  id_column(column_source from, const string_id_table auto& table) : strings(std::move(from), {}), look_up(table) {}

  std::function<tensor<const index_t, dyn>(std::span<const std::string_view>)> look_up;
};

template <fixed_string Name>
inline constexpr bool is_table_column<id_column<Name>> = true;

template <fixed_string Name>
class arrow_field<id_column<Name>> {
public:
  static constexpr bool borrows_array = false;

  arrow_field() = default;
  arrow_field(const id_column<Name>& wanted, const std::vector<arrow_source>& sources, const arrow_column& batch,
              row_faults&)
      : ids_(tensor_access::allocate<index_t>(shape<dyn>(batch.length()), scratch())) {
    if (const std::optional<folder_value>& given = sources[0].in_folder) {
      const std::string_view word = given->text;
      std::fill(ids_.begin(), ids_.end(), given->is_missing ? null_id : wanted.look_up({&word, 1})(0));
      return;
    }
    const located_column from = located_column::find(batch, sources[0]);
    const std::optional<arrow_column> words = from.column.dictionary();
    if (words && words->length() <= ids_.size()) {
      std::vector<index_t> known(to_size(words->length()) + 1, null_id);
      look_up(wanted, *words, 0, std::span(known).subspan(1));
      from.column.read_codes(from.first, ids_.size(), words->length(), ids_.data());
      for (index_t& id : ids_) id = known[to_size(id + 1)];
    } else {
      look_up(wanted, from.column, from.first, {ids_.data(), to_size(ids_.size())});
    }
    for (index_t row = 0; !from.hidden.empty() && row < ids_.size(); ++row)
      ids_.data()[row] = from.hides(row) ? null_id : ids_.data()[row];
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_held(ids_); }
  [[nodiscard]] SLUICE_INLINE index_t at(index_t row) const {
    prefetch_line(ids_.data() + std::min(row + 64, ids_.size()));
    return ids_.data()[row];
  }

private:
  static constexpr index_t null_id = -1;

  static void look_up(const id_column<Name>& wanted, const arrow_column& column, index_t first,
                      std::span<index_t> out) {
    const char unique = 0;  // A null is told from any word by its address.
    const std::string_view null(&unique, 1);
    std::array<std::string_view, 1024> block;
    for (std::size_t done = 0; done < out.size(); done += block.size()) {
      const std::span words(block.data(), std::min(block.size(), out.size() - done));
      column.read(first + integer(done), std::ssize(words), cell_run<std::string_view>{words.data(), 1, &null},
                  [](index_t, bool) {});
      const tensor<const index_t, dyn> ids = wanted.look_up(words);
      for (std::size_t i = 0; i < words.size(); ++i) out[done + i] = words[i].data() == &unique ? null_id : ids(i);
    }
  }

  tensor<index_t, dyn> ids_;
};

}  // namespace detail

/// For `parquet_dataset` and `from_arrow`: the int64 id that a table gives each string of a column. A null gives -1.
template <fixed_string Name>
[[nodiscard]] auto column_ids(const string_id_table auto& table, detail::column_source source = Name.view()) {
  return detail::id_column<Name>(std::move(source), table);
}

}  // namespace sluice::inline SLUICE_ABI
