#pragma once
#include <sluice/tensor/codec.hpp>
#include <sluice/tensor/input.hpp>
#include <sluice/tensor/sparse/sparse_tensor.hpp>

#include <iosfwd>

// Tensors and records as text.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// Above this many values, only the ends of each axis are printed.
inline constexpr index_t print_limit = 1000;

template <class X>
void print(std::string& out, const X& x);

/// Calls `item(i)` for the positions that are shown, with separators between.
template <class Item>
void print_list(std::string& out, index_t count, bool abridged, const Item& item) {
  constexpr index_t edge = 3;
  for (index_t i = 0; i < count; ++i) {
    out += i == 0 ? "" : ", ";
    if (abridged && i == edge && count > 2 * edge) {
      out += "..., ";
      i = count - edge;
    }
    item(i);
  }
}

template <class T>
void print_values(std::string& out, const T* values, std::span<const index_t> all, bool abridged) {
  if (all.empty()) return print(out, *values);
  const index_t stride = checked_size("print", all.subspan(1));
  out += '[';
  print_list(out, all[0], abridged || all[0] > print_limit,
             [&](index_t i) { print_values(out, values + (i * stride), all.subspan(1), abridged); });
  out += ']';
}

template <structure X, std::size_t... I>
void print_members(std::string& out, const X& x, std::index_sequence<I...>) {
  out += tuple_like<X> ? '(' : '{';
  ((out += join(I == 0 ? "" : ", ", tuple_like<X> ? "" : join(member_label<I, X>(), ": ")), print(out, member<I>(x))),
   ...);
  out += tuple_like<X> ? ')' : '}';
}

template <sparse X>
void print_entries(std::string& out, const X& x) {
  out += join("sparse", x.dense_shape(), '{');
  print_list(out, x.nnz(), x.nnz() > print_limit, [&](index_t entry) {
    out += join(std::span(x.indices().data() + (to_size(entry) * X::rank), X::rank), ": ");
    print(out, x.values()[entry]);
  });
  out += '}';
}

template <class X>
void print(std::string& out, const X& x) {
  if constexpr (structure<X>) {
    print_members(out, x, members_of<X>{});
  } else if constexpr (text<X>) {
    out += join('"', x, '"');
  } else if constexpr (std::same_as<X, bool> || std::floating_point<X>) {
    out += join(x);
  } else if constexpr (std::integral<X>) {
    out += join(+x);
  } else if constexpr (number<X>) {
    out += join(static_cast<float>(x));
  } else if constexpr (time_value<X>) {
    out += time_text(x);
  } else if constexpr (sparse<X>) {
    print_entries(out, x);
  } else if constexpr (untyped<X>) {
    visit_dtype(x.dtype(), [&]<class T>(std::type_identity<T>) {
      print_values(out, any_access::values<const T>(x), x.shape(), x.size() > print_limit);
    });
  } else if constexpr (typed_input<X>) {
    const auto values = readable(x);
    if constexpr (input_shape<X>::has_names) out += join(type_name<input_value<X>>(), values.shape(), ' ');
    print_values(out, values.data(), values.shape().extents(), values.size() > print_limit);
  } else if constexpr (std::same_as<X, tensor_map>) {
    out += '{';
    for (const auto& [name, value] : x) {
      out += join(out.back() == '{' ? "" : ", ", name, ": ");
      print(out, value);
    }
    out += '}';
  } else if constexpr (instance_of<X, std::optional>) {
    x ? print(out, *x) : void(out += "missing");
  } else {
    out += type_name<X>();
  }
}

}  // namespace detail

/// An element on one line, such as `{x: [[1, 2], [3, 4]], y: "a"}`. Floats take the fewest digits that
/// tell them apart, whatever the locale, and a large tensor shows only the ends of its axes. One with named axes
/// begins with its type and shape.
template <class Element>
[[nodiscard]] std::string to_string(const Element& element) {
  std::string out;
  detail::print(out, element);
  return out;
}

namespace detail {

template <class Traits, class X>
  requires dense<X> || untyped<X> || sparse<X> || record_like<X>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const X& x) {
  return out << sluice::to_string(x);
}

}  // namespace detail

using detail::operator<<;

template <class Traits, index_t... Extents>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const shape<Extents...>& shown) {
  return out << detail::join(shown);
}

}  // namespace sluice::inline SLUICE_ABI
