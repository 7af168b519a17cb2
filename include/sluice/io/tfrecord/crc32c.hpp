#pragma once
#include <sluice/core/bytes.hpp>

#include <array>
#include <bit>

// The checksum that guards each TFRecord.
namespace sluice::inline SLUICE_ABI::detail {

constexpr std::uint32_t crc32c_after_zero_bits(std::uint32_t crc, std::size_t bits) {
  for (; bits > 0; --bits) crc = (crc >> 1U) ^ ((crc & 1U) * 0x82F63B78U);
  return crc;
}

template <std::size_t = 0>  // A template, so that only its users compute the table.
std::uint32_t portable_crc32c(std::string_view bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> made{};
    for (std::uint32_t byte = 0; byte < made.size(); ++byte) made[byte] = crc32c_after_zero_bits(byte, 8);
    return made;
  }();
  std::uint32_t crc = ~0U;
  for (const char c : bytes) crc = table[(crc ^ static_cast<unsigned char>(c)) & 0xFFU] ^ (crc >> 8U);
  return ~crc;
}

#ifdef __x86_64__
/// What a checksum becomes over so many zero bytes. That is linear, so each of its own bytes has a table.
template <std::size_t Zeros>
std::uint64_t crc32c_after_zeros(std::uint64_t crc) {
  static constexpr auto tables = [] {
    std::array<std::array<std::uint32_t, 256>, 4> made{};
    for (std::uint32_t bit = 0; bit < 32; ++bit) {
      const std::uint32_t moved = crc32c_after_zero_bits(1U << bit, 8 * Zeros);
      const std::uint32_t first = 1U << (bit % 8);
      for (std::uint32_t lower = 0; lower < first; ++lower) made[bit / 8][first + lower] = made[bit / 8][lower] ^ moved;
    }
    return made;
  }();
  return tables[0][crc & 0xFFU] ^ tables[1][(crc >> 8U) & 0xFFU] ^ tables[2][(crc >> 16U) & 0xFFU] ^
         tables[3][(crc >> 24U) & 0xFFU];
}

/// The instruction takes three cycles and can start on each, so three stripes go side by side.
template <std::size_t Stripe = 128>
[[gnu::target("sse4.2")]] std::uint32_t hardware_crc32c(std::string_view bytes) {
  std::uint64_t wide = ~0U;
  std::size_t at = 0;
  for (; at + (3 * Stripe) <= bytes.size(); at += 3 * Stripe) {
    std::uint64_t second = 0;
    std::uint64_t third = 0;
#pragma GCC unroll 16
    for (std::size_t word = 0; word < Stripe; word += 8) {
      wide = __builtin_ia32_crc32di(wide, load_little<std::uint64_t>(&bytes[at + word]));
      second = __builtin_ia32_crc32di(second, load_little<std::uint64_t>(&bytes[at + Stripe + word]));
      third = __builtin_ia32_crc32di(third, load_little<std::uint64_t>(&bytes[at + (2 * Stripe) + word]));
    }
    wide = crc32c_after_zeros<Stripe>(crc32c_after_zeros<Stripe>(wide) ^ second) ^ third;
  }
  for (; at + 8 <= bytes.size(); at += 8) wide = __builtin_ia32_crc32di(wide, load_little<std::uint64_t>(&bytes[at]));
  auto crc = static_cast<std::uint32_t>(wide);
  for (; at < bytes.size(); ++at) crc = __builtin_ia32_crc32qi(crc, static_cast<unsigned char>(bytes[at]));
  return ~crc;
}
#endif

/// CRC-32C as TFRecord stores it: turned and offset, so that a checksum of checksums stays sound.
template <std::size_t Stripe = 128>
std::uint32_t masked_crc32c(std::string_view bytes) {
#ifdef __x86_64__
  const std::uint32_t crc =
      __builtin_cpu_supports("sse4.2") ? hardware_crc32c<Stripe>(bytes) : portable_crc32c<Stripe>(bytes);
#else
  const std::uint32_t crc = portable_crc32c<Stripe>(bytes);
#endif
  return std::rotr(crc, 15) + 0xA282EAD8U;
}

}  // namespace sluice::inline SLUICE_ABI::detail
