#pragma once
#include <sluice/tensor/expr/packet.hpp>

#if defined(__SSE2__)
#include <tmmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include <algorithm>
#include <array>
#include <cstdlib>

// Gathers a line of short groups, such as pixels, by shuffling the bytes of whole registers. One kernel
// reverses, repeats, interleaves and de-interleaves, since its pattern is worked out at run time.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// `count` items that lie `stride` bytes apart.
struct byte_axis {
  index_t count;
  index_t stride;

  friend bool operator==(const byte_axis&, const byte_axis&) = default;
};

// NOLINTBEGIN(portability-simd-intrinsics): the vector types have no portable shuffle by a variable
#if defined(EIGEN_VECTORIZE_AVX512) && defined(__AVX512VBMI__) && defined(__AVX512VL__)
#define SLUICE_SHUFFLE_TARGET
using shuffled_bytes = packet<std::int8_t, 64>;
inline bool can_shuffle_bytes() { return true; }
SLUICE_INLINE shuffled_bytes merge_bytes(shuffled_bytes into, shuffled_bytes from, shuffled_bytes picks) {
  const __mmask64 wanted = ~_mm512_movepi8_mask(__m512i(picks));
  return shuffled_bytes(_mm512_mask_permutexvar_epi8(__m512i(into), wanted, __m512i(picks), __m512i(from)));
}
#elif defined(__SSE2__)
// Moving bytes changes no result, so even a build for any x86-64 may ask which one it runs on.
#define SLUICE_SHUFFLE_TARGET __attribute__((target("ssse3")))
using shuffled_bytes = packet<std::int8_t, 16>;
inline bool can_shuffle_bytes() { return __builtin_cpu_supports("ssse3"); }
SLUICE_INLINE SLUICE_SHUFFLE_TARGET shuffled_bytes merge_bytes(shuffled_bytes into, shuffled_bytes from,
                                                               shuffled_bytes picks) {
  return into | shuffled_bytes(_mm_shuffle_epi8(__m128i(from), __m128i(picks)));
}
#else
#define SLUICE_SHUFFLE_TARGET
using shuffled_bytes = packet<std::int8_t, 16>;
#ifdef __aarch64__
inline bool can_shuffle_bytes() { return true; }
SLUICE_INLINE shuffled_bytes merge_bytes(shuffled_bytes into, shuffled_bytes from, shuffled_bytes picks) {
  return shuffled_bytes(vqtbx1q_s8(int8x16_t(into), int8x16_t(from), uint8x16_t(picks)));
}
#else
inline bool can_shuffle_bytes() { return false; }
inline shuffled_bytes merge_bytes(shuffled_bytes into, shuffled_bytes, shuffled_bytes) { return into; }
#endif
#endif
// NOLINTEND(portability-simd-intrinsics)

/// How one register of output, which holds several whole groups, is picked from up to four windows of the input.
class byte_shuffle {
public:
  static constexpr index_t width = sizeof(shuffled_bytes);

  /// For lines of `line.count` groups, each of `group.count` values of `size` bytes. Null if no shuffle does it.
  /// Working one out costs as much as using it on a small image, so each thread keeps its last few.
  SLUICE_ON_DEMAND
  static const byte_shuffle* find(index_t size, byte_axis group, byte_axis line) {
    thread_local constinit struct {
      std::array<byte_shuffle, 8> known;
      std::size_t next;
    } cache{};
    line.count = std::min(line.count, width);
    // NOLINTNEXTLINE(readability-qualified-auto): not a pointer in every standard library
    auto found = std::find_if(cache.known.begin(), cache.known.end(), [&](const byte_shuffle& each) {
      return each.line_ == line && each.group_ == group && each.size_ == size;
    });
    if (found == cache.known.end()) {
      found = cache.known.begin() + static_cast<std::ptrdiff_t>(cache.next++ % cache.known.size());
      found->work_out(size, group, line);
    }
    return found->windows_ > 0 ? &*found : nullptr;
  }

  /// The input that may be read, and the output that may be written ahead of its turn.
  struct limits {
    const char* in_end;
    const char* out_end;
  };

  /// Writes `lines.count` lines of `groups` groups. Lines lie `lines.stride` apart, and `out_stride` in the output.
  SLUICE_ON_DEMAND
  void apply(const char* in, char* out, index_t groups, byte_axis lines, index_t out_stride, limits bounds) const {
    switch (windows_) {
      case 1: return apply<1>(in, out, groups, lines, out_stride, bounds);
      case 2: return apply<2>(in, out, groups, lines, out_stride, bounds);
      case 3: return apply<3>(in, out, groups, lines, out_stride, bounds);
      default: return apply<4>(in, out, groups, lines, out_stride, bounds);
    }
  }

private:
  static constexpr std::size_t max_windows = 4;
  static constexpr all_lanes<width> whole{};

  SLUICE_ON_DEMAND
  SLUICE_COLD void work_out(index_t size, byte_axis group, byte_axis line) {
    size_ = size;
    group_ = group;
    line_ = line;
    windows_ = 0;
    groups_ = std::min(line.count, width / (group.count * size));
    while (groups_ * group.count > 1 && can_shuffle_bytes() && !pick_windows()) groups_ /= 2;
  }

  /// Covers the wanted bytes with windows, from the lowest on. False if that takes too many to be worth it.
  SLUICE_ON_DEMAND
  bool pick_windows() {
    bytes_ = groups_ * group_.count * size_;
    std::array<index_t, to_size(width)> offsets{};
    for (index_t i = 0; i < bytes_; ++i) {
      const index_t value = i / size_;
      offsets[to_size(i)] =
          (value / group_.count * line_.stride) + (value % group_.count * group_.stride) + (i % size_);
    }
    std::size_t used = 0;
    for (index_t covered = -max_index; used <= max_windows; ++used) {
      index_t first = max_index;
      for (index_t i = 0; i < bytes_; ++i)
        first = offsets[to_size(i)] >= covered ? std::min(first, offsets[to_size(i)]) : first;
      if (first == max_index) break;
      if (used == max_windows) return false;
      covered = first + width;
      starts_[used] = first;
      lengths_[used] = 1;
      picks_[used] = shuffled_bytes{} - 1;
      for (index_t i = 0; i < bytes_; ++i) {
        const index_t place = offsets[to_size(i)] - first;
        if (place < 0 || place >= width) continue;
        picks_[used][i] = static_cast<std::int8_t>(place);
        lengths_[used] = std::max(lengths_[used], place + 1);
      }
    }
    windows_ = std::cmp_less(used, groups_ * group_.count) ? used : 0;
    return windows_ > 0;
  }

  /// Touches only the first `count` bytes.
  template <class Bytes = shuffled_bytes>
  SLUICE_INLINE static Bytes load_exactly(const char* in, index_t count) {
    if constexpr (width == 64) {
      return load_lanes<Bytes>(in, first_lanes<lanes_in<Bytes>>{count});
    } else {
      Bytes x{};
      std::memcpy(&x, in, to_size(count));
      return x;
    }
  }
  template <class Bytes>
  SLUICE_INLINE static void store_exactly(char* out, Bytes x, index_t count) {
    if constexpr (width == 64) {
      store_lanes(out, x, first_lanes<lanes_in<Bytes>>{count});
    } else {
      std::memcpy(out, &x, to_size(count));
    }
  }

  template <std::size_t Windows>
  SLUICE_NOINLINE SLUICE_SHUFFLE_TARGET void apply(const char* in, char* out, index_t groups, byte_axis lines,
                                                   index_t out_stride, limits bounds) const {
    // Copies, which the writes cannot be taken to change.
    std::array<shuffled_bytes, Windows> picks;
    std::array<index_t, Windows> starts;
    SLUICE_UNROLL
    for (std::size_t w = 0; w < Windows; ++w) picks[w] = picks_[w], starts[w] = starts_[w];
    const index_t in_step = groups_ * line_.stride;
    const index_t out_step = bytes_;
    // The last step ends with the line, and so may overlap the one before.
    const index_t last_in = (groups - groups_) * line_.stride;
    const index_t last_out = (groups - groups_) * group_.count * size_;
    const index_t spill = out_stride == last_out + out_step ? max_index : last_out + out_step;

    for (index_t line = 0; line < lines.count; ++line, in += lines.stride, out += out_stride) {
      const index_t readable = (bounds.in_end - in) - starts.back() - width;
      const index_t writable = std::min<index_t>(bounds.out_end - out, spill) - width;
      const auto gather = [&](const auto& load) SLUICE_INLINE_LAMBDA SLUICE_SHUFFLE_TARGET {
        shuffled_bytes x{};
        SLUICE_UNROLL
        for (std::size_t w = 0; w < Windows; ++w) x = merge_bytes(x, load(w), picks[w]);
        return x;
      };
      const auto gather_inside = [&](index_t from) SLUICE_INLINE_LAMBDA SLUICE_SHUFFLE_TARGET {
        return gather([&](std::size_t w)
                          SLUICE_INLINE_LAMBDA { return load_lanes<shuffled_bytes>(in + from + starts[w], whole); });
      };
      const auto gather_anywhere = [&](index_t from) SLUICE_INLINE_LAMBDA SLUICE_SHUFFLE_TARGET {
        if (from <= readable) return gather_inside(from);
        return gather([&](std::size_t w)
                          SLUICE_INLINE_LAMBDA { return load_exactly(in + from + starts[w], lengths_[w]); });
      };

      const index_t plain_end = std::min(last_out, writable + 1);
      for (index_t from = 0, to = 0;; from += in_step, to += out_step) {
        if (in_step == 0) {
          for (const shuffled_bytes x = gather_anywhere(0); to < plain_end; to += out_step)
            store_lanes(out + to, x, whole);
        }
        for (; to < plain_end && from <= readable; from += in_step, to += out_step)
          store_lanes(out + to, gather_inside(from), whole);
        const bool is_last = to >= last_out;
        const index_t place = is_last ? last_out : to;
        const shuffled_bytes x = gather_anywhere(is_last ? last_in : from);
        place <= writable ? store_lanes(out + place, x, whole) : store_exactly(out + place, x, out_step);
        if (is_last) break;
      }
    }
  }

  std::array<shuffled_bytes, max_windows> picks_{};
  std::array<index_t, max_windows> starts_{};
  std::array<index_t, max_windows> lengths_{};
  std::size_t windows_ = 0;
  index_t size_ = 0;
  byte_axis group_{};
  byte_axis line_{};
  /// What one register of output holds.
  index_t groups_ = 0;
  index_t bytes_ = 0;
};

#undef SLUICE_SHUFFLE_TARGET

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA
