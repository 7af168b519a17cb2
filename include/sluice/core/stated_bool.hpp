#pragma once
#include <sluice/core/attributes.hpp>

// An option that knows whether the user gave it.
namespace sluice::inline SLUICE_ABI::detail {

/// A `bool`, for a call that throws where the default may not be what was meant.
template <bool Default>
struct stated_bool {
  bool value = Default;
  bool is_stated = false;

  constexpr stated_bool() = default;
  constexpr stated_bool(bool given) : value(given), is_stated(true) {}
  constexpr operator bool() const { return value; }
};

}  // namespace sluice::inline SLUICE_ABI::detail
