#pragma once
#include <sluice/core/bytes.hpp>

#include <bit>
#include <cstdint>
#include <string_view>
#include <utility>

// Hashes that stay the same on every machine and in every release.
namespace sluice::inline SLUICE_ABI {
namespace detail::farmhash {

using u64 = std::uint64_t;

inline constexpr u64 k0 = 0xc3a5c85c97cb3127;
inline constexpr u64 k1 = 0xb492b66fbe98f273;
inline constexpr u64 k2 = 0x9ae16a3b2f90404f;

inline u64 word(const char* s) { return load_little<u64>(s); }
inline u64 half_word(const char* s) { return load_little<std::uint32_t>(s); }
inline u64 byte(const char* s) { return static_cast<unsigned char>(*s); }
constexpr u64 shift_mix(u64 x) { return x ^ (x >> 47U); }
constexpr u64 mix(u64 u, u64 v, u64 m) { return shift_mix((v ^ shift_mix((u ^ v) * m)) * m) * m; }

inline u64 up_to_16(const char* s, u64 n) {
  const u64 m = k2 + (2 * n);
  if (n >= 8) {
    const u64 a = word(s) + k2;
    const u64 b = word(s + n - 8);
    return mix((std::rotr(b, 37) * m) + a, (std::rotr(a, 25) + b) * m, m);
  }
  if (n >= 4) return mix(n + (8 * half_word(s)), half_word(s + n - 4), m);
  if (n == 0) return k2;
  return shift_mix(((byte(s) + (256 * byte(s + (n / 2)))) * k2) ^ ((n + (4 * byte(s + n - 1))) * k0)) * k2;
}

inline u64 up_to_64(const char* s, u64 n) {
  const u64 m = k2 + (2 * n);
  const u64 a = word(s) * (n <= 32 ? k1 : k2);
  const u64 b = word(s + 8);
  const u64 c = word(s + n - 8) * m;
  const u64 y = std::rotr(a + b, 43) + std::rotr(c, 30) + (word(s + n - 16) * k2);
  const u64 z = mix(y, a + std::rotr(b + k2, 18) + c, m);
  if (n <= 32) return z;
  const u64 e = word(s + 16) * m;
  const u64 f = word(s + 24);
  const u64 g = (y + word(s + n - 32)) * m;
  return mix(std::rotr(e + f, 43) + std::rotr(g, 30) + ((z + word(s + n - 24)) * m), e + std::rotr(f + a, 18) + g, m);
}

struct long_state {
  u64 x;
  u64 y = (81 * k1) + 113;
  u64 z = shift_mix((y * k2) + 113) * k2;
  std::pair<u64, u64> v{};
  std::pair<u64, u64> w{};

  SLUICE_INLINE static std::pair<u64, u64> absorb_32(const char* s, u64 a, u64 b) {
    const u64 t = a + word(s);
    const u64 u = t + word(s + 8) + word(s + 16);
    return {u + word(s + 24), std::rotr(b + t + word(s + 24), 21) + std::rotr(u, 44) + t};
  }
  SLUICE_INLINE void absorb_64(const char* s, u64 k, u64 c) {
    x = (std::rotr(x + y + v.first + word(s + 8), 37) * k) ^ (c * w.second);
    y = (std::rotr(y + v.second + word(s + 48), 42) * k) + (c * v.first) + word(s + 40);
    z = std::rotr(z + w.first, 33) * k;
    v = absorb_32(s, v.second * k, x + w.first);
    w = absorb_32(s + 32, z + w.second, y + word(s + 16));
    std::swap(x, z);
  }
};

inline u64 above_64(const char* s, u64 n) {
  long_state h{.x = (81 * k2) + word(s)};
  for (u64 j = 0; j < (n - 1) / 64; ++j) h.absorb_64(s + (64 * j), k1, 1);
  const u64 m = k1 + (2 * (h.z % 256));
  h.w.first += (n - 1) % 64;
  h.v.first += h.w.first;
  h.w.first += h.v.first;
  h.absorb_64(s + n - 64, m, 9);
  return mix(mix(h.v.first, h.w.first, m) + (shift_mix(h.y) * k0) + h.z, mix(h.v.second, h.w.second, m) + h.x, m);
}

}  // namespace detail::farmhash

/// FarmHash's Fingerprint64, the hash behind TensorFlow's buckets. It is the same on every machine.
[[nodiscard]] inline std::uint64_t fingerprint64(std::string_view bytes) {
  if (bytes.size() <= 16) return detail::farmhash::up_to_16(bytes.data(), bytes.size());
  if (bytes.size() <= 64) return detail::farmhash::up_to_64(bytes.data(), bytes.size());
  return detail::farmhash::above_64(bytes.data(), bytes.size());
}

namespace detail {

__extension__ using uint128 = unsigned __int128;

SLUICE_INLINE std::uint64_t folded_product(std::uint64_t a, std::uint64_t b) {
  const uint128 product = uint128{a} * b;
  return static_cast<std::uint64_t>(product >> 64U) ^ static_cast<std::uint64_t>(product);
}

/// For placing a key in a table; nothing that is saved depends on it. Two rounds, since one leaves patterns in strided
/// keys.
SLUICE_INLINE std::uint64_t hash_word(std::uint64_t word) {
  return folded_product(word ^ farmhash::k0, farmhash::k1) * farmhash::k2;
}

constexpr std::uint64_t combine_hashes(std::uint64_t a, std::uint64_t b) {
  return farmhash::mix(a + farmhash::k0, b, farmhash::k2);
}

/// Calls `visit(first, count)` on all of [0, total), or if that is more than `limit`, on evenly spaced
/// stretches that add up to `limit` and include both ends.
template <class Visit>
void sample_evenly(std::size_t total, std::size_t limit, const Visit& visit) {
  constexpr std::size_t stretches = 1024;
  if (total <= limit) return visit(std::size_t{0}, total);
  const std::size_t length = limit / stretches;
  for (std::size_t i = 0; i + 1 < stretches; ++i) visit(i * (total / stretches), length);
  visit(total - length, length);
}

/// A source may be larger than memory, so its digest reads at most this much of it.
inline constexpr std::size_t digest_limit = std::size_t{256} << 20U;

[[nodiscard]] inline std::uint64_t digest_bytes(std::string_view bytes, std::size_t limit = digest_limit) {
  std::uint64_t digest = bytes.size();
  sample_evenly(bytes.size(), limit, [&](std::size_t first, std::size_t count) {
    digest = combine_hashes(digest, fingerprint64(bytes.substr(first, count)));
  });
  return digest;
}

}  // namespace detail
}  // namespace sluice::inline SLUICE_ABI
