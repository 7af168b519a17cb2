#pragma once
#include <sluice/io/text/number.hpp>

#include <simdjson.h>

#include <cmath>

// A parsed JSON value: how it is shown, found by a pointer, and converted.
namespace sluice::detail {

using json_value = simdjson::dom::element;

SLUICE_COLD inline std::string shown_json(json_value value) {
  if (value.is_array()) return "an array";
  if (value.is_object()) return "an object";
  return value.is_string() ? excerpt(value.get_string().value_unsafe()) : simdjson::minify(value);
}

/// The keys or array positions that lead to a value: those of a JSON pointer, or else the name as one key.
inline std::vector<std::string> json_path(const char* operation, std::string_view name) {
  if (!name.starts_with('/')) return {std::string(name)};
  std::vector<std::string> steps;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name[at] == '/') {
      steps.emplace_back();
    } else if (name[at] != '~') {
      steps.back() += name[at];
    } else {
      if (!name.substr(at).starts_with("~0") && !name.substr(at).starts_with("~1"))
        fail(operation, ": in the pointer ", name, ", expected ~0 for a tilde and ~1 for a slash");
      steps.back() += name[++at] == '0' ? '~' : '/';
    }
  }
  return steps;
}

/// False if the value is of another kind, or `T` cannot hold it. A whole number may be written as `3.0`, as pandas
/// writes a column that has gaps.
template <class T>
SLUICE_INLINE bool convert_json(json_value value, T& out) {
  if constexpr (text<T>) {
    if (value.is_string()) out = value.get_string().value_unsafe();
    return value.is_string();
  } else if constexpr (std::floating_point<T>) {
    double real = 0;
    if (value.get(real) != simdjson::SUCCESS) return false;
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

}  // namespace sluice::detail
