#pragma once
#include <sluice/tensor/expr/evaluate.hpp>

// What counts as a sound and as its rate.
namespace sluice::inline SLUICE_ABI::detail {

inline constexpr index_t least_rate = 1000;
inline constexpr index_t most_rate = 768'000;

inline index_t checked_rate(const char* operation, index_t rate) {
  if (rate == 0) fail(operation, ": state .rate, the samples in a second, as in {.rate = 16'000}");
  if (rate < least_rate || rate > most_rate)
    fail(operation, ": expected a rate from ", least_rate, " to ", most_rate, " samples a second, got ", rate);
  return rate;
}

/// A sound that comes straight from `decode_audio` knows its rate.
template <class X>
void check_same_rate([[maybe_unused]] const char* operation, [[maybe_unused]] const X& sound,
                     [[maybe_unused]] index_t rate) {
  if constexpr (requires { sound.op.sound_rate; }) {
    if (sound.op.sound_rate != rate)
      fail(operation, ": expected a sound at a rate of ", rate, ", got one decoded at ", sound.op.sound_rate);
  }
}

template <class X, int Rank>
using floats_check =
    check_all<typed_check<X>,
              check<std::same_as<input_value<X>, float>, diagnostic::wrong_element_type<input_value<X>, float>>,
              check<input_shape<X>::rank == Rank, diagnostic::wrong_rank<input_shape<X>, diagnostic::rank<Rank>>>>;

template <class X>
using sound_check = floats_check<X, 1>;

}  // namespace sluice::inline SLUICE_ABI::detail
