#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace test {

/// A JSON value. Numbers stay text until asked for, so integers keep all 64 bits.
/// Asking for what is not there throws `std::runtime_error`.
struct json {
  enum class kind : std::uint8_t { null, boolean, number, string, array, object };

  static json parse(std::string_view text);

  [[nodiscard]] bool is_null() const { return type == kind::null; }
  [[nodiscard]] bool is_string() const { return type == kind::string; }
  [[nodiscard]] bool is_array() const { return type == kind::array; }
  [[nodiscard]] bool is_object() const { return type == kind::object; }
  [[nodiscard]] bool has(std::string_view key) const;
  const json& operator[](std::string_view key) const;
  const json& operator[](std::size_t i) const { return items.at(i); }
  [[nodiscard]] std::size_t size() const { return items.size(); }
  [[nodiscard]] auto begin() const { return items.begin(); }
  [[nodiscard]] auto end() const { return items.end(); }

  [[nodiscard]] std::int64_t integer() const;
  /// Also takes the strings "nan", "inf" and "-inf".
  [[nodiscard]] double real() const;
  [[nodiscard]] bool flag() const { return text == "true" || (text != "false" && integer() != 0); }

  template <class T>
  [[nodiscard]] T as() const {
    if constexpr (std::is_same_v<T, std::string>) {
      return text;
    } else if constexpr (std::is_same_v<T, bool>) {
      return flag();
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(integer());
    } else {
      return static_cast<T>(real());
    }
  }
  /// Every scalar, at any depth.
  template <class T = std::int64_t>
  [[nodiscard]] std::vector<T> flat() const {
    if (!is_array()) return {as<T>()};
    std::vector<T> all;
    for (const json& item : items) {
      const std::vector<T> values = item.flat<T>();
      all.insert(all.end(), values.begin(), values.end());
    }
    return all;
  }

  kind type = kind::null;
  std::string text;
  std::vector<json> items;
  /// An object's, one for each item.
  std::vector<std::string> keys;
};

}  // namespace test
