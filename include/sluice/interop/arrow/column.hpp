#pragma once
#include <sluice/core/bytes.hpp>
#include <sluice/core/intrinsics.hpp>
#include <sluice/interop/arrow/types.hpp>

#include <cstring>

// Reads runs of values from one Arrow array.
namespace sluice::inline SLUICE_ABI::detail {

/// Where the values of a run go, and what is written for a null.
template <class Cell>
struct cell_run {
  Cell* out;
  index_t stride;
  /// With none, a null is a fault.
  const Cell* missing;
};

/// An array and its type. Positions are the array's own, before its offset.
class arrow_column {
public:
  arrow_column(const ArrowSchema& schema, const ArrowArray& array) : type(schema), schema_(schema), array_(array) {
    if (array.n_children != schema.n_children || (schema.dictionary == nullptr) != (array.dictionary == nullptr))
      fail<data_loss>("an array does not match its schema");
    const bool may_have_nulls = array.null_count != 0 && array.n_buffers > 0;
    validity_ = may_have_nulls ? static_cast<const std::uint8_t*>(array.buffers[0]) : nullptr;
  }

  [[nodiscard]] const ArrowSchema& schema() const { return schema_; }
  [[nodiscard]] const ArrowArray& array() const { return array_; }
  [[nodiscard]] index_t length() const { return array_.length; }
  [[nodiscard]] index_t offset() const { return array_.offset; }
  [[nodiscard]] bool has_nulls() const { return validity_ != nullptr || type.layout == arrow_layout::nulls; }
  [[nodiscard]] SLUICE_INLINE bool is_null(index_t i) const {
    return type.layout == arrow_layout::nulls || (validity_ != nullptr && !bit(validity_, array_.offset + i));
  }
  [[nodiscard]] arrow_column child(index_t place) const { return {*schema_.children[place], *array_.children[place]}; }

  [[nodiscard]] std::optional<arrow_column> dictionary() const {
    if (array_.dictionary == nullptr) return std::nullopt;
    return arrow_column(*schema_.dictionary, *array_.dictionary);
  }

  /// Of a list: the first of its child's positions, and their count.
  [[nodiscard]] std::pair<index_t, index_t> items_of(index_t i) const {
    const index_t at = array_.offset + i;
    if (type.layout == arrow_layout::fixed) return {at * type.size, type.size};
    const index_t first = offset_at(1, at);
    return {first, type.layout == arrow_layout::views ? offset_at(2, at) : offset_at(1, at + 1) - first};
  }

  void require(index_t first, index_t count) const {
    if (first < 0 || count < 0 || count > length() - first) fail<data_loss>("an array is shorter than its parent says");
  }

  /// `count` values from `first` on. `fault(i, is_null)` is called for each that cannot be given, counting from 0.
  template <class Cell, class Fault>
  void read(index_t first, index_t count, const cell_run<Cell>& to, const Fault& fault) const {
    require(first, count);
    const auto refuse_unless = [&](bool is_given, index_t i, bool is_gap) SLUICE_INLINE_LAMBDA {
      if (!is_given) [[unlikely]]
        fault(i, is_gap);
    };
    if (array_.dictionary != nullptr) return read_coded(first, count, to, refuse_unless);
    with_reader<typename without_optional<Cell>::type>([&]<class Reader>(const Reader& value_at) {
      // Copies, since a store of bytes could change the members.
      const auto [out, stride, missing] = to;
      const std::uint8_t* const validity = validity_;
      const index_t start = array_.offset + first;
      if constexpr (arithmetic<Cell> && Reader::always_fits) {
        if (validity != nullptr && missing != nullptr) return read_with_gaps(value_at, start, count, to);
      }
      for (index_t i = 0; i < count; ++i) {
        const bool is_gap = Reader::is_null || (validity != nullptr && !bit(validity, start + i));
        refuse_unless(is_gap ? give_missing(missing, out[i * stride]) : give(value_at, start + i, out[i * stride]), i,
                      is_gap);
      }
    });
  }

  /// For plain numbers that are to be read soon.
  void prefetch(index_t first, index_t count) const {
    if (type.layout != arrow_layout::numbers || array_.dictionary != nullptr) return;
    const index_t size = visit_dtype(type.number, []<class T>(std::type_identity<T>) { return index_t{sizeof(T)}; });
    const char* const start = static_cast<const char*>(array_.buffers[1]) + ((array_.offset + first) * size);
    prefetch_lines<2>(start, to_size(count * size));
  }

  /// Indices into a dictionary of `limit` values. A null is -1.
  SLUICE_NOINLINE void read_codes(index_t first, index_t count, index_t limit, index_t* out) const {
    visit_dtype(arrow_type::number_format(schema_.format).value_or(dtype::string),
                [&]<class Code>(std::type_identity<Code>) {
                  if constexpr (whole_number<Code>) {
                    for (index_t i = 0; i < count; ++i) {
                      const auto code = load<Code>(array_.buffers[1], array_.offset + first + i);
                      out[i] = is_null(first + i) ? -1 : static_cast<index_t>(+code);
                      if (to_size(out[i]) >= to_size(limit) && !is_null(first + i))
                        fail<data_loss>("an index lies outside its dictionary");
                    }
                  } else {
                    fail<data_loss>("the indices of a dictionary are not integers");
                  }
                });
  }

  const arrow_type type;

private:
  SLUICE_INLINE static bool bit(const std::uint8_t* bits, index_t at) { return ((bits[at >> 3] >> (at & 7)) & 1) != 0; }

  /// Buffers need not be aligned.
  template <class T>
  SLUICE_INLINE static T load(const void* buffer, index_t at) {
    T value;
    std::memcpy(static_cast<void*>(&value), static_cast<const char*>(buffer) + (at * index_t{sizeof(T)}), sizeof value);
    return value;
  }
  [[nodiscard]] SLUICE_INLINE index_t offset_at(int buffer, index_t at) const {
    return type.is_large ? load<std::int64_t>(array_.buffers[buffer], at)
                         : load<std::int32_t>(array_.buffers[buffer], at);
  }

  template <class Cell>
  SLUICE_INLINE static bool give_missing(const Cell* missing, Cell& out) {
    out = missing != nullptr ? *missing : Cell{};
    return missing != nullptr;
  }
  template <class Cell>
  SLUICE_INLINE static bool give(const auto& value_at, index_t at, Cell& out) {
    if constexpr (instance_of<Cell, std::optional>) {
      return value_at(at, out.emplace());
    } else {
      return value_at(at, out);
    }
  }

  // A reader is called with a position in the buffers and a place for the value. It is false if that does not fit.

  struct null_reader {
    static constexpr bool always_fits = false;
    static constexpr bool is_null = true;
    bool operator()(index_t, auto&) const { return false; }
  };

  template <class Stored, class T>
  struct number_reader {
    static constexpr bool is_null = false;
    static constexpr bool always_fits =
        std::floating_point<Stored>
            ? sizeof(T) >= sizeof(Stored)
            : !whole_number<Stored> || (std::numeric_limits<T>::digits >= std::numeric_limits<Stored>::digits &&
                                        (std::is_signed_v<T> || !std::is_signed_v<Stored>));
    const void* values;

    SLUICE_INLINE bool operator()(index_t at, T& out) const {
      if constexpr (std::same_as<Stored, bool>) {
        out = static_cast<T>(bit(static_cast<const std::uint8_t*>(values), at));
        return true;
      } else {
        const auto value = load<Stored>(values, at);
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number
        out = static_cast<T>(static_cast<std::conditional_t<short_float<Stored>, float, Stored>>(value));
        if constexpr (always_fits) {
          return true;
        } else if constexpr (std::integral<T>) {
          return fits<T>(value);
        } else if constexpr (std::floating_point<Stored>) {
          return std::isfinite(out) || !std::isfinite(value);
        } else {
          return out < static_cast<T>(std::numeric_limits<Stored>::max()) && static_cast<Stored>(out) == value;
        }
      }
    }
  };

  /// A whole number in two's complement, with its low bytes first, over a power of ten.
  struct decimal_reader {
    static constexpr bool always_fits = false;
    static constexpr bool is_null = false;
    const void* values;
    index_t words;
    long double divisor;

    template <class T>
    bool operator()(index_t at, T& out) const {
      long double whole = load<std::int32_t>(values, ((at + 1) * words) - 1);
      for (index_t word = words - 2; word >= 0; --word)
        whole = (whole * 0x1p32L) + load<std::uint32_t>(values, (at * words) + word);
      // If both are exact as doubles, their quotient is rounded only once.
      const bool is_short = std::abs(whole) < 0x1p53L && divisor >= 1 && divisor <= 1e22L;
      out = is_short ? static_cast<T>(static_cast<double>(whole) / static_cast<double>(divisor))
                     : static_cast<T>(whole / divisor);
      return std::isfinite(out);
    }
  };

  template <class Stored>
  struct time_reader {
    static constexpr bool always_fits = false;
    static constexpr bool is_null = false;
    const void* values;
    std::int64_t unit_nanoseconds;

    bool operator()(index_t at, auto& out) const {
      return exact_time::of(load<Stored>(values, at), unit_nanoseconds).convert(out);
    }
  };

  struct bytes_reader {
    static constexpr bool always_fits = true;
    static constexpr bool is_null = false;
    const arrow_column& column;

    SLUICE_INLINE bool operator()(index_t at, std::string_view& out) const {
      const auto buffer = [&](index_t place) { return static_cast<const char*>(column.array_.buffers[place]); };
      if (column.type.layout == arrow_layout::offsets) {
        const index_t first = column.offset_at(1, at);
        out = {buffer(2) + first, to_size(column.offset_at(1, at + 1) - first)};
      } else if (column.type.layout == arrow_layout::fixed) {
        out = {buffer(1) + (at * column.type.size), to_size(column.type.size)};
      } else {
        // A view is a length, and then up to 12 bytes, or else 4 of them, a buffer and an offset.
        const char* const view = buffer(1) + (16 * at);
        const auto size = load<std::int32_t>(view, 0);
        out = {size <= 12 ? view + 4 : buffer(2 + load<std::int32_t>(view, 2)) + load<std::int32_t>(view, 3),
               to_size(size)};
      }
      return true;
    }
  };

  /// The type must fit in `T`.
  template <class T>
  void with_reader(const auto& use) const {
    if (type.layout == arrow_layout::nulls) return use(null_reader{});
    if constexpr (text<T>) {
      use(bytes_reader{*this});
    } else if constexpr (time_value<T>) {
      type.number == dtype::int32 ? use(time_reader<std::int32_t>{array_.buffers[1], type.unit_nanoseconds})
                                  : use(time_reader<std::int64_t>{array_.buffers[1], type.unit_nanoseconds});
    } else if (type.layout == arrow_layout::decimals) {
      if constexpr (std::floating_point<T>)
        use(decimal_reader{array_.buffers[1], type.size / 4, std::pow(10.L, type.scale)});
    } else {
      visit_dtype(type.layout == arrow_layout::bits ? dtype::boolean : type.number,
                  [&]<class Stored>(std::type_identity<Stored>) {
                    if constexpr (std::integral<Stored> || (std::floating_point<T> && number<Stored>))
                      use(number_reader<Stored, T>{array_.buffers[1]});
                  });
    }
  }

  /// Writes every value, and then the nulls over theirs. A test for each would be mispredicted where they are
  /// scattered.
  template <class Cell>
  void read_with_gaps(const auto value_at, index_t start, index_t count, const cell_run<Cell> to) const {
    for (index_t i = 0; i < count; ++i) (void)value_at(start + i, to.out[i * to.stride]);
    const Cell missing = *to.missing;
    for (index_t done = 0; done < count; done += 56) {
      const index_t at = start + done;
      const index_t bits = std::min<index_t>(56, count - done);
      std::uint64_t valid = 0;
      std::memcpy(&valid, validity_ + (at / 8), to_size(((at % 8) + bits + 7) / 8));
      for (std::uint64_t gaps = (~valid >> to_size(at % 8)) & ((std::uint64_t{1} << to_size(bits)) - 1); gaps != 0;
           gaps &= gaps - 1)
        to.out[(done + std::countr_zero(gaps)) * to.stride] = missing;
    }
  }

  /// The indices of a block are read first, and then the dictionary's values.
  template <class Cell>
  void read_coded(index_t first, index_t count, const cell_run<Cell>& to, const auto& refuse_unless) const {
    const arrow_column values(*schema_.dictionary, *array_.dictionary);
    std::array<index_t, 256> codes;
    for (index_t done = 0; done < count; done += std::ssize(codes)) {
      const index_t block = std::min<index_t>(count - done, std::ssize(codes));
      read_codes(first + done, block, values.length(), codes.data());
      values.with_reader<typename without_optional<Cell>::type>([&](const auto& value_at) {
        for (index_t i = 0; i < block; ++i) {
          const index_t code = codes[to_size(i)];
          const bool is_gap = code < 0 || values.is_null(code);
          Cell& out = to.out[(done + i) * to.stride];
          refuse_unless(is_gap ? give_missing(to.missing, out) : give(value_at, values.offset() + code, out), done + i,
                        is_gap);
        }
      });
    }
  }

  const ArrowSchema& schema_;
  const ArrowArray& array_;
  const std::uint8_t* validity_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
