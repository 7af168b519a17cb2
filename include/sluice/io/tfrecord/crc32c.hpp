#pragma once
#include <sluice/core/bytes.hpp>

#include <array>
#include <bit>

// The checksum that guards each TFRecord.
namespace sluice::detail {

template <int = 0>  // A template, so that only its users compute the table.
std::uint32_t portable_crc32c(std::string_view bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> made{};
    for (std::uint32_t byte = 0; byte < made.size(); ++byte) {
      made[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) made[byte] = (made[byte] >> 1U) ^ ((made[byte] & 1U) * 0x82F63B78U);
    }
    return made;
  }();
  std::uint32_t crc = ~0U;
  for (const char c : bytes) crc = table[(crc ^ static_cast<unsigned char>(c)) & 0xFFU] ^ (crc >> 8U);
  return ~crc;
}

#ifdef __x86_64__
[[gnu::target("sse4.2")]] inline std::uint32_t hardware_crc32c(std::string_view bytes) {
  std::uint64_t wide = ~0U;
  std::size_t at = 0;
#pragma GCC unroll 4
  for (; at + 8 <= bytes.size(); at += 8) wide = __builtin_ia32_crc32di(wide, load_little<std::uint64_t>(&bytes[at]));
  auto crc = static_cast<std::uint32_t>(wide);
  for (; at < bytes.size(); ++at) crc = __builtin_ia32_crc32qi(crc, static_cast<unsigned char>(bytes[at]));
  return ~crc;
}
#endif

/// CRC-32C as TFRecord stores it: turned and offset, so that a checksum of checksums stays sound.
template <int Portable = 0>
std::uint32_t masked_crc32c(std::string_view bytes) {
#ifdef __x86_64__
  const std::uint32_t crc =
      __builtin_cpu_supports("sse4.2") ? hardware_crc32c(bytes) : portable_crc32c<Portable>(bytes);
#else
  const std::uint32_t crc = portable_crc32c<Portable>(bytes);
#endif
  return std::rotr(crc, 15) + 0xA282EAD8U;
}

}  // namespace sluice::detail
