#pragma once
#include <sluice/core/time.hpp>
#include <sluice/interop/arrow/abi.hpp>
#include <sluice/io/text/number.hpp>
#include <sluice/tensor/dtype.hpp>

// Arrow's types, from their format strings, and which of ours can hold each.
namespace sluice::inline SLUICE_ABI::detail {

enum class arrow_layout : std::uint8_t {
  unsupported,
  nulls,
  bits,
  numbers,
  decimals,
  /// Bytes or a list, found by offsets, by views or by a fixed size.
  offsets,
  views,
  fixed,
  fields,
};

struct arrow_type {
  /// A dictionary's is that of its values.
  explicit arrow_type(const ArrowSchema& schema)
      : format((schema.dictionary != nullptr ? schema.dictionary : &schema)->format), is_list(format.starts_with('+')) {
    const auto is = [&](std::initializer_list<std::string_view> formats) {
      return std::find(formats.begin(), formats.end(), format) != formats.end();
    };
    if (const std::optional<dtype> stored = number_format(format))
      std::tie(layout, number) = std::pair(arrow_layout::numbers, *stored);
    if (is({"n"})) layout = arrow_layout::nulls;
    if (is({"b"})) layout = arrow_layout::bits;
    if (is({"u", "z", "U", "Z", "+l", "+L"})) layout = arrow_layout::offsets;
    if (is({"vu", "vz", "+vl", "+vL"})) layout = arrow_layout::views;
    if (is({"+s"})) std::tie(layout, is_list) = std::pair(arrow_layout::fields, false);
    if (format.starts_with("d:") && read_decimal_format()) layout = arrow_layout::decimals;
    const std::string_view sized = format.substr(is_list ? 1 : 0);
    if (sized.starts_with("w:") && parse_number(sized.substr(2), size) == std::errc{} && size >= 0)
      layout = arrow_layout::fixed;
    if (schema.dictionary != nullptr && (format.starts_with('+') || schema.dictionary->dictionary != nullptr))
      layout = arrow_layout::unsupported;
    is_list = is_list && layout != arrow_layout::unsupported;
    is_large = is({"U", "Z", "+L", "+vL"});
    if (layout == arrow_layout::numbers && format.starts_with('t') && format.size() >= 3) {
      constexpr std::array<std::int64_t, 5> units{seconds_per_day * nanoseconds_per_second, nanoseconds_per_second,
                                                  1'000'000, 1000, 1};
      unit_nanoseconds = units.at(std::min(std::string_view("Dsmun").find(format[2]), units.size() - 1));
    }
  }

  /// Dates, times and durations are stored as integers.
  static std::optional<dtype> number_format(std::string_view format) {
    constexpr std::array stored{dtype::int8,    dtype::uint8,   dtype::int16,  dtype::uint16,
                                dtype::int32,   dtype::uint32,  dtype::int64,  dtype::uint64,
                                dtype::float16, dtype::float32, dtype::float64};
    if (const std::size_t place = std::string_view("cCsSiIlLefg").find(format);
        format.size() == 1 && place < stored.size())
      return stored[place];
    if (format == "tdD" || format == "tts" || format == "ttm") return dtype::int32;
    if (format == "tdm" || format.starts_with("tt") || format.starts_with("ts") || format.starts_with("tD"))
      return dtype::int64;
    return std::nullopt;
  }

  /// Such as `d:10,2`: the digits, those after the point, and perhaps the bits.
  bool read_decimal_format() {
    const std::string_view rest = format.substr(format.find(',') + 1);
    const std::size_t comma = rest.find(',');
    int bits = 128;
    if (comma != std::string_view::npos && parse_number(rest.substr(comma + 1), bits) != std::errc{}) return false;
    size = bits / 8;
    return parse_number(rest.substr(0, comma), scale) == std::errc{} &&
           (bits == 32 || bits == 64 || bits == 128 || bits == 256);
  }

  [[nodiscard]] bool is_bytes() const {
    return !is_list && layout >= arrow_layout::offsets && layout <= arrow_layout::fixed;
  }

  /// Integers may be read as any number, since each is checked, and floats as any float. A time's number means nothing
  /// without its unit, so it is read only as a time.
  template <class T>
  [[nodiscard]] bool fits_in() const {
    if (layout == arrow_layout::nulls) return true;
    if (time_value<T> != (unit_nanoseconds > 0)) return false;
    if constexpr (text<T>) {
      return is_bytes();
    } else if constexpr (time_value<T>) {
      return is_instant<T> == holds_instants();
    } else {
      if (layout == arrow_layout::decimals) return std::floating_point<T>;
      if (layout != arrow_layout::numbers) return layout == arrow_layout::bits;
      return std::floating_point<T> ||
             (number != dtype::float64 && number != dtype::float32 && number != dtype::float16);
    }
  }
  [[nodiscard]] bool holds_instants() const { return format.starts_with("td") || format.starts_with("ts"); }

  std::string_view format;
  bool is_list;
  arrow_layout layout = arrow_layout::unsupported;
  dtype number = dtype::int8;
  /// Above 0 for dates, times and durations.
  std::int64_t unit_nanoseconds = 0;
  /// Whether offsets have 64 bits.
  bool is_large = false;
  /// Of a fixed layout, or the bytes of a decimal.
  std::int32_t size = 0;
  /// The digits of a decimal that follow its point.
  int scale = 0;
};

/// The same for two types that differ only in how they are laid out, as writers' strings and lists do.
SLUICE_COLD inline std::string arrow_type_name(const ArrowSchema& schema) {
  const arrow_type type(schema);
  if (type.is_list) return join("a list of ", arrow_type_name(*schema.children[0]));
  if (type.is_bytes()) return "string";
  if (type.layout == arrow_layout::numbers && type.format.size() == 1) return std::string(name_of(type.number));
  constexpr std::array<std::pair<std::string_view, const char*>, 12> names{{{"b", "bool"},
                                                                            {"n", "null"},
                                                                            {"+s", "struct"},
                                                                            {"+m", "map"},
                                                                            {"+u", "union"},
                                                                            {"+r", "run-end encoded"},
                                                                            {"d:", "decimal"},
                                                                            {"td", "date"},
                                                                            {"tt", "time"},
                                                                            {"ts", "timestamp"},
                                                                            {"tD", "duration"},
                                                                            {"ti", "interval"}}};
  for (const auto& [start, name] : names) {
    if (type.format.starts_with(start)) return name;
  }
  return join("the format ", excerpt(type.format));
}

}  // namespace sluice::inline SLUICE_ABI::detail
