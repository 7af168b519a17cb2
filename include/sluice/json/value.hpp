#pragma once
#include <sluice/io/text/time.hpp>
#include <sluice/json/python_values.hpp>

#include <simdjson.h>

#include <cmath>

// A parsed JSON value: how it is shown and converted.
namespace sluice::inline SLUICE_ABI::detail {

using json_value = simdjson::dom::element;

SLUICE_COLD inline std::string shown_json(json_value value) {
  if (const auto words = python_value(value)) return std::string(words->substr(0, 60));
  if (value.is_array()) return "an array";
  if (value.is_object()) return "an object";
  return value.is_string() ? excerpt(value.get_string().value_unsafe()) : simdjson::minify(value);
}

/// False if the value is of another kind, or `T` cannot hold it. A whole number may be written as `3.0`, as pandas
/// writes a column that has gaps.
template <class T>
SLUICE_INLINE bool convert_json(json_value value, T& out, [[maybe_unused]] date_order order = {}) {
  if constexpr (text<T>) {
    if (value.is_string()) out = value.get_string().value_unsafe();
    return value.is_string();
  } else if constexpr (time_value<T>) {
    return value.is_string() && parse_time(value.get_string().value_unsafe(), out, order).empty();
  } else if constexpr (std::floating_point<T>) {
    double real = 0;
    if (value.get(real) != simdjson::SUCCESS)
      return parse_any_number(python_value(value).value_or(""), out) == std::errc{};
    out = static_cast<T>(real);
    return std::isfinite(out);
  } else {
    const auto take = [&](auto whole) {
      out = static_cast<T>(whole);
      return fits<T>(whole);
    };
    if (value.is_bool()) return std::same_as<T, bool> && take(value.get_bool().value_unsafe() ? 1 : 0);
    if (value.is_int64()) return take(value.get_int64().value_unsafe());
    if (value.is_uint64()) return take(value.get_uint64().value_unsafe());
    double real = 0;
    return value.get(real) == simdjson::SUCCESS && real == std::trunc(real) && std::abs(real) < 0x1p53 &&
           take(static_cast<std::int64_t>(real));
  }
}

/// Why `convert_json` refused the value.
template <class T>
SLUICE_COLD std::string json_fault(json_value value, [[maybe_unused]] date_order order) {
  std::string_view quoted;
  const bool is_string = value.get(quoted) == simdjson::SUCCESS;
  if constexpr (time_value<T>) {
    T unused{};
    return is_string ? parse_time(quoted, unused, order) : join("expected a time in a string, got ", shown_json(value));
  } else {
    double number = 0;
    const bool is_quoted_number = is_string && parse_number(quoted, number) == std::errc{};
    return join("expected ", type_name<T>(), ", got ", shown_json(value),
                is_quoted_number ? ": read a number in quotes as a std::string" : "");
  }
}

}  // namespace sluice::inline SLUICE_ABI::detail
