#pragma once
#include <sluice/core/attributes.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

// Numbers as they are stored in files.
namespace sluice::inline SLUICE_ABI::detail {

static_assert(std::endian::native == std::endian::little, "sluice needs a little-endian machine");

template <class T>
[[nodiscard]] SLUICE_INLINE T load_little(const char* bytes) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes, sizeof value);
  return value;
}

template <class T>
[[nodiscard]] SLUICE_INLINE T swap_bytes(T value) {
  auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
  for (std::size_t i = 0; i < sizeof(T) / 2; ++i) std::swap(bytes[i], bytes[sizeof(T) - 1 - i]);
  return load_little<T>(bytes.data());
}

/// An unsigned number of up to `size` bytes at `offset`. Bytes past the end count as none.
[[nodiscard]] inline std::size_t number_at(std::string_view bytes, std::size_t offset, std::size_t size,
                                           bool big_endian = true) {
  const std::string_view digits = offset < bytes.size() ? bytes.substr(offset, size) : "";
  std::size_t value = 0;
  for (std::size_t i = 0; i < digits.size(); ++i)
    value = value << 8U | static_cast<unsigned char>(digits[big_endian ? i : digits.size() - 1 - i]);
  return value;
}

template <class T>
[[nodiscard]] std::string_view bytes_of(const T* values, std::size_t count) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

template <class T>
void append_little(std::string& out, T value) {
  out += bytes_of(&value, 1);
}

/// Seven bits a byte, lowest first.
SLUICE_ON_DEMAND
inline void append_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) out += static_cast<char>(value | 0x80U);
  out += static_cast<char>(value);
}

}  // namespace sluice::inline SLUICE_ABI::detail
