#pragma once
#include <sluice/io/stream/record_input.hpp>
#include <sluice/io/text/number.hpp>
#include <sluice/lookup/hash_table.hpp>

// Fills a table from the lines of a text file.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// A parameter that takes `whole_line`, `line_number` or a column from 0.
struct line_field {
  enum class kind : std::uint8_t { column, whole_line, line_number };

  kind which = kind::column;
  index_t column = 0;

  constexpr explicit line_field(kind special) : which(special) {}
  template <whole_number Column>
  line_field(Column number) : column(integer(number)) {
    if (column < 0) fail("lookup_table_text_file_initializer: expected a column of 0 or more, got ", column);
  }
};

/// A parameter that takes a character, or a string of one.
struct one_byte {
  char value;

  constexpr one_byte(char given) : value(given) {}
  template <text Text>
  one_byte(const Text& given) : value(std::string_view(given).empty() ? '\0' : std::string_view(given)[0]) {
    if (std::string_view(given).size() != 1) fail("delimiter: expected one byte, got ", excerpt(given));
  }
};

template <class T>
concept line_value = arithmetic<T> || std::same_as<T, std::string>;

}  // namespace detail

inline constexpr detail::line_field whole_line(detail::line_field::kind::whole_line);
/// From 0, as an int64.
inline constexpr detail::line_field line_number(detail::line_field::kind::line_number);

struct text_file_options {
  detail::one_byte delimiter = '\t';
  /// If given, exactly this many lines are read.
  std::optional<index_t> vocab_size{};
  /// Added to line numbers that are values.
  index_t offset = 0;
  detail::integer max_record_bytes = detail::default_record_limit;
  /// Whether a CR by itself ends a line. In TensorFlow it does not.
  bool cr_ends_line = true;
};

/// Fills a table from a text file, read anew each time. The key and the value each come from `whole_line`,
/// `line_number` or a column.
template <detail::line_value Key, detail::line_value Value>
class lookup_table_text_file_initializer {
  using field_kind = detail::line_field::kind;
  static constexpr const char* operation = "lookup_table_text_file_initializer";

public:
  lookup_table_text_file_initializer(detail::path path, detail::line_field key, detail::line_field value,
                                     const text_file_options& options = {})
      : path_(std::move(path)), key_(key), value_(value), options_(options) {
    (void)detail::positive(operation, "a vocab_size", options.vocab_size.value_or(1));
    if ((key.which == field_kind::line_number && dtype_of<Key> != dtype::int64) ||
        (value.which == field_kind::line_number && dtype_of<Value> != dtype::int64)) {
      detail::fail(operation, ": a line number is an int64");
    }
  }

  [[nodiscard]] static constexpr dtype keys_data_type() { return dtype_of<Key>; }
  [[nodiscard]] static constexpr dtype values_data_type() { return dtype_of<Value>; }

  /// As the tensor initializer's. A bad line throws `invalid_argument`.
  void initialize(const hash_table<Key, Value>& table, std::string_view name = operation) const {
    const std::string label(name);
    detail::record_input in({label.c_str(), "line", options_.max_record_bytes, text_encoding::unicode}, path_.name,
                            nullptr);
    if (!options_.cr_ends_line) in.treat_cr_as_text();
    const std::string where(in.place().where);
    column<Key> keys;
    column<Value> values;
    while (keys.count != options_.vocab_size) {
      const std::optional<detail::framed_record> line = in.next_line();
      if (!line && options_.vocab_size)
        detail::fail(where, "expected ", *options_.vocab_size, " lines for vocab_size, got ", keys.count);
      if (!line) break;
      if (line->bytes.empty()) detail::fail(where, "line ", line->number, ": it is empty");
      keys.add(read<Key>(where, *line, key_, 0));
      values.add(read<Value>(where, *line, value_, options_.offset));
    }
    detail::fill_table(table, where, keys.all(), values.all(), [](std::size_t earlier, std::size_t later) {
      return detail::join("on lines ", earlier + 1, " and ", later + 1);
    });
  }

private:
  /// Not a `std::vector`, which would pack bools.
  template <class T>
  struct column {
    tensor<T, dyn> room;
    index_t count = 0;

    void add(T value) {
      if (count == room.size()) {
        auto larger = detail::tensor_access::allocate<T>(shape<dyn>((2 * count) + 64));
        std::move(room.begin(), room.end(), larger.begin());
        room = std::move(larger);
      }
      room(count++) = std::move(value);
    }
    [[nodiscard]] std::span<const T> all() const { return {room.data(), detail::to_size(count)}; }
  };

  template <class T>
  [[nodiscard]] T read(const std::string& where, const detail::framed_record& line, detail::line_field field,
                       index_t offset) const {
    if constexpr (dtype_of<T> == dtype::int64) {
      if (T number = 0; field.which == field_kind::line_number) {
        if (__builtin_add_overflow(line.number - 1, offset, &number))
          detail::fail(where, "line ", line.number, ": the offset overflows int64");
        return number;
      }
    }
    std::string_view text = line.bytes;
    for (index_t passed = 0; passed < field.column; ++passed) {
      const std::size_t end = text.find(options_.delimiter.value);
      if (end == std::string_view::npos)
        detail::fail(where, "line ", line.number, ": expected at least ", field.column + 1, " columns, got ",
                     passed + 1);
      text.remove_prefix(end + 1);
    }
    if (field.which == field_kind::column) text = text.substr(0, text.find(options_.delimiter.value));
    if constexpr (detail::arithmetic<T>) {
      T value{};
      if (const std::errc fault = detail::parse_number(text, value); fault != std::errc{}) {
        detail::fail(where, "line ", line.number,
                     field.which == field_kind::column ? detail::join(": column ", field.column) : "", ": ",
                     detail::number_fault<T>(fault, text));
      }
      return value;
    } else {
      return T(text);
    }
  }

  detail::path path_;
  detail::line_field key_;
  detail::line_field value_;
  text_file_options options_;
};

}  // namespace sluice::inline SLUICE_ABI
