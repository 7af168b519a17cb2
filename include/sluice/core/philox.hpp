#pragma once
#include <sluice/core/intrinsics.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

// The random generator, whose draws equal TensorFlow's.
namespace sluice::inline SLUICE_ABI {
namespace detail {

using philox_block = std::array<std::uint32_t, 4>;

inline constexpr std::uint32_t philox_multiplier_0 = 0xD2511F53;
inline constexpr std::uint32_t philox_multiplier_1 = 0xCD9E8D57;
inline constexpr std::uint32_t philox_key_step_0 = 0x9E3779B9;
inline constexpr std::uint32_t philox_key_step_1 = 0xBB67AE85;
inline constexpr int philox_rounds = 10;

constexpr std::uint32_t low_half(std::uint64_t x) { return static_cast<std::uint32_t>(x); }
constexpr std::uint32_t high_half(std::uint64_t x) { return static_cast<std::uint32_t>(x >> 32U); }
constexpr std::uint64_t from_halves(std::uint32_t low, std::uint32_t high) {
  return (std::uint64_t{high} << 32U) | low;
}

/// Block number `block` of Philox4x32-10's stream for the seeds `a` and `b`.
constexpr philox_block philox_at(std::uint64_t a, std::uint64_t b, std::uint64_t block) {
  philox_block c{low_half(block), high_half(block), low_half(b), high_half(b)};
  std::uint32_t k0 = low_half(a);
  std::uint32_t k1 = high_half(a);
#pragma GCC unroll 10
  for (int round = 0; round < philox_rounds; ++round) {
    const std::uint64_t p = std::uint64_t{philox_multiplier_0} * c[0];
    const std::uint64_t q = std::uint64_t{philox_multiplier_1} * c[2];
    c = {high_half(q) ^ c[1] ^ k0, low_half(q), high_half(p) ^ c[3] ^ k1, low_half(p)};
    k0 += philox_key_step_0;
    k1 += philox_key_step_1;
  }
  return c;
}

inline namespace SLUICE_ISA {
#ifdef __SSE2__
// NOLINTBEGIN(portability-simd-intrinsics): compilers do not find the 32x32 to 64-bit multiply
#ifdef __AVX2__
using philox_lanes = std::uint64_t __attribute__((vector_size(32)));
SLUICE_INLINE philox_lanes multiply_low_halves(philox_lanes x, std::uint32_t by) {
  return philox_lanes(_mm256_mul_epu32(__m256i(x), _mm256_set1_epi64x(by)));
}
#else
using philox_lanes = std::uint64_t __attribute__((vector_size(16)));
SLUICE_INLINE philox_lanes multiply_low_halves(philox_lanes x, std::uint32_t by) {
  return philox_lanes(_mm_mul_epu32(__m128i(x), _mm_set1_epi64x(by)));
}
#endif
// NOLINTEND(portability-simd-intrinsics)

/// Consecutive blocks, one to a lane. A word is the low half of its lane; the high half is ignored.
template <std::size_t Words>
void philox_fill(std::uint64_t a, std::uint64_t b, std::uint64_t first, std::array<std::uint32_t, Words>& out) {
  constexpr std::size_t lanes = sizeof(philox_lanes) / sizeof(std::uint64_t);
  static_assert(Words % (4 * lanes) == 0);
  philox_lanes block{};
  for (std::size_t lane = 0; lane < lanes; ++lane) block[lane] = first + lane;
  for (std::size_t word = 0; word < Words; word += 4 * lanes, block += lanes) {
    philox_lanes c0 = block;
    philox_lanes c1 = block >> 32U;
    philox_lanes c2 = philox_lanes{} + low_half(b);
    philox_lanes c3 = philox_lanes{} + high_half(b);
#pragma GCC unroll 10
    for (std::uint32_t round = 0; round < philox_rounds; ++round) {
      const philox_lanes p = multiply_low_halves(c0, philox_multiplier_0);
      const philox_lanes q = multiply_low_halves(c2, philox_multiplier_1);
      c0 = (q >> 32U) ^ c1 ^ (low_half(a) + (round * philox_key_step_0));
      c2 = (p >> 32U) ^ c3 ^ (high_half(a) + (round * philox_key_step_1));
      c1 = q;
      c3 = p;
    }
    const philox_lanes front = (c0 & 0xFFFFFFFFU) | (c1 << 32U);
    const philox_lanes back = (c2 & 0xFFFFFFFFU) | (c3 << 32U);
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const std::array<std::uint64_t, 2> words{front[lane], back[lane]};
      __builtin_memcpy(&out[word + (4 * lane)], words.data(), sizeof words);
    }
  }
}
#else
template <std::size_t Words>
void philox_fill(std::uint64_t a, std::uint64_t b, std::uint64_t first, std::array<std::uint32_t, Words>& out) {
  for (std::size_t block = 0; block < Words / 4; ++block) {
    const philox_block words = philox_at(a, b, first + block);
    for (std::size_t i = 0; i < 4; ++i) out[(4 * block) + i] = words[i];
  }
}
#endif
}  // namespace SLUICE_ISA

/// TensorFlow turns a user's seed `s` into the pair (`default_graph_seed`, `operation_seed(s)`).
inline constexpr std::uint64_t default_graph_seed = 87654321;
constexpr std::uint64_t operation_seed(std::int64_t seed) {
  constexpr std::int64_t modulus = std::numeric_limits<std::int32_t>::max();
  return static_cast<std::uint64_t>(((seed % modulus) + modulus) % modulus);
}

/// TensorFlow's uniform float in [0, 1) from one word.
constexpr float unit_float(std::uint32_t word) { return static_cast<float>(word & 0x7FFFFFU) * 0x1p-23F; }

/// TensorFlow's uniform double in [0, 1) from two words.
constexpr double unit_double(std::uint32_t first, std::uint32_t second) {
  return static_cast<double>(from_halves(second, first & 0xFFFFFU)) * 0x1p-52;
}

}  // namespace detail

/// TensorFlow's random generator, Philox4x32-10, as a standard uniform random bit generator.
/// It can jump to any place in its stream in constant time.
class philox {
public:
  using result_type = std::uint32_t;

  /// The stream that TensorFlow derives from a user's seed.
  constexpr explicit philox(std::int64_t seed = 0) : philox(detail::default_graph_seed, detail::operation_seed(seed)) {}
  /// The stream for a raw pair of seeds.
  constexpr philox(std::uint64_t a, std::uint64_t b) : a_(a), b_(b) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }

  constexpr result_type operator()() {
    if (position_ % 4 == 0) load();
    return block_[position_++ % 4];
  }
  /// TensorFlow's uniform float in [0, 1), from one word.
  constexpr float uniform() { return detail::unit_float((*this)()); }

  constexpr void discard(std::uint64_t words) {
    position_ += words;
    if (position_ % 4 != 0) load();
  }

  void save(auto& out) const { out.write(a_, b_, position_); }
  void restore(auto& in) {
    in.read(a_, b_, position_);
    load();
  }

  friend constexpr bool operator==(const philox& x, const philox& y) {
    return x.a_ == y.a_ && x.b_ == y.b_ && x.position_ == y.position_;
  }

private:
  constexpr void load() { block_ = detail::philox_at(a_, b_, position_ / 4); }

  std::uint64_t a_;
  std::uint64_t b_;
  std::uint64_t position_ = 0;
  detail::philox_block block_{};
};

}  // namespace sluice::inline SLUICE_ABI
