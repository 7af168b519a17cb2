#pragma once
#include <sluice/tensor/sparse/sparse_tensor.hpp>

#include <map>

// How tensors are named and saved.
namespace sluice::inline SLUICE_ABI {

/// Tensors under names that are known only at run time.
using tensor_map = std::map<std::string, any_tensor>;

namespace detail {

template <class T>
concept raw_bytes = number<T> && !std::same_as<T, bool>;

template <class T>
void write_array(state_writer& out, const T* values, index_t count) {
  if constexpr (raw_bytes<T>) {
    write_raw(out, bytes_of(values, to_size(count)));
  } else {
    for (index_t i = 0; i < count; ++i) out.write(values[i]);
  }
}

template <class T>
void read_array(state_reader& in, T* values, index_t count) {
  if constexpr (raw_bytes<T>) {
    (void)read_raw(in, to_size(count) * sizeof(T)).copy(reinterpret_cast<char*>(values), std::string_view::npos);
  } else {
    for (index_t i = 0; i < count; ++i) in.read(values[i]);
  }
}

/// Each value takes at least a byte, so the bytes that are left bound what is allocated.
SLUICE_ON_DEMAND
void read_extents(state_reader& in, std::span<index_t> all) {
  for (index_t& extent : all) extent = read_at_most(in, max_index);
  expect_state(checked_size("restore", all) <= std::ssize(state_access::bytes(in)));
}
SLUICE_PRECOMPILE(read_extents);

template <encodable T, index_t... Extents>
struct codec<tensor<T, Extents...>> {
  using value = std::remove_const_t<T>;

  static std::string name() { return join(type_name<value>(), shape_text(shape<Extents...>::static_extents)); }
  static std::string name_with_axes() { return join(type_name<value>(), axes_text(shape<Extents...>::axes)); }
  static void write(state_writer& out, const tensor_view<const value, Extents...>& x) {
    for (const index_t extent : x.shape().extents()) write_count(out, extent);
    write_array(out, x.data(), x.size());
  }
  static tensor<T, Extents...> read(state_reader& in) {
    extents<sizeof...(Extents)> all{};
    read_extents(in, all);
    expect_state(trailing_axes_agree(shape<Extents...>::static_extents, all));
    auto x = tensor_access::allocate<value>(shape<Extents...>(unchecked{}, all));
    read_array(in, x.data(), x.size());
    return x;
  }
};

template <encodable T, std::size_t Rank>
struct codec<sparse_tensor<T, Rank>> {
  static std::string name() { return join("sparse<", type_name<T>(), ", ", Rank, '>'); }
  static void write(state_writer& out, const sparse_tensor<T, Rank>& x) {
    out.write(x.indices(), x.values());
    for (const index_t extent : x.dense_shape()) write_count(out, extent);
  }
  static sparse_tensor<T, Rank> read(state_reader& in) {
    auto indices = in.read<tensor<index_t, dyn, index_t{Rank}>>();
    auto values = in.read<tensor<T, dyn>>();
    extents<Rank> dense_shape{};
    for (index_t& extent : dense_shape) extent = read_at_most(in, max_index);
    return {std::move(indices), std::move(values), dense_shape};
  }
};

/// A partial specialisation, so that it is compiled only where it is used.
template <std::same_as<any_tensor> T>
struct codec<T> {
  static std::string name() { return "any_tensor"; }
  static void write(state_writer& out, const any_tensor& x) {
    write_count(out, static_cast<int>(x.dtype()));
    write_count(out, x.rank());
    for (const index_t extent : x.shape()) write_count(out, extent);
    if (x.dtype() == dtype::string) return write_array(out, any_access::values<const std::string>(x), x.size());
    write_raw(out, any_access::bytes(x));
  }
  static any_tensor read(state_reader& in) {
    const auto type = static_cast<dtype>(read_at_most(in, dtype_count - 1));
    extents<any_tensor::max_rank> room{};
    const std::span all(room.data(), to_size(read_at_most(in, any_tensor::max_rank)));
    read_extents(in, all);
    any_tensor x = any_access::allocate(type, all);
    if (type == dtype::string) {
      read_array(in, any_access::values<std::string>(x), x.size());
    } else if (type == dtype::boolean) {
      read_array(in, any_access::values<bool>(x), x.size());
    } else {
      read_array(in, any_access::values<char>(x), std::ssize(any_access::bytes(x)));
    }
    return x;
  }
};

template <encodable T>
struct codec<std::map<std::string, T>> {
  static std::string name() { return join("map<", type_name<T>(), '>'); }
  static void write(state_writer& out, const std::map<std::string, T>& all) {
    write_count(out, all.size());
    for (const auto& [key, value] : all) out.write(key, value);
  }
  static std::map<std::string, T> read(state_reader& in) {
    std::map<std::string, T> all;
    for (std::size_t left = read_length(in); left > 0; --left) all.insert(in.read<std::pair<std::string, T>>());
    return all;
  }
};

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
