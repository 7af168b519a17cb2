// A library that says which level it was built for, if it computes the right values.
#include "kernels.hpp"

#include <sluice/tensor/ops/cast.hpp>
#include <sluice/tensor/ops/flip.hpp>
#include <sluice/tensor/ops/operators.hpp>

#define TEXT(name) #name
#define TEXT_OF(macro) TEXT(macro)

extern "C" const char* checked_level() {
  auto bytes = sluice::zeros<std::uint8_t, sluice::dyn>(250);
  for (int i = 0; i < 250; ++i) bytes[i] = static_cast<std::uint8_t>(i);
  const auto halves = sluice::eval(sluice::cast<float>(sluice::flip<0>(bytes)) / 2.F);
  for (int i = 0; i < 250; ++i) {
    if (halves[i] * 2 != static_cast<float>(249 - i)) return "wrong values";
  }
  return TEXT_OF(SLUICE_ISA) " " TEXT_OF(FROM_LIBRARY) TEXT_OF(FROM_TARGET);
}
