#pragma once
#include <sluice/tensor.hpp>

// The boundary for keys: whatever they come as, a table sees a flat span, and the result takes their shape.
namespace sluice::inline SLUICE_ABI::detail {

template <class Key, class X>
concept single_key =
    (scalar<X> && (scalar_of<X, Key> || (text<X> && text<Key>))) || (!tensor_like<X> && std::same_as<plain<X>, Key>);

template <class Key, class T>
using key_type_check = check<std::same_as<T, Key> || (text<T> && text<Key>), diagnostic::element_types_differ<T, Key>>;

template <class Key, class X>
consteval auto find_keys_fault() {
  if constexpr (single_key<Key, X>) {
    return type<void>;
  } else if constexpr (sparse<X>) {
    return type<key_type_check<Key, value_of<X>>>;
  } else if constexpr (typed_input<X>) {
    return type<key_type_check<Key, input_value<X>>>;
  } else {
    return type<check<tensor_like<X> && has_dtype<Key>, diagnostic::element_types_differ<X, Key>>>;
  }
}

template <class Key, class X>
using keys_check = typename decltype(find_keys_fault<Key, plain<X>>())::type;

/// Text, or nested ranges of text, that stays where it is while it is read.
template <class X>
consteval bool has_stable_text() {
  if constexpr (text<X>) {
    return std::is_lvalue_reference_v<X> || !std::same_as<plain<X>, std::string>;
  } else if constexpr (std::ranges::range<X&> && !dense<X>) {
    using item = std::ranges::range_reference_t<X&>;
    return (text<item> || std::is_lvalue_reference_v<item>) && has_stable_text<item>();
  } else {
    return false;
  }
}

/// Calls `use(span, shape)` with the keys. Strings of any kind are not copied.
template <class Key, class X, class Use>
SLUICE_INLINE auto with_keys(const char* operation, X& keys, const Use& use) {
  if constexpr (single_key<Key, X> && text<Key>) {
    const std::string_view key = keys;
    return use(std::span(&key, 1), shape<>{});
  } else if constexpr (single_key<Key, X> && scalar<X>) {
    const Key key = scalar_as<Key>(operation, keys);
    return use(std::span(&key, 1), shape<>{});
  } else if constexpr (single_key<Key, X>) {
    return use(std::span<const Key>(&keys, 1), shape<>{});
  } else if constexpr (!typed_input<X>) {
    const any_tensor all = readable(keys);
    if (all.dtype() != dtype_of<Key>)
      fail(operation, ": expected keys of ", name_of(dtype_of<Key>), ", got ", describe(all));
    return use(std::span(any_access::values<const Key>(all), to_size(all.size())), all.shape());
  } else if constexpr (instance_of<X, std::variant>) {
    return std::visit(
        [&](auto& held) {
          return with_keys<Key>(operation, held, [&](auto all, const auto& found) {
            return use(all, input_shape<X>(unchecked{}, found.extents()));
          });
        },
        keys);
  } else if constexpr (input_shape<X>::rank == 1 && requires {
                         requires std::ranges::contiguous_range<X&> && text<std::ranges::range_value_t<X&>>;
                       }) {
    return use(
        std::span<const std::ranges::range_value_t<X&>>(std::ranges::data(keys), to_size(std::ranges::ssize(keys))),
        measure(keys));
  } else if constexpr (has_stable_text<X&>()) {
    const auto views = tensor_access::allocate<std::string_view>(measure(keys), scratch());
    copy_values(keys, views.shape(), views.data());
    return use(std::span<const std::string_view>(views.data(), to_size(views.size())), views.shape());
  } else {
    const auto all = readable(keys);
    return use(std::span(all.data(), to_size(all.size())), all.shape());
  }
}

/// The result of `fill(T*)` in the keys' shape followed by a value's: a scalar, a tensor or an `any_tensor`.
template <class T, class Shape, class ValueShape, class Fill>
SLUICE_INLINE auto make_values(const Shape& shape, const ValueShape& each, const Fill& fill) {
  if constexpr (std::ranges::range<Shape>) {
    std::vector<index_t> all(shape.begin(), shape.end());
    if constexpr (ValueShape::rank > 0) all.push_back(each.size());
    any_tensor made = any_access::allocate(dtype_of<T>, all, scratch());
    fill(any_access::values<T>(made));
    return made;
  } else if constexpr (ValueShape::rank > 0) {
    using joined = shape_with<followed_by(Shape::axes, ValueShape::axes)>;
    return make_values<T>(joined(unchecked{}, followed_by(shape.extents(), each.extents())), sluice::shape<>{}, fill);
  } else if constexpr (Shape::rank == 0) {
    T value{};
    fill(&value);
    return value;
  } else {
    auto made = tensor_access::allocate<T>(shape, scratch());
    fill(made.data());
    return made;
  }
}

/// Gives a table `lookup` and the call operator. It provides `fill_values(keys, out)` and `value_shape()`.
template <class Table, class Key, class T>
class looks_up {
public:
  /// The keys' values, in their shape. Keys are a scalar, anything tensor-like, or a sparse tensor, whose
  /// indices are kept.
  template <class Keys = tensor<Key, dyn>>
    requires passes<keys_check<Key, Keys>>
  [[nodiscard]] auto lookup(Keys&& keys) const {
    const auto& table = static_cast<const Table&>(*this);
    if constexpr (sparse<Keys>) {
      return with_values(keys, lookup(keys.values()));
    } else {
      return with_keys<Key>("lookup", keys, [&](auto all, const auto& shape) {
        return make_values<T>(shape, table.value_shape(), [&](T* out) { table.fill_values(all, out); });
      });
    }
  }
  template <class Keys>
    requires(!passes<keys_check<Key, Keys>>)
  [[nodiscard]] auto lookup(Keys&&) const -> mistake<keys_check<Key, Keys>>;

  /// `lookup`, so that a table can be given to `map`.
  template <class Keys>
  [[nodiscard]] auto operator()(const Keys& keys) const -> decltype(lookup(keys)) {
    return lookup(keys);
  }

private:
  friend Table;
  looks_up() = default;
};

}  // namespace sluice::inline SLUICE_ABI::detail
