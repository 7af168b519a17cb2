#pragma once
#include <sluice/lookup/hash_table.hpp>

// Fills a table from tensors of keys and values.
namespace sluice::inline SLUICE_ABI {
namespace detail {

template <class Keys, class Values>
using pairing_check = std::conditional_t<typed_input<Keys> && typed_input<Values>,
                                         same_shape_check<input_shape<Keys>, input_shape<Values>>, void>;

template <class X, class T>
using holding_check = std::conditional_t<typed_input<X>, same_type_check<input_value<X>, T>, void>;

/// As `to_tensor` keeps it, read-only.
template <class X>
using kept_input = std::conditional_t<typed_input<X>, tensor_of<const input_value<X>, input_shape<X>>, any_tensor>;

template <class X>
constexpr auto data_type_of([[maybe_unused]] const X& x) {
  if constexpr (untyped<X>) {
    return x.dtype();
  } else if constexpr (has_dtype<value_of<X>>) {
    return dtype_of<value_of<X>>;
  } else {
    return std::monostate{};
  }
}

template <class T, class X>
std::span<const T> flat_values(const std::string& where, const char* what, const X& x) {
  if constexpr (untyped<X>) {
    if (x.dtype() != dtype_of<T>) fail(where, "expected ", what, " of ", name_of(dtype_of<T>), ", got ", describe(x));
  }
  return {static_cast<const T*>(x.data()), to_size(x.size())};
}

template <class X>
bool same_contents(const X& a, const X& b) {
  if constexpr (untyped<X>) {
    return a.dtype() == b.dtype() && std::ranges::equal(a.shape(), b.shape()) &&
           visit_dtype(a.dtype(), [&]<class T>(std::type_identity<T>) {
             return std::ranges::equal(flat_values<T>("", "", a), flat_values<T>("", "", b));
           });
  } else {
    return a.shape() == b.shape() && std::ranges::equal(a, b);
  }
}

}  // namespace detail

/// Fills a table from keys and values of one shape, which is read flat. A key may repeat with an equal value.
template <class Keys, class Values>
class lookup_table_tensor_initializer {
  template <class Key, class Value>
  using table_check = detail::check_all<detail::holding_check<Keys, Key>, detail::holding_check<Values, Value>>;

public:
  template <tensor_like K, tensor_like V>
    requires detail::passes<detail::pairing_check<K, V>>
  lookup_table_tensor_initializer(K&& keys, V&& values)
      : keys_(to_tensor(std::forward<K>(keys))), values_(to_tensor(std::forward<V>(values))) {
    const auto a = detail::extents_of(keys_.shape());
    const auto b = detail::extents_of(values_.shape());
    if (!std::equal(a.begin(), a.end(), b.begin(), b.end())) {
      detail::fail("lookup_table_tensor_initializer: the keys' shape ", a, " and the values' shape ", b, " differ");
    }
  }
  template <tensor_like K, tensor_like V>
    requires(!detail::passes<detail::pairing_check<K, V>>)
  lookup_table_tensor_initializer(K&&, V&&, detail::pairing_check<K, V> = {});

  [[nodiscard]] const Keys& keys() const { return keys_; }
  [[nodiscard]] const Values& values() const { return values_; }
  [[nodiscard]] constexpr auto keys_data_type() const { return detail::data_type_of(keys_); }
  [[nodiscard]] constexpr auto values_data_type() const { return detail::data_type_of(values_); }

  /// If the table already holds these entries, nothing happens; other entries throw `failed_precondition`.
  /// `name` begins the message of any error.
  template <class Key, class Value>
    requires detail::passes<table_check<Key, Value>>
  void initialize(const hash_table<Key, Value>& table,
                  std::string_view name = "lookup_table_tensor_initializer") const {
    const std::string where = detail::join(name, ": ");
    detail::fill_table(
        table, where, detail::flat_values<Key>(where, "keys", keys_),
        detail::flat_values<Value>(where, "values", values_),
        [](std::size_t earlier, std::size_t later) { return detail::join("at positions ", earlier, " and ", later); });
  }
  template <class Key, class Value>
    requires(!detail::passes<table_check<Key, Value>>)
  [[nodiscard]] auto initialize(const hash_table<Key, Value>&, std::string_view = "") const
      -> mistake<table_check<Key, Value>>;

  /// Equal keys and values, in the same order and shape.
  friend bool operator==(const lookup_table_tensor_initializer& a, const lookup_table_tensor_initializer& b) {
    return detail::same_contents(a.keys_, b.keys_) && detail::same_contents(a.values_, b.values_);
  }
  /// Such as `lookup_table_tensor_initializer(["a", "b"], [0, 1])`.
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const lookup_table_tensor_initializer& shown) {
    return out << "lookup_table_tensor_initializer" + sluice::to_string(std::tuple(shown.keys_, shown.values_));
  }

private:
  Keys keys_;
  Values values_;
};

template <tensor_like K, tensor_like V>
lookup_table_tensor_initializer(K&&, V&&)
    -> lookup_table_tensor_initializer<detail::kept_input<K>, detail::kept_input<V>>;

}  // namespace sluice::inline SLUICE_ABI
