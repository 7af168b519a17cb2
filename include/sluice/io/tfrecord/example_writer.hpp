#pragma once
#include <sluice/io/tfrecord/example_wire.hpp>
#include <sluice/tensor/codec.hpp>
#include <sluice/tensor/input.hpp>

// Writes `tf.train.Example` in the wire format of protocol buffers.
namespace sluice::inline SLUICE_ABI {
namespace detail {

inline void write_field(std::string& out, unsigned number, std::string_view bytes) {
  append_varint(out, (number << 3U) | wire_reader::bytes_type);
  append_varint(out, bytes.size());
  out += bytes;
}

inline std::string as_field(unsigned number, std::string_view bytes) {
  std::string out;
  write_field(out, number, bytes);
  return out;
}

template <class T>
std::string feature_message(std::span<const T> values) {
  std::string list;
  for (const T& value : values) {
    if constexpr (text<T>) {
      write_field(list, 1, value);
    } else if constexpr (std::integral<T>) {
      append_varint(list,
                    static_cast<std::uint64_t>(value));  // NOLINT(bugprone-signed-char-misuse): int8 is a number here
    } else {
      append_little(list, static_cast<float>(value));
    }
  }
  return as_field(static_cast<unsigned>(list_kind_for<T>), text<T> || values.empty() ? list : as_field(1, list));
}

template <class X>
void write_feature(std::string& features, std::string_view key, const X& x) {
  if constexpr (instance_of<X, std::optional>) {
    if (x) write_feature(features, key, *x);
  } else {
    const auto write = [&]<class T>(const T* values, index_t count) {
      if constexpr (std::same_as<T, double>) {
        fail("serialize_example: \"", key,
             "\" is float64, which an Example cannot hold: cast it to float, or use to_bytes");
      } else {
        write_field(features, 1, as_field(1, key) + as_field(2, feature_message(std::span(values, to_size(count)))));
      }
    };
    const auto values = readable(x);
    if constexpr (typed_input<X>) {
      write(values.data(), values.size());
    } else {
      visit_dtype(values.dtype(),
                  [&]<class T>(std::type_identity<T>) { write(any_access::values<const T>(values), values.size()); });
    }
  }
}

}  // namespace detail

/// A record, struct or `tensor_map` as a serialized `tf.train.Example`. Tensors are flattened, and an empty
/// optional is left out.
template <class Fields>
  requires detail::record_like<Fields> || detail::user_struct<Fields> || std::same_as<Fields, tensor_map>
[[nodiscard]] std::string serialize_example(const Fields& fields) {
  std::string features;
  if constexpr (std::same_as<Fields, tensor_map>) {
    for (const auto& [key, x] : fields) detail::write_feature(features, key, x);
  } else {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (detail::write_feature(features, detail::member_name<I, Fields>.view(), detail::member<I>(fields)), ...);
    }(detail::members_of<Fields>{});
  }
  return detail::as_field(1, features);
}

/// A tensor's values as little-endian bytes, which `raw_feature` reads.
template <detail::typed_input X>
  requires detail::raw_bytes<detail::input_value<X>>
[[nodiscard]] std::string to_bytes(X&& x) {
  const auto values = detail::readable(x);
  return std::string(detail::bytes_of(values.data(), detail::to_size(values.size())));
}

}  // namespace sluice::inline SLUICE_ABI
